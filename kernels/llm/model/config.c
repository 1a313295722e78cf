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
    uint32_t head_size, kv_heads, max_positions; // defaults; a 0 follows from the other sizes
} families[] = {
    {"llama", "Llama", false, false, 0, 0, 2048},
    {"qwen2", "Qwen2", true, false, 0, 32, 32768},
    {"qwen3", "Qwen3", false, true, 128, 32, 32768},
};

static bool refuse(const struct reader *reader, const char *key, const json_t *value,
                   const char *reason) {
    return llm_refuse(reader->path, key, value, reason, reader->error);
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
        !read_size(reader, "max_position_embeddings", family->max_positions, INT32_MAX,
                   &config->max_positions))
        return false;
    uint32_t usual = family->head_size ? family->head_size : config->width / config->query_heads;
    uint32_t kv_heads = config->query_heads;
    if (family->kv_heads && !json_object_get(reader->root, "num_key_value_heads"))
        kv_heads = LLM_MIN(kv_heads, family->kv_heads);
    if (!read_size(reader, "head_dim", usual, LLM_MAX_HEAD, &config->head_size) ||
        !read_size(reader, "num_key_value_heads", kv_heads, 128, &config->kv_heads))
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

static bool check_options(const struct reader *reader, const struct family *family) {
    static const struct llm_neutral unsupported[] = {
        {"attention_bias", 0},      {"mlp_bias", 0},
        {"use_sliding_window", 0},  {"rope_interleaved", 0},
        {"num_experts", 0},         {"quantization_config", 0},
        {"is_causal", 1},           {"kv_sharing_modes", 0},
        {"configuration_files", 0}, {0},
    };
    // Qwen2 has its biases whatever the first of these says.
    if (!llm_check_neutral(reader->path, reader->root, unsupported + family->qkv_bias,
                           reader->error))
        return false;
    json_t *by_layer = llm_json_get(reader->root, "per_layer_config");
    if (json_object_size(by_layer) || json_array_size(by_layer))
        return refuse(reader, "per_layer_config", by_layer, "that is not supported");
    if (json_is_null(json_object_get(reader->root, "is_causal")))
        return refuse(reader, "is_causal", json_null(), "that is not supported");
    json_t *tied = llm_json_get(reader->root, "tie_word_embeddings");
    if (tied && !json_is_boolean(tied))
        return refuse(reader, "tie_word_embeddings", tied, "it must be true or false");
    json_t *activation = llm_json_get(reader->root, "hidden_act");
    if (activation && !llm_json_is(activation, "silu") && !llm_json_is(activation, "swish"))
        return refuse(reader, "hidden_act", activation, "only \"silu\" is supported");
    json_t *layers = llm_json_get(reader->root, "layer_types");
    for (size_t i = 0; i < json_array_size(layers); i++)
        if (!llm_json_is(json_array_get(layers, i), "full_attention"))
            return refuse(reader, "layer_types", json_array_get(layers, i),
                          "only \"full_attention\" is supported");
    return true;
}

// Llama 3 slows the pairs that turn few times in the original context, and blends in between.
static bool scale_as_llama3(const struct reader *reader, const json_t *rope, double factor,
                            struct llm_config *config) {
    static const char original[] = "original_max_position_embeddings";
    double low = REQUIRED, high = REQUIRED, context = config->max_positions;
    if (!read_positive(reader, rope, "low_freq_factor", &low) ||
        !read_positive(reader, rope, "high_freq_factor", &high) ||
        !read_positive(reader, rope, original, &context) ||
        !read_positive(reader, reader->root, original, &context))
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

static bool has_inner_object(json_t *object) {
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (json_is_object(value))
            return true;
    }
    return false;
}

// "rope_scaling" takes the place of all "rope_parameters", unless it is empty. A base in the one
// that counts takes the place of a base beside it.
static bool read_rotation(const struct reader *reader, struct llm_config *config) {
    json_t *scaling = llm_json_get(reader->root, "rope_scaling");
    bool scaled = json_is_object(scaling) ? json_object_size(scaling) > 0 : scaling != NULL;
    const char *key = scaled ? "rope_scaling" : "rope_parameters";
    json_t *rope = llm_json_get(reader->root, key);
    if (rope && (!json_is_object(rope) || has_inner_object(rope)))
        return refuse(reader, key, rope, "it must be one object for all the layers");
    double base = 10000, factor = REQUIRED;
    if (!read_positive(reader, llm_json_get(rope, "rope_theta") ? rope : reader->root, "rope_theta",
                       &base) ||
        !check_whole_rotation(reader, reader->root) || !check_whole_rotation(reader, rope))
        return false;
    for (uint32_t i = 0; i < config->head_size / 2; i++)
        config->frequencies[i] = pow(base, -2.0 * i / config->head_size);

    json_t *type = llm_json_get(rope, llm_json_get(rope, "rope_type") ? "rope_type" : "type");
    if (!type || llm_json_is(type, "default"))
        return true;
    if (!llm_json_is(type, "linear") && !llm_json_is(type, "llama3"))
        return refuse(reader, key, rope, "the types supported are default, linear and llama3");
    if (!read_positive(reader, rope, "factor", &factor))
        return false;
    if (llm_json_is(type, "llama3"))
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

// Llama has no window of its own, but `transformers` gives its cache one if these keys are there.
// That changes nothing until the context is longer than the window.
static bool read_limit(const struct reader *reader, const struct family *family,
                       struct llm_config *config) {
    static const char *const windows[] = {"sliding_window", "attention_chunk_size"};
    config->limiting_key = "max_position_embeddings";
    if (strcmp(family->model_type, "llama") != 0 || llm_json_get(reader->root, "layer_types"))
        return true;
    for (size_t i = 0; i < LLM_COUNT(windows); i++) {
        uint32_t window = 0;
        if (!read_size(reader, windows[i], INT32_MAX, INT32_MAX, &window))
            return false;
        if (window < config->max_positions) {
            config->max_positions = window;
            config->limiting_key = windows[i];
        }
    }
    return true;
}

static bool read_weights_name(const struct reader *reader, struct llm_config *config) {
    json_t *value = llm_json_get(reader->root, "transformers_weights");
    const char *name = llm_json_text(reader->root, "transformers_weights");
    bool fits =
        snprintf(config->weights, sizeof config->weights, "%s", name) < (int)sizeof config->weights;
    return !value ||
           (fits && strstr(name, ".safetensors") && *name != '/' && !strstr(name, "../")) ||
           refuse(reader, "transformers_weights", value,
                  "it must name a safetensors file, or an index of them, inside the folder");
}

static bool read_config(const struct reader *reader, struct llm_config *config) {
    json_t *type = llm_json_get(reader->root, "model_type");
    for (const struct family *family = families; family < families + LLM_COUNT(families);
         family++) {
        if (!llm_json_is(type, family->model_type))
            continue;
        *config = (struct llm_config){
            .family = family->name,
            .qkv_bias = family->qkv_bias,
            .qk_norm = family->qk_norm,
            .tied_embedding = json_is_true(json_object_get(reader->root, "tie_word_embeddings")),
        };
        return check_options(reader, family) && read_shape(reader, family, config) &&
               read_epsilon(reader, config) && read_rotation(reader, config) &&
               read_limit(reader, family, config) && read_weights_name(reader, config);
    }
    return refuse(reader, "model_type", type, "the families supported are llama, qwen2 and qwen3");
}

bool llm_config_read(struct llm_config *config, const char *path, epu_error *error) {
    struct reader reader = {path, llm_read_json(path, error), error};
    bool ok = reader.root && read_config(&reader, config);
    json_decref(reader.root);
    return ok;
}
