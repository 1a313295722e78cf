// The tensors of a model folder: model.safetensors, or the shards that its index names.
#ifndef KERNELS_LLM_MODEL_SAFETENSORS_H
#define KERNELS_LLM_MODEL_SAFETENSORS_H

#include "kernels/llm/model/support.h"

struct llm_checkpoint;

enum llm_element { LLM_F32, LLM_F16, LLM_BF16 };

// A view of a mapped file, good until the checkpoint is closed.
struct llm_tensor {
    char name[96];
    const char *path;
    enum llm_element element;
    uint32_t columns;
    const unsigned char *data; // of any alignment
};

struct llm_checkpoint *llm_checkpoint_open(const char *folder, epu_error *error);
// The same with another file or index of the folder's, unless `name` is "".
struct llm_checkpoint *llm_checkpoint_open_named(const char *folder, const char *name,
                                                 epu_error *error);
void llm_checkpoint_close(struct llm_checkpoint *checkpoint);

// A tensor may be stored with one "model." fewer than `name` has, or one more.
bool llm_checkpoint_has(const struct llm_checkpoint *checkpoint, const char *name);
// Finds a tensor of the shape [rows, columns], or [columns] if `rows` is 0.
bool llm_checkpoint_find(const struct llm_checkpoint *checkpoint, const char *name, uint32_t rows,
                         uint32_t columns, struct llm_tensor *tensor, epu_error *error);

// Converts one row. Fails on an infinity or a NaN.
bool llm_tensor_row(const struct llm_tensor *tensor, uint32_t row, float *values, epu_error *error);

#endif
