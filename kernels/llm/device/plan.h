// Where a model's data lies on a given machine. The two records are those of plan.inc.
#ifndef KERNELS_LLM_DEVICE_PLAN_H
#define KERNELS_LLM_DEVICE_PLAN_H

#include "kernels/llm/model/model.h"

enum {
    LLM_MAX_BATCH = 192,
    LLM_TURN = 4, // the MAC units take tokens so many at a time
    LLM_BANKS = 8,
};

struct llm_plan {
    uint32_t width, kv_heads, head_size, sharers, qk_norm, biased, capacity;
    int32_t finest, epsilon, embedding_fraction;
    uint32_t row_bytes, residual_bytes, row_limit;
    uint32_t matrices, residual, vectors, spare_rings, spare_ring_bytes;
    uint32_t inputs, operands, outputs, ring, ring_bytes;
    uint32_t head_inputs, new_rows, queries, views, results, work, work_bytes;
};

enum llm_ending { LLM_POSTED, LLM_ADDED, LLM_GATED };

struct llm_record {
    uint32_t bank, offset, channels, columns, bits, group, groups, passes, tiles, lanes;
    uint32_t normed, ending, total_shift;
    int32_t total_fraction;
    uint32_t early_ring, early_bytes; // the kernel's own; 0 at the start
};

// Cuts a matrix into tiles. It leaves the bank, offset, shift and fraction 0.
struct llm_record llm_plan_matrix(const struct llm_model *model, uint32_t index,
                                  const epu_config *machine);
uint32_t llm_unit_bytes(const struct llm_record *record);

// Gives each record its bank and offset, and returns the size that all banks are to have.
bool llm_plan_banks(struct llm_record *records, uint32_t count, uint32_t cores, uint64_t bank_limit,
                    uint64_t *bank_bytes, epu_error *error);

// Lowers `*batch` until that many tokens fit in OCM, with room for weights and keys to stream.
bool llm_plan_batch(const struct llm_model *model, const epu_config *machine, uint32_t *batch,
                    epu_error *error);
// Shares out OCM for a launch of `count` tokens, no more than such a batch. It leaves the capacity
// and the embedding's fraction 0.
struct llm_plan llm_plan_launch(const struct llm_model *model, const epu_config *machine,
                                uint32_t count);
// The room in DDR that cores need to share the keys of every KV head.
uint32_t llm_digest_bytes(const struct llm_config *config, uint32_t capacity);

// Writes a matrix's units for every core, into zeroed memory.
void llm_pack_matrix(const struct llm_matrix *matrix, const struct llm_record *record,
                     unsigned char *units);

// The least that a decode step reads: each weight and scale once, and `keys` rows of the cache.
uint64_t llm_step_bytes(const struct llm_model *model, uint32_t keys);

#endif
