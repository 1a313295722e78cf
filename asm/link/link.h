// Objects and archives to one linked object.
#ifndef ASM_LINK_LINK_H
#define ASM_LINK_LINK_H

#include "asm/common/session.h"
#include "isa/elf/object.h"

struct asm_archive {
    const char *name, *bytes; // without bytes it is read, if it exists, when a name is wanted
    size_t size;
    bool is_libc;
};

// A member of an archive. It is read whole only if it is taken.
struct asm_member {
    struct isa_object *outline; // its symbols; NULL once it has been taken
    const char *bytes;
    size_t size;
};

// Where one input went, for the map.
struct asm_part {
    const char *name;
    const char *wanted_for; // the name that brought in an archive's member
    uint32_t start, end;    // of its code
    size_t first_unit, first_register, first_symbol;
    struct isa_shared_register *shared;
    size_t shared_count;
};

// The caller fills in the objects and archives. Linking consumes them.
struct asm_linker {
    struct asm_session *session;
    ISA_VECTOR(struct isa_object *) objects;
    ISA_VECTOR(struct asm_archive) archives;

    struct isa_object *program;
    ISA_VECTOR(struct asm_part) parts;
    struct asm_map globals;        // to the program's symbols
    struct asm_map strings, files; // to their offsets and indices, plus 1
    ISA_VECTOR(struct asm_member) members;
    struct asm_map offered; // to the members, plus 1
    size_t archives_read;
    bool hints_ready;
    bool *address_taken; // for each unit
};

bool asm_is_archive(const char *bytes, size_t size);
// Anything but a sound object ends the build.
struct isa_object *asm_read_object(struct asm_session *session, const char *name, const char *bytes,
                                   size_t size);

// After errors in assembly it only reports undefined names. NULL after any error.
struct isa_object *asm_link(struct asm_linker *linker);

void asm_write_map(const struct asm_linker *linker, struct isa_buffer *text);

// ---- The linker's stages

// The object that defines a name in the archives, or NULL. It is given only once.
struct isa_object *asm_take_member(struct asm_linker *linker, const struct asm_name *name);
void asm_merge(struct asm_linker *linker, struct isa_object *object, const char *wanted_for);
void asm_relocate(struct asm_linker *linker);
void asm_allocate_registers(struct asm_linker *linker);

// The source of the instruction at an offset.
struct asm_location asm_location_of_code(struct asm_session *session,
                                         const struct isa_object *object, uint32_t offset);

// How far the object's offsets and indices move.
struct asm_shift {
    uint32_t offsets[ISA_SECTION_KERNEL_LRM];
    int32_t kernels, expansions;
    uint32_t symbols, assertions;
    uint32_t *files;
};

static inline int32_t shift_index(int32_t index, int32_t by) {
    return index == ISA_NO_INDEX ? index : index + by;
}

// Appends an object's tables of types, scopes and variables.
void asm_merge_source(struct asm_linker *linker, const struct isa_source *from,
                      const struct asm_shift *shift);

#endif
