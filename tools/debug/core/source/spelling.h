// Disassembly that uses the source's names.
#ifndef TOOLS_DEBUG_CORE_SOURCE_SPELLING_H
#define TOOLS_DEBUG_CORE_SOURCE_SPELLING_H

#include "tools/debug/core/debugger.h"

// Appends an instruction, with the names that its registers have there unless `is_raw`.
void spell_instruction(const struct debugger *debugger, uint32_t pc, bool is_raw,
                       struct isa_buffer *text);

#endif
