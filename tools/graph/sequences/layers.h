// What the files of this folder share. Each kind of layer has a file that recognises it, and one
// under steps/ that tiles it and writes its call of <epu/sequence/>.
#ifndef TOOLS_GRAPH_SEQUENCES_LAYERS_H
#define TOOLS_GRAPH_SEQUENCES_LAYERS_H

#include "tools/graph/operators/node.h"
#include "tools/graph/plan/plan.h"

// ---- passes.c

// Each is given every stage that is needed and not constant. It may add stages, which come before
// that one, and may change that one or a later one. Tensors' `readers` are those before the pass.
void recognise_attention(struct graph *g, struct stage *stage);
void recognise_norm(struct graph *g, struct stage *stage);
void recognise_softmax(struct graph *g, struct stage *stage);
void recognise_table(struct graph *g, struct stage *stage);
void recognise_linear(struct graph *g, struct stage *stage);
void recognise_column_gains(struct graph *g, struct stage *stage);
void recognise_pair(struct graph *g, struct stage *stage);
void recognise_rotary(struct graph *g, struct stage *stage);
void recognise_vector(struct graph *g, struct stage *stage);
void recognise_gate(struct graph *g, struct stage *stage);

// The stage's target is the call's first output.
void become_call(struct graph *g, struct stage *stage, struct call call);
// The place for something made from `x`, which is NULL the first time that these keys are given.
void **memo_of(struct graph *g, struct tensor *x, const void *first, const void *second,
               const void *third);

// ---- matching.c

// The one stage that fills `x`, if it works element by element. Otherwise NULL.
struct stage *elementwise_stage(const struct tensor *x);
// For a load of a tensor that is a copy, the load of the original.
struct expr *original(struct graph *g, struct expr *x);
// For a load of an FP32 or bool tensor that has such a stage, what it is computed from.
struct expr *opened(struct graph *g, struct expr *x);
const struct meaning *meaning_of(const struct expr *x, unsigned kind);
struct index index_of(const struct expr *load);
bool is_number(const struct expr *x);
bool is_call_of(const struct expr *x, const char *function);
// Takes roots, reciprocals and constant powers off `x`, and multiplies `*power` by theirs.
struct expr *without_powers(struct graph *g, struct expr *x, double *power);
// Takes constant factors off `x`, and multiplies `*factor` by them.
struct expr *without_factors(struct graph *g, struct expr *x, double *factor);
// The element of `x` at a row-major offset.
struct expr *element_at(struct graph *g, struct tensor *x, struct expr *offset);
// The same at each row and column of `shape`, past any copies.
struct expr *as_matrix(struct graph *g, struct tensor *x, struct shape shape);
// The index at an offset in memory, and the reverse. Beside a convolution channels may be
// innermost.
struct index index_at(struct graph *g, const struct tensor *x, struct expr *offset);
struct expr *offset_of(struct graph *g, const struct expr *load);
bool is_row_major(const struct tensor *x);

// Elements of a tensor that lie at a multiple of each axis.
struct strided {
    struct tensor *tensor;
    int64_t start;
    struct shape steps;
};

// False unless `x`, over the axes of `shape`, is such a load.
bool find_strides(struct graph *g, struct expr *x, struct shape shape, struct strided *found);
// Puts `x` in memory as FP32, with its last axis contiguous. It is copied only if it must be.
struct strided as_rows(struct graph *g, struct expr *x, struct shape shape);

// ---- chains.c: the elementwise stages that follow a layer, which its routine can take in

// `result` = the layer's own result x scale + offset, which depend only on the column.
struct chain {
    struct shape shape; // rows and columns, over whose axes the expressions are
    struct tensor *result;
    struct layer *layer;
    struct expr *scale, *offset;
};

struct chain follow_affine_stages(struct graph *g, struct tensor *x, int64_t columns);
// What the only reader of the result computes, if it is an elementwise stage that keeps its order.
struct expr *next_value(struct graph *g, const struct chain *chain);
// Whether `x` loads the element at the chain's own row and column, from a tensor of that size.
bool is_in_step(struct graph *g, const struct chain *chain, const struct expr *x);
// If that reader is the result `op` a load of FP32 from another tensor, the load. Otherwise NULL.
struct expr *next_operand(struct graph *g, const struct chain *chain, enum op op);
// The same for one that is alike in every row and is not constant, such as a computed gain.
struct expr *next_column_operand(struct graph *g, const struct chain *chain, enum op op);
void take_stage(struct graph *g, struct chain *chain, const struct stage *stage);
// The value of `x` in each column. The caller gives it to isa_pool_release.
float *column_values(struct graph *g, const struct chain *chain, struct expr *x);

// ---- gates.c: functions of the form x * gate(x), where the gate settles at both ends

enum { GATE_BITS = 7, GATE_ENTRIES = 1 << GATE_BITS, MOST_MEMBERS = 16 };

// <epu/sequence/product.h> has the meaning of the members.
struct gate {
    int fraction;
    int32_t entries[GATE_ENTRIES];
    struct tensor *table;
};

// Takes the stages of such a function of the chain's result, if nothing else reads them.
const struct gate *follow_gate(struct graph *g, struct chain *chain);
// The gate that alone reads `x` and keeps its shape, or NULL. It fills in up to MOST_MEMBERS
// stages.
const struct gate *gate_in_place(struct graph *g, struct tensor *x, struct stage **stages);

// ---- Rows: normalised, rounded for the MAC units, or both. With neither, their softmax.

struct rows_step {
    int64_t count, length;
    struct strided x;
    struct tensor *terms, *normalised, *rounded, *scales; // those that it has
    struct strided gains, offsets;                        // in place of constant terms
    bool centres;
    float epsilon;
    ISA_VECTOR(const struct weights *) users;
};

static inline bool normalises(const struct rows_step *step) {
    return step->terms || step->gains.tensor;
}

// Whether a row of that length fits in OCM and in LRM.
bool can_take_rows(const struct graph *g, int64_t length, bool is_norm);
// Its outputs leave out the rounded rows.
struct call rows_call(struct graph *g, const struct rows_step *step);
void write_rows(struct writer *out, const struct call *call);

// ---- Linear layers

struct weights {
    struct strided source;
    int64_t columns, depth;
    struct tensor *rounded;
    float *steps;         // of each column; these two are known once `rounded` has been folded
    int64_t greatest_sum; // of a column's magnitudes
};

enum { NOT_FINITE = 10000 }; // an exponent that makes a NaN of all that it touches

enum join { JOIN_NONE, JOIN_ADD, JOIN_MULTIPLY };

struct linear_step {
    const struct rows_step *rows;
    const struct weights *weights;
    struct tensor *columns, *other, *out;
    const struct gate *gate;
    enum join join;
    const struct linear_step *partner; // a plain layer on the same rows, in place of `other`
};

// Rounds into zeroed bytes, and returns their step.
float round_to_bytes(const float *reals, int64_t count, int8_t *to);
// `x` is over the axes of `shape`: columns and depth.
struct weights *round_weights(struct graph *g, struct expr *x, struct shape shape);
struct tensor *steps_of(struct graph *g, struct weights *weights);
// Each column's scale and bias, as the routine takes them.
struct tensor *describe_columns(struct graph *g, struct weights *weights, struct chain chain);
struct call linear_call(struct graph *g, const struct linear_step *step);
// NULL for any other stage.
struct linear_step *linear_step_of(const struct stage *stage);

enum { MOST_VECTOR_LAYERS = 3 };

// Layers on the same single row. Only the last may have a gate, a join or a partner.
struct vector_step {
    const struct linear_step *layers[MOST_VECTOR_LAYERS];
    int count;
};

// Whether the routine for one row suits that length on this machine.
bool can_take_vector(const struct graph *g, const struct rows_step *rows);
struct call vector_call(struct graph *g, const struct vector_step *step);

// ---- Attention

// Its expressions are over these axes. A head of K and V serves a group of members in Q.
enum { BATCH, HEAD, MEMBER, QUERY, KEY, CHANNEL, ATTENTION_AXES };

// <epu/sequence/heads.h> has the meaning of the members of these two. Any tensor may be missing.
struct mask {
    struct strided extents, ranges, shared, biases;
};

struct side {
    struct strided rows, later_rows, scales;
    int64_t split;
    bool has_channels;
};

struct attention_step {
    struct shape shape;
    struct strided q, out;
    struct side k, v;
    struct mask mask;
    double scale;
};

// K or V, rounded to int8 for many queries.
struct channels_step {
    struct shape shape;
    struct side x, rounded;
    struct strided extents;
};

enum { CHANNEL_WORDS = 7, RANGE_WORDS = 3 }; // of a struct channel; of a range or an extent

// The routine reads the biases of four keys at a time.
static inline int64_t padded_keys(int64_t keys) {
    return divide_up(keys, 4) * 4;
}

// `bias` is added to the scores. With `is_guarded`, a query whose every bias is -inf gives 0.
struct mask prepare_mask(struct graph *g, struct shape shape, struct expr *bias, bool is_guarded);
// Puts Q, K and V where the step's routine reads them. Its mask and result are known already.
void take_operands(struct graph *g, struct attention_step *step, struct expr *q, struct expr *k,
                   struct expr *v);
// The rows of a tensor over the first four axes and one more. An axis of 1 serves every position.
struct strided rows_of_heads(struct tensor *x);
// Whether the routines take that shape on this machine, and which of the two does.
bool can_attend(const struct graph *g, struct shape shape);
bool has_few_queries(const struct graph *g, struct shape shape);
struct call few_queries_call(struct graph *g, const struct attention_step *step);
struct call channels_call(struct graph *g, const struct channels_step *step);
struct call attention_call(struct graph *g, const struct attention_step *step);

#endif
