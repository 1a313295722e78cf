// Where a model's data lies on a given machine. The two records are those of plan.inc.
#ifndef KERNELS_LLM_DEVICE_PLAN_H
#define KERNELS_LLM_DEVICE_PLAN_H

#include "kernels/llm/model/model.h"

enum { LLM_MAX_BATCH = 64, LLM_BANKS = 8 };

struct llm_plan {
    uint32_t width, kv_heads, head_size, sharers, qk_norm, capacity;
    int32_t finest, epsilon, embedding_fraction;
    uint32_t row_bytes;
    uint32_t matrices, residual, inputs, operands, outputs, vectors, views, work, work_bytes;
};

struct llm_record {
    uint32_t bank, offset, channels, columns, bits, group, groups, passes, tiles, lanes;
    int32_t scale_fraction;
};

// Cuts a matrix into tiles. It leaves the bank, offset and fraction 0.
struct llm_record llm_plan_matrix(const struct llm_model *model, uint32_t index,
                                  const epu_config *machine);
uint32_t llm_unit_bytes(const struct llm_record *record);

// Gives each record its bank and offset, and returns the size that all banks are to have.
bool llm_plan_banks(struct llm_record *records, uint32_t count, uint32_t cores, uint64_t bank_limit,
                    uint64_t *bank_bytes, epu_error *error);

// Shares out OCM, first lowering `*batch` until that many tokens fit.
bool llm_plan_ocm(const struct llm_model *model, const epu_config *machine, uint32_t *batch,
                  struct llm_plan *plan, epu_error *error);

// Writes a matrix's units for every core, into zeroed memory.
void llm_pack_matrix(const struct llm_matrix *matrix, const struct llm_record *record,
                     unsigned char *units);

// The least that a decode step reads: each weight and scale once, and `keys` rows of the cache.
uint64_t llm_step_bytes(const struct llm_model *model, uint32_t keys);

#endif
