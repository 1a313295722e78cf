// Integer arithmetic, for the assembler, the linker and the debugger alike. Every operator has a
// result or an error for every input.
#ifndef ASM_EXPRESSION_OPERATORS_H
#define ASM_EXPRESSION_OPERATORS_H

#include "isa/support/error.h"

#include <stdint.h>

// Relocations hold these numbers, so they never change.
enum asm_operator {
    ASM_ADD,
    ASM_SUBTRACT,
    ASM_MULTIPLY,
    ASM_DIVIDE,
    ASM_REMAINDER,
    ASM_SHIFT_LEFT,
    ASM_SHIFT_RIGHT,
    ASM_AND,
    ASM_OR,
    ASM_XOR,
    ASM_LESS,
    ASM_LESS_EQUAL,
    ASM_GREATER,
    ASM_GREATER_EQUAL,
    ASM_EQUAL,
    ASM_NOT_EQUAL,
    ASM_BOTH,
    ASM_EITHER,
    ASM_MINIMUM,
    ASM_MAXIMUM,
    ASM_ALIGN,
    // These ignore their second operand.
    ASM_NEGATE,
    ASM_COMPLEMENT,
    ASM_NOT,
    ASM_MAGNITUDE,
    ASM_LOG2,
    ASM_OPERATORS,
};

bool asm_operate(enum asm_operator operation, int64_t a, int64_t b, int64_t *result,
                 epu_error *error);

#endif
