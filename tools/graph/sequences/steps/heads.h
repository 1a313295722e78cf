// What the writers of attention's calls share: the structs of <epu/sequence/heads.h>.
#ifndef TOOLS_GRAPH_SEQUENCES_STEPS_HEADS_H
#define TOOLS_GRAPH_SEQUENCES_STEPS_HEADS_H

#include "tools/graph/sequences/steps/steps.h"

// A job's members are gone through twice: with no writer, to count the OCM that they need, and then
// to write them. Until the tensors are placed, all are taken to be in DDR.
struct job {
    struct writer *out;
    struct shape shape;
    int64_t used;
};

// Takes room for a member that is a pointer.
void job_buffer(struct job *job, const char *name, int64_t bytes);
// A matrix with a row for each query or key, as `rows` says. In DDR it gets that many buffers.
void job_heads(struct job *job, const char *name, struct strided x, int rows, int buffers,
               int64_t block_bytes);
// `block_elements` is 0 if its rows need no buffers.
void job_side(struct job *job, const char *name, const struct side *x, int64_t block_elements);
void job_extents(struct job *job, struct strided extents);
// Opens the call, and writes its shape and its cores.
struct job start_job(struct writer *out, const struct call *call, const char *function,
                     const char *type, struct shape shape);
void write_scale(struct writer *out, double scale);

void add_side_inputs(struct graph *g, struct call *call, const struct side *x);
// A call with all of the step's tensors.
struct call call_of_attention(struct graph *g, const struct attention_step *step);

static inline int64_t queries_in_head(struct shape shape) {
    return shape.size[MEMBER] * shape.size[QUERY];
}

static inline int64_t head_count(struct shape shape) {
    return shape.size[BATCH] * shape.size[HEAD];
}

#endif
