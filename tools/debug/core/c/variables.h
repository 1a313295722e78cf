// The variables of compiled code that can be seen from one frame.
#ifndef TOOLS_DEBUG_CORE_C_VARIABLES_H
#define TOOLS_DEBUG_CORE_C_VARIABLES_H

#include "tools/debug/core/c/types.h"

// The innermost C scope of the frame, or ISA_NO_INDEX outside compiled code.
int32_t c_scope_of(const struct scope *scope);

// The variable that a name means there, or NULL.
const struct isa_variable *c_find_variable(const struct scope *scope, const char *name);
// Whether it is a global, and another file has another of its name.
bool c_is_ambiguous(const struct scope *scope, const struct isa_variable *variable);
// The enum's value of that name, or NULL.
const struct isa_member *c_find_enumerator(const struct scope *scope, const char *name,
                                           const struct isa_type **type);

// Appends each variable (const struct isa_variable *) that is not hidden, innermost scope first.
void c_list_variables(const struct scope *scope, struct isa_buffer *variables);

static inline const struct isa_source *c_source_of(const struct scope *scope) {
    return &scope->core->code->program->source;
}

static inline const struct isa_type *c_type_of(const struct scope *scope,
                                               const struct isa_variable *variable) {
    return &c_source_of(scope)->types.items[variable->type];
}

#endif
