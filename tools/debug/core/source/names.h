// The source's names for registers and addresses, as seen from one place in it.
#ifndef TOOLS_DEBUG_CORE_SOURCE_NAMES_H
#define TOOLS_DEBUG_CORE_SOURCE_NAMES_H

#include "emu/inspect.h"
#include "tools/debug/core/source/map.h"

// A rectangle of PEs.
struct selection {
    struct range rows, columns;
};

// A call that has not returned yet, as it was just before it was made.
struct call_site {
    uint32_t pc;
    uint32_t lrm_stack, ocm_stack; // the stack pointers
    uint64_t position;
};

// Where names are looked up and values are read.
struct scope {
    const struct emu_core *core;
    uint32_t pc;
    int32_t expansion;
    struct selection pes;
    struct debugger *debugger;  // whose history has the values that are no longer in the machine
    bool is_caller, has_stacks; // whether all of `call` applies, or just its stack pointers
    bool has_own_pes;           // that count even if the next instruction leaves them off
    struct call_site call;
};

// The innermost frame of a core that stands at `pc`, with the PEs of another scope.
static inline struct scope scope_at(const struct scope *other, const struct emu_core *core,
                                    uint32_t pc, int32_t expansion) {
    return (struct scope){core, pc, expansion, other->pes, .debugger = other->debugger};
}

// `code` is ISA_STACK_REGISTER or ISA_SP.
static inline uint32_t scope_stack_pointer(const struct scope *scope, unsigned code) {
    if (scope->has_stacks)
        return code == ISA_SP ? scope->call.ocm_stack : scope->call.lrm_stack;
    return scope->core->state.scalars[code == ISA_SP ? ISA_SP : ISA_STACK_REGISTER];
}

// Whether the name is alive here, and declared by this frame or one around it.
bool names_can_see(const struct scope *scope, const struct isa_register_name *named);
// A register of the innermost declaration of `name` or of the array that `name[i]` is in, or NULL.
const struct isa_register_name *names_find_declaration(const struct scope *scope, const char *name);
// The register that `name` or `name[i]` means here, or NULL.
const struct isa_register_name *names_find_register(const struct scope *scope, const char *name);
// Whether the name is that of a constant or parameter of a macro, and so means nothing further out.
bool names_is_nameless(const struct scope *scope, const char *name);
// Appends the register's innermost name, or else its number.
void names_print_register(const struct scope *scope, unsigned code, struct isa_buffer *text);

// The code of s3, $s3, sa0, %pe and the like, or -1.
int names_parse_register(const char *name);
// Whether a call may change the register.
bool names_is_argument_register(unsigned code);

// False for what another kernel has declared.
bool names_is_own(const struct scope *scope, const struct isa_symbol *symbol);
// The nearest symbol of that name, or NULL.
const struct isa_symbol *names_find_symbol(const struct scope *scope, const char *name);
// Appends an address as "buffer + 4", "label+16" or a number.
void names_print_address(const struct scope *scope, enum isa_space space, uint32_t address,
                         struct isa_buffer *text);

// The running kernel's argument of that name, or NULL.
const struct isa_argument *names_find_argument(const struct scope *scope, const char *name);

#endif
