// One token at a time, from plain rows of weights: it knows nothing of tiles, units or cores.
#include "kernels/llm/reference/reference.h"

#include "kernels/attention/model.h"
#include "kernels/llm/reference/vector.h"
#include "libc-epu/model.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_SHIFT = 5 };

struct llm_reference {
    const struct llm_config *config;
    struct llm_epsilon epsilon;
    uint32_t capacity;
    struct llm_matrix *matrices;
    uint32_t *total_shifts; // one for each matrix
    int32_t *constants;
    int8_t *keys, *values; // [layer][KV head][position][head size]
    int32_t *key_scales, *value_scales;

    // The state of a step.
    uint32_t position;
    const struct llm_matrix *next_matrix;
    const int32_t *next_constant;
    struct llm_vector vector;
    uint32_t residual[LLM_MAX_WIDTH];
    int16_t operand[LLM_MAX_WIDTH + LLM_MAX_GROUP];
    uint32_t posted[3 * LLM_MAX_WIDTH], attended[LLM_MAX_WIDTH];
};

static int32_t multiply_row(const struct llm_matrix *matrix, uint32_t row, const int16_t *operand,
                            uint32_t shift) {
    const int8_t *weights = matrix->values + (size_t)row * matrix->groups * matrix->group;
    int32_t total = (int32_t)matrix->groups / 2;
    for (size_t group = 0; group < matrix->groups; group++) {
        int32_t dot = 0;
        for (size_t i = group * matrix->group; i < (group + 1) * matrix->group; i++)
            dot += weights[i] * operand[i];
        total += fx_multiply(dot, matrix->scales[(size_t)row * matrix->groups + group], (int)shift);
    }
    return total;
}

// Multiplies the operand, which has that many fraction bits, by the next matrix.
static void project(struct llm_reference *self, int32_t fraction, void *results) {
    uint32_t shift = self->total_shifts[self->next_matrix - self->matrices];
    const struct llm_matrix *matrix = self->next_matrix++;
    int32_t bits =
        fx_clamp(fraction + matrix->fraction - (int32_t)shift, LLM_LEAST_BITS, LLM_MOST_BITS);
    bool gated = matrix->kind == LLM_GATE_UP;
    uint32_t channels = gated ? matrix->rows / 2 : matrix->rows;
    for (uint32_t row = 0; row < channels; row++) {
        int32_t total = multiply_row(matrix, row, self->operand, shift);
        uint32_t result =
            gated ? llm_swiglu(total, multiply_row(matrix, channels + row, self->operand, shift),
                               bits)
                  : llm_odd_to_float(total, bits);
        memcpy((char *)results + row * sizeof result, &result, sizeof result);
    }
}

// Multiplies the normalised residual by the next matrix.
static void project_residual(struct llm_reference *self, void *results) {
    llm_load_floats(&self->vector, self->residual, self->config->width);
    llm_rms_norm(&self->vector, self->epsilon, self->next_constant);
    self->next_constant += 1 + self->config->width;
    project(self, llm_store_int16(&self->vector, self->operand), results);
}

// Multiplies `numbers` by the next matrix, and adds the result to the residual.
static void project_and_add(struct llm_reference *self, const uint32_t *numbers) {
    llm_load_floats(&self->vector, numbers, self->next_matrix->columns);
    project(self, llm_store_floats_as_int16(&self->vector, self->operand), self->posted);
    for (uint32_t i = 0; i < self->config->width; i++)
        self->residual[i] = llm_add_floats(self->posted[i], self->residual[i]);
}

static const int32_t *head_vector(const struct llm_reference *self, uint32_t index) {
    return self->next_constant + 1 + index * (1 + self->config->head_size);
}

// The vector = one of a KV head's queries, or its key or value after those, with its bias.
static void take(struct llm_reference *self, uint32_t kv_head, uint32_t index) {
    uint32_t size = self->config->head_size, members = llm_sharers(self->config) + 2;
    llm_load_floats(&self->vector, self->posted + (kv_head * members + index) * size, size);
    if (self->config->qkv_bias)
        llm_add_vector(&self->vector, head_vector(self, LLM_FIRST_BIAS + index));
}

static void norm_and_rotate(struct llm_reference *self, enum llm_head_vector gain) {
    if (self->config->qk_norm)
        llm_rms_norm(&self->vector, self->epsilon, head_vector(self, gain));
    llm_rotate(&self->vector, self->constants, self->position);
}

static struct attention_head append(struct llm_reference *self, uint32_t layer, uint32_t kv_head) {
    uint32_t size = self->config->head_size, sharers = llm_sharers(self->config);
    size_t first = (size_t)(layer * self->config->kv_heads + kv_head) * self->capacity;
    size_t row = first + self->position;
    take(self, kv_head, sharers);
    norm_and_rotate(self, LLM_KEY_GAIN);
    if (self->config->qkv_bias)
        llm_add_vector(&self->vector, head_vector(self, LLM_KEY_OFFSET));
    llm_multiply_vector(&self->vector, head_vector(self, LLM_KEY_BALANCE));
    self->key_scales[row] = llm_store_int8(&self->vector, self->keys + row * size, -KEY_SHIFT);
    take(self, kv_head, sharers + 1);
    self->value_scales[row] =
        llm_store_int8(&self->vector, self->values + row * size, *self->next_constant);
    return (struct attention_head){self->keys + first * size, self->values + first * size, size,
                                   self->key_scales + first,  self->value_scales + first,  true};
}

static void attend(struct llm_reference *self, uint32_t layer, uint32_t kv_head) {
    uint32_t size = self->config->head_size, sharers = llm_sharers(self->config);
    struct attention_head head = append(self, layer, kv_head);
    for (uint32_t index = 0; index < sharers; index++) {
        take(self, kv_head, index);
        norm_and_rotate(self, LLM_QUERY_GAIN);
        llm_multiply_vector(&self->vector, head_vector(self, LLM_QUERY_BALANCE));
        int32_t power = 31 + KEY_SHIFT - llm_store_int16(&self->vector, self->operand);
        int32_t scale = power < 0 ? 0 : 1 << LLM_MIN(power, 30), result[LLM_MAX_HEAD];
        attention_model_query(
            &head, &(struct attention_query){self->operand, scale, 0, self->position + 1}, result);
        for (uint32_t i = 0; i < size; i++)
            self->attended[(kv_head * sharers + index) * size + i] =
                llm_to_float(result[i], ATTENTION_MEAN_BITS + *self->next_constant);
    }
    self->next_constant += llm_head_words(self->config);
}

static void embed(struct llm_reference *self, int32_t token) {
    const struct llm_matrix *table = &self->matrices[llm_embedding_index(self->config)];
    const int8_t *row = table->values + (size_t)token * table->columns;
    for (uint32_t i = 0; i < table->columns; i++)
        self->residual[i] = llm_to_float(row[i] * table->scales[token], table->fraction);
}

void llm_reference_step(struct llm_reference *self, int32_t token, uint32_t position,
                        float *logits) {
    const struct llm_config *config = self->config;
    self->position = position;
    self->next_matrix = self->matrices;
    self->next_constant = self->constants + config->head_size;
    embed(self, token);
    for (uint32_t layer = 0; layer < config->layers; layer++) {
        project_residual(self, self->posted);
        for (uint32_t head = 0; head < config->kv_heads; head++)
            attend(self, layer, head);
        project_and_add(self, self->attended);
        project_residual(self, self->posted);
        project_and_add(self, self->posted);
    }
    if (logits)
        project_residual(self, logits);
}

static bool load(struct llm_reference *self, const struct llm_model *model, llm_progress *progress,
                 epu_error *error) {
    const struct llm_config *config = self->config;
    size_t rows = (size_t)config->layers * config->kv_heads * self->capacity;
    uint32_t count = llm_embedding_index(config) + 1;
    self->matrices = llm_allocate(count, sizeof *self->matrices, error);
    self->total_shifts = llm_allocate(count, sizeof *self->total_shifts, error);
    self->constants = llm_allocate(llm_constant_words(config), sizeof(int32_t), error);
    self->keys = llm_allocate(rows, config->head_size, error);
    self->values = llm_allocate(rows, config->head_size, error);
    self->key_scales = llm_allocate(rows, sizeof(int32_t), error);
    self->value_scales = llm_allocate(rows, sizeof(int32_t), error);
    bool ok = self->matrices && self->total_shifts && self->constants && self->keys &&
              self->values && self->key_scales && self->value_scales &&
              llm_constants_load(model, self->constants, error);
    for (uint32_t i = 0; ok && i < count; i++) {
        ok = llm_matrix_load(model, i, &self->matrices[i], error);
        if (ok)
            self->total_shifts[i] = llm_total_shift(&self->matrices[i]);
        if (ok && progress)
            progress(i + 1, count);
    }
    return ok;
}

struct llm_reference *llm_reference_open(const struct llm_model *model, uint32_t capacity,
                                         llm_progress *progress, epu_error *error) {
    struct llm_reference *self = llm_allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->config = &model->config;
    self->epsilon = llm_epsilon(&model->config);
    self->capacity = capacity;
    if (load(self, model, progress, error))
        return self;
    llm_reference_close(self);
    return NULL;
}

void llm_reference_close(struct llm_reference *self) {
    if (!self)
        return;
    for (uint32_t i = 0; self->matrices && i <= llm_embedding_index(self->config); i++)
        llm_matrix_free(&self->matrices[i]);
    free(self->matrices);
    free(self->total_shifts);
    free(self->constants);
    free(self->keys);
    free(self->values);
    free(self->key_scales);
    free(self->value_scales);
    free(self);
}
