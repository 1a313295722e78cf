// What every pass needs: memory, text and refusals.
#include "tools/graph/ir/ir.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

enum { MAX_SHOWN_NAME = 100 };

void refuse(struct graph *g, const char *format, ...) {
    char cause[sizeof g->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const struct layer *layer = g->layer;
    const char *where = layer ? graph_text(g, "%s `%s`: ", layer->type, layer->name) : "";
    const char *message = graph_text(g, "%s: %s%s", g->request->path, where, cause);
    g->error->status = EPU_BAD_INPUT;
    snprintf(g->error->message, sizeof g->error->message, "%s", message);
    isa_pool_abandon(g->pool);
}

void *graph_allocate(struct graph *g, size_t count, size_t size) {
    size_t bytes = count * size + 1;
    return memset(isa_arena_take(g->pool, &g->arena, bytes), 0, bytes);
}

const char *graph_text(struct graph *g, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = NEW(g, char, length + 1);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return text;
}

const char *printable(struct graph *g, const char *name) {
    size_t length = strlen(name);
    // Exporters put the part that tells names apart at the end.
    char *text =
        (char *)(length > MAX_SHOWN_NAME ? graph_text(g, "...%s", name + length - MAX_SHOWN_NAME)
                                         : graph_text(g, "%s", name));
    for (char *at = text; *at; at++)
        if (!isascii(*at) || (!isalnum(*at) && !strchr(" _./:+-=,()[]<>#@&'", *at)))
            *at = '_';
    return text;
}

void report_progress(struct graph *g, const char *step, size_t done, size_t total) {
    if (g->request->progress)
        g->request->progress(g->request->context, step, done, total);
}
