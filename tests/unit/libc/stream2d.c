// Streams of tiles with a halo, against a model that looks up each element of each window.
#include "emu/check/check.h"
#include "isa/support/error.h"
#include "tests/support/support.h"

#include <stdlib.h>

struct shape {
    int height, width, size, rows, columns, halo, sides, edge;
};

static int clamp(int value, int size) {
    return value < 0 ? 0 : value < size ? value : size - 1;
}

// What a smaller tile leaves of its window is not sent, and so stays 0.
static uint8_t *model_window(struct shape s, const uint8_t *image, int top, int left,
                             uint8_t *out) {
    for (int y = top - s.halo; y < top + s.rows + s.halo; y++)
        for (int x = left - s.sides; x < left + s.columns + s.sides; x++, out += s.size) {
            int row = clamp(y, s.height), column = clamp(x, s.width);
            if (y >= s.height + s.halo || x >= s.width + s.sides)
                continue;
            if (s.edge < 0 || (row == y && column == x))
                memcpy(out, image + (row * s.width + column) * s.size, s.size);
            else
                memset(out, s.edge, s.size);
        }
    return out;
}

static epu_kernel *load_for(epu_device *device, struct shape s) {
    return load_source(
        device, text_of("SIZE = %d\nROWS = %d\nCOLUMNS = %d\nHALO = %d\nSIDES = %d\nEDGE = %d\n"
                        ".include \"tests/unit/libc/windows.s\"\n",
                        s.size, s.rows, s.columns, s.halo, s.sides, s.edge));
}

static void check(struct shape s, const char *target, uint32_t cores) {
    const char *what =
        text_of("%dx%dx%d in %dx%d, halo %d and %d, edge %d, on %u %s", s.height, s.width, s.size,
                s.rows, s.columns, s.halo, s.sides, s.edge, cores, target);
    int down = (s.height + s.rows - 1) / s.rows, across = (s.width + s.columns - 1) / s.columns;
    size_t bytes = (size_t)s.height * s.width * s.size;
    size_t window_bytes = (size_t)(s.rows + 2 * s.halo) * (s.columns + 2 * s.sides) * s.size;
    uint8_t *image = malloc(bytes + 1), *expected = calloc(down * across + 1, window_bytes),
            *end = expected;
    random_fill(&(struct random){bytes}, image, bytes);
    for (int tile = 0; tile < down * across; tile++)
        end = model_window(s, image, tile / across * s.rows, tile % across * s.columns, end);

    epu_device *device = open_device(target, cores, EPU_ENGINE_FAST);
    struct emu_checker *checker = emu_checker_new(device);
    epu_kernel *kernel = load_for(device, s);
    set_input(kernel, "image", (uint32_t[]){s.height, s.width, s.size}, image);
    set_scalar(kernel, "DOWN", down);
    set_scalar(kernel, "ACROSS", across);
    const uint8_t *copy = add_output(kernel, "copy"), *windows = add_output(kernel, "windows");
    launch_ok(kernel);
    expect_no_findings(checker, what);
    cr_expect(memcmp(copy, image, bytes) == 0, "the copy of %s", what);
    cr_expect(memcmp(windows, expected, end - expected) == 0, "the windows of %s", what);
    emu_checker_free(checker);
    epu_close(device);
    free(image);
    free(expected);
}

Test(stream2d, takes_shapes_at_every_edge) {
    static const struct shape shapes[] = {
        {0, 5, 1, 2, 2, 1, 1, 200},    {5, 0, 1, 2, 2, 1, 1, 200},   {1, 1, 1, 1, 1, 3, 3, 200},
        {1, 1, 4, 9, 9, 2, 2, 200},    {8, 16, 1, 4, 16, 0, 0, 200}, {9, 17, 3, 4, 8, 5, 9, 200},
        {40, 70, 2, 33, 35, 1, 0, 200}};
    for (size_t i = 0; i < 2 * ISA_COUNT(shapes); i++) {
        struct shape shape = shapes[i / 2];
        shape.edge = i % 2 ? -1 : shape.edge;
        check(shape, test_targets[i % TEST_TARGETS], 1 + i % 4);
    }
}

Test(stream2d, takes_random_shapes) {
    struct random random = {1};
    for (unsigned i = 0; i < 40; i++) {
        int limits[][2] = {{1, 30}, {1, 50}, {1, 5}, {1, 12}, {1, 24}, {0, 3}, {0, 3}, {0, 255}};
        int v[ISA_COUNT(limits)];
        for (size_t k = 0; k < ISA_COUNT(limits); k++)
            v[k] = random_between(&random, limits[k][0], limits[k][1]);
        check((struct shape){v[0], v[1], v[2], v[3], v[4], v[5], v[6], i % 2 ? -1 : v[7]},
              test_targets[i % 8 ? 0 : 1], 1 + i % 3);
    }
}

// The next tile arrives while the kernel works, here for about as long as a tile takes.
Test(stream2d, hides_dma_behind_the_work) {
    scratch_write("k.s",
                  ".include \"stream2d.inc\"\n.kernel k\n.in x, u8[H, W]\n.sreg at, y, left, rows\n"
                  "stream2d_in s, x, H, W, 1, 64, 512, 1, STREAM2D_CLAMP\n"
                  "next: stream2d_read s, at, y, left, rows\nbr.eq rows, 0, done\n"
                  "loop 2500\nnop\nendloop\nbr next\ndone: halt\n.endkernel\n");
    epu_device *device = open_device("nano", 1, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_kernel(device, scratch_path("k.s"), NULL);
    set_scalar(kernel, "H", 1024);
    set_scalar(kernel, "W", 2048);
    add_output(kernel, "x");
    uint64_t cycles = launch_ok(kernel)->cycles;
    cr_expect_leq(cycles, 64 * 2500 * 11 / 10, "%lu cycles", cycles);
    epu_close(device);
}

Test(stream2d, the_example_in_the_c_header_finds_edges) {
    enum { H = 70, W = 300 };
    static uint8_t image[H][W], expected[H][W];
    random_fill(&(struct random){5}, image, sizeof image);
    for (int y = 0; y < H; y++)
        for (int x = 0; x < W; x++)
            expected[y][x] = abs(image[y][clamp(x + 1, W)] - image[y][clamp(x - 1, W)]);
    const char *source =
        text_of("#include <epu/kernel.h>\n#include <stdlib.h>\nEPU_KERNEL void k(int H, int W, "
                "EPU_IN(uint8_t, image, [H][W]), EPU_OUT(uint8_t, edges, [H][W])) {\n%s}\n",
                shell_ok("sed -n 's|^//     ||p' $ROOT/libc-epu/c/include/epu/stream2d.h").out);
    for (uint32_t cores = 1; cores <= 4; cores += 3) {
        epu_device *device = open_device("nano", cores, EPU_ENGINE_FAST);
        epu_kernel *kernel =
            load_kernel(device, scratch_write(cores == 1 ? "k.c" : "k.cpp", source), NULL);
        set_input(kernel, "image", (uint32_t[]){H, W}, image);
        const uint8_t *edges = add_output(kernel, "edges");
        launch_ok(kernel);
        cr_expect(memcmp(edges, expected, sizeof expected) == 0);
        epu_close(device);
    }
}
