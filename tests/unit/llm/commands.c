// epu-llm as it is typed.
#include "kernels/llm/device/plan.h"
#include "kernels/llm/text/sampler.h"
#include "tests/unit/llm/tiny.h"

#include <math.h>
#include <stdlib.h>

static json_t *launches_in(json_t *stats) {
    cr_assert(json_is_array(json_object_get(stats, "launches")));
    return json_object_get(stats, "launches");
}

static size_t count_launches(void) {
    json_t *stats = json_load_file(scratch_path("s.json"), 0, NULL);
    size_t count = json_array_size(launches_in(stats));
    json_decref(stats);
    return count;
}

Test(commands, generate_prints_what_the_c_model_does) {
    tiny_write("m", (struct tiny){.family = "qwen3"});
    const char *command = "epu-llm generate m --prompt Hello -n 6 --temperature 1 --seed";
    struct command_result result =
        shell_ok("%s 7 --cores 2 --batch-size 2 --stats s.json", command);
    cr_expect_str_eq(result.out, shell_ok("%s 7 --reference", command).out);
    cr_expect_str_neq(result.out, shell_ok("%s 8 --reference", command).out);
    cr_expect_eq(count_launches(), 3 + 5);
    static const char *const parts[] = {"loading",           "prefill  5 tokens",
                                        "decode   5 tokens", "of the memory roofline",
                                        "gate and up",       "output head"};
    for (size_t i = 0; i < LLM_COUNT(parts); i++)
        expect_contains(result.err, parts[i]);
}

Test(commands, generate_uses_the_chat_format_and_stops) {
    tiny_write("m", (struct tiny){"llama", .config = "{\"max_position_embeddings\": 24}"});
    scratch_write("m/chat_template.jinja", "<|im_start|>user\n{{ messages[0].content }}<|im_end|>\n"
                                           "<|im_start|>assistant:");
    struct command_result result = shell_ok("epu-llm generate m --prompt Hi --stats s.json");
    expect_contains(result.err, "prefill  21 tokens");
    expect_contains(result.err, "limit of 24 positions");
    cr_expect_eq(count_launches(), 1 + 3);

    shell_ok("echo \"{\\\"eos_token_id\\\": [$(seq -s, 0 300)]}\" > m/generation_config.json");
    result = shell_ok("epu-llm generate m --prompt Hi --raw");
    expect_contains(result.err, "prefill  2 tokens");
    cr_expect_str_eq(result.out, "\n");
}

Test(commands, score_writes_tokens_logits_and_their_perplexity) {
    struct llm_model model = tiny_open(tiny_write("m", (struct tiny){.family = "llama"}), 4, 64);
    scratch_write("t.txt", "\xef\xbb\xbf"
                           "abc");
    const char *out =
        shell_ok("epu-llm score m --text t.txt --weights int4 --group 64 --batch-size 2 "
                 "--logits l.npy --tokens t.npy")
            .out;
    const int32_t tokens[] = {'a', 'b', 'c'};
    epu_layout rows = {EPU_F32, 0, 2, {3, TINY_VOCABULARY}}, ids = {EPU_I32, 0, 1, {3}};
    float *logits = epu_read_tensor(scratch_path("l.npy"), &rows, NULL);
    int32_t *written = epu_read_tensor(scratch_path("t.npy"), &ids, NULL);
    float *expected = reference_logits(&model, tokens, 3);
    cr_assert(logits && written);
    cr_expect_arr_eq(written, tokens, sizeof tokens);
    cr_expect(epu_compare(&rows, logits, expected, 0, 0, NULL));

    double product = 1;
    for (size_t row = 0; row < 2; row++) {
        double total = 0;
        for (size_t i = 0; i < TINY_VOCABULARY; i++)
            total += exp((double)logits[row * TINY_VOCABULARY + i]);
        product *= total / exp((double)logits[row * TINY_VOCABULARY + tokens[row + 1]]);
    }
    cr_expect_str_eq(out, text_of("perplexity %.4f over 3 tokens\n", sqrt(product)));
    cr_expect_str_eq(shell_ok("epu-llm tokenize m --text t.txt").out, "97 98 99\n");
    free(logits);
    free(written);
    free(expected);
    llm_checkpoint_close(model.checkpoint);
}

// Writes config.json: a benchmark's shape with fewer layers and a smaller vocabulary.
static void cut_down(const char *shape, int layers, int vocabulary) {
    shell_ok("sed -E 's/(layers\": )[0-9]+/\\1%d/; s/(vocab_size\": )[0-9]+/\\1%d/' "
             "$ROOT/kernels/llm/shapes/%s.json > config.json",
             layers, vocabulary, shape);
}

// That part of a shape must keep to the benchmark's share of the roofline. `make bench` runs the
// whole.
static void expect_roofline(uint32_t bits, uint32_t context, const char *machine,
                            double bytes_a_cycle, double share) {
    const char *out =
        shell_ok("epu-llm bench config.json --weights int%u --context %u %s --stats s.json", bits,
                 context, machine)
            .out;
    expect_contains(out, "(made up)");
    struct llm_model model = {.weight_bits = bits};
    cr_assert(llm_config_read(&model.config, scratch_path("config.json"), NULL));
    double least = (double)llm_step_bytes(&model, context + 1), cycles, read;
    json_t *stats = json_load_file(scratch_path("s.json"), 0, NULL);
    cr_assert_eq(json_unpack(launches_in(stats), "[{s:F,s:{s:F}}!]", "cycles", &cycles, "bytes",
                             "ddr_read", &read),
                 0);
    json_decref(stats);
    cr_expect_geq(read, least);
    cr_expect_geq(least / bytes_a_cycle / cycles, share, "%s", out);
}

Test(commands, a_layer_of_qwen3_8b_is_near_the_roofline) {
    cut_down("qwen3-8b", 1, 1024);
    expect_roofline(4, 1024, "--target perform --cores 4", 96, 23 / 24.1);
}

Test(commands, a_layer_of_deepseek_1_5b_is_near_the_roofline) {
    cut_down("deepseek-r1-distill-qwen-1.5b", 1, 1024);
    expect_roofline(8, 128, "--target nano", 16, 15 / 17.6);
}

// The cycles that a token spends in the layers of config.json.
static double layer_cycles(const char *options) {
    const char *out = shell_ok("epu-llm bench config.json %s | tr -d ,", options).out;
    static const char *const operators[] = {"qkv", "attention", "out ", "gate and up", "down"};
    double cycles = 0;
    for (size_t i = 0; i < LLM_COUNT(operators); i++) {
        const char *name = text_of("\n  %s", operators[i]), *line = strstr(out, name);
        cr_assert(line, "%s", out);
        cycles += strtod(line + strlen(name), NULL);
    }
    return cycles;
}

Test(commands, smollm2_reads_a_prompt_within_its_limits) {
    static const double limits[TEST_TARGETS] = {620000, 130000, 100000};
    cut_down("smollm2-135m", 1, 1024);
    for (int i = 0; i < TEST_TARGETS; i++) {
        const char *options = text_of("--prefill 600 --target %s", test_targets[i]);
        cr_expect_leq(30 * layer_cycles(options), limits[i], "%s", options);
    }
}

// One launch, from the middle of a prompt of 512.
Test(commands, qwen3_8b_reads_a_prompt_near_the_macs_limit) {
    double macs = 4096.0 * (6144 + 4096 + 3 * 12288) / (4 * 256 * 8);
    cut_down("qwen3-8b", 1, 1024);
    cr_expect_leq(
        layer_cycles("--prefill 56 --context 228 --weights int4 --target perform --cores 4"),
        1.35 * macs);
}

static double step_cycles(const char *target, int cores, int context) {
    const char *out = shell_ok("epu-llm bench config.json --target %s --cores %d --context %d | "
                               "sed -n 's/,//g; s/.*1 token in //p'",
                               target, cores, context)
                          .out;
    double cycles = strtod(out, NULL);
    cr_assert_gt(cycles, 0);
    return cycles;
}

static void expect_eight_to_keep_up(const char *target, int context) {
    double four = step_cycles(target, 4, context), eight = step_cycles(target, 8, context);
    cr_expect_leq(eight, 1.02 * four, "%s at %d: %g and %g", target, context, eight, four);
}

// A full last block of keys is the hardest case. Eight cores share the keys from the tenth on.
Test(commands, eight_cores_keep_up_with_four) {
    static const int contexts[] = {0, 128, 767, 1279, 1791, 2303, 2559, 3071, 8000};
    cut_down("smollm2-135m", 10, 49152 / 3);
    for (size_t i = 0; i < LLM_COUNT(contexts); i++)
        expect_eight_to_keep_up("perform", contexts[i]);
    expect_eight_to_keep_up("nano", 1279);
}

Test(commands, every_core_counts_in_a_long_context) {
    cut_down("smollm2-135m", 3, 49152 / 10);
    for (int cores = 1; cores <= 8; cores++) {
        expect_roofline(8, 8000, text_of("--target perform --cores %d", cores),
                        fmin(32 * cores, 96), 0.75);
        expect_roofline(8, 8000, text_of("--cores %d", cores), fmin(16 * cores, 128 / 1.7), 0.75);
    }
}

Test(commands, bench_times_a_prompt) {
    tiny_write("m", (struct tiny){"llama", .config = "{\"max_position_embeddings\": 24}"});
    const char *out = shell_ok("epu-llm bench m --prefill 24 --batch-size 16").out;
    expect_contains(out, "prefill  24 tokens in ");
    expect_contains(out, " ms in all");
    cr_expect_null(strstr(out, "decode"));
    expect_contains(shell("epu-llm bench m --prefill 20 --context 5").err, "--prefill");
}

Test(commands, the_summary_points_to_an_int8_head) {
    tiny_write("m", (struct tiny){.family = "llama"});
    const char *command = "epu-llm generate m --raw --prompt Hi -n 1 --weights int4";
    expect_contains(shell_ok("%s", command).err, "--head int8");
    const char *summary = shell_ok("%s --head int8", command).err;
    expect_contains(summary, "int4 weights and an int8 head");
    cr_expect_null(strstr(summary, "--head"));
    expect_contains(shell("%s --head int2", command).err, "--head takes int8 or int4");
}

Test(commands, the_roofline_counts_what_a_step_must_read) {
    struct llm_model model = {.weight_bits = 4};
    cr_assert(llm_config_read(&model.config, "kernels/llm/shapes/qwen3-8b.json", NULL));
    uint64_t weights = 4096ull * (36 * (6144 + 4096 + 3 * 12288) + 151936);
    uint64_t cache = 36 * 8 * 1024 * 2 * (128 + 4);
    cr_expect_eq(llm_step_bytes(&model, 1024), weights / 2 + weights / 128 * 2 + cache);
}

Test(commands, bench_keeps_within_the_models_context) {
    tiny_write("m", (struct tiny){"llama", .config = "{\"max_position_embeddings\": 24}"});
    shell_ok("epu-llm bench m --context 23");
    struct command_result result = shell("epu-llm bench m --context 24");
    cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT);
    expect_contains(result.err, "25 tokens, and the limit for this model is 24");
}

Test(commands, no_output_replaces_an_input) {
    tiny_write("m", (struct tiny){.family = "llama"});
    scratch_write("text.npy", "Hello");
    static const char *const commands[] = {"export m -o m/model.safetensors",
                                           "score m --text text.npy --tokens text.npy",
                                           "generate m --prompt Hi --stats m/tokenizer.json",
                                           "bench m/config.json --stats m/config.json"};
    for (size_t i = 0; i < LLM_COUNT(commands); i++)
        expect_contains(shell("epu-llm %s", commands[i]).err, "would overwrite an input");
}

Test(commands, wrong_usage) {
    static const char *const cases[][2] = {
        {"", "give a command"},
        {"talk m", "unknown command `talk`"},
        {"generate m", "`generate` needs --prompt"},
        {"generate m --prompt", "--prompt needs a value"},
        {"generate m --prompt a -n 0", "whole number from 1"},
        {"score --text t", "needs a model's folder"},
        {"score '' --text t", "needs a model's folder"},
        {"score m --text=", "--text needs a value"},
        {"tokenize m", "needs --text or --prompt"},
        {"tokenize m --text t --prompt a", "and not both"},
        {"tokenize m --text t --raw", "need --prompt"},
        {"bench c extra", "unexpected argument `extra`"},
        {"bench c --prompt a", "`bench` does not take --prompt"},
        {"bench c --weights int2", "int8 or int4"},
        {"bench c --group 36", "multiple of 8"},
        {"bench c --context 32768", "from 0 to 32767"},
        {"bench c --fast", "unknown option `--fast`"},
        {"bench c --cont 5", "unknown option `--cont`"},
        {"generate m --prompt a --raw=no", "--raw takes no value"},
        {"generate m --prompt a --top-k 5", "--top-k needs --temperature"},
        {"generate m --prompt a --raw --system b", "--system has no place"},
    };
    for (size_t i = 0; i < LLM_COUNT(cases); i++) {
        struct command_result result = shell("epu-llm %s", cases[i][0]);
        cr_expect_eq(result.status, EPU_EXIT_USAGE, "%s", cases[i][0]);
        expect_contains(result.err, cases[i][1]);
    }
    expect_contains(shell_ok("epu-llm generate --help").out, "--target");
    cr_expect_str_eq(shell_ok("epu-llm help score").out, shell_ok("epu-llm -h").out);
}

Test(commands, values_and_operands_may_look_like_options) {
    tiny_write("-m", (struct tiny){.family = "llama"});
    expect_contains(shell_ok("epu-llm generate --prompt --help -n1 -- -m").err,
                    "prefill  6 tokens");
    expect_contains(shell_ok("epu-llm generate --prompt=--check --max-tokens=1 ./-m").err,
                    "prefill  7 tokens");
}

Test(commands, the_c_model_leaves_statistics_with_no_launches) {
    tiny_write("m", (struct tiny){.family = "llama"});
    shell_ok("epu-llm generate m --prompt a -n 1 --reference --stats s.json");
    cr_expect_eq(count_launches(), 0);
}

Test(commands, the_ocm_that_a_refusal_asks_for_is_enough) {
    tiny_write("m", (struct tiny){.family = "qwen3"});
    const char *needs = strstr(shell("epu-llm bench m --ocm-size 4096").err, "needs ");
    cr_assert(needs);
    long bytes = strtol(needs + strlen("needs "), NULL, 10);
    shell_ok("epu-llm bench m --check --ocm-size %ld", bytes);
    cr_expect_eq(shell("epu-llm bench m --ocm-size %ld", bytes - 4).status, EPU_EXIT_BAD_INPUT);
}

Test(commands, limits_of_the_machine_and_the_output_are_errors) {
    tiny_write("m", (struct tiny){.family = "llama"});
    static const char *const cases[][2] = {
        {"bench m --ocm-size 16384", "bytes of OCM, and the machine has 16384"},
        {"score m --text m/config.json --logits l.npy --tokens no/t.npy", "no/t.npy"},
        {"generate m --prompt ''", "the prompt has no tokens"},
        {"generate m --prompt a -n 2 > /dev/full", "standard output"},
        {"generate m/config.json --prompt a", "expected a model's folder"},
    };
    for (size_t i = 0; i < LLM_COUNT(cases); i++) {
        struct command_result result = shell("epu-llm %s", cases[i][0]);
        cr_expect_eq(result.status, EPU_EXIT_BAD_INPUT, "%s", cases[i][0]);
        expect_contains(result.err, cases[i][1]);
    }
    cr_expect_not(scratch_exists("l.npy"));
}
