// A piece of inline assembly. Its operands are its outputs and then its inputs, which are the
// instruction's arguments.
#ifndef TOOLS_CC_PASSES_SNIPPET_H
#define TOOLS_CC_PASSES_SNIPPET_H

#include "isa/program.h"
#include "tools/cc/ir/ir.h"

struct snippet_operand {
    char letter; // s, v, p, l or a, or 0 to follow the inputs
    bool is_output, is_constant;
    int tied; // the output whose first value this input is, or -1
    struct region region;
    uint8_t code; // the register that stands for it while the text is assembled
};

struct snippet {
    const char *text; // as LLVM has it: operands are $0 or ${0:v}
    struct snippet_operand *operands;
    unsigned count, outputs;
    bool touches_memory;
};

bool snippet_result_varies(const struct inst *snippet, unsigned output);
// Chooses each operand's `code`, and assembles the text.
const struct isa_program *assemble_snippet(struct function *f, const struct inst *snippet);

#endif
