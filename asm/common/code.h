// Changes to emitted code that both the assembler and the linker make: filling in a constant, and
// moving a name to another register.
#ifndef ASM_COMMON_CODE_H
#define ASM_COMMON_CODE_H

#include "isa/elf/object.h"
#include "isa/instruction.h"

// The registers that the calling convention passes values in.
enum {
    ASM_LRM_STACK_POINTER = 55, // of compiled code
    ASM_FIRST_SCALAR_ARGUMENT = ISA_S0 + 56,
    ASM_FIRST_VECTOR_ARGUMENT = ISA_V0 + 28,
    ASM_FIRST_PREDICATE_ARGUMENT = ISA_P0 + 6,
};

// The registers that names may be given, of the same class as `code`.
isa_register_set asm_register_bank(unsigned code);
// "scalar register", "PE register" or "predicate".
const char *asm_bank_name(unsigned code);
// For a name that lasts the whole program: the highest free register of the bank that is not for
// arguments, out of the way of both numbered and named ones. -1 if there is none.
int asm_pick_shared(unsigned code, isa_register_set taken);

struct asm_renaming {
    uint8_t to[ISA_REGISTER_CODES];
};

void asm_renaming_reset(struct asm_renaming *renaming);
void asm_renaming_add(struct asm_renaming *renaming, unsigned from, unsigned to);
isa_register_set asm_rename_set(const struct asm_renaming *renaming, isa_register_set set);
void asm_rename_code(const struct asm_renaming *renaming, struct isa_object *object, uint32_t start,
                     uint32_t end);
void asm_rename_arguments(const struct asm_renaming *renaming, struct isa_kernel *kernel);

// An instruction of an object, as if its code began at ISA_CODE_BASE.
static inline bool asm_decode_at(const struct isa_object *object, uint32_t offset,
                                 struct isa_instruction *instruction) {
    return isa_decode(*isa_object_word(object, offset), ISA_CODE_BASE + offset, instruction);
}

// Whether the instruction names a code address, and its offset.
bool asm_target_of(const struct isa_instruction *instruction, uint32_t *offset);

// Whether the next instruction can follow this one.
bool asm_goes_on(const struct isa_instruction *instruction);

// Whether a call to `target` stays inside the unit. A call to a function's own start is recursion.
static inline bool asm_is_within(const struct isa_unit *unit, uint32_t target) {
    return target >= unit->start && target < unit->end &&
           (target != unit->start || unit->kind != ISA_UNIT_FUNCTION);
}

// Gives a value to one part of an operand of the instruction at `offset`.
bool asm_patch_operand(struct isa_object *object, uint32_t offset, unsigned operand, unsigned part,
                       int64_t value, epu_error *error);
// Stores or checks a value as a relocation of that type does. `assertion` is its message's index.
bool asm_patch(struct isa_object *object, int section, uint32_t offset, unsigned type,
               uint32_t assertion, int64_t value, epu_error *error);
// Stores a signed or unsigned value in that many bytes.
bool asm_patch_data(uint8_t *target, unsigned bytes, int64_t value, epu_error *error);

#endif
