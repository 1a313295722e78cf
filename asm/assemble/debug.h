// The .debug_ directives, with which a compiler describes its source (isa/source.h).
#ifndef ASM_ASSEMBLE_DEBUG_H
#define ASM_ASSEMBLE_DEBUG_H

#include "asm/assemble/assembler.h"

// debug_tables.c: what stands at the end of the file
directive_handler as_debug_type, as_debug_member, as_debug_enumerator, as_debug_function,
    as_debug_inner_scope, as_debug_variable;

// debug_code.c: what stands among the instructions
directive_handler as_debug_scope, as_debug_mask, as_debug_value, as_debug_home;
// Are told of each label in the code, and of the end of each unit and each binding.
void as_debug_label(struct assembler *as);
void as_debug_end_unit(struct assembler *as);
void as_debug_end_binding(struct assembler *as, const struct asm_binding *binding);

// debug_operands.c
// The number of an entry from 1, or 0 for none if `least` allows, as an index. The entry may
// follow.
bool as_debug_index(struct assembler *as, const struct asm_expression *node, enum debug_table table,
                    int64_t least, int32_t *index);
// Which of the words, whose list ends in NULL, the operand is; or -1.
int as_debug_word(const struct asm_expression *node, const char *const *words);
// Reads the place of the next entry of the table. No operand means none.
bool as_debug_place(struct assembler *as, const struct asm_expression *node, enum debug_table table,
                    struct isa_place *place);
void as_debug_finish(struct assembler *as);

#endif
