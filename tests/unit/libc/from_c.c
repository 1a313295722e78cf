// The headers of libc-epu, from C and C++, against plain loops on the host. cores.c and stream2d.c
// test theirs beside the assembly.
#include "emu/check/check.h"
#include "kernels/conv/model.h"
#include "kernels/matmul/model.h"
#include "tests/support/support.h"

struct run {
    epu_device *device;
    struct emu_checker *checker;
    epu_kernel *kernel;
};

static struct run start(const char *file, const char *source, uint32_t cores) {
    struct run run = {.device = open_device("nano", cores, EPU_ENGINE_FAST)};
    run.checker = emu_checker_new(run.device);
    run.kernel = load_kernel(
        run.device, scratch_write(file, text_of("#include <epu/kernel.h>\n%s", source)), NULL);
    return run;
}

static uint64_t expect_output(struct run run, const char *name, const void *expected,
                              size_t bytes) {
    const void *actual = add_output(run.kernel, name);
    uint64_t cycles = launch_ok(run.kernel)->cycles;
    expect_no_findings(run.checker, name);
    cr_expect(memcmp(actual, expected, bytes) == 0, "%s differs", name);
    return cycles;
}

static void finish(struct run run) {
    emu_checker_free(run.checker);
    epu_close(run.device);
}

enum { LONGEST = 50001 };
static int32_t x[2 * LONGEST], expected[LONGEST];

Test(from_c, the_manuals_stream_carries_any_length) {
    const char *source = shell_ok("sed -n '/^EPU_KERNEL void twice/,/^}/p' "
                                  "$ROOT/docs/reference/libc-epu.md")
                             .out;
    for (size_t i = 0; i < LONGEST; i++) {
        x[i] = (int32_t)(i * i % 100003) - 50000;
        expected[i] = 2 * x[i];
    }
    for (uint32_t cores = 1; cores <= 3; cores += 2) {
        struct run run = start(cores == 1 ? "k.c" : "k.cpp", source, cores);
        const uint32_t lengths[] = {0, 1, 4096, 8193, LONGEST};
        for (size_t i = 0; i < 5; i++) {
            epu_set_buffer(run.kernel, "y", NULL, NULL);
            set_input(run.kernel, "x", &lengths[i], x);
            expect_output(run, "y", expected, 4 * lengths[i]);
        }
        finish(run);
    }
}

// Only the first chunks' arrival and the last one's work and departure overlap nothing.
Test(from_c, two_streams_of_pixels_hide_the_work_behind_dma) {
    enum { PIXELS = 60000 };
    struct run run = start(
        "k.c",
        "EPU_KERNEL void k(int N, EPU_IN(uint8_t, a, [N][3]), EPU_IN(uint8_t, b, [N][3]),\n"
        "                  EPU_OUT(uint8_t, y, [N])) {\n"
        "    EPU_BUFFER uint8_t as[2][2048][3], bs[2][2048][3], ys[2][2048];\n"
        "    struct stream left = stream_in(a, N, as), right = stream_in(b, N, bs);\n"
        "    struct stream sink = stream_out(y, ys);\n"
        "    left.streams = right.streams = 2;\n"
        "    for (int n; stream_read(&right), (n = stream_read(&left)); stream_write(&sink, n)) {\n"
        "        const uint8_t(*p)[3] = stream_chunk(&left), (*q)[3] = stream_chunk(&right);\n"
        "        uint8_t *to = stream_claim(&sink);\n"
        "        pe_for(i, n) to[i] = p[i][0] ^ q[i][2];\n"
        "    }\n"
        "}\n",
        1);
    random_fill(&(struct random){1}, x, sizeof x);
    const uint8_t *a = (uint8_t *)x, *b = a + 3 * PIXELS;
    for (size_t i = 0; i < PIXELS; i++)
        ((uint8_t *)expected)[i] = a[3 * i] ^ b[3 * i + 2];
    set_input(run.kernel, "a", (uint32_t[]){PIXELS, 3}, a);
    set_input(run.kernel, "b", (uint32_t[]){PIXELS, 3}, b);
    uint64_t cycles = expect_output(run, "y", expected, PIXELS);
    cr_expect_leq(cycles, 6 * PIXELS / 16 * 11 / 10, "%lu cycles", cycles);
    finish(run);
}

// The second product reads what all the cores wrote of the first, as bytes.
Test(from_c, products_pass_through_a_scratch_tensor) {
    enum { R = 21, C = 70, K = 1500 };
    const int8_t *a = (int8_t *)x, *b = a + R * K;
    static int32_t first[R * C];
    random_fill(&(struct random){2}, x, sizeof x);
    matmul_model((struct matmul_shape){R, C, K}, a, b, first);
    matmul_model((struct matmul_shape){R, R, 4 * C}, (int8_t *)first, (int8_t *)first, expected);
    for (uint32_t cores = 1; cores <= 3; cores += 2) {
        struct run run = start(
            cores == 1 ? "k.cpp" : "k.c",
            "EPU_KERNEL void k(int R, int C, int K, EPU_IN(int8_t, a, [R][K]), EPU_IN(int8_t, b, "
            "[C][K]),\n"
            "                  EPU_SCRATCH(int32_t, c, [R][C]), EPU_OUT(int32_t, y, [R][R])) {\n"
            "    EPU_BUFFER char work[100000];\n"
            "    epu_matmul(c, a, b, R, C, K, work, sizeof work);\n"
            "    core_barrier();\n"
            "    epu_matmul(y, c, c, R, R, 4 * C, work, sizeof work);\n"
            "}\n",
            cores);
        set_input(run.kernel, "a", (uint32_t[]){R, K}, a);
        set_input(run.kernel, "b", (uint32_t[]){C, K}, b);
        expect_output(run, "y", expected, 4 * R * R);
        finish(run);
    }
}

Test(from_c, each_core_convolves_its_own_images) {
    enum { N = 5, H = 9, W = 11, C = 7, K = 6 };
    const int8_t *images = (int8_t *)x, *filters = images + N * H * W * C;
    random_fill(&(struct random){3}, x, sizeof x);
    for (size_t i = 0; i < N; i++)
        conv_model((struct conv_shape){H, W, C, K}, images + i * H * W * C, filters,
                   expected + i * H * W * K);
    struct run run = start(
        "k.c",
        "EPU_KERNEL void k(int N, int H, int W, int C, int K, EPU_IN(int8_t, x, [N][H][W][C]),\n"
        "                  EPU_IN(int8_t, f, [K][3][3][C]), EPU_OUT(int32_t, y, [N][H][W][K])) {\n"
        "    EPU_BUFFER char work[50000];\n"
        "    for (int i = core_index(); i < N; i += core_count()) {\n"
        "        struct conv3x3_job job = conv3x3_job_for(y[i], x[i], f, H, W, C, K, work, sizeof "
        "work);\n"
        "        job.share.part = 0;\n"
        "        job.share.parts = 1;\n"
        "        epu_conv3x3_run(job);\n"
        "    }\n"
        "}\n",
        2);
    set_input(run.kernel, "x", (uint32_t[]){N, H, W, C}, images);
    set_input(run.kernel, "f", (uint32_t[]){K, 3, 3, C}, filters);
    expect_output(run, "y", expected, 4 * N * H * W * K);
    finish(run);
}

// x is 0 to 99, so every result has a closed form.
Test(from_c, the_functions_on_arrays_get_their_arguments_in_order) {
    struct run run =
        start("k.c",
              "EPU_KERNEL void k(EPU_OUT(int32_t, y, [16])) {\n"
              "    size_t room = epu_available();\n"
              "    int32_t *x = epu_alloc(400, 64), *z = epu_alloc(400, 4);\n"
              "    pe_for(i, 100) x[i] = i;\n"
              "    y[0] = epu_sum(x, 100), y[1] = epu_min(x + 3, 9), y[2] = epu_max(x + 3, 9);\n"
              "    y[3] = epu_dot_i32(x, x + 1, 3);\n"
              "    y[4] = epu_dot_i16((int16_t *)x, (int16_t *)x, 8);\n"
              "    y[5] = epu_dot_i8((int8_t *)x, (int8_t *)x, 20);\n"
              "    epu_prefix_sum(z, x, 100), y[6] = z[10];\n"
              "    epu_fill32(z, 7, 100), epu_fill(z, 1, 2), epu_copy(z + 1, x + 42, 4);\n"
              "    y[7] = z[0], y[8] = z[1] + z[99];\n"
              "    epu_transpose32(z, x, 4, 25), y[9] = z[1];\n"
              "    epu_transpose16(z, x, 2, 10), y[10] = ((int16_t *)z)[1];\n"
              "    epu_transpose8(z, x, 2, 12), y[11] = ((int8_t *)z)[1];\n"
              "    epu_requantise((int8_t *)z, x, 100, 1 << 30, 1, 3), y[12] = ((int8_t *)z)[40];\n"
              "    y[13] = pe_pick(pe_transpose(pe_index(), z), 1), y[14] = (uintptr_t)x % 64;\n"
              "    epu_release(x), y[15] = room - epu_available() < 64;\n"
              "}\n",
              1);
    const int32_t results[] = {4950, 3, 11, 8, 14, 30, 55, 257, 49, 25, 5, 3, 13, 8, 0, 1};
    expect_output(run, "y", results, sizeof results);
    finish(run);
}
