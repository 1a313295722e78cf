// A command line of `epu as`, `epu ld` or `epu cc`.
#ifndef TOOLS_CLI_REQUEST_H
#define TOOLS_CLI_REQUEST_H

#include "tools/base/machine.h"
#include "tools/cli/products.h"

enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

// Each list has room for every word of the line, and ends in NULL.
struct request {
    const char *command;
    struct asm_options options;
    const char **folders, **defines;
    size_t folder_count, define_count;
    struct asm_input *inputs;
    size_t input_count;
    struct product_paths products;
    int colour;
    struct machine_request machine_request;
    struct isa_machine machine;
    struct isa_buffer standard_input;
    struct claims claims;

    bool compiles, assembly_only;
    const char **compiler_words; // that only the C compiler understands
    size_t compiler_word_count;
};

// The part that only `epu cc` has, in build_c.c.

bool parse_c_option(struct words *words, struct request *request);
void check_c_usage(struct words *words, const struct request *request);
bool has_c_input(const struct asm_input *inputs, size_t count);
// Makes the assembly, object or binary that the request asks for. Free it whatever the result.
bool build_with_c(const struct request *request, const struct asm_input *inputs, size_t count,
                  struct asm_output *output, epu_error *error);

#endif
