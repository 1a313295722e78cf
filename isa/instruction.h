// One instruction, between its text and its word.
//
// From bit 0, a word holds the opcode, the suffix, the guard of a SIMD form, a selector that says
// which field is the 32-bit constant (0 for none), and then the other fields in order. The constant
// lies in the upper half. All other bits must be zero.
#ifndef ISA_INSTRUCTION_H
#define ISA_INSTRUCTION_H

#include "isa/forms.h"
#include "isa/support/buffer.h"

// A register or a constant. A constant has reg = ISA_ZERO and a register has constant = 0, so a
// scalar value is always scalars[reg] + constant. A label's constant is its absolute address, and
// a string's is its offset among the program's strings.
struct isa_value {
    uint32_t constant;
    uint8_t reg;
    bool is_constant;
};

// An address is the sum of both parts, except in DDR, where they are the buffer and the offset.
// Unused parts and operands are %zero.
struct isa_operand {
    struct isa_value part[2];
};

struct isa_instruction {
    const struct isa_form *form;
    uint8_t suffix; // index in the form's suffix set
    uint8_t guard;  // a predicate's code, perhaps negated, or ISA_ALWAYS
    struct isa_operand operands[ISA_MAX_OPERANDS];
};

static inline const struct isa_suffix *isa_suffix_of(const struct isa_instruction *instruction) {
    return &isa_suffix_sets[instruction->form->suffixes].list[instruction->suffix];
}

// An instruction of that form with no guard, and %zero for every operand.
void isa_instruction_init(struct isa_instruction *instruction, const struct isa_form *form);

// False for an illegal word. `address` is where the word lies.
bool isa_decode(uint64_t word, uint32_t address, struct isa_instruction *instruction);

// The instruction must be one that isa_decode or isa_match made.
uint64_t isa_encode(const struct isa_instruction *instruction, uint32_t address);

// Checks `value` for range and alignment and makes it the constant of an operand's part. Written
// constants, forward references and relocations all pass through here.
bool isa_set_constant(struct isa_instruction *instruction, uint32_t address, unsigned operand,
                      unsigned part, int64_t value, epu_error *error);

// Words the error for a value that does not fit, and is false. `remedy` ends the message.
bool isa_out_of_range(int64_t value, int64_t least, int64_t greatest, const char *remedy,
                      epu_error *error);

// Whether that part of the operand holds a constant in the word. (An unused part does not.)
static inline bool isa_has_constant(const struct isa_instruction *instruction, unsigned operand,
                                    unsigned part) {
    return instruction->operands[operand].part[part].is_constant;
}

// The registers that an instruction reads and writes, for interlocks and for warnings. Predicates
// are given without negation, and special registers are left out.
struct isa_register_use {
    uint8_t reads[ISA_MAX_OPERANDS + 3];
    uint8_t read_count;
    uint8_t written; // ISA_ZERO if none
};

struct isa_register_use isa_register_use(const struct isa_instruction *instruction);

// Lets a disassembler give names to addresses and text to strings. Each returns false to have the
// number printed.
struct isa_namer {
    bool (*label)(void *context, uint32_t address, struct isa_buffer *text);
    bool (*string)(void *context, uint32_t offset, struct isa_buffer *text);
    void *context;
};

// Appends source text that matches back to the same word. `loop` is printed without its exit.
// `namer` may be NULL.
void isa_print(const struct isa_instruction *instruction, const struct isa_namer *namer,
               struct isa_buffer *text);

// Appends a form as the manual spells it, such as "add vd, src, src".
void isa_print_form(const struct isa_form *form, const char *mnemonic, struct isa_buffer *text);

#endif
