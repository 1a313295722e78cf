// An instruction on its way from a statement to a word.
#ifndef ASM_ASSEMBLE_DRAFT_H
#define ASM_ASSEMBLE_DRAFT_H

#include "asm/assemble/assembler.h"
#include "isa/match.h"

struct draft {
    const struct asm_statement *statement;
    const struct asm_keyword *keyword;
    unsigned count;
    // The guard comes after the operands.
    struct asm_value values[ISA_MAX_OPERANDS + 1];
    struct asm_location locations[ISA_MAX_OPERANDS + 1];
    bool guarded, opens_loop;
    struct doubt doubt;
    struct isa_written written;
};

// Tries the forms of the draft's mnemonic in order, on operands that need not be the draft's own.
static inline bool as_find_form(const struct assembler *as, const struct draft *draft,
                                const struct isa_written *written, struct isa_match *match) {
    for (const struct asm_keyword *keyword = draft->keyword; keyword; keyword = keyword->next)
        if (isa_match(keyword->form, keyword->suffix, written, ISA_CODE_BASE + code_offset(as),
                      match) == ISA_MATCHED)
            return true;
    return false;
}

// mismatch.c
void as_report_mismatch(struct assembler *as, const struct draft *draft);

// remedy.c
// Adds to the last error the lines that would work, if scalar registers are all that is missing.
void as_show_remedy(struct assembler *as, const struct draft *draft);

#endif
