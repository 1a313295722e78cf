// The graph compiler: from an ONNX file to the C source of one kernel, and its weights.
// docs/internals/graph-compiler.md describes the passes. Nothing here prints or writes a file.
#ifndef TOOLS_GRAPH_GRAPH_H
#define TOOLS_GRAPH_GRAPH_H

#include "isa/support/buffer.h"
#include "isa/support/pool.h"

#include <epu.h>

enum graph_precision { GRAPH_MIXED, GRAPH_INT8, GRAPH_WIDE, GRAPH_F16, GRAPH_F32 };

// In the order of graph_precision, and ended by NULL.
#define GRAPH_PRECISION_NAMES                                                                      \
    { "mixed", "int8", "wide", "f16", "f32", NULL }

struct graph_request {
    const char *path;
    enum graph_precision precision;
    epu_config machine;
    uint32_t lrm_bytes;  // of each PE; 0 for the presets'
    bool samples_layers; // adds a last output that holds some results of each layer with a product
    bool allows_random_weights; // in place of those that are missing
    // Each list ends in NULL, or is NULL.
    const char *const *shapes;     // NAME=1x3x224x224
    const char *const *dimensions; // NAME=128
    const char *const *operators;  // DOMAIN.TYPE=FILE
    const char *const *in_place;   // OUTPUT=INPUT

    // These two may be NULL. The first gives the value that an input will have, or leaves `data`
    // NULL. The argument has 0 for each free dimension, and `layout` gets those that are known.
    bool (*given_input)(void *context, const epu_argument *argument, epu_layout *layout,
                        const void **data, epu_error *error);
    void (*progress)(void *context, const char *step, size_t done, size_t total);
    void *context;
};

// A layer's elements in that output.
struct graph_sample {
    const char *layer;
    size_t first, count;
};

// The kernel's tensors are `arguments`, then its banks of weights, then the room that it works in.
struct graph_program {
    const char *source;
    struct isa_buffer weights; // each bank in turn, as they will be in the binary
    ISA_VECTOR(size_t) bank_bytes;
    bool has_random_weights;
    ISA_VECTOR(epu_argument) arguments;
    ISA_VECTOR(struct graph_sample) samples;
    ISA_VECTOR(const char *) data_files;     // the external data that was read
    ISA_VECTOR(const char *) operator_files; // those of `operators` that the source calls
    struct isa_pool pool;                    // owns all of the above but `weights`
};

// Free the program whatever the result.
bool graph_compile(const struct graph_request *request, struct graph_program *program,
                   epu_error *error);

// Gives the linked kernel its arguments' names and shapes, and its weights, which leave the
// program.
bool graph_finish_binary(struct graph_program *program, const struct isa_buffer *linked,
                         struct isa_buffer *binary, epu_error *error);

static inline void graph_program_free(struct graph_program *program) {
    isa_buffer_free(&program->weights);
    isa_pool_free(&program->pool);
}

// Appends the manual's page of operators.
bool graph_describe_operators(struct isa_buffer *page, epu_error *error);

#endif
