// llm.s against the integer model: every logit must have the same bits.
#include "kernels/llm/device/session.h"
#include "tests/unit/llm/tiny.h"

#include <stdlib.h>

enum { MOST_TOKENS = 514 };

struct trial {
    struct llm_model model;
    uint32_t count, decoded; // the last `decoded` tokens have a launch each
    bool shares_keys;        // and those must then share the keys among the cores
    struct llm_session_options options;
    int32_t tokens[MOST_TOKENS];
    float *expected;
};

static struct trial start(struct tiny tiny, uint32_t bits, uint32_t group, uint32_t count) {
    struct trial trial = {.model = tiny_open(tiny_write("m", tiny), bits, group),
                          .count = count,
                          .decoded = 1,
                          .options = {.capacity = count, .batch = LLM_MAX_BATCH}};
    tiny_tokens(trial.tokens, count);
    trial.expected = reference_logits(&trial.model, trial.tokens, count);
    return trial;
}

static void finish(struct trial *trial) {
    free(trial->expected);
    llm_checkpoint_close(trial->model.checkpoint);
}

static bool entered(const epu_device *device, const char *region) {
    size_t i = 0;
    while (epu_last_region(device, i) && strcmp(epu_last_region(device, i)->name, region) != 0)
        i++;
    return epu_last_region(device, i);
}

// Launches of several tokens leave out the logits of their first. Closes the device.
static void run(const struct trial *trial, epu_device *device) {
    struct llm_session session;
    epu_error error;
    cr_assert(llm_session_open(&session, device, &trial->model, trial->options, &error), "%s",
              error.message);
    uint32_t prompt = trial->count - trial->decoded;
    for (uint32_t at = 0, count; at < trial->count; at += count) {
        count = at < prompt ? LLM_MIN(prompt - at, session.batch) : 1;
        uint32_t wanted = LLM_MAX(count - 1, 1);
        cr_assert(llm_session_prepare(&session, trial->tokens + at, count, at, wanted, &error));
        launch_ok(session.kernel);
        if (trial->shares_keys && count == 1)
            cr_assert(entered(device, "merge digests"));
        const float *expected = trial->expected + (at + count - wanted) * TINY_VOCABULARY;
        const epu_config *machine = epu_device_config(device);
        epu_comparison comparison;
        cr_assert(epu_compare(&(epu_layout){EPU_F32, 0, 2, {wanted, TINY_VOCABULARY}},
                              session.logits, expected, 0, 0, &comparison),
                  "%s, int%u, %u cores of side %u, tokens from %u: %zu logits differ, by up to %g",
                  trial->model.config.family, trial->model.weight_bits, machine->cores, machine->n,
                  at, comparison.mismatches, comparison.largest_difference);
    }
    epu_close(device);
}

// Each family meets every core count in int8 or int4, and the other way on the next target.
static void run_everywhere(const char *family) {
    for (uint32_t narrow = 0; narrow < 2; narrow++) {
        struct trial trial = start((struct tiny){.family = family}, narrow ? 4 : 8, 0, 3);
        for (uint32_t target = 0; target < TEST_TARGETS; target++)
            for (uint32_t cores = 1; cores <= 16; cores++)
                if (cores == 1 || (cores + target) % 2 == narrow)
                    run(&trial, open_device(test_targets[target], cores, EPU_ENGINE_FAST));
        finish(&trial);
    }
}

Test(kernel, llama_on_every_target_and_core_count) {
    run_everywhere("llama");
}

Test(kernel, qwen2_on_every_target_and_core_count) {
    run_everywhere("qwen2");
}

Test(kernel, qwen3_on_every_target_and_core_count) {
    run_everywhere("qwen3");
}

Test(kernel, every_grouping) {
    static const uint32_t groups[] = {LLM_GROUP_CHANNEL, 40, 128, LLM_MAX_GROUP};
    for (size_t i = 0; i < 2 * LLM_COUNT(groups); i++) {
        struct tiny tiny = {.family = tiny_families[i % TINY_FAMILIES]};
        struct trial trial = start(tiny, i % 2 ? 4 : 8, groups[i / 2], 7);
        run(&trial, open_device(test_targets[i / 3], 2, EPU_ENGINE_FAST));
        finish(&trial);
    }
}

Test(kernel, outliers_and_extreme_epsilons) {
    static const char *const configs[TINY_FAMILIES] = {"{\"rms_norm_eps\": 0}", "{}",
                                                       "{\"rms_norm_eps\": 1}"};
    for (size_t i = 0; i < TINY_FAMILIES; i++) {
        struct trial trial =
            start((struct tiny){tiny_families[i], configs[i], .outliers = true}, 8, 0, 6);
        run(&trial, open_device("nano", 1, EPU_ENGINE_FAST));
        finish(&trial);
    }
}

Test(kernel, full_batches_and_a_second_block_of_keys) {
    struct trial trial = start((struct tiny){.family = "qwen2"}, 8, 0, 270);
    trial.decoded = 3;
    run(&trial, open_device("nano", 2, EPU_ENGINE_FAST));
    finish(&trial);
}

// Decode crosses from the second block into the third.
Test(kernel, cores_share_the_keys_of_a_long_context) {
    for (size_t i = 0; i < TINY_FAMILIES; i++) {
        struct tiny tiny = {tiny_families[i], .config = "{\"num_hidden_layers\": 1}"};
        struct trial trial = start(tiny, 8, 0, MOST_TOKENS);
        trial.decoded = 4;
        trial.shares_keys = true;
        run(&trial, open_device(test_targets[i], 8 + 3 * (uint32_t)i, EPU_ENGINE_FAST));
        finish(&trial);
    }
}

// Idle cores read all of the narrow matrix early, and stop inside a unit of the wide one, which is
// longer than its ring. Five layers use each ring more than once.
Test(kernel, idle_cores_read_weights_early) {
    for (uint32_t wide = 0; wide < 2; wide++) {
        const char *config =
            text_of("{\"num_hidden_layers\": 5, \"intermediate_size\": %u}", wide ? 3072 : 150);
        struct trial trial = start((struct tiny){"llama", .config = config}, 8, 32, 4);
        trial.decoded = 2;
        epu_device *device = open_device("nano", 6 + wide, EPU_ENGINE_FAST);
        struct llm_plan plan = llm_plan_launch(&trial.model, epu_device_config(device), 1);
        cr_assert_gt(plan.spare_ring_bytes, 0);
        run(&trial, device);
        finish(&trial);
    }
}

// The results have no room of their own, and must leave before the second head comes.
Test(kernel, many_query_heads_in_little_ocm) {
    struct tiny tiny = {
        "llama", .config = "{\"num_hidden_layers\": 1, \"hidden_size\": 128, \"head_dim\": 128, "
                           "\"num_attention_heads\": 128, \"num_key_value_heads\": 2}"};
    struct trial trial = start(tiny, 8, 0, 2);
    epu_device *device = open_variant("nano", (epu_config){.ocm_bytes = 256 << 10});
    struct llm_plan plan = llm_plan_launch(&trial.model, epu_device_config(device), 1);
    cr_assert_eq(plan.results, plan.head_inputs);
    run(&trial, device);
    finish(&trial);
}

Test(kernel, an_int8_head_on_int4_weights) {
    struct trial trial = start((struct tiny){.family = "llama"}, 4, 32, 9);
    float *narrow = trial.expected;
    trial.model.head_bits = 8;
    trial.expected = reference_logits(&trial.model, trial.tokens, trial.count);
    cr_expect_arr_neq(narrow, trial.expected, TINY_VOCABULARY * sizeof *narrow);
    run(&trial, open_device("nano", 2, EPU_ENGINE_FAST));
    free(narrow);
    finish(&trial);
}

Test(kernel, the_widest_vectors_and_heads) {
    struct tiny tiny = {"qwen3", .config = "{\"hidden_size\": 16, \"intermediate_size\": 32768, "
                                           "\"head_dim\": 256, \"num_hidden_layers\": 1}"};
    struct trial trial = start(tiny, 8, 0, 3);
    run(&trial, open_device("nano", 1, EPU_ENGINE_FAST));
    finish(&trial);
}

Test(kernel, weights_in_several_banks_on_the_reference_engine) {
    struct trial trial = start((struct tiny){.family = "qwen2"}, 8, 0, 4);
    trial.options.bank_limit = 64 << 10;
    run(&trial, open_device("nano", 3, EPU_ENGINE_REFERENCE));
    finish(&trial);
}

Test(kernel, little_ocm_and_other_mac_counts) {
    struct trial trial = start((struct tiny){.family = "qwen2"}, 4, 0, 20);
    for (uint32_t m = 4; m <= 256; m *= 8)
        run(&trial, open_variant("nano", (epu_config){.m = m, .ocm_bytes = 96 << 10}));
    finish(&trial);
}

Test(kernel, passes_the_checker) {
    scratch_write("t.txt", "Sample");
    static const char *const machines[TINY_FAMILIES] = {
        "--target perform --cores 4 --weights int4", "--target nano --cores 3", "--target ultra"};
    for (size_t i = 0; i < TINY_FAMILIES; i++) {
        tiny_write("m", (struct tiny){.family = tiny_families[i]});
        shell_ok("epu-llm score m --text t.txt --batch-size 5 --check %s", machines[i]);
        shell_ok("epu-llm bench m --prefill 37 --context 250 --check %s", machines[i]);
        shell_ok("epu-llm bench m --context 600 --check %s --cores 8", machines[i]);
    }
}
