// The source's names for registers and addresses, as seen from one place in it.
#ifndef TOOLS_DEBUG_CORE_SOURCE_NAMES_H
#define TOOLS_DEBUG_CORE_SOURCE_NAMES_H

#include "emu/inspect.h"
#include "tools/debug/core/source/map.h"

// A rectangle of PEs.
struct selection {
    struct range rows, columns;
};

// Where names are looked up and values are read.
struct scope {
    const struct emu_core *core;
    uint32_t pc;
    int32_t expansion;
    struct selection pes;
};

// Whether the name is alive here, and declared by this frame or one around it.
bool names_can_see(const struct scope *scope, const struct isa_register_name *named);
// A register of the innermost declaration of `name` or of the array that `name[i]` is in, or NULL.
const struct isa_register_name *names_find_declaration(const struct scope *scope, const char *name);
// The register that `name` or `name[i]` means here, or NULL.
const struct isa_register_name *names_find_register(const struct scope *scope, const char *name);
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
