// Gives a kernel its arguments from words of the form NAME=VALUE, and saves its results.
#ifndef TOOLS_HOST_ARGUMENTS_H
#define TOOLS_HOST_ARGUMENTS_H

#include "tools/base/files/claims.h"
#include "tools/base/files/output.h"

// An input that had to be read before there was a kernel. It may have come from a pipe.
struct read_tensor {
    char *name;
    epu_layout layout;
    void *data;
};

// The first two lists end in NULL.
struct argument_words {
    const char **values;  // NAME=VALUE; for an `.out`, the value is where it goes
    const char **outputs; // NAME=FILE, for an `.out` or `.inout`
    bool keep_inputs;     // else an `.inout` that came from a .npy file goes back to it
    struct read_tensor *read;
    size_t read_count;
};

struct binding {
    const epu_argument *argument;
    const char *value, *output_path; // either may be NULL
    epu_buffer *buffer;
};

// One for each of the kernel's arguments.
struct bindings {
    struct binding *list;
    size_t count;
};

static inline bool argument_is_result(const epu_argument *argument) {
    return argument->kind == EPU_OUT || argument->kind == EPU_INOUT;
}

// The elements that VALUE gives an input, which the caller frees. A tensor of rank 0 takes a
// number.
void *argument_tensor(const epu_argument *argument, const char *value, epu_layout *layout,
                      epu_error *error);

// NULL if it has not been.
const struct read_tensor *argument_already_read(const struct argument_words *words,
                                                const char *name);

// Free the bindings whatever the result.
bool bindings_make(struct bindings *bindings, epu_kernel *kernel,
                   const struct argument_words *words, struct claims *claims, epu_error *error);
bool bindings_stage(const struct bindings *bindings, struct output_batch *batch, epu_error *error);
void bindings_free(struct bindings *bindings);

#endif
