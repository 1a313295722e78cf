// Ordinary variations of a model's files change nothing, and faults in them are named.
#include "tests/unit/llm/tiny.h"

#include <math.h>

static const char *score_text(void) {
    return shell_ok("epu-llm score m --text t.txt --reference --logits l.npy && cksum l.npy").out;
}

static const char *logits_of(struct tiny tiny) {
    shell_ok("rm -rf m");
    tiny_write("m", tiny);
    scratch_write("t.txt", "Text");
    return score_text();
}

Test(input, every_form_of_safetensors_gives_the_same_logits) {
    const char *clean = logits_of((struct tiny){.family = "qwen2"});
    static const struct tiny forms[] = {
        {"qwen2", .dtype = "F16"},
        {"qwen2", .dtype = "BF16", .metadata = "{\"format\": \"pt\"}"},
        {"qwen2", .unaligned = true, .metadata = "{}"},
        {"qwen2", .dtype = "F16", .unaligned = true, .shards = 3, .metadata = "null"},
        {"qwen2", .dtype = "BF16", .unaligned = true, .shards = 1},
        {"qwen2", .config =
                      "{\"rope_theta\": null, \"rope_scaling\": null, \"rope_parameters\": "
                      "{\"rope_type\": \"default\", \"rope_theta\": 1e6}, \"sliding_window\": 2,"
                      " \"use_sliding_window\": false, \"head_dim\": null}"},
    };
    for (size_t i = 0; i < LLM_COUNT(forms); i++)
        cr_expect_str_eq(logits_of(forms[i]), clean, "form %zu", i);
}

Test(input, files_saved_on_windows_give_the_same_logits) {
    const char *clean = logits_of((struct tiny){"qwen2", .shards = 2});
    shell_ok("sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' m/*.json");
    cr_expect_str_eq(score_text(), clean);
}

static void expect_refusal(struct tiny tiny, const char *damage, const char *message) {
    shell_ok("rm -rf m");
    tiny_write("m", tiny);
    scratch_write("t.txt", "Text");
    scratch_write("l.npy", "before");
    struct command_result result =
        shell("(cd m && %s) && epu-llm score m --text t.txt --logits l.npy", damage);
    cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT, "%s: %s", damage, result.err);
    expect_contains(result.err, message);
    cr_expect_str_eq(scratch_read("l.npy", NULL), "before");
}

Test(input, damaged_files_are_named) {
    static const char *const cases[][2] = {
        {"rm config.json", "m: there is no config.json"},
        {"rm tokenizer.json", "m: there is no tokenizer.json"},
        {"rm model.safetensors", "there is no model.safetensors"},
        {"echo '{\"a\": }' > config.json", "m/config.json:1:7"},
        {"truncate -s 3 model.safetensors", "too short"},
        {"truncate -s 100 model.safetensors", "m/model.safetensors: truncated"},
        {"truncate -s -1 model.safetensors", "truncated: model.norm.weight ends at"},
        {"echo version 1 > model.safetensors", "Git LFS"},
        {"sed -i '1s/{\"model/{ model/' model.safetensors", "of the header"},
        {"sed -i '1s/\"F32\"/\"I32\"/' model.safetensors",
         "embed_tokens.weight has the type \"I32\""},
        {"sed -i '1s/\\[0, /[8, /' model.safetensors", "\"data_offsets\" of model.embed_tokens"},
        {"sed -i s/150/151/ config.json", "shape [150, 72], but config.json implies [151, 72]"},
        {"truncate -s -4 model.safetensors && printf '\\0\\0\\300\\177' >> model.safetensors",
         "model.norm.weight holds an infinity or a NaN"},
        {"sed -i 's/: 84,/: 999,/' tokenizer.json", "token 999, but \"vocab_size\" is 301"},
        {"printf '\\377\\376a\\0b' > ../t.txt",
         "t.txt: cannot read it as UTF-16LE: it is cut short"},
        {"printf '\\376\\377\\0{' > config.json", "m/config.json:1:1: string or '}' expected"},
        {"echo {} > adapter_config.json", "adapters are not supported"},
        {"echo '{\"tokenizer_class\": \"GemmaTokenizer\"}' > tokenizer_config.json",
         "\"tokenizer_class\" is \"GemmaTokenizer\""},
        {"echo '{\"tokenizer_class\": \"CodeLlamaTokenizer\", \"bos_token\": null}' > "
         "tokenizer_config.json && echo 'a "
         "<FILL_ME> b' > ../t.txt",
         "t.txt: filling the gap at <FILL_ME> is not supported"},
        {"echo '{\"sanitize_control_tokens\": true}' > tokenizer_config.json",
         "\"sanitize_control_tokens\" is true"},
        {"sed -i 's/{/{\"sliding_window\": 3, /' config.json", "is 3 (\"sliding_window\")"},
        {"printf a > ../t.txt", "two tokens or more"},
    };
    for (size_t i = 0; i < LLM_COUNT(cases); i++)
        expect_refusal((struct tiny){.family = "llama"}, cases[i][0], cases[i][1]);

    struct tiny sharded = {"llama", .shards = 2};
    expect_refusal(sharded, "rm part-1.safetensors", "m/part-1.safetensors: No such file");
    expect_refusal(sharded, "sed -i s,part-1,../x, *.index.json", "in the same folder");
    expect_refusal((struct tiny){"llama", .config = "{\"max_position_embeddings\": 3}"}, "true",
                   "4 tokens, and the limit for this model is 3");
}

Test(input, a_missing_tensor_is_named) {
    static const struct tiny models[] = {
        {"llama", .left_out = "model.layers.1.mlp.up_proj.weight"},
        {"qwen2", .left_out = "model.layers.0.self_attn.v_proj.bias", .shards = 2},
        {"qwen2", .left_out = "lm_head.weight"},
        {"qwen3", .left_out = "model.layers.1.self_attn.k_norm.weight"},
    };
    for (size_t i = 0; i < LLM_COUNT(models); i++)
        expect_refusal(models[i], "true", text_of("the tensor %s is missing", models[i].left_out));
}

// Gives every element of one of a Qwen2's biases this value, and scores a text on the device.
static struct command_result score_with_bias(const char *name, bool is_query, float value) {
    struct llm_model model = tiny_open(tiny_write("m", (struct tiny){.family = "qwen2"}), 8, 0);
    uint32_t heads = is_query ? model.config.query_heads : model.config.kv_heads;
    struct llm_tensor bias;
    cr_assert(llm_checkpoint_find(model.checkpoint, name, 0, heads * model.config.head_size, &bias,
                                  NULL));
    size_t size, bytes = bias.columns * sizeof value;
    char *file = (char *)scratch_read("m/model.safetensors", &size);
    char *found = memmem(file, size, bias.data, bytes);
    cr_assert(found);
    for (size_t at = 0; at < bytes; at += sizeof value)
        memcpy(found + at, &value, sizeof value);
    llm_checkpoint_close(model.checkpoint);
    scratch_write_bytes("m/model.safetensors", file, size);
    scratch_write("t.txt", "Text");
    return shell("epu-llm score m --text t.txt");
}

Test(input, keys_and_queries_past_their_limits_stop_the_run) {
    struct command_result key =
        score_with_bias("model.layers.0.self_attn.k_proj.bias", false, 1e5f);
    cr_expect_eq(key.status, EPU_EXIT_TRAP);
    expect_contains(key.err, "a key is too large");
    struct command_result query =
        score_with_bias("model.layers.0.self_attn.q_proj.bias", true, 1e5f);
    cr_expect_eq(query.status, EPU_EXIT_TRAP);
    expect_contains(query.err, "a query is too large");
}

// Reads a small Llama's configuration with one more key. Returns the message, or "".
static const char *read_with(const char *key, const char *value, struct llm_config *config) {
    const char *path = scratch_write(
        "config.json",
        text_of("{\"model_type\": \"llama\", \"num_hidden_layers\": 1, \"hidden_size\": "
                "32, \"intermediate_size\": 8, \"num_attention_heads\": 4, "
                "\"vocab_size\": 9, \"%s\": %s}",
                key, value));
    epu_error error;
    return llm_config_read(config, path, &error) ? "" : text_of("%s", error.message);
}

Test(input, an_unsupported_option_is_named) {
    static const char *const options[][2] = {
        {"model_type", "\"gemma\""},
        {"hidden_act", "\"gelu\""},
        {"attention_bias", "true"},
        {"mlp_bias", "true"},
        {"use_sliding_window", "true"},
        {"layer_types", "[\"sliding_attention\"]"},
        {"quantization_config", "{}"},
        {"partial_rotary_factor", "0.5"},
        {"rope_scaling", "{\"type\": \"yarn\", \"factor\": 4}"},
        {"rope_parameters", "{\"rope_type\": \"dynamic\"}"},
        {"rope_parameters", "{\"full_attention\": {\"rope_theta\": 5}}"},
        {"is_causal", "false"},
        {"per_layer_config", "{\"0\": {}}"},
        {"configuration_files", "[\"config.4.0.0.json\"]"},
        {"tie_word_embeddings", "1"},
        {"transformers_weights", "\"../w.safetensors\""},
        {"transformers_weights", "\"adapter_model.bin\""},
        {"rope_theta", "Infinity"},
        {"rope_theta", "1e999"},
        {"rope_theta", "0"},
        {"rms_norm_eps", "\"small\""},
        {"head_dim", "12"},
        {"num_key_value_heads", "3"},
        {"hidden_size", "40000"},
        {"vocab_size", "null"},
        {"num_hidden_layers", "1.5"},
    };
    struct llm_config config;
    for (size_t i = 0; i < LLM_COUNT(options); i++)
        expect_contains(read_with(options[i][0], options[i][1], &config),
                        text_of("\"%s\"", options[i][0]));
}

// Unscaled, the four pairs turn by 1, 0.1, 0.01 and 0.001.
Test(input, rotary_scaling) {
    struct llm_config config;
    cr_assert_str_empty(
        read_with("rope_scaling", "{\"type\": \"linear\", \"factor\": 4}", &config));
    cr_expect_float_eq(config.frequencies[1], 0.025, 1e-12);
    cr_assert_str_empty(
        read_with("rope_scaling",
                  "{\"rope_type\": \"llama3\", \"factor\": 8, \"low_freq_factor\": 1, "
                  "\"high_freq_factor\": 4, \"original_max_position_embeddings\": 1000}",
                  &config));
    double kept = (10 / (2 * M_PI) - 1) / 3;
    cr_expect_float_eq(config.frequencies[1], 0.1, 1e-12);
    cr_expect_float_eq(config.frequencies[2], 0.01 * kept + 0.01 / 8 * (1 - kept), 1e-12);
    cr_expect_float_eq(config.frequencies[3], 0.001 / 8, 1e-12);
}
