// The words that `epu run`, `epu debug` and `epu sweep` share: a program, how to build it, and its
// arguments.
#ifndef TOOLS_CLI_RUN_REQUEST_H
#define TOOLS_CLI_RUN_REQUEST_H

#include "tools/driver/driver.h"

#define RUN_VALUES_HELP                                                                            \
    "Values:\n"                                                                                    \
    "  a scalar              a number\n"                                                           \
    "  an input              a .npy, .png or .ppm file, a list such as [[1,2],[3,4]], or one of\n" \
    "                        random:4x8[:seed=S][:min=A][:max=B]  ramp:4x8[:start=A][:step=B]\n"   \
    "                        fill:4x8:value=V  zeros:4x8\n"

#define RUN_PROGRAM_HELP                                                                           \
    "Program:\n"                                                                                   \
    "  --kernel NAME         the kernel, if the program has several\n"                             \
    "  -I DIR, -D NAME[=N]   as for `epu as` and `epu cc`\n"                                       \
    "  -O0, -O2              for C: keep every variable, or optimise (the default)\n"

struct run_request {
    const char *program, *kernel;
    struct argument_words arguments;
    struct model_options model;
    char **build_options;
    size_t value_count, output_count, build_option_count;
    bool quiet, wants_help;
};

// Consumes an option that only one command has, if it comes next.
typedef bool own_option_parser(struct words *words, struct run_request *request, void *context);

// Start from {0}, and free the request whatever the result.
bool run_request_parse(struct run_request *request, int argc, char **argv, own_option_parser *own,
                       void *context, epu_error *error);
void run_request_free(struct run_request *request);

#endif
