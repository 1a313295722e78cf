// The checksums in the golden tests are those of the C models, so `--update` cannot bless a fault.
#include "kernels/attention/published/model.h"
#include "tests/unit/attention/problems.h"

#include <math.h>
#include <stdlib.h>
#include <zlib.h>

typedef void model_function(const struct attention_problem *problem, uint32_t pes, int32_t *out);

// What the lines of a test file have set so far.
struct settings {
    struct inputs inputs;
    uint32_t pes;
};

static void set_tensor(int8_t **tensor, const char *value, uint32_t *heads, uint32_t *rows,
                       uint32_t *depth) {
    epu_layout layout = {.type = EPU_I8, .rank = 3};
    free(*tensor);
    *tensor = make_tensor(value, &layout);
    *heads = layout.shape[0], *rows = layout.shape[1], *depth = layout.shape[2];
}

static const char *after(const char *word, const char *prefix) {
    return strncmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

static void take_setting(struct settings *settings, const char *word) {
    struct inputs *inputs = &settings->inputs;
    struct attention_problem *problem = &inputs->problem;
    const char *value;
    epu_config config;
    if (strcmp(word, "case") == 0)
        problem->causal = false, problem->window = 0;
    else if (epu_config_preset(&config, word, NULL))
        settings->pes = config.n * config.n;
    else if ((value = after(word, "q=")))
        set_tensor(&inputs->q, value, &problem->Hq, &problem->Sq, &problem->D);
    else if ((value = after(word, "k=")))
        set_tensor(&inputs->k, value, &problem->Hkv, &problem->S, &problem->D);
    else if ((value = after(word, "v=")))
        set_tensor(&inputs->v, value, &problem->Hkv, &problem->S, &problem->D);
    else if ((value = after(word, "scale=")))
        problem->scale = (int32_t)lround(ldexp(strtod(value, NULL), 31));
    else if ((value = after(word, "causal=")))
        problem->causal = strtol(value, NULL, 10);
    else if ((value = after(word, "window=")))
        problem->window = (uint32_t)strtol(value, NULL, 10);
    problem->q = inputs->q, problem->k = inputs->k, problem->v = inputs->v;
}

// A fixed-point result is summed as the float64 that a .npy file would hold.
static unsigned long model_checksum(const struct settings *settings, model_function *model) {
    size_t count = result_count(&settings->inputs.problem);
    cr_assert(count);
    int32_t *out = malloc(count * sizeof *out);
    cr_assert(out);
    model(&settings->inputs.problem, settings->pes, out);
    unsigned long checksum = 0;
    for (size_t i = 0; i < count; i++) {
        double value = ldexp(out[i], -16);
        checksum = crc32_z(checksum, (const Bytef *)&value, sizeof value);
    }
    free(out);
    return checksum;
}

static void check_test_file(const char *path, model_function *model) {
    epu_error error;
    size_t size;
    char *text = epu_read_file(path, 1 << 20, &size, &error), *rest = text;
    cr_assert(text, "%s", error.message);
    struct settings settings = {0};
    int checked = 0;
    for (const char *word, *value; (word = strsep(&rest, " \n"));) {
        take_setting(&settings, word);
        if ((value = after(word, "out=crc32:"))) {
            unsigned long expected = model_checksum(&settings, model);
            cr_expect_eq(strtoul(value, NULL, 16), expected, "%s has %s, but the model gives %08lx",
                         path, value, expected);
            checked++;
        }
    }
    cr_expect_geq(checked, TEST_TARGETS);
    free_inputs(&settings.inputs);
    free(text);
}

static void model_for_any_array(const struct attention_problem *problem, uint32_t pes,
                                int32_t *out) {
    (void)pes;
    attention_model(problem, out);
}

Test(golden, checksums_are_the_models) {
    check_test_file("kernels/attention/attention.test", model_for_any_array);
    check_test_file("kernels/attention/published/fused_scores.test", fused_scores_model);
    check_test_file("kernels/attention/published/three_kernels.test", three_kernels_model);
}
