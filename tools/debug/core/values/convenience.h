// Convenience variables: the user's own $names. Each holds a number, or one for every PE. They are
// no part of the history, so one can carry a value from the future to the past.
#ifndef TOOLS_DEBUG_CORE_VALUES_CONVENIENCE_H
#define TOOLS_DEBUG_CORE_VALUES_CONVENIENCE_H

#include "tools/debug/core/values/expression.h"

struct convenience {
    struct convenience *next;
    struct values values;
    char name[];
};

// Whether the text is a $name that is not the machine's or the debugger's.
bool convenience_is_name(const char *text);

// NULL if it has not been set.
const struct values *convenience_find(const struct scope *scope, const char *name);
bool convenience_set(struct debugger *debugger, const char *name, const char *expression);
void convenience_forget_all(struct debugger *debugger);

#endif
