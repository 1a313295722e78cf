#include "tools/debug/core/c/variables.h"

#include <string.h>

int32_t c_scope_of(const struct scope *scope) {
    const struct emu_code *code = scope->core->code;
    const struct isa_scope *scopes = c_source_of(scope)->scopes.items;
    int32_t index = map_span(code, scope->pc)->scope;
    while (index != ISA_NO_INDEX && scopes[index].expansion != scope->expansion)
        index = scopes[index].parent;
    return index;
}

// Past a function's own scope come the globals, and not the function that it is inlined in.
static int32_t scope_around(const struct scope *scope, int32_t index) {
    const struct isa_scope *inner = &c_source_of(scope)->scopes.items[index];
    return inner->kind == ISA_SCOPE_BLOCK ? inner->parent : ISA_NO_INDEX;
}

const struct isa_variable *c_find_variable(const struct scope *scope, const char *name) {
    for (int32_t index = c_scope_of(scope);; index = scope_around(scope, index)) {
        ISA_EACH (variable, &c_source_of(scope)->variables)
            if (variable->scope == index && strcmp(variable->name, name) == 0)
                return variable;
        if (index == ISA_NO_INDEX)
            return NULL;
    }
}

bool c_is_ambiguous(const struct scope *scope, const struct isa_variable *variable) {
    if (variable->scope != ISA_NO_INDEX)
        return false;
    ISA_EACH (other, &c_source_of(scope)->variables)
        if (other->scope == ISA_NO_INDEX && strcmp(other->name, variable->name) == 0 &&
            (other->home.kind != variable->home.kind ||
             other->home.number != variable->home.number))
            return true;
    return false;
}

const struct isa_member *c_find_enumerator(const struct scope *scope, const char *name,
                                           const struct isa_type **type) {
    ISA_EACH (each, &c_source_of(scope)->types) {
        for (uint32_t i = 0; each->kind == ISA_TYPE_ENUM && i < each->member_count; i++) {
            *type = each;
            if (strcmp(each->members[i].name, name) == 0)
                return &each->members[i];
        }
    }
    return NULL;
}

void c_list_variables(const struct scope *scope, struct isa_buffer *variables) {
    for (int32_t index = c_scope_of(scope);; index = scope_around(scope, index)) {
        ISA_EACH (variable, &c_source_of(scope)->variables)
            if (variable->scope == index && c_find_variable(scope, variable->name) == variable)
                isa_buffer_append(variables, &variable, sizeof(const struct isa_variable *));
        if (index == ISA_NO_INDEX)
            return;
    }
}
