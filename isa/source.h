// What a compiler tells the debugger about the source that it translated: types, scopes and
// variables. docs/reference/debug-information.md describes the directives that fill these tables.
//
// Objects and loaded programs hold the same tables. An index is ISA_NO_INDEX where there is none.
#ifndef ISA_SOURCE_H
#define ISA_SOURCE_H

#include "isa/support/pool.h"

enum { ISA_STACK_REGISTER = 55 }; // compiled code's stack pointer in LRM

enum isa_type_kind {
    ISA_TYPE_VOID,
    ISA_TYPE_SIGNED,
    ISA_TYPE_UNSIGNED,
    ISA_TYPE_BOOL,
    ISA_TYPE_FLOAT,
    ISA_TYPE_FIXED,
    ISA_TYPE_ENUM,
    ISA_TYPE_POINTER,
    ISA_TYPE_REFERENCE,
    ISA_TYPE_ARRAY,
    ISA_TYPE_STRUCT,
    ISA_TYPE_UNION,
    ISA_TYPE_FUNCTION,
    ISA_TYPE_ALIAS, // another name; in a loaded program, a copy of its type under that name
};

// Of a struct or union, or one of an enum's values.
struct isa_member {
    const char *name; // empty for a base class, or a struct without a name
    int32_t type_index;
    int64_t value;               // or the bit at which it starts
    uint32_t bits;               // of a bit-field, and otherwise 0
    const struct isa_type *type; // once loaded
};

// Only a pointer or reference may refer to a later type, so no type holds itself.
struct isa_type {
    const char *name; // empty for one that is spelled from its parts
    enum isa_type_kind kind;
    uint32_t bytes; // 0 if only the running program knows
    uint32_t fraction_bits;
    int32_t of_index; // what it points to, holds or stands for
    uint32_t first_member, member_count;
    const struct isa_type *of;        // once loaded; NULL for void
    const struct isa_member *members; // the same
};

enum isa_scope_kind { ISA_SCOPE_FUNCTION, ISA_SCOPE_BLOCK, ISA_SCOPE_INLINED };

struct isa_scope {
    const char *name;
    enum isa_scope_kind kind;
    int32_t parent;      // an earlier scope
    uint32_t file, line; // of an inlined call
    int32_t expansion;   // once loaded: that of the innermost inlined call that it lies in
};

enum isa_place_kind {
    ISA_PLACE_NONE,
    ISA_PLACE_VALUE,
    ISA_PLACE_OCM,
    ISA_PLACE_LRM,
    ISA_PLACE_TENSOR
};

// A register plus a number, or the memory at that address. An ISA_PLACE_TENSOR is the home of a
// kernel's parameter whose tensor stays in DDR.
struct isa_place {
    enum isa_place_kind kind;
    uint8_t reg; // ISA_ZERO for none
    uint32_t number;
    // Until it is loaded: the section that the number is an offset into, and the name of a register
    // or symbol that the linker may still move, or "".
    int32_t section;
    const char *name;
};

struct isa_variable {
    const char *name;
    int32_t type, scope;
    bool is_parameter;
    struct isa_place home; // throughout its scope. Without one, it has the values of its markers
};

enum { ISA_MASK_UNKNOWN = UINT8_MAX };

// What holds for the instructions from `pc` up to the next span's.
struct isa_span {
    uint32_t pc; // an index into the code
    int32_t scope;
    uint8_t
        mask; // the register that is not 0 in the PEs that are on, ISA_ALWAYS or ISA_MASK_UNKNOWN
};

// On coming to `pc`, some bytes of a variable take a value in the PEs that are on.
struct isa_marker {
    uint32_t pc;
    int32_t variable;
    uint32_t offset, bytes;
    uint8_t mask;
    bool precedes_label; // so a jump to `pc` does not pass it
    bool restates;       // it is no assignment, but says where the value is after ways have met
    struct isa_place place;
};

// In assembly, a constant, parameter or buffer that hides something of its name further out.
struct isa_hider {
    const char *name;
    uint32_t start, end; // indices into the code
    int32_t expansion;
    bool is_listed; // it has a symbol of its own
};

struct isa_source {
    ISA_VECTOR(struct isa_type) types;
    ISA_VECTOR(struct isa_member) members;
    ISA_VECTOR(struct isa_scope) scopes;
    ISA_VECTOR(struct isa_variable) variables;
    ISA_VECTOR(struct isa_span) spans;     // by pc
    ISA_VECTOR(struct isa_marker) markers; // by pc, and then in the order in which they act
    ISA_VECTOR(struct isa_hider) hiders;
};

static inline bool isa_source_is_empty(const struct isa_source *source) {
    return !source->types.count && !source->scopes.count && !source->hiders.count;
}

// Never NULL.
const struct isa_span *isa_source_span(const struct isa_source *source, uint32_t pc);
// What is wrong with the type at `index` or with one of its members, or NULL.
const char *isa_source_member_fault(const struct isa_source *source, size_t index,
                                    const struct isa_member *member);
const char *isa_source_type_fault(const struct isa_source *source, size_t index);

#endif
