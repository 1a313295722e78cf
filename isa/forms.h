// The instruction table as data. A form is one opcode: a mnemonic, a set of suffixes and a list of
// operands. The rows are in table.def and operands.def.
#ifndef ISA_FORMS_H
#define ISA_FORMS_H

#include "isa/costs.h"
#include "isa/registers.h"

enum { ISA_OPCODE_BITS = 9, ISA_OPCODES = 1 << ISA_OPCODE_BITS, ISA_MAX_OPERANDS = 7 };

enum isa_constant_kind {
    ISA_CONSTANT_NO,
    ISA_CONSTANT_INLINE,
    ISA_CONSTANT_RELATIVE, // a code address, stored as instructions from this one
    ISA_CONSTANT_WIDE,
    ISA_CONSTANT_PAIRED,
};

enum isa_field_kind {
#define FIELD(name, ...) ISA_FIELD_##name,
#include "isa/operands.def"
};

struct isa_field {
    uint8_t registers; // isa_register_class bits
    uint8_t constant;  // isa_constant_kind
    uint8_t bits;
    int64_t least, greatest;
};

enum isa_role {
    ISA_ROLE_VALUE,
    ISA_ROLE_RESULT,
    ISA_ROLE_LABEL,
    ISA_ROLE_STRING,
    ISA_ROLE_LRM,
    ISA_ROLE_OCM,
    ISA_ROLE_DDR,
};

enum isa_operand_kind {
#define OPERAND(name, ...) ISA_OPERAND_##name,
#include "isa/operands.def"
    ISA_OPERAND_KINDS
};

struct isa_operand_type {
    const char *spelling, *meaning;
    uint8_t role;      // isa_role
    uint8_t fields[2]; // isa_field_kind; an address may have two
};

enum isa_function {
#define FUNCTION(name) ISA_FUNCTION_##name,
#include "isa/functions.def"
    ISA_FUNCTIONS
};

// What an engine does for a form.
enum isa_action {
    ISA_ACTION_ARITHMETIC, // operand 0 = function(operands 1 to 3)
    ISA_ACTION_NOP,
    ISA_ACTION_JUMP,
    ISA_ACTION_BRANCH, // if function(operands 0 and 1)
    ISA_ACTION_BRANCH_VOTE,
    ISA_ACTION_CALL,
    ISA_ACTION_RETURN,
    ISA_ACTION_LOOP,
    ISA_ACTION_END_LOOP,
    ISA_ACTION_BARRIER,
    ISA_ACTION_HALT,
    ISA_ACTION_VOTE,
    ISA_ACTION_PICK,
    ISA_ACTION_NEIGHBOUR,
    ISA_ACTION_REDUCE,
    ISA_ACTION_SPREAD,
    ISA_ACTION_MAC,
    ISA_ACTION_DOT,
    ISA_ACTION_SCALAR_LOAD,
    ISA_ACTION_SCALAR_STORE,
    ISA_ACTION_LRM_LOAD,
    ISA_ACTION_LRM_STORE,
    ISA_ACTION_TABLE_LOAD,
    ISA_ACTION_TABLE_STORE,
    ISA_ACTION_TILE_LOAD,
    ISA_ACTION_TILE_STORE,
    ISA_ACTION_BROADCAST,
    ISA_ACTION_GATHER,
    ISA_ACTION_SCATTER,
    ISA_ACTION_DMA_IN,
    ISA_ACTION_DMA_OUT,
    ISA_ACTION_DMA_WAIT,
    ISA_ACTION_DMA_WAIT_IN,
    ISA_ACTION_DMA_WAIT_OUT,
    ISA_ACTION_PRINT,
    ISA_ACTION_PRINT_CHAR,
    ISA_ACTION_ASSERT,
    ISA_ACTION_ASSERT_RELATION, // function(operands 0 and 1)
    ISA_ACTION_REGION,
    ISA_ACTION_END_REGION,
};

enum isa_suffix_set {
    ISA_SUFFIXES_NONE,
    ISA_SUFFIXES_TYPE,
    ISA_SUFFIXES_MAC,
    ISA_SUFFIXES_VOTE,
    ISA_SUFFIXES_DIRECTION,
    ISA_SUFFIXES_AXIS,
    ISA_SUFFIXES_REDUCTION,
};

enum isa_element { ISA_U8, ISA_I8, ISA_U16, ISA_I16, ISA_U32, ISA_I32, ISA_F16, ISA_F32, ISA_I4 };
enum isa_vote { ISA_VOTE_ANY, ISA_VOTE_ALL, ISA_VOTE_NONE };
enum isa_direction { ISA_NORTH, ISA_SOUTH, ISA_WEST, ISA_EAST };
enum isa_axis { ISA_ALONG_ROW, ISA_ALONG_COLUMN };

// `first` is the element type, vote, direction or axis. `second` is the type of a MAC's second run,
// or a reduction's isa_function.
struct isa_suffix {
    const char *text;
    uint8_t first, second;
};

struct isa_suffixes {
    const struct isa_suffix *list;
    uint8_t count, bits; // a form without suffixes has one, which is empty
};

struct isa_form {
    const char *name; // NULL where the opcode is free
    const char *meaning;
    uint8_t suffixes;                       // isa_suffix_set
    uint8_t action;                         // isa_action
    uint8_t function;                       // isa_function
    uint8_t cost;                           // isa_cost
    uint8_t work;                           // isa_work
    bool simd;                              // takes a guard
    uint8_t operands[ISA_MAX_OPERANDS + 1]; // isa_operand_kind, ended by NONE
};

extern const struct isa_form isa_forms[ISA_OPCODES]; // by opcode
extern const struct isa_operand_type isa_operand_types[ISA_OPERAND_KINDS];
extern const struct isa_field isa_fields[];
extern const struct isa_suffixes isa_suffix_sets[];

static inline unsigned isa_operand_count(const struct isa_form *form) {
    unsigned count = 0;
    while (form->operands[count] != ISA_OPERAND_NONE)
        count++;
    return count;
}

static inline enum isa_role isa_operand_role(const struct isa_form *form, unsigned operand) {
    return isa_operand_types[form->operands[operand]].role;
}

static inline const struct isa_field *isa_field_of(const struct isa_form *form, unsigned operand,
                                                   unsigned part) {
    return &isa_fields[isa_operand_types[form->operands[operand]].fields[part]];
}

// The first version of the binary format that has the form.
static inline unsigned isa_form_version(const struct isa_form *form) {
    return form->action == ISA_ACTION_PRINT_CHAR ? 2 : 1;
}

static inline unsigned isa_element_bits(enum isa_element element) {
    static const uint8_t bits[] = {8, 8, 16, 16, 32, 32, 16, 32, 4};
    return bits[element];
}

static inline const char *isa_element_name(enum isa_element element) {
    static const char *const names[] = {"u8", "i8", "u16", "i16", "u32", "i32", "f16", "f32", "i4"};
    return names[element];
}

enum { ISA_MNEMONIC_BYTES = 32 };

// Writes the form's name with one of its suffixes, such as "ld.tile.u8", and returns `mnemonic`.
const char *isa_mnemonic(const struct isa_form *form, unsigned suffix,
                         char mnemonic[ISA_MNEMONIC_BYTES]);

#endif
