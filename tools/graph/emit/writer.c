// Lines of C, indented.
#include "tools/graph/emit/emit.h"

#include <stdarg.h>

static void write_indented(struct writer *out, const char *ending, const char *format,
                           va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t indent = *format ? 4 * (size_t)out->depth : 0;
    size_t length = (size_t)vsnprintf(NULL, 0, format, again),
           rest = (size_t)snprintf(NULL, 0, "%s", ending);
    va_end(again);
    char *line = (char *)isa_extend(out->g->pool, &out->text, indent + length + rest + 1);
    snprintf(line, indent + 1, "%*s", (int)indent, "");
    vsnprintf(line + indent, length + 1, format, arguments);
    snprintf(line + indent + length, rest + 1, "%s", ending);
    out->text.count--;
}

void write_line(struct writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_indented(out, "\n", format, arguments);
    va_end(arguments);
}

void open_block(struct writer *out, const char *format, ...) {
    REQUIRE(out->g, (size_t)out->depth < ISA_COUNT(out->scope_starts),
            "its loops are nested too deeply");
    va_list arguments;
    va_start(arguments, format);
    write_indented(out, " {\n", format, arguments);
    va_end(arguments);
    out->scope_starts[out->depth++] = out->names.count;
}

void close_block(struct writer *out) {
    out->names.count = out->scope_starts[--out->depth];
    write_line(out, "}");
}

const char *written_text(struct writer *out) {
    return out->text.count ? (const char *)out->text.items : "";
}

static const char *parameter_name(struct writer *out, struct tensor *x, int64_t start) {
    size_t number = 0;
    ISA_EACH (known, &out->parameters) {
        if (known->tensor == x && known->start == start)
            break;
        number++;
    }
    if (number == out->parameters.count)
        isa_push(out->g->pool, &out->parameters, ((struct parameter){x, start}));
    return graph_text(out->g, "t%zu", number);
}

const char *operand_name(struct writer *out, struct tensor *x) {
    return parameter_name(out, x, 0);
}

const char *place_within(struct writer *out, struct tensor *x, int64_t start) {
    if (!x)
        return "NOWHERE";
    const char *name = parameter_name(out, x, start);
    return x->place == PLACE_OCM ? graph_text(out->g, "IN_OCM(activations + %s_at)", name)
                                 : graph_text(out->g, "IN_DDR(%s_buffer, %s_at)", name, name);
}

const char *place_of(struct writer *out, struct tensor *x) {
    return place_within(out, x, 0);
}

const char *take_work(struct writer *out, int64_t *used, int64_t bytes) {
    struct graph *g = out->g;
    int64_t start = *used;
    *used += aligned_bytes(bytes);
    REQUIRE(g, *used <= work_room(g),
            "it needs %" PRId64 " bytes of OCM to work in, but only %" PRId64 " are free", *used,
            work_room(g));
    g->work_bytes = greatest_of(g->work_bytes, *used);
    return graph_text(g, "work + %" PRId64, start);
}
