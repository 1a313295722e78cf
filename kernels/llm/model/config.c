// Reads config.json. A key that is absent takes the default that `transformers` gives it, and an
// option that would change the arithmetic is either followed or refused by name.
#include "kernels/llm/model/config.h"

#include "kernels/llm/model/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REQUIRED = 0 };

struct reader {
    const char *path;
    json_t *root;
    epu_error *error;
};

static const struct family {
    const char *model_type, *name;
    bool qkv_bias, qk_norm;
    uint32_t head_size, max_positions; // defaults; a head size of 0 is width / heads
} families[] = {
    {"llama", "Llama", false, false, 0, 2048},
    {"qwen2", "Qwen2", true, false, 0, 32768},
    {"qwen3", "Qwen3", false, true, 128, 32768},
};

static bool refuse(const struct reader *reader, const char *key, const json_t *value,
                   const char *reason) {
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    epu_error_set(reader->error, "%s: \"%s\" is %.80s; %s", reader->path, key,
                  text ? text : "missing", reason);
    free(text);
    return false;
}

static bool read_size(const struct reader *reader, const char *key, uint32_t fallback,
                      uint32_t greatest, uint32_t *size) {
    json_t *value = llm_json_get(reader->root, key);
    double number = value ? json_number_value(value) : fallback;
    if (number >= 1 && number <= greatest && number == floor(number)) {
        *size = (uint32_t)number;
        return true;
    }
    char reason[64];
    snprintf(reason, sizeof reason, "it must be a whole number from 1 to %u", greatest);
    return refuse(reader, key, value, reason);
}

// `number` holds the default on entry, or REQUIRED.
static bool read_positive(const struct reader *reader, const json_t *object, const char *key,
                          double *number) {
    json_t *value = llm_json_get(object, key);
    if (value)
        *number = json_number_value(value);
    return *number > 0 || refuse(reader, key, value, "it must be a positive number");
}

static bool read_shape(const struct reader *reader, const struct family *family,
                       struct llm_config *config) {
    if (!read_size(reader, "num_hidden_layers", REQUIRED, 256, &config->layers) ||
        !read_size(reader, "hidden_size", REQUIRED, LLM_MAX_WIDTH, &config->width) ||
        !read_size(reader, "intermediate_size", REQUIRED, LLM_MAX_WIDTH, &config->feed_forward) ||
        !read_size(reader, "vocab_size", REQUIRED, 1 << 20, &config->vocabulary) ||
        !read_size(reader, "num_attention_heads", REQUIRED, 128, &config->query_heads) ||
        !read_size(reader, "num_key_value_heads", config->query_heads, 128, &config->kv_heads) ||
        !read_size(reader, "max_position_embeddings", family->max_positions, INT32_MAX,
                   &config->max_positions))
        return false;
    uint32_t usual = family->head_size ? family->head_size : config->width / config->query_heads;
    if (!read_size(reader, "head_dim", usual, LLM_MAX_HEAD, &config->head_size))
        return false;
    if (config->head_size % 8)
        return epu_fail(reader->error, "%s: \"head_dim\" comes to %u; it must be a multiple of 8",
                        reader->path, config->head_size);
    if (config->query_heads % config->kv_heads)
        return epu_fail(reader->error,
                        "%s: \"num_attention_heads\" (%u) must be a multiple of "
                        "\"num_key_value_heads\" (%u)",
                        reader->path, config->query_heads, config->kv_heads);
    return true;
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static bool check_options(const struct reader *reader, const struct family *family) {
    static const char *const must_be_off[] = {
        "attention_bias",   "mlp_bias",    "use_sliding_window",
        "rope_interleaved", "num_experts", "quantization_config",
    };
    // Qwen2 has its biases whatever the first of these says.
    for (size_t i = family->qkv_bias; i < LLM_COUNT(must_be_off); i++) {
        json_t *value = llm_json_get(reader->root, must_be_off[i]);
        if (value && !json_is_false(value))
            return refuse(reader, must_be_off[i], value, "that is not supported");
    }
    json_t *activation = llm_json_get(reader->root, "hidden_act");
    if (activation && !is_text(activation, "silu") && !is_text(activation, "swish"))
        return refuse(reader, "hidden_act", activation, "only \"silu\" is supported");
    json_t *layers = llm_json_get(reader->root, "layer_types");
    for (size_t i = 0; i < json_array_size(layers); i++)
        if (!is_text(json_array_get(layers, i), "full_attention"))
            return refuse(reader, "layer_types", json_array_get(layers, i),
                          "only \"full_attention\" is supported");
    return true;
}

// Llama 3 slows the pairs that turn few times in the original context, and blends in between.
static bool scale_as_llama3(const struct reader *reader, const json_t *rope, double factor,
                            struct llm_config *config) {
    double low = REQUIRED, high = REQUIRED, context = REQUIRED;
    if (!read_positive(reader, rope, "low_freq_factor", &low) ||
        !read_positive(reader, rope, "high_freq_factor", &high) ||
        !read_positive(reader, rope, "original_max_position_embeddings", &context))
        return false;
    for (uint32_t i = 0; i < config->head_size / 2; i++) {
        double turns = context * config->frequencies[i] / (2 * M_PI);
        double kept = turns <= low ? 0 : turns >= high ? 1 : (turns - low) / (high - low);
        config->frequencies[i] *= kept + (1 - kept) / factor;
    }
    return true;
}

static bool check_whole_rotation(const struct reader *reader, const json_t *object) {
    json_t *part = llm_json_get(object, "partial_rotary_factor");
    return !part || json_number_value(part) == 1 ||
           refuse(reader, "partial_rotary_factor", part, "only 1 is supported");
}

static bool read_rotation(const struct reader *reader, struct llm_config *config) {
    const char *key =
        llm_json_get(reader->root, "rope_scaling") ? "rope_scaling" : "rope_parameters";
    json_t *rope = llm_json_get(reader->root, key);
    if (rope && !json_is_object(rope))
        return refuse(reader, key, rope, "it must be an object");
    double base = 10000, factor = REQUIRED;
    if (!read_positive(reader, reader->root, "rope_theta", &base) ||
        !read_positive(reader, llm_json_get(reader->root, "rope_parameters"), "rope_theta",
                       &base) ||
        !check_whole_rotation(reader, reader->root) || !check_whole_rotation(reader, rope))
        return false;
    for (uint32_t i = 0; i < config->head_size / 2; i++)
        config->frequencies[i] = pow(base, -2.0 * i / config->head_size);

    json_t *type = llm_json_get(rope, llm_json_get(rope, "rope_type") ? "rope_type" : "type");
    if (type ? is_text(type, "default") : !llm_json_get(rope, "factor"))
        return true;
    if (!is_text(type, "linear") && !is_text(type, "llama3"))
        return refuse(reader, key, rope, "the types supported are default, linear and llama3");
    if (!read_positive(reader, rope, "factor", &factor))
        return false;
    if (is_text(type, "llama3"))
        return scale_as_llama3(reader, rope, factor, config);
    for (uint32_t i = 0; i < config->head_size / 2; i++)
        config->frequencies[i] /= factor;
    return true;
}

static bool read_epsilon(const struct reader *reader, struct llm_config *config) {
    json_t *value = llm_json_get(reader->root, "rms_norm_eps");
    config->epsilon = value ? json_number_value(value) : 1e-6;
    if ((value && !json_is_number(value)) || config->epsilon < 0 || config->epsilon > 1)
        return refuse(reader, "rms_norm_eps", value, "it must be a number from 0 to 1");
    return true;
}

static bool read_config(const struct reader *reader, struct llm_config *config) {
    json_t *type = llm_json_get(reader->root, "model_type");
    for (const struct family *family = families; family < families + LLM_COUNT(families);
         family++) {
        if (!is_text(type, family->model_type))
            continue;
        *config = (struct llm_config){
            .family = family->name,
            .qkv_bias = family->qkv_bias,
            .qk_norm = family->qk_norm,
            .tied_embedding = json_is_true(json_object_get(reader->root, "tie_word_embeddings")),
        };
        return check_options(reader, family) && read_shape(reader, family, config) &&
               read_epsilon(reader, config) && read_rotation(reader, config);
    }
    return refuse(reader, "model_type", type, "the families supported are llama, qwen2 and qwen3");
}

bool llm_config_read(struct llm_config *config, const char *path, epu_error *error) {
    struct reader reader = {path, llm_read_json(path, error), error};
    bool ok = reader.root && read_config(&reader, config);
    json_decref(reader.root);
    return ok;
}
