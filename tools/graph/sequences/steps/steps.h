// What the writers of the routines' calls share.
#ifndef TOOLS_GRAPH_SEQUENCES_STEPS_STEPS_H
#define TOOLS_GRAPH_SEQUENCES_STEPS_STEPS_H

#include "tools/graph/emit/emit.h"
#include "tools/graph/sequences/layers.h"

// A matrix of a step, which if it is in DDR needs two buffers for its blocks.
struct operand {
    const char *name;
    struct tensor *tensor; // it may be NULL
    int64_t start, stride, block_bytes;
};

// A step works in all the OCM above the tensors that are alive, which may start below `work`.
static inline int64_t start_of_work(const struct graph *g, const struct call *call) {
    return call->free_from - g->activation_bytes;
}

static inline int64_t room_of(const struct graph *g, const struct call *call) {
    return usable_ocm(g) - call->free_from;
}

int64_t buffer_bytes(const struct operand *operands, size_t count);
// C for the struct matrix, with its buffers at that address.
const char *matrix_text(struct writer *out, struct operand x, const char *buffers);
// Writes a member for each, and gives each buffers of its own.
void write_operands(struct writer *out, const struct operand *operands, size_t count,
                    int64_t *used);
// Bytes that one core's DMA moves in a cycle.
double dma_rate(const struct graph *g);

// The greatest that a row may be rounded to, such that no sum of any layer can overflow.
int64_t rounding_limit(const struct rows_step *step);
// A linear layer's table, which comes before its job, and the job's last members.
void write_gate(struct writer *out, const struct gate *gate);
void write_ending(struct writer *out, const struct linear_step *step);

#endif
