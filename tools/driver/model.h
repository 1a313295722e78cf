// An ONNX model's options, and its way from the graph compiler through the C compiler to a binary.
#ifndef TOOLS_DRIVER_MODEL_H
#define TOOLS_DRIVER_MODEL_H

#include "tools/base/words.h"
#include "tools/graph/graph.h"
#include "tools/host/arguments.h"

#define MODEL_OPTIONS_HELP                                                                         \
    "  --precision P         mixed (the default), int8, wide, f16 or f32\n"                        \
    "  --shape NAME=1x3x8x8  the shape of an input\n"                                              \
    "  --dim NAME=128        the size of a symbolic dimension\n"                                   \
    "  --op DOMAIN.TYPE=FILE supply or replace an operator, from C, C++ or assembly\n"             \
    "  --in-place OUT=IN     scatter into that input, such as a cache, in place of a copy\n"       \
    "  --random-weights      make up the weights that are missing, to time the model\n"            \
    "  --emit DIR            keep the generated source there\n"

#define RANDOM_WEIGHTS_NOTE "the model has random weights, so its outputs mean nothing"

// For a caller that has the inputs in memory, or shows progress in its own way. Each function may
// be NULL. The first two are as in graph_request.
struct model_watcher {
    bool (*given_input)(void *context, const epu_argument *argument, epu_layout *layout,
                        const void **data, epu_error *error);
    void (*progress)(void *context, const char *step, size_t done, size_t total);
    // In place of model_link.
    bool (*link)(void *context, epu_host *host, const struct graph_program *program,
                 struct isa_buffer *linked, epu_error *error);
    void *context;
};

// Start from {0}.
struct model_options {
    struct model_watcher watcher;
    int precision;
    bool samples_layers, allows_random_weights;
    const char *emit_folder;
    struct isa_buffer shapes, dimensions, operators, in_place; // lists of pointers into argv
    const char *first_given;                                   // NULL if none of these options was
};

bool path_is_model(const char *path);

// Consumes one of the options if it comes next.
bool model_option(struct words *words, struct model_options *options);
void model_options_free(struct model_options *options);

// Compiles for the host's machine. If `given` is not NULL, its values fix the inputs' shapes, and
// it gets the tensors that were read. Free the program and the binary whatever the result.
bool model_build(epu_host *host, const char *path, const struct model_options *options,
                 struct argument_words *given, struct graph_program *program,
                 struct isa_buffer *binary, epu_error *error);
// Runs the model at its precision and at f32, and prints how near each layer is.
bool model_compare(epu_host *host, const char *path, const struct model_options *options,
                   struct argument_words *given, epu_error *error);
void model_forget_inputs(struct argument_words *given);

// Compiles and links the generated source with the user's operators. Free the output whatever the
// result.
bool model_link(epu_host *host, const struct graph_program *program, const char *emit_folder,
                struct isa_buffer *linked, epu_error *error);

#endif
