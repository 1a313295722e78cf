// The sizes are awkward on purpose: none is a multiple of the PE count, and some not of a group.
#include "tests/unit/llm/tiny.h"

#include "kernels/llm/reference/reference.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { MAX_SHARDS = 4 };

const char *const tiny_families[TINY_FAMILIES] = {"llama", "qwen2", "qwen3"};

static const char *const shapes[TINY_FAMILIES] = {
    "{\"hidden_size\": 72, \"intermediate_size\": 150, \"num_attention_heads\": 9,"
    " \"num_key_value_heads\": 3, \"rms_norm_eps\": 1e-5, \"tie_word_embeddings\": true}",
    "{\"hidden_size\": 96, \"intermediate_size\": 288, \"num_attention_heads\": 4,"
    " \"num_key_value_heads\": 2, \"rope_theta\": 1000000}",
    "{\"hidden_size\": 67, \"intermediate_size\": 131, \"num_attention_heads\": 2,"
    " \"head_dim\": 80, \"rope_theta\": 1000000}",
};

struct writer {
    struct tiny tiny;
    struct llm_config config;
    struct random random;
    int tensors;
    json_t *weight_map;
    struct {
        json_t *header;
        FILE *stream;
        char *data;
        size_t size;
    } shards[MAX_SHARDS];
};

static void write_json(const char *folder, const char *name, json_t *value) {
    char *text = json_dumps(value, 0);
    scratch_write(text_of("%s/%s", folder, name), text);
    free(text);
    json_decref(value);
}

static void update(json_t *object, const char *text) {
    json_t *changes = json_loads(text, 0, NULL);
    cr_assert(changes, "not JSON: %s", text);
    json_object_update_new(object, changes);
}

// A byte-level vocabulary in which a byte's id is its value, and a chat template's two marks.
static void write_tokenizer(const char *folder) {
    json_t *vocabulary = json_object();
    for (int byte = 0, unseen = 256; byte < 256; byte++) {
        bool visible = (byte > ' ' && byte < 127) || (byte > 160 && byte != 173);
        uint8_t spelling[5] = {0};
        utf8proc_encode_char(visible ? byte : unseen++, spelling);
        json_object_set_new(vocabulary, (char *)spelling, json_integer(byte));
    }
    write_json(folder, "tokenizer.json",
               json_pack("{s:{s:o,s:[]},s:{s:s,s:b},s:[{s:i,s:s,s:b},{s:i,s:s,s:b}]}", "model",
                         "vocab", vocabulary, "merges", "pre_tokenizer", "type", "ByteLevel",
                         "add_prefix_space", false, "added_tokens", "id", 256, "content",
                         "<|im_start|>", "special", true, "id", 257, "content", "<|im_end|>",
                         "special", true));
}

// Eight significant bits and a modest range, which BF16 and F16 both hold.
static void write_element(FILE *out, const char *dtype, double value) {
    int exponent;
    double mantissa = frexp(fabs(value) < 0x1p-14 ? 0 : value, &exponent);
    float rounded = (float)ldexp(round(mantissa * 256), exponent - 8);
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    uint16_t half = bits >> 16;
    if (strcmp(dtype, "F16") == 0)
        half = (half & 0x8000) | (rounded ? ((bits & 0x7fffffff) >> 13) - (112 << 10) : 0);
    if (strcmp(dtype, "F32") == 0)
        fwrite(&bits, sizeof bits, 1, out);
    else
        fwrite(&half, sizeof half, 1, out);
}

static double plant_outlier(const struct writer *writer, const char *name, uint32_t row,
                            uint32_t column, double value) {
    bool slowest = column % (writer->config.head_size / 2) == writer->config.head_size / 2 - 1;
    // The feed-forward gets one input and one middle channel that are large, but count for little.
    if (strstr(name, "post_attention") && column == 5)
        return value * 1000;
    if (strstr(name, "mlp.") && column == 5)
        return value / 1000;
    if (strstr(name, "up_proj") && row == 5)
        return value * 500;
    if (strstr(name, "k_proj.bias") && slowest)
        return 200;
    if (strstr(name, "k_norm") && slowest)
        return 60;
    return strstr(name, "q_norm") && slowest ? 1.0 / 64 : value;
}

// A vector, whose `rows` is 0, has elements around `centre`.
static void add_tensor(struct writer *writer, const char *name, uint32_t rows, uint32_t columns,
                       double centre) {
    const struct tiny *tiny = &writer->tiny;
    int index = writer->tensors++ % LLM_MAX(tiny->shards, 1);
    FILE *out = writer->shards[index].stream;
    json_int_t begin = ftell(out);
    double spread = rows ? sqrt(3.0 / columns) : 0.5;
    for (uint32_t i = 0; i < LLM_MAX(rows, 1) * columns; i++) {
        double value = centre + spread * (2 * random_unit(&writer->random) - 1);
        if (tiny->outliers)
            value = plant_outlier(writer, name, i / columns, i % columns, value);
        write_element(out, tiny->dtype, value);
    }
    if (tiny->left_out && strcmp(name, tiny->left_out) == 0)
        return;
    json_t *shape = rows ? json_pack("[ii]", rows, columns) : json_pack("[i]", columns);
    json_object_set_new(writer->shards[index].header, name,
                        json_pack("{s:s,s:o,s:[II]}", "dtype", tiny->dtype, "shape", shape,
                                  "data_offsets", begin, (json_int_t)ftell(out)));
    json_object_set_new(writer->weight_map, name, json_sprintf("part-%d.safetensors", index));
}

static void add_layer(struct writer *writer, uint32_t layer) {
    const struct llm_config *config = &writer->config;
    uint32_t width = config->width, size = config->head_size, wide = config->feed_forward;
    uint32_t queries = config->query_heads * size, keys = config->kv_heads * size;
    const struct {
        const char *name;
        uint32_t rows, columns;
        double centre;
        bool present;
    } tensors[] = {
        {"input_layernorm.weight", 0, width, 1, true},
        {"post_attention_layernorm.weight", 0, width, 1, true},
        {"self_attn.q_proj.weight", queries, width, 0, true},
        {"self_attn.k_proj.weight", keys, width, 0, true},
        {"self_attn.v_proj.weight", keys, width, 0, true},
        {"self_attn.o_proj.weight", width, queries, 0, true},
        {"self_attn.q_proj.bias", 0, queries, 0, config->qkv_bias},
        {"self_attn.k_proj.bias", 0, keys, 0, config->qkv_bias},
        {"self_attn.v_proj.bias", 0, keys, 0, config->qkv_bias},
        {"self_attn.q_norm.weight", 0, size, 1, config->qk_norm},
        {"self_attn.k_norm.weight", 0, size, 1, config->qk_norm},
        {"mlp.gate_proj.weight", wide, width, 0, true},
        {"mlp.up_proj.weight", wide, width, 0, true},
        {"mlp.down_proj.weight", width, wide, 0, true},
    };
    for (size_t i = 0; i < LLM_COUNT(tensors); i++)
        if (tensors[i].present)
            add_tensor(writer, text_of("model.layers.%u.%s", layer, tensors[i].name),
                       tensors[i].rows, tensors[i].columns, tensors[i].centre);
}

static void write_shard(struct writer *writer, int index, const char *name) {
    json_t *header = writer->shards[index].header;
    if (writer->tiny.metadata)
        update(header, text_of("{\"__metadata__\": %s}", writer->tiny.metadata));
    fclose(writer->shards[index].stream);
    uint64_t length = (json_dumpb(header, NULL, 0, 0) + 7) / 8 * 8 + writer->tiny.unaligned;
    size_t size = sizeof length + length + writer->shards[index].size;
    char *file = malloc(size);
    memcpy(file, &length, sizeof length);
    memset(file + sizeof length, ' ', length);
    json_dumpb(header, file + sizeof length, length, 0);
    memcpy(file + sizeof length + length, writer->shards[index].data, writer->shards[index].size);
    scratch_write_bytes(name, file, size);
    free(file);
    free(writer->shards[index].data);
    json_decref(header);
}

static void write_weights(struct writer *writer, const char *folder) {
    const struct llm_config *config = &writer->config;
    int shards = LLM_MAX(writer->tiny.shards, 1);
    for (int i = 0; i < shards; i++) {
        writer->shards[i].header = json_object();
        writer->shards[i].stream = open_memstream(&writer->shards[i].data, &writer->shards[i].size);
    }
    add_tensor(writer, "model.embed_tokens.weight", config->vocabulary, config->width, 0);
    for (uint32_t layer = 0; layer < config->layers; layer++)
        add_layer(writer, layer);
    add_tensor(writer, "model.norm.weight", 0, config->width, 1);
    if (!config->tied_embedding)
        add_tensor(writer, "lm_head.weight", config->vocabulary, config->width, 0);
    for (int i = 0; i < shards; i++)
        write_shard(writer, i,
                    writer->tiny.shards ? text_of("%s/part-%d.safetensors", folder, i)
                                        : text_of("%s/model.safetensors", folder));
    if (writer->tiny.shards)
        write_json(folder, "model.safetensors.index.json",
                   json_pack("{s:O}", "weight_map", writer->weight_map));
}

static struct llm_config read_config(const char *path) {
    struct llm_config config;
    epu_error error;
    cr_assert(llm_config_read(&config, text_of("%s/config.json", path), &error), "%s",
              error.message);
    return config;
}

const char *tiny_write(const char *folder, struct tiny tiny) {
    size_t family = 0;
    while (family + 1 < TINY_FAMILIES && strcmp(tiny.family, tiny_families[family]) != 0)
        family++;
    json_t *config = json_pack("{s:s,s:i,s:i}", "model_type", tiny.family, "num_hidden_layers", 2,
                               "vocab_size", TINY_VOCABULARY);
    update(config, shapes[family]);
    update(config, tiny.config ? tiny.config : "{}");
    write_json(folder, "config.json", config);
    write_tokenizer(folder);

    tiny.dtype = tiny.dtype ? tiny.dtype : "F32";
    struct writer writer = {
        tiny, read_config(scratch_path(folder)), {family + 1}, .weight_map = json_object()};
    write_weights(&writer, folder);
    json_decref(writer.weight_map);
    return scratch_path(folder);
}

struct llm_model tiny_open(const char *path, uint32_t weight_bits, uint32_t group) {
    epu_error error;
    struct llm_model model = {.config = read_config(path),
                              .weight_bits = weight_bits,
                              .group = group,
                              .checkpoint = llm_checkpoint_open(path, &error)};
    cr_assert(model.checkpoint, "%s", error.message);
    return model;
}

void tiny_tokens(int32_t *tokens, uint32_t count) {
    struct random random = {count};
    for (uint32_t i = 0; i < count; i++)
        tokens[i] = i == 1 ? TINY_VOCABULARY - 1 : random_between(&random, 0, TINY_VOCABULARY - 1);
}

float *reference_logits(const struct llm_model *model, const int32_t *tokens, uint32_t count) {
    epu_error error;
    struct llm_reference *reference = llm_reference_open(model, count, NULL, &error);
    cr_assert(reference, "%s", error.message);
    float *logits = calloc((size_t)count * model->config.vocabulary, sizeof *logits);
    for (uint32_t i = 0; i < count; i++)
        llm_reference_step(reference, tokens[i], i, logits + i * model->config.vocabulary);
    llm_reference_close(reference);
    return logits;
}
