// Quantises matrices. Each group of a row gets a signed 16-bit scale, and the matrix one exponent.
// A scale is rounded before the weights are divided by it, so its rounding adds no error.
#include "kernels/llm/model/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_GROUP = 128 };

static uint32_t choose_group(const struct llm_model *model, uint32_t columns) {
    if (model->group >= LLM_MIN_GROUP)
        return model->group;
    uint32_t group = USUAL_GROUP;
    while (group > LLM_MIN_GROUP && columns % group)
        group /= 2;
    return group;
}

static uint32_t choose_bits(const struct llm_model *model, uint32_t kind) {
    if (kind == LLM_EMBEDDING)
        return 8;
    return kind == LLM_HEAD && model->head_bits ? model->head_bits : model->weight_bits;
}

struct llm_matrix llm_matrix_shape(const struct llm_model *model, uint32_t index) {
    const struct llm_config *config = &model->config;
    const uint32_t sizes[][2] = {
        [LLM_QKV] = {(config->query_heads + 2 * config->kv_heads) * config->head_size,
                     config->width},
        [LLM_OUT] = {config->width, config->query_heads * config->head_size},
        [LLM_GATE_UP] = {2 * config->feed_forward, config->width},
        [LLM_DOWN] = {config->width, config->feed_forward},
        [LLM_HEAD] = {config->vocabulary, config->width},
        [LLM_EMBEDDING] = {config->vocabulary, config->width},
    };
    uint32_t head = llm_head_index(config);
    uint32_t kind = index < head ? index % LLM_LAYER_MATRICES : LLM_HEAD + index - head;
    uint32_t columns = sizes[kind][1];
    uint32_t group = kind == LLM_EMBEDDING ? columns : choose_group(model, columns);
    return (struct llm_matrix){
        .kind = (enum llm_matrix_kind)kind,
        .layer = index / LLM_LAYER_MATRICES,
        .rows = sizes[kind][0],
        .columns = columns,
        .bits = choose_bits(model, kind),
        .group = group,
        .groups = llm_divide_up(columns, group),
    };
}

static bool add_part(const struct llm_model *model, const struct llm_matrix *matrix,
                     const char *name, uint32_t run, uint32_t turns, struct llm_parts *parts,
                     epu_error *error) {
    char full[96];
    if (matrix->kind < LLM_HEAD)
        snprintf(full, sizeof full, "model.layers.%u.%s.weight", matrix->layer, name);
    else
        snprintf(full, sizeof full, "%s.weight", name);
    struct llm_part *part = &parts->part[parts->count++];
    part->rows = run * turns;
    part->run = run;
    return llm_checkpoint_find(model->checkpoint, full, part->rows, matrix->columns, &part->tensor,
                               error);
}

// In a tied model either table stands in for the other, but only if the other is missing.
static const char *table_name(const struct llm_model *model, bool is_head) {
    const char *own = is_head ? "lm_head.weight" : "model.embed_tokens.weight";
    if (model->config.tied_embedding && !llm_checkpoint_has(model->checkpoint, own))
        is_head = !is_head && llm_checkpoint_has(model->checkpoint, "lm_head.weight");
    return is_head ? "lm_head" : "model.embed_tokens";
}

bool llm_parts_find(const struct llm_model *model, const struct llm_matrix *matrix,
                    struct llm_parts *parts, epu_error *error) {
    const struct llm_config *config = &model->config;
    uint32_t size = config->head_size, heads = config->kv_heads, rows = matrix->rows;
    parts->count = 0;
    switch (matrix->kind) {
    case LLM_QKV:
        return add_part(model, matrix, "self_attn.q_proj", llm_sharers(config) * size, heads, parts,
                        error) &&
               add_part(model, matrix, "self_attn.k_proj", size, heads, parts, error) &&
               add_part(model, matrix, "self_attn.v_proj", size, heads, parts, error);
    case LLM_OUT:
        return add_part(model, matrix, "self_attn.o_proj", rows, 1, parts, error);
    case LLM_GATE_UP:
        return add_part(model, matrix, "mlp.gate_proj", rows / 2, 1, parts, error) &&
               add_part(model, matrix, "mlp.up_proj", rows / 2, 1, parts, error);
    case LLM_DOWN:
        return add_part(model, matrix, "mlp.down_proj", rows, 1, parts, error);
    default:
        return add_part(model, matrix, table_name(model, matrix->kind == LLM_HEAD), rows, 1, parts,
                        error);
    }
}

uint32_t llm_parts_row(const struct llm_parts *parts, uint32_t part, uint32_t row) {
    uint32_t before = 0, round = 0, run = parts->part[part].run;
    for (uint32_t i = 0; i < parts->count; i++) {
        before += i < part ? parts->part[i].run : 0;
        round += parts->part[i].run;
    }
    return row / run * round + before + row % run;
}

// The weight of the greatest magnitude. Magnitudes order as their bits do, which vectorises.
static float find_extreme(const float *weights, uint32_t count) {
    uint32_t most = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &weights[i], sizeof bits);
        bits = bits << 1 | bits >> 31;
        most = LLM_MAX(most, bits);
    }
    most = most >> 1 | most << 31;
    float extreme;
    memcpy(&extreme, &most, sizeof extreme);
    return extreme;
}

// How a matrix is being rounded.
struct grid {
    int least, greatest; // values
    float unit;          // 2^-fraction
};

static void round_weights(const float *restrict weights, uint32_t count, struct grid grid,
                          int scale, int8_t *restrict values) {
    float inverse = scale ? 1 / ((float)scale * grid.unit) : 0;
    for (uint32_t i = 0; i < count; i++) {
        // Made positive, so that the conversion's truncation rounds to nearest.
        int value = (int)(weights[i] * inverse + 256.5f) - 256;
        values[i] = (int8_t)LLM_MAX(grid.least, LLM_MIN(value, grid.greatest));
    }
}

// The scale's sign puts the extreme weight on the negative side, where int4 has one more value.
static int choose_scale(const float *weights, uint32_t count, struct grid grid) {
    float extreme = find_extreme(weights, count);
    int magnitude = (int)LLM_MIN(ceilf(fabsf(extreme) / (float)-grid.least / grid.unit), INT16_MAX);
    return extreme > 0 ? -magnitude : magnitude;
}

static void quantise_row(struct llm_matrix *matrix, uint32_t row, const float *weights,
                         struct grid grid, bool one_scale) {
    uint32_t length = matrix->groups * matrix->group, span = one_scale ? length : matrix->group;
    int16_t *scales = matrix->scales + (size_t)row * matrix->groups;
    for (uint32_t first = 0; first < length; first += span) {
        int8_t *values = matrix->values + (size_t)row * length + first;
        int scale = choose_scale(weights + first, span, grid);
        round_weights(weights + first, span, grid, scale, values);
        for (uint32_t covered = 0; covered < span; covered += matrix->group)
            *scales++ = (int16_t)scale;
    }
}

// The most fraction bits that leave the largest scale within 15 bits.
static bool choose_fraction(struct llm_matrix *matrix, const struct llm_parts *parts, int greatest,
                            float *weights, epu_error *error) {
    float peak = 0;
    for (const struct llm_part *part = parts->part; part < parts->part + parts->count; part++)
        for (uint32_t row = 0; row < part->rows; row++) {
            if (!llm_tensor_row(&part->tensor, row, weights, error))
                return false;
            peak = fmaxf(peak, fabsf(find_extreme(weights, matrix->columns)));
            if (peak > 65536)
                return epu_fail(error, "%s: row %u of %s holds %g; the limit is 65536",
                                part->tensor.path, row, part->tensor.name, (double)peak);
        }
    int exponent;
    frexpf(peak / (float)greatest, &exponent);
    matrix->fraction = LLM_MIN(15 - exponent, LLM_MAX_FRACTION);
    return true;
}

static bool quantise(const struct llm_model *model, struct llm_matrix *matrix,
                     const struct llm_parts *parts, float *weights, epu_error *error) {
    struct grid grid = matrix->bits == 4 ? (struct grid){-8, 7, 0} : (struct grid){-127, 127, 0};
    if (!choose_fraction(matrix, parts, grid.greatest, weights, error))
        return false;
    grid.unit = ldexpf(1, -matrix->fraction);
    for (uint32_t part = 0; part < parts->count; part++)
        for (uint32_t row = 0; row < parts->part[part].rows; row++) {
            if (!llm_tensor_row(&parts->part[part].tensor, row, weights, error))
                return false;
            quantise_row(matrix, llm_parts_row(parts, part, row), weights, grid,
                         model->group == LLM_GROUP_CHANNEL);
        }
    return true;
}

bool llm_matrix_load(const struct llm_model *model, uint32_t index, struct llm_matrix *matrix,
                     epu_error *error) {
    *matrix = llm_matrix_shape(model, index);
    struct llm_parts parts;
    if (!llm_parts_find(model, matrix, &parts, error))
        return false;
    size_t length = (size_t)matrix->groups * matrix->group;
    matrix->values = llm_allocate(matrix->rows, length, error);
    matrix->scales = llm_allocate(matrix->rows, matrix->groups * sizeof(int16_t), error);
    float *weights = llm_allocate(length, sizeof *weights, error);
    bool ok = matrix->values && matrix->scales && weights &&
              quantise(model, matrix, &parts, weights, error);
    free(weights);
    return ok;
}

void llm_matrix_free(struct llm_matrix *matrix) {
    free(matrix->values);
    free(matrix->scales);
    matrix->values = NULL;
    matrix->scales = NULL;
}

// The sum of the magnitudes of a row's weights.
static uint64_t row_size(const struct llm_matrix *matrix, size_t row) {
    const int8_t *values = matrix->values + row * matrix->groups * matrix->group;
    uint64_t size = 0;
    for (size_t group = 0; group < matrix->groups; group++, values += matrix->group) {
        uint32_t sum = 0;
        for (size_t i = 0; i < matrix->group; i++)
            sum += (uint32_t)abs(values[i]);
        size += (uint64_t)sum * (uint64_t)abs(matrix->scales[row * matrix->groups + group]);
    }
    return size;
}

uint32_t llm_total_shift(const struct llm_matrix *matrix) {
    uint64_t greatest = 0;
    for (size_t row = 0; row < matrix->rows; row++) {
        uint64_t size = row_size(matrix, row);
        greatest = LLM_MAX(greatest, size);
    }
    uint32_t shift = 0; // rounding moves a total by less than 1 for each group
    while ((greatest << 15 >> shift) + 2 * matrix->groups > INT32_MAX)
        shift++;
    return shift;
}
