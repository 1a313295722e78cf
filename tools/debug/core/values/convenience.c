#include "tools/debug/core/values/convenience.h"

#include "tools/debug/core/c/evaluate.h"
#include "tools/debug/core/debugger.h"
#include "tools/debug/core/text.h"

#include <stdlib.h>
#include <string.h>

bool convenience_is_name(const char *text) {
    static const char *const taken[] = {"$pc", "$cycle", "$steps", "$on", "$old", "$new"};
    for (size_t i = 0; i < ISA_COUNT(taken); i++)
        if (strcmp(text, taken[i]) == 0)
            return false;
    return *text == '$' && text[1] > '9' && !text[text_name_length(text)] && !strchr(text, '.') &&
           names_parse_register(text) < 0;
}

static struct convenience **link_to(struct debugger *debugger, const char *name) {
    struct convenience **link = &debugger->conveniences;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

const struct values *convenience_find(const struct scope *scope, const char *name) {
    const struct convenience *found = *name == '$' ? *link_to(scope->debugger, name) : NULL;
    return found ? &found->values : NULL;
}

// An element keeps its type, as it does when it is printed.
static bool evaluate(const struct scope *scope, const char *text, struct values *values,
                     epu_error *error) {
    struct place place;
    if (!expression_values(scope, text, values, error))
        return false;
    if (!c_applies(scope, text) && expression_is_place(scope, text) &&
        expression_place(scope, text, &place, error) && place.count == 1)
        values->type = place.element;
    return true;
}

bool convenience_set(struct debugger *debugger, const char *name, const char *expression) {
    struct scope everywhere = debugger->scope;
    everywhere.pes = selection_of_all(everywhere.core->n);
    struct values values = {0};
    if (!evaluate(&everywhere, expression, &values, &debugger->error))
        return false;
    struct convenience **link = link_to(debugger, name);
    size_t bytes = strlen(name) + 1;
    if (!*link && !(*link = calloc(1, sizeof **link + bytes)))
        return debug_fail_for_memory(debugger);
    memcpy((*link)->name, name, bytes);
    (*link)->values = values;
    return true;
}

void convenience_forget_all(struct debugger *debugger) {
    for (struct convenience *each; (each = debugger->conveniences); free(each))
        debugger->conveniences = each->next;
}
