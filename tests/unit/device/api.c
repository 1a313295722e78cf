// The promises of epu.h.
#include "tests/support/support.h"

#include <criterion/redirect.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>

static epu_device *device;
static epu_error error;

static void open_nano(void) {
    device = open_device("nano", 1, EPU_ENGINE_FAST);
}

static void close_device(void) {
    epu_close(device);
}

TestSuite(api, .init = open_nano, .fini = close_device);

static const char counter[] =
    ".kernel count\n.allow unwritten\n.data\ncell: .word 40\n.text\n"
    "print s1\nld.i32 s1, ocm[cell]\nadd s1, s1, 1\nst.i32 ocm[cell], s1\n"
    "print s1\nhalt\n.endkernel\n";

Test(api, ocm_persists_and_registers_do_not) {
    epu_kernel *kernel = load_source(device, counter);
    launch_ok(kernel);
    launch_ok(kernel);
    cr_expect_str_eq(printed_text(), "0\n41\n0\n42\n");
}

Test(api, another_program_brings_its_own_data_back) {
    epu_kernel *first = load_source(device, counter), *second = load_source(device, counter);
    launch_ok(first);
    launch_ok(second);
    launch_ok(first);
    cr_expect_str_eq(printed_text(), "0\n41\n0\n41\n0\n41\n");
}

static const char shaped[] =
    ".kernel shaped\n.in a, u8[R, K]\n.in b, u8[K, 2]\n.out c, i32[R, 2]\n"
    ".param gain, fx16 = 1.5\nprint \"%d %d %.2f\", R, K, gain\nhalt\n.endkernel\n";

static epu_buffer *matrix(uint32_t rows, uint32_t columns) {
    return epu_alloc(device, &(epu_layout){EPU_U8, 0, 2, {rows, columns}}, NULL);
}

Test(api, shapes_and_parameters_reach_the_kernel) {
    epu_kernel *kernel = load_source(device, shaped);
    cr_assert(epu_set_buffer(kernel, "a", matrix(3, 5), NULL) &&
              epu_set_buffer(kernel, "b", matrix(5, 2), NULL));
    cr_expect_eq(epu_buffer_bytes(epu_alloc_argument(kernel, "c", NULL)), 3 * 2 * 4);
    launch_ok(kernel);
    set_scalar(kernel, "gain", -0.25);
    launch_ok(kernel);
    cr_expect_str_eq(printed_text(), "3 5 1.50\n3 5 -0.25\n");
}

#define expect_refusal(call, part)                                                                 \
    do {                                                                                           \
        cr_expect(!(call));                                                                        \
        cr_expect_eq(error.status, EPU_BAD_INPUT);                                                 \
        expect_contains(error.message, part);                                                      \
    } while (0)

Test(api, wrong_arguments_are_named) {
    epu_kernel *kernel = load_source(device, shaped);
    epu_buffer *a = matrix(3, 5);
    expect_refusal(epu_launch(kernel, &error), "needs its argument 'a', u8[R,K]");
    expect_refusal(epu_set_buffer(kernel, "d", a, &error), "no argument 'd'");
    expect_refusal(epu_set_buffer(kernel, "b", a, &error), "is u8[K,2], but was given u8[3,5]");
    expect_refusal(epu_set_buffer(kernel, "gain", a, &error), "is a scalar");
    expect_refusal(epu_set_scalar(kernel, "gain", 32768, &error), "out of the range of fx16");
    expect_refusal(epu_set_scalar(kernel, "gain", NAN, &error), "out of the range");
    expect_refusal(epu_set_scalar(kernel, "R", 1.5, &error), "not a whole number");
    expect_refusal(epu_alloc_argument(kernel, "c", &error), "needs a value for R");
    epu_set_buffer(kernel, "a", a, NULL);
    epu_set_buffer(kernel, "b", matrix(4, 2), NULL);
    expect_refusal(epu_launch(kernel, &error), "with K = 5 (from 'a'), but was given u8[4,2]");
    epu_free(a);
    expect_refusal(epu_launch(kernel, &error), "needs its argument 'a'");
}

Test(api, a_buffer_may_be_the_callers_memory_and_arguments_may_be_unset) {
    epu_kernel *kernel = load_source(device, shaped);
    uint8_t own[3][5];
    epu_buffer *a = epu_wrap(device, &(epu_layout){EPU_U8, 0, 2, {3, 5}}, own, NULL);
    cr_assert(epu_set_buffer(kernel, "a", a, NULL) && epu_buffer_data(a) == own);
    epu_layout layout;
    cr_assert(epu_argument_layout(kernel, "c", &layout, NULL));
    cr_expect(layout.shape[0] == 3 && layout.shape[1] == 2);
    set_scalar(kernel, "R", 3);
    epu_unset_arguments(kernel);
    expect_refusal(epu_argument_layout(kernel, "c", &layout, &error), "needs a value for R");
    epu_free(a);
}

Test(api, limits_are_refused) {
    epu_config config;
    expect_refusal(epu_config_preset(&config, "mega", &error), "nano, perform and ultra");
    epu_config_preset(&config, "nano", NULL);
    config.cores = 65;
    expect_refusal(epu_open(&config, &error), "cores is 65, but must be from 1 to 64");
    expect_refusal(epu_alloc(device, &(epu_layout){EPU_I32, 0, 2, {32768, 32769}}, &error),
                   "4 GiB");
    expect_refusal(epu_alloc(device, &(epu_layout){EPU_U8, 0, 3, {-1u, -1u, -1u}}, &error),
                   "4 GiB");
    expect_refusal(epu_copy_in(matrix(2, 2), 2, "abc", 3, &error), "do not lie in a buffer of 4");
    expect_refusal(epu_copy_in(matrix(2, 2), SIZE_MAX, "abc", 3, &error), "do not lie");
}

Test(api, comparison_has_both_tolerances) {
    const epu_layout layout = {EPU_F32, 0, 1, {4}};
    const float expected[] = {1, 100, NAN, INFINITY}, actual[] = {1.5f, 102, NAN, INFINITY};
    epu_comparison found;
    cr_expect(epu_compare(&layout, actual, expected, 0.5, 0.02, NULL));
    cr_expect_not(epu_compare(&layout, actual, expected, 0.5, 0, &found));
    cr_expect(found.mismatches == 1 && found.first_mismatch == 1 && found.largest_difference == 2);
    cr_expect_not(epu_compare(&layout, (const float[]){1, 100, 0, 0}, expected, 1e9, 1, &found));
    cr_expect_eq(found.mismatches, 2);
}

Test(api, the_hosts_rounding_mode_changes_nothing) {
    epu_kernel *kernel = load_source(
        device, ".kernel k\ncvt.f32.fx s0, 16777217, 0\nprint \"%x\", s0\nhalt\n.endkernel\n");
    fesetround(FE_UPWARD);
    launch_ok(kernel);
    cr_expect_eq(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    cr_expect_str_eq(printed_text(), "4b800000\n");
}

static void *interrupt(void *argument) {
    epu_interrupt(argument);
    return NULL;
}

static void interrupt_from_a_thread(void *context, const char *text, size_t length) {
    (void)text, (void)length;
    pthread_t thread;
    pthread_create(&thread, NULL, interrupt, context);
    pthread_join(thread, NULL);
}

Test(api, translated_code_can_be_interrupted, .timeout = 120) {
    epu_kernel *kernel =
        load_source(device, ".kernel k\nmov s0, 0\nagain: add s0, s0, 1\n"
                            "br.ne s0, 1000, again\nprint s0\nspin: br spin\n.endkernel\n");
    epu_on_print(device, interrupt_from_a_thread, device);
    cr_expect_not(epu_launch(kernel, &error));
    cr_expect_eq(error.status, EPU_INTERRUPTED);
}

Test(api, a_program_lists_its_kernels) {
    const char *path = scratch_write(
        "two.s", ".kernel first\nhalt\n.endkernel\n.kernel second\nhalt\n.endkernel\n");
    epu_program *program = epu_load_source(device, path, NULL, &error);
    cr_assert(program, "%s", error.message);
    cr_expect_str_eq(epu_kernel_name(epu_program_kernel(program, 0)), "first");
    cr_expect_eq(epu_program_kernel(program, 1), epu_find_kernel(program, "second", NULL));
    cr_expect_null(epu_program_kernel(program, 2));
}

Test(api, progress_starts_again_and_ends_at_the_cycle_count) {
    epu_kernel *kernel = load_source(
        device,
        ".kernel k\n.param turns, i32\nloop turns\nadd v0, %pe, 1\nendloop\nhalt\n.endkernel\n");
    cr_expect_eq(epu_cycles_so_far(device), 0);
    for (uint32_t turns = 200000; turns > 1; turns /= 1000) {
        set_scalar(kernel, "turns", turns);
        uint64_t cycles = launch_ok(kernel)->cycles;
        cr_expect_eq(epu_cycles_so_far(device), cycles);
    }
}

// Programs built against the first release allocate these, or hold them inside other structs.
Test(api, structs_keep_their_size) {
    cr_expect_eq(sizeof(epu_error), 1028);
    cr_expect_eq(sizeof(epu_config), 120);
    cr_expect_eq(sizeof(epu_layout), 44);
    cr_expect_eq(sizeof(epu_comparison), 24);
    cr_expect_eq(sizeof(epu_stats), 648);
}

Test(api, a_source_says_why_it_does_not_load) {
    const char *path = scratch_write("k.s", ".kernel k\nprint COUNT\nhalt\n.endkernel\n");
    expect_refusal(epu_load_source(device, path, (const char *[]){"-D", "COUNT=1", NULL}, &error),
                   "not `COUNT=1`");
    cr_redirect_stderr();
    cr_expect_null(epu_load_source(device, path, NULL, &error));
    cr_expect_eq(error.status, EPU_NOT_ASSEMBLED);
}
