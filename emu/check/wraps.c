// Instructions that are meant to wrap: the low words of 64-bit arithmetic, an angle that is taken
// modulo a turn, and the library's own.
#include "emu/check/overflow.h"

#include <math.h>

enum { REACH = 64 }; // instructions, either way; a scheduler may part the two words' work

static bool finds_high_word(enum isa_function low, enum isa_function other) {
    if (low == ISA_FUNCTION_mul || low == ISA_FUNCTION_mad)
        return other == ISA_FUNCTION_mulh || other == ISA_FUNCTION_mulhu;
    bool borrows = other >= ISA_FUNCTION_ltu && other <= ISA_FUNCTION_geu;
    return (low == ISA_FUNCTION_add || low == ISA_FUNCTION_sub) &&
           (other == ISA_FUNCTION_carry || borrows);
}

static bool has_operand(const struct isa_instruction *instruction, struct isa_value value) {
    for (unsigned i = 0; i < 3; i++) {
        struct isa_value own = instruction->operands[i].part[0];
        if (own.reg == value.reg && own.constant == value.constant)
            return true;
    }
    return false;
}

// A neighbour takes the carry, the borrow or the high product of the same numbers.
static bool is_low_word(const struct emu_code *code, uint32_t index) {
    const struct isa_instruction *low = &code->ops[index].instruction;
    for (uint32_t i = index > REACH ? index - REACH : 0; i < code->count && i <= index + REACH;
         i++) {
        const struct isa_instruction *other = &code->ops[i].instruction;
        if (other->form && other->form->action == ISA_ACTION_ARITHMETIC &&
            finds_high_word(low->form->function, other->form->function) &&
            has_operand(low, other->operands[1].part[0]) &&
            has_operand(low, other->operands[2].part[0]))
            return true;
    }
    return false;
}

// The factor is 1 / pi, with any number of fraction bits, so the product counts turns.
bool check_makes_turns(const struct isa_instruction *instruction) {
    struct isa_value factor = instruction->operands[2].part[0];
    int exponent;
    return instruction->form->function == ISA_FUNCTION_fxmul && factor.is_constant &&
           fabs(frexp(factor.constant, &exponent) - M_2_PI) < 1e-6;
}

// The library's MAC runs work on the caller's numbers, and are never meant to wrap.
bool check_wraps_on_purpose(const struct emu_code *code, uint32_t index) {
    const struct isa_form *form = code->ops[index].instruction.form;
    const struct isa_line *row = isa_program_line(code->program, emu_code_address(index));
    bool is_librarys = row ? row->file[0] == '<' : code->program->is_compiled[index];
    if (form->action != ISA_ACTION_ARITHMETIC)
        return is_librarys && form->cost != ISA_COST_MAC;
    return is_librarys || check_makes_turns(&code->ops[index].instruction) ||
           is_low_word(code, index);
}
