// The shipped kernels on odd machines: each gives its golden results, or says what it needs.
#include "isa/support/error.h"
#include "tests/support/support.h"

static const char tiny[] =
    "{\"side\": 4, \"macs\": 128, \"lrm_size\": 4352, \"cores\": 33, \"dma_port\": 5,"
    " \"costs\": {\"queue_depth\": 1}}";
static const char huge[] = "{\"side\": 64, \"macs\": 4, \"costs\": {\"queue_depth\": 16}}";

// Each is a test file and a case.
static void expect_golden(const char *machine, const char *const *cases, size_t count) {
    scratch_write("m.json", machine);
    for (size_t i = 0; i < count; i++)
        shell_ok("epu test --machine m.json \"$ROOT\"/kernels/%s >&2", cases[i]);
}

Test(kernels, give_their_results_on_many_small_cores) {
    static const char *const cases[] = {"grayscale/grayscale.test --filter ragged",
                                        "matmul/matmul.test --filter small",
                                        "conv/conv.test --filter small",
                                        "dda/dda.test --filter corners",
                                        "attention/attention.test --filter 'window m.json/3'",
                                        "everyday/suppress.test --filter known"};
    expect_golden(tiny, cases, ISA_COUNT(cases));
}

Test(kernels, give_their_results_on_the_largest_array) {
    static const char *const cases[] = {"dda/dda.test --filter 'many m.json/3'",
                                        "matmul/matmul.test --filter small",
                                        "attention/attention.test --filter one-key"};
    expect_golden(huge, cases, ISA_COUNT(cases));
}

Test(kernels, a_level_looks_the_same_on_any) {
    scratch_write("tiny.json", tiny);
    scratch_write("huge.json", huge);
    const char *render = "epu-doom render --map E1M1 --size 224x168";
    shell_ok("%s -o nano.png", render);
    expect_contains(
        shell_ok(
            "%s -o odd.png --machine tiny.json --lrm-size 1K --cores 1 && cmp nano.png odd.png",
            render)
            .err,
        "on a custom machine: nano with side 4,");
    shell_ok("%s -o odd.png --machine huge.json && cmp nano.png odd.png", render);
}

Test(kernels, say_what_they_need) {
#define DEEP " q=zeros:1x1x72 k=zeros:1x9x72 v=zeros:1x9x72 scale=0.1"
    static const char *const cases[][2] = {
        {"epu run k/attention/attention.s --side 4" DEEP, "D is at most 64"},
        {"epu run k/attention/attention.s --lrm-size 3K" DEEP, "need 4 KB of LRM"},
        {"epu run k/attention/attention.cpp --side 4" DEEP, "8 x 8 or larger"},
        {"epu run k/attention/published/fused_scores.s --side 4" DEEP, "at most 4 for each PE"},
        {"epu run k/attention/published/three_kernels.s --lrm-size 1K" DEEP, "need 4 KB of LRM"},
        {"epu run k/matmul/matmul.s --lrm-size 2K a=zeros:1x1 b=zeros:1x1",
         "needs 4096 bytes of LRM"},
        {"epu-doom render -o f.png --side 4", "8 x 8 to 32 x 32"},
        {"epu-doom render -o f.png --side 64 --raycaster calibration", "8 x 8 to 32 x 32"},
        {"epu-llm bench small.json --lrm-size 2K", "needs 4 KB of LRM"},
    };
    shell_ok("ln -s \"$ROOT/kernels\" k && sed 's/\"num_hidden_layers\": "
             "*[0-9]*/\"num_hidden_layers\": 1/; "
             "s/\"vocab_size\": *[0-9]*/\"vocab_size\": 64/' k/llm/shapes/smollm2-135m.json > "
             "small.json");
    for (size_t i = 0; i < ISA_COUNT(cases); i++) {
        struct command_result result = shell("%s", cases[i][0]);
        cr_expect_neq(result.status, 0, "%s", cases[i][0]);
        expect_contains(result.err, cases[i][1]);
    }
}
