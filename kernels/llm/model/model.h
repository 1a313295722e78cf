// A model in the form that the kernel computes with: integer matrices, and vectors of constants.
// Each piece is made when asked for, so that only one matrix is ever held beside the device's copy.
#ifndef KERNELS_LLM_MODEL_MODEL_H
#define KERNELS_LLM_MODEL_MODEL_H

#include "kernels/llm/model/config.h"
#include "kernels/llm/model/safetensors.h"

enum {
    LLM_MAX_FRACTION = 62,
    LLM_MIN_GROUP = 32,
    LLM_MAX_GROUP = 512, // the longest int8 x int16 dot product that cannot overflow
    LLM_GROUP_AUTOMATIC = 0,
    LLM_GROUP_CHANNEL = 1,
};

struct llm_model {
    struct llm_config config;
    uint32_t weight_bits;              // 8 or 4
    uint32_t group;                    // weights that share a scale, or LLM_GROUP_*
    struct llm_checkpoint *checkpoint; // NULL for a shape alone, whose weights are made up
    uint32_t head_bits;                // of the output head; 0 for weight_bits
};

// Hears of each matrix as it is loaded.
typedef void llm_progress(uint64_t done, uint64_t total);

// ---- Matrices. Each layer has the first four kinds, and the last two follow all the layers.

enum llm_matrix_kind {
    LLM_QKV, // for each KV head: its query heads, its key and its value
    LLM_OUT,
    LLM_GATE_UP, // all the gate's rows, then all of up's
    LLM_DOWN,
    LLM_HEAD,
    LLM_EMBEDDING, // always int8, with one scale a row
};

enum { LLM_LAYER_MATRICES = LLM_HEAD };

// A weight is value x scale / 2^fraction. Rows are padded with zeros to whole groups.
struct llm_matrix {
    enum llm_matrix_kind kind;
    uint32_t layer, rows, columns, bits, group, groups;
    int32_t fraction;
    int8_t *values;  // [rows][groups x group]
    int16_t *scales; // [rows][groups]
};

// Matrices are numbered in the order of use, with the embedding last.
static inline uint32_t llm_head_index(const struct llm_config *config) {
    return config->layers * LLM_LAYER_MATRICES;
}

static inline uint32_t llm_embedding_index(const struct llm_config *config) {
    return llm_head_index(config) + 1;
}

// Everything but the weights themselves.
struct llm_matrix llm_matrix_shape(const struct llm_model *model, uint32_t index);
// Reads and quantises. Call llm_matrix_free after a failure too.
bool llm_matrix_load(const struct llm_model *model, uint32_t index, struct llm_matrix *matrix,
                     epu_error *error);
void llm_matrix_free(struct llm_matrix *matrix);
// The bits to drop from each product of a group's dot and its scale, so that no int16 operand can
// take a row's total past 31 bits.
uint32_t llm_total_shift(const struct llm_matrix *matrix);

// The checkpoint's tensors that a matrix is made of.
struct llm_parts {
    uint32_t count;
    struct llm_part {
        struct llm_tensor tensor;
        uint32_t rows;
        uint32_t run; // the parts take turns to give this many rows
    } part[3];
};

bool llm_parts_find(const struct llm_model *model, const struct llm_matrix *matrix,
                    struct llm_parts *parts, epu_error *error);
// The matrix's row that a part's row becomes.
uint32_t llm_parts_row(const struct llm_parts *parts, uint32_t part, uint32_t row);

// ---- Constants. A vector of n numbers is 1 + n words: how many fraction bits, then the values.
//
// The rotary frequencies come first: head_size words, in 2^-32 turns. Then for each layer:
//     the gain of the norm before attention
//     for each KV head: a word, the power of two that keeps its values' scales under 1; the vectors
//         of enum llm_head_vector; and a bias for each of its queries, its key and its value
//     the gain of the norm before the feed-forward
// and last the gain of the final norm.

enum llm_head_vector {
    LLM_KEY_BALANCE,
    LLM_QUERY_BALANCE,
    LLM_QUERY_GAIN, // the kernel reads no further than a model needs
    LLM_KEY_GAIN,
    LLM_KEY_OFFSET,
    LLM_FIRST_BIAS,
};

size_t llm_head_words(const struct llm_config *config);
size_t llm_constant_words(const struct llm_config *config);

bool llm_constants_load(const struct llm_model *model, int32_t *words, epu_error *error);

// RMSNorm's epsilon as the kernel takes it. No vector is given more than `finest` fraction bits,
// and `value` has 2 x finest - 32.
struct llm_epsilon {
    int32_t finest, value;
};

struct llm_epsilon llm_epsilon(const struct llm_config *config);

#endif
