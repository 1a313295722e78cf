// The grayscale kernels, in assembly and in C, against their model.
#include "kernels/grayscale/model.h"
#include "tests/support/support.h"

#include <zlib.h>

static const char in_assembly[] = EPU_KERNEL_DIR "/grayscale/grayscale.epu";
static const char in_c[] = EPU_KERNEL_DIR "/grayscale/grayscale.c.epu";

// The caller frees both.
struct pictures {
    uint8_t *image, *gray;
    size_t pixels;
};

static struct pictures model_of(const char *value) {
    epu_layout layout = {EPU_U8, 0, 3, {0, 0, 3}};
    struct pictures pictures = {.image = make_tensor(value, &layout)};
    pictures.pixels = (size_t)layout.shape[0] * layout.shape[1];
    pictures.gray = malloc(pictures.pixels + 1);
    grayscale_model(pictures.image, pictures.pixels, pictures.gray);
    return pictures;
}

static void free_pictures(struct pictures pictures) {
    free(pictures.image);
    free(pictures.gray);
}

static uint64_t check_binary(const char *binary, const char *target, uint32_t cores,
                             uint32_t height, uint32_t width) {
    struct pictures model = model_of(text_of("random:%ux%ux3:seed=%u", height, width, width));
    epu_device *device = open_device(target, cores, EPU_ENGINE_FAST);
    epu_kernel *kernel = load_kernel(device, binary, NULL);
    set_input(kernel, "image", (uint32_t[]){height, width, 3}, model.image);
    const uint8_t *gray = add_output(kernel, "gray");
    uint64_t cycles = launch_ok(kernel)->cycles;
    cr_expect(memcmp(gray, model.gray, model.pixels) == 0, "%s: %u x %u on %u %s", binary, height,
              width, cores, target);
    epu_close(device);
    free_pictures(model);
    return cycles;
}

// Returns the assembly's cycles.
static uint64_t check_size(const char *target, uint32_t cores, uint32_t height, uint32_t width) {
    uint64_t cycles = check_binary(in_assembly, target, cores, height, width);
    uint64_t compiled = check_binary(in_c, target, cores, height, width);
    cr_expect_leq(compiled, cycles * 3 / 2, "%u x %u on %u %s", height, width, cores, target);
    return cycles;
}

Test(grayscale, sizes_on_either_side_of_a_tile_and_a_chunk) {
    static const uint32_t widths[] = {1, 63, 64, 1023, 1025, 4096, 16383, 16384, 16385, 49153};
    for (size_t target = 0; target < TEST_TARGETS; target++)
        for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
            check_size(test_targets[target], 1, 1, widths[i]);
}

Test(grayscale, every_core_count) {
    struct random random = {1};
    for (uint32_t cores = 2; cores <= 16; cores++)
        check_size(test_targets[cores % TEST_TARGETS], cores,
                   (uint32_t)random_between(&random, 1, 300),
                   (uint32_t)random_between(&random, 1, 300));
}

Test(grayscale, an_image_larger_than_ocm_takes_little_more_than_its_dma) {
    uint64_t dma_cycles = 1080 * 1920 * 3 / 16;
    cr_expect_leq(check_size("nano", 1, 1080, 1920), dma_cycles * 11 / 10);
}

Test(grayscale, the_golden_results_are_the_models) {
    struct pictures ragged = model_of("random:37x53x3");
    epu_layout layout = {EPU_U8, 0, 2, {37, 53}};
    uint8_t *golden = epu_read_tensor("kernels/grayscale/ragged.png", &layout, NULL);
    cr_expect(golden && memcmp(golden, ragged.gray, ragged.pixels) == 0);
    free(golden);
    free_pictures(ragged);

    struct pictures large = model_of("random:301x449x3:seed=2");
    shell_ok("grep crc32:%08lx \"$ROOT/kernels/grayscale/grayscale.test\"",
             crc32_z(0, large.gray, large.pixels));
    free_pictures(large);
}

Test(grayscale, the_example_runs_on_the_shared_library) {
    expect_contains(shell_ok("readelf -d \"$BUILD/examples/grayscale\"").out, "[libepu.so.");
    expect_contains(
        shell_ok("\"$BUILD/examples/grayscale\" \"$BUILD/kernels/grayscale/grayscale.epu\"").out,
        "; 0 differ from the C model");
}
