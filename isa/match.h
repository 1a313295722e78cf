// Fits operands, as they were written, to a form.
#ifndef ISA_MATCH_H
#define ISA_MATCH_H

#include "isa/instruction.h"

// A sum of up to two registers and a constant, and the brackets around it.
struct isa_term {
    uint8_t register_count;
    uint8_t registers[2];
    bool has_constant;
    bool pending; // the constant is not known yet; isa_set_constant will supply it
    int64_t constant;
};

struct isa_written_operand {
    uint8_t role; // ISA_ROLE_VALUE (results and labels too), STRING, LRM, OCM or DDR
    struct isa_term term;
    struct isa_term buffer; // DDR only: what stands before the brackets
};

struct isa_written {
    uint8_t guard; // ISA_ALWAYS if none was written
    uint8_t operand_count;
    struct isa_written_operand operands[ISA_MAX_OPERANDS];
};

// From the least useful complaint to the most: when no form fits, report the greatest.
enum isa_mismatch {
    ISA_MISMATCH_SHAPE,         // another number or kind of operands; no message
    ISA_MISMATCH_GUARD,         // a scalar form cannot be predicated
    ISA_MISMATCH_TWO_CONSTANTS, // more than one 32-bit constant
    ISA_MISMATCH_RANGE,         // a constant is out of range or misaligned
    ISA_MATCHED,
};

struct isa_match {
    struct isa_instruction instruction;
    // For each operand, the part that took the constant of its `term`. That of `buffer` is part 0.
    uint8_t constant_part[ISA_MAX_OPERANDS];
    uint8_t bad_operand; // after a mismatch
    epu_error error;
};

// Try a mnemonic's forms in opcode order and take the first that matches. A known 0 becomes %zero
// where the form has no room for it. A pending constant gets a legal placeholder. `loop` takes its
// exit as a second operand.
enum isa_mismatch isa_match(const struct isa_form *form, unsigned suffix,
                            const struct isa_written *written, uint32_t address,
                            struct isa_match *match);

#endif
