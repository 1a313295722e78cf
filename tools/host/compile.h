// Compiles C and C++ by starting epu-cc, which is a program of its own since it needs LLVM.
#ifndef TOOLS_HOST_COMPILE_H
#define TOOLS_HOST_COMPILE_H

#include "asm/asm.h"

#include <epu.h>

// Each list ends in NULL.
struct compilation {
    const char *const *sources;
    const char *const *options;        // epu-cc's
    bool is_part;                      // other code may use what these files define
    FILE *messages;                    // takes the diagnostics
    const struct isa_machine *machine; // to schedule for, and whose LRM locals may fill; or NULL
};

// Both print their diagnostics, and then fail with EPU_NOT_ASSEMBLED. The output's `dependencies`
// are the sources and their headers. Free it whatever the result.

// The output's `binary` is assembly text.
bool compile_to_assembly(const struct compilation *compilation, struct asm_output *output,
                         epu_error *error);
// The assembler's defines are left out, since they would clash with the C's own names.
bool compile_to_object(const struct compilation *compilation, struct asm_options options,
                       struct asm_output *output, epu_error *error);

// asm_build, with diagnostics and failure as above.
bool assemble(const struct asm_input *inputs, size_t count, const struct asm_options *options,
              FILE *messages, struct asm_output *output, epu_error *error);

#endif
