// The matrix product and the convolution against their C models.
#include "emu/check/check.h"
#include "isa/support/error.h"
#include "kernels/conv/model.h"
#include "kernels/matmul/model.h"
#include "tests/support/support.h"

#include <stdlib.h>

struct machine {
    const char *target;
    uint32_t cores, ocm_bytes; // 0 for the target's own OCM
};

static const struct machine nano = {"nano", 1, 0};

static epu_kernel *open_kernel(struct machine machine, const char *binary) {
    epu_device *device = open_variant(
        machine.target, (epu_config){.cores = machine.cores, .ocm_bytes = machine.ocm_bytes});
    return load_kernel(device, binary, NULL);
}

// The same bytes as `random:SHAPE:seed=SEED` in a golden test, so the model confirms those too.
static const int8_t *random_input(epu_kernel *kernel, const char *name, const char *shape,
                                  unsigned seed) {
    epu_layout layout = epu_find_argument(kernel, name, NULL)->layout;
    void *data = make_tensor(text_of("random:%s:seed=%u", shape, seed), &layout);
    epu_buffer *buffer = set_input(kernel, name, layout.shape, data);
    free(data);
    return epu_buffer_data(buffer);
}

// Launches under the checker, frees `expected`, closes the device and returns the cycles.
static uint64_t compare(epu_kernel *kernel, const char *output, int32_t *expected, size_t count,
                        uint64_t macs, const char *shape) {
    int32_t *actual = add_output(kernel, output);
    memset(actual, 0x55, count * sizeof *actual);
    const epu_config *config = epu_device_config(epu_kernel_device(kernel));
    struct emu_checker *checker = emu_checker_new(epu_kernel_device(kernel));
    epu_stats stats = *launch_ok(kernel);
    expect_no_findings(checker, shape);
    emu_checker_free(checker);
    size_t i = 0;
    while (i < count && actual[i] == expected[i])
        i++;
    cr_expect_eq(i, count, "%s on %u cores of N = %u: element %zu differs", shape, config->cores,
                 config->n, i);
    cr_expect_eq(stats.macs, macs, "%s: a product is missing or repeated", shape);
    free(expected);
    epu_close(epu_kernel_device(kernel));
    return stats.cycles;
}

static uint64_t check_product(const char *binary, struct machine machine,
                              struct matmul_shape shape) {
    epu_kernel *kernel = open_kernel(machine, binary);
    const int8_t *a = random_input(kernel, "a", text_of("%zux%zu", shape.rows, shape.depth), 1);
    const int8_t *b = random_input(kernel, "b", text_of("%zux%zu", shape.columns, shape.depth), 2);
    size_t count = shape.rows * shape.columns;
    int32_t *expected = calloc(count + 1, sizeof *expected);
    matmul_model(shape, a, b, expected);
    return compare(kernel, "c", expected, count, count * shape.depth,
                   text_of("%zux%zux%zu", shape.rows, shape.columns, shape.depth));
}

static uint64_t check_matmul(struct machine machine, struct matmul_shape shape) {
    return check_product(EPU_KERNEL_DIR "/matmul/matmul.epu", machine, shape);
}

static const char *compile_matmul(void) {
    shell_ok("epu cc -Wall -Wextra -Werror $ROOT/kernels/matmul/matmul.c -o in-c.epu");
    return scratch_path("in-c.epu");
}

static uint64_t check_conv(struct machine machine, struct conv_shape shape) {
    epu_kernel *kernel = open_kernel(machine, EPU_KERNEL_DIR "/conv/conv.epu");
    const char *size = text_of("%zux%zux%zu", shape.height, shape.width, shape.channels);
    const int8_t *image = random_input(kernel, "image", size, 1);
    const int8_t *filters =
        random_input(kernel, "filters", text_of("%zux3x3x%zu", shape.filters, shape.channels), 2);
    size_t count = shape.height * shape.width * shape.filters;
    int32_t *expected = calloc(count + 1, sizeof *expected);
    conv_model(shape, image, filters, expected);
    return compare(kernel, "result", expected, count, count * 9 * shape.channels,
                   text_of("%s by %zu", size, shape.filters));
}

Test(matmul, golden_ragged_case) {
    check_matmul(nano, (struct matmul_shape){19, 77, 2100});
}

Test(conv, golden_ragged_case) {
    check_conv(nano, (struct conv_shape){19, 35, 131, 11});
}

Test(matmul, model_multiplies_by_the_transpose) {
    int32_t c[2];
    matmul_model((struct matmul_shape){1, 2, 2}, (int8_t[]){1, -128}, (int8_t[]){3, 4, 5, -128}, c);
    cr_expect(c[0] == 3 - 512 && c[1] == 5 + 16384);
}

Test(conv, model_correlates_and_pads_with_zeros) {
    int32_t result[4];
    conv_model((struct conv_shape){2, 2, 1, 1}, (int8_t[]){1, 0, 0, -10},
               (int8_t[]){1, 2, 3, 4, 5, 6, 7, 8, 9}, result);
    cr_expect_arr_eq(result, ((int32_t[]){5 - 90, 4 - 80, 2 - 60, 1 - 50}), sizeof result);
}

Test(matmul, reaches_80_percent_of_peak) {
    cr_expect_leq(check_matmul(nano, (struct matmul_shape){512, 512, 512}), 327680);
}

Test(matmul, in_c_takes_at_most_a_quarter_longer) {
    static const struct matmul_shape shapes[] = {{512, 512, 512}, {64, 64, 64}, {1, 300, 1024}};
    const char *in_c = compile_matmul();
    for (size_t i = 0; i < ISA_COUNT(shapes); i++)
        cr_expect_leq(4 * check_product(in_c, nano, shapes[i]), 5 * check_matmul(nano, shapes[i]));
}

Test(conv, reaches_76_percent_of_peak) {
    cr_expect_leq(check_conv(nano, (struct conv_shape){64, 64, 64, 64}), 388000);
}

Test(matmul, takes_shapes_at_every_edge) {
    static const struct matmul_shape shapes[] = {
        {1, 1, 1},    {0, 5, 5},      {5, 0, 5},    {5, 5, 0},   {129, 65, 37}, {8, 64, 2048},
        {9, 3, 2049}, {17, 70, 4100}, {1, 1100, 9}, {300, 1, 3}, {3, 2, 70000}};
    const char *in_c = compile_matmul();
    for (size_t i = 0; i < ISA_COUNT(shapes); i++)
        for (unsigned target = 0; target < TEST_TARGETS; target++) {
            check_matmul((struct machine){test_targets[target], 1, 0}, shapes[i]);
            check_product(in_c, (struct machine){test_targets[target], 1, 0}, shapes[i]);
        }
}

Test(conv, takes_shapes_at_every_edge) {
    static const struct conv_shape shapes[] = {{1, 1, 1, 1},   {0, 4, 4, 4},    {4, 0, 4, 4},
                                               {4, 4, 0, 4},   {4, 4, 4, 0},    {33, 35, 3, 9},
                                               {32, 32, 4, 8}, {1, 70, 8, 2},   {70, 1, 5, 65},
                                               {9, 9, 128, 3}, {9, 10, 261, 10}};
    for (size_t i = 0; i < ISA_COUNT(shapes); i++)
        for (unsigned target = 0; target < TEST_TARGETS; target++)
            check_conv((struct machine){test_targets[target], 1, 0}, shapes[i]);
}

// Half of the machines have so little OCM that the tiles shrink.
static struct machine random_machine(struct random *random) {
    unsigned target = random_between(random, 0, TEST_TARGETS - 1);
    uint32_t small = 4096 * random_between(random, 1, 8) << 2 * target;
    return (struct machine){test_targets[target], random_between(random, 1, 16),
                            random_word(random) % 2 ? small : 0};
}

Test(matmul, takes_random_shapes_on_random_machines) {
    const char *in_c = compile_matmul();
    struct random random = {1};
    for (unsigned i = 0; i < 40; i++) {
        struct matmul_shape shape;
        shape.rows = random_between(&random, 1, 150);
        shape.columns = random_between(&random, 1, 300);
        shape.depth = random_between(&random, 1, 100);
        struct machine machine = random_machine(&random);
        check_matmul(machine, shape);
        machine.ocm_bytes += machine.ocm_bytes ? 4096 : 0; // for the stack of a kernel with a heap
        check_product(in_c, machine, shape);
    }
}

Test(conv, takes_random_shapes_on_random_machines) {
    struct random random = {2};
    for (unsigned i = 0; i < 40; i++) {
        struct conv_shape shape;
        shape.height = random_between(&random, 1, 36);
        shape.width = random_between(&random, 1, 36);
        shape.channels = random_between(&random, 1, 16);
        shape.filters = random_between(&random, 1, 20);
        check_conv(random_machine(&random), shape);
    }
}

// The table of docs/kernels/matrix-kernels.md has a row for each machine.
Test(manual, gives_the_measured_cycles) {
    const char *manual = shell_ok("cat $ROOT/docs/kernels/matrix-kernels.md").out;
    for (unsigned i = 0; i < 2 * TEST_TARGETS; i++) {
        const char *row =
            shell_ok("run() { epu run \"$@\" --target %s --cores %d 2>&1 | awk 'NR == 1 { print $2 "
                     "}'; }; "
                     "printf '| `%s` | %d | %%s | %%s |' "
                     "$(run $BUILD/kernels/matmul/matmul.epu a=random:512x512 b=random:512x512) "
                     "$(run $BUILD/kernels/conv/conv.epu image=random:64x64x64 "
                     "filters=random:64x3x3x64)",
                     test_targets[i / 2], i % 2 ? 4 : 1, test_targets[i / 2], i % 2 ? 4 : 1)
                .out;
        expect_contains(manual, row);
    }
}
