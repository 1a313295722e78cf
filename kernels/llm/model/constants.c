// Makes the vectors that the kernel adds to activations or multiplies them by.
//
// Two of them are not the model's own. They protect the int8 key cache, where one large channel
// would take the precision of all the others, and neither changes what softmax gives:
//
//   - The offset is added to every key, which moves all of a query's scores alike. It cancels the
//     key's bias in the channels that rotate too slowly to spread it.
//   - The balance evens out the sizes that the weights give the key's channels, and the query's
//     balance undoes that. It also holds attention's 1 / sqrt(head size).
#include "kernels/llm/model/model.h"

#include <math.h>
#include <stdlib.h>

enum {
    STILL_POSITIONS = 2048, // a pair that turns less than a radian in so many counts as still
    NORMED_KEY_SIZE = 64,   // 16 times this, the most that a norm can give, suits the cache
};

// One layer's vectors in floating point.
struct layer {
    const struct llm_model *model;
    uint32_t index;
    float attention_gain[LLM_MAX_WIDTH], ffn_gain[LLM_MAX_WIDTH], row[LLM_MAX_WIDTH];
    float query_bias[LLM_MAX_WIDTH], key_bias[LLM_MAX_WIDTH], value_bias[LLM_MAX_WIDTH];
    float query_gain[LLM_MAX_HEAD], key_gain[LLM_MAX_HEAD];
    // The mean square to expect of each channel, before its bias.
    float key_power[LLM_MAX_WIDTH], value_power[LLM_MAX_WIDTH];
};

size_t llm_head_words(const struct llm_config *config) {
    return 1 + (size_t)(LLM_FIRST_BIAS + llm_sharers(config) + 2) * (1 + config->head_size);
}

size_t llm_constant_words(const struct llm_config *config) {
    size_t gain = 1 + config->width;
    size_t layer = 2 * gain + config->kv_heads * llm_head_words(config);
    return config->head_size + config->layers * layer + gain;
}

struct llm_epsilon llm_epsilon(const struct llm_config *config) {
    int finest = LLM_MAX_FRACTION;
    while (ldexp(config->epsilon, 2 * finest - 32) >= 0x1p28)
        finest--;
    return (struct llm_epsilon){finest, (int32_t)lround(ldexp(config->epsilon, 2 * finest - 32))};
}

// Returns the end of what it wrote.
static int32_t *write_vector(int32_t *words, const float *values, uint32_t count) {
    float peak = 0;
    for (uint32_t i = 0; i < count; i++)
        peak = fmaxf(peak, fabsf(values[i]));
    int exponent;
    frexpf(peak, &exponent);
    words[0] = peak > 0 ? LLM_MIN(30 - exponent, LLM_MAX_FRACTION) : LLM_MAX_FRACTION;
    for (uint32_t i = 0; i < count; i++)
        words[1 + i] = (int32_t)lroundf(ldexpf(values[i], words[0]));
    return words + 1 + count;
}

// A shape without a checkpoint has ones everywhere.
static bool read_named(const struct llm_model *model, const char *name, uint32_t count,
                       float *values, epu_error *error) {
    if (!model->checkpoint) {
        for (uint32_t i = 0; i < count; i++)
            values[i] = 1;
        return true;
    }
    struct llm_tensor tensor;
    return llm_checkpoint_find(model->checkpoint, name, 0, count, &tensor, error) &&
           llm_tensor_row(&tensor, 0, values, error);
}

static bool read_vector(const struct layer *layer, const char *name, uint32_t count, float *values,
                        epu_error *error) {
    char full[96];
    snprintf(full, sizeof full, "model.layers.%u.%s", layer->index, name);
    return read_named(layer->model, full, count, values, error);
}

// Takes the normalised input to be noise of unit variance. `part` is 1 for keys and 2 for values.
static bool estimate_power(struct layer *layer, uint32_t part, float *power, epu_error *error) {
    const struct llm_config *config = &layer->model->config;
    struct llm_matrix shape = llm_matrix_shape(layer->model, layer->index * LLM_LAYER_MATRICES);
    struct llm_parts qkv;
    if (!llm_parts_find(layer->model, &shape, &qkv, error))
        return false;
    for (uint32_t i = 0; i < qkv.part[part].rows; i++) {
        if (!llm_tensor_row(&qkv.part[part].tensor, i, layer->row, error))
            return false;
        power[i] = 0;
        for (uint32_t j = 0; j < config->width; j++) {
            float term = layer->row[j] * layer->attention_gain[j];
            power[i] += term * term;
        }
    }
    return true;
}

static bool estimate_powers(struct layer *layer, epu_error *error) {
    const struct llm_config *config = &layer->model->config;
    for (uint32_t i = 0; i < config->kv_heads * config->head_size; i++) {
        layer->key_power[i] = config->qk_norm ? powf(layer->key_gain[i % config->head_size], 2) : 1;
        layer->value_power[i] = 1;
    }
    return !layer->model->checkpoint ||
           ((config->qk_norm || estimate_power(layer, 1, layer->key_power, error)) &&
            estimate_power(layer, 2, layer->value_power, error));
}

static bool read_layer(struct layer *layer, epu_error *error) {
    const struct llm_config *config = &layer->model->config;
    uint32_t size = config->head_size, keys = config->kv_heads * size;
    if (!read_vector(layer, "input_layernorm.weight", config->width, layer->attention_gain,
                     error) ||
        !read_vector(layer, "post_attention_layernorm.weight", config->width, layer->ffn_gain,
                     error))
        return false;
    if (config->qkv_bias &&
        !(read_vector(layer, "self_attn.q_proj.bias", config->query_heads * size, layer->query_bias,
                      error) &&
          read_vector(layer, "self_attn.k_proj.bias", keys, layer->key_bias, error) &&
          read_vector(layer, "self_attn.v_proj.bias", keys, layer->value_bias, error)))
        return false;
    if (config->qk_norm &&
        !(read_vector(layer, "self_attn.q_norm.weight", size, layer->query_gain, error) &&
          read_vector(layer, "self_attn.k_norm.weight", size, layer->key_gain, error)))
        return false;
    return estimate_powers(layer, error);
}

struct key_guard {
    float offset[LLM_MAX_HEAD], key_balance[LLM_MAX_HEAD], query_balance[LLM_MAX_HEAD];
};

static void guard_keys(const struct layer *layer, uint32_t kv_head, struct key_guard *guard) {
    const struct llm_config *config = &layer->model->config;
    uint32_t size = config->head_size, half = size / 2;
    const float *bias = layer->key_bias + kv_head * size,
                *power = layer->key_power + kv_head * size;
    double pair_power[LLM_MAX_HEAD / 2] = {0}, greatest = 1e-30;
    for (uint32_t i = 0; i < size; i++) {
        double turned = config->frequencies[i % half] * (double)STILL_POSITIONS;
        guard->offset[i] = turned < 1 ? -bias[i] : 0;
        pair_power[i % half] += power[i] + pow(bias[i] * fmin(turned, 1), 2);
        greatest = fmax(greatest, pair_power[i % half]);
    }
    for (uint32_t i = 0; i < size; i++) {
        // After a norm the channels' sizes are known, and are made equal. Otherwise they are a
        // rough estimate, so they go half of the way.
        double size_of_pair = sqrt(fmax(pair_power[i % half], greatest * 0x1p-16));
        double balance = config->qk_norm ? (double)NORMED_KEY_SIZE / size_of_pair
                                         : sqrt(sqrt(greatest) / size_of_pair);
        guard->key_balance[i] = (float)balance;
        guard->query_balance[i] = (float)(1 / (balance * sqrt(size)));
    }
}

// A normalised input has the length sqrt(width), which bounds every value. Twice that bound allows
// for the rounding of the weights.
static int32_t value_shift(const struct layer *layer, uint32_t kv_head) {
    const struct llm_config *config = &layer->model->config;
    double bound = 0x1p-24;
    for (uint32_t i = kv_head * config->head_size; i < (kv_head + 1) * config->head_size; i++)
        bound = fmax(bound, sqrt((double)layer->value_power[i] * config->width) +
                                fabsf(layer->value_bias[i]));
    return (int32_t)floor(log2(INT8_MAX / (2 * fmin(bound, 0x1p27))));
}

static int32_t *write_head(const struct layer *layer, uint32_t kv_head, int32_t *words) {
    const struct llm_config *config = &layer->model->config;
    uint32_t size = config->head_size, sharers = llm_sharers(config);
    struct key_guard guard;
    guard_keys(layer, kv_head, &guard);
    const float *vectors[LLM_FIRST_BIAS] = {
        [LLM_QUERY_GAIN] = layer->query_gain,      [LLM_KEY_GAIN] = layer->key_gain,
        [LLM_KEY_OFFSET] = guard.offset,           [LLM_KEY_BALANCE] = guard.key_balance,
        [LLM_QUERY_BALANCE] = guard.query_balance,
    };
    *words++ = value_shift(layer, kv_head);
    for (uint32_t i = 0; i < LLM_FIRST_BIAS; i++)
        words = write_vector(words, vectors[i], size);
    for (uint32_t i = 0; i < sharers; i++)
        words = write_vector(words, layer->query_bias + (kv_head * sharers + i) * size, size);
    words = write_vector(words, layer->key_bias + kv_head * size, size);
    return write_vector(words, layer->value_bias + kv_head * size, size);
}

// The first channel of a pair turns backwards, which gives its partner's sine the right sign.
static void write_frequencies(const struct llm_config *config, int32_t *words) {
    uint32_t half = config->head_size / 2;
    for (uint32_t i = 0; i < half; i++) {
        double turns = fmod(config->frequencies[i] / (2 * M_PI), 1);
        uint32_t step = (uint32_t)llround(ldexp(turns, 32));
        words[i] = (int32_t)-step;
        words[half + i] = (int32_t)step;
    }
}

static bool write_layers(struct layer *layer, int32_t *words, epu_error *error) {
    const struct llm_config *config = &layer->model->config;
    for (layer->index = 0; layer->index < config->layers; layer->index++) {
        if (!read_layer(layer, error))
            return false;
        words = write_vector(words, layer->attention_gain, config->width);
        for (uint32_t head = 0; head < config->kv_heads; head++)
            words = write_head(layer, head, words);
        words = write_vector(words, layer->ffn_gain, config->width);
    }
    if (!read_named(layer->model, "model.norm.weight", config->width, layer->row, error))
        return false;
    write_vector(words, layer->row, config->width);
    return true;
}

bool llm_constants_load(const struct llm_model *model, int32_t *words, epu_error *error) {
    struct layer *layer = llm_allocate(1, sizeof *layer, error);
    if (!layer)
        return false;
    layer->model = model;
    write_frequencies(&model->config, words);
    bool ok = write_layers(layer, words + model->config.head_size, error);
    free(layer);
    return ok;
}
