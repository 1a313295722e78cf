// Runs a raycaster kernel through the host API.
#include "kernels/doom/raycaster/raycaster.h"

#include "doom_config.h"

#include <string.h>

EPU_EMBED(raycaster_binary, EPU_KERNEL_DIR "/doom/raycaster/raycaster.epu");
#if DOOM_HAS_COMPILER
EPU_EMBED(cpp_binary, EPU_KERNEL_DIR "/doom/raycaster/raycaster.cpp.epu");
EPU_EMBED(calibration_binary, EPU_KERNEL_DIR "/doom/raycaster/calibration.cpp.epu");
#endif

static const struct {
    const uint8_t *start, *end;
} binaries[RAYCASTER_KINDS] = {
    [RAYCASTER_ASSEMBLY] = {raycaster_binary, raycaster_binary_end},
#if DOOM_HAS_COMPILER
    [RAYCASTER_CPP] = {cpp_binary, cpp_binary_end},
    [RAYCASTER_CALIBRATION] = {calibration_binary, calibration_binary_end},
#endif
};

static epu_buffer *add_buffer(epu_kernel *kernel, const char *name, epu_type type, int rows,
                              int columns, epu_error *error) {
    epu_layout layout = {type, 0, 2, {(uint32_t)rows, (uint32_t)columns}};
    epu_buffer *buffer = epu_alloc(epu_kernel_device(kernel), &layout, error);
    return buffer && epu_set_buffer(kernel, name, buffer, error) ? buffer : NULL;
}

// For an argument whose shape the kernel fixes.
static bool add_constant(epu_kernel *kernel, const char *name, const void *data, size_t bytes,
                         epu_error *error) {
    epu_buffer *buffer = epu_alloc_argument(kernel, name, error);
    return buffer && epu_copy_in(buffer, 0, data, bytes, error);
}

static bool add_world(epu_kernel *kernel, const struct raycaster_world *world, epu_error *error) {
    return add_constant(kernel, "map", world->map, sizeof world->map, error) &&
           add_constant(kernel, "walls", world->walls, sizeof world->walls, error) &&
           add_constant(kernel, "flats", world->flats, sizeof world->flats, error) &&
           add_constant(kernel, "sprites", &world->sprites, sizeof world->sprites, error);
}

bool raycaster_open(struct raycaster *raycaster, epu_device *device, enum raycaster_kind kind,
                    const struct raycaster_world *world, int width, int height, epu_error *error) {
    const uint8_t *binary = binaries[kind].start;
    if (!binary)
        return epu_fail(
            error,
            "this raycaster is in C++, and epu-doom was built without the "
            "compiler: install clang-19, llvm-19-dev and libc++-19-dev, and run `make` again");
    epu_program *program =
        epu_load(device, binary, (size_t)(binaries[kind].end - binary), "the raycaster", error);
    epu_kernel *kernel = program ? epu_find_kernel(program, NULL, error) : NULL;
    if (!kernel || !add_world(kernel, world, error))
        return false;

    int rows = height / RAYCASTER_BLOCK, columns = width / RAYCASTER_BLOCK;
    int slots = rows * columns * RAYCASTER_BLOCK_SPRITES;
    int fields = sizeof(struct raycaster_sprite) / sizeof(int32_t);
    *raycaster = (struct raycaster){
        .kernel = kernel,
        .camera = epu_alloc_argument(kernel, "camera", error),
        .counts = add_buffer(kernel, "counts", EPU_I32, rows, columns, error),
        .records = add_buffer(kernel, "records", EPU_I32, slots, fields, error),
        .frame = add_buffer(kernel, "frame", EPU_U16, height, width, error),
    };
    return raycaster->camera && raycaster->counts && raycaster->records && raycaster->frame;
}

static void fill(epu_buffer *buffer, const void *data) {
    memcpy(epu_buffer_data(buffer), data, epu_buffer_bytes(buffer));
}

bool raycaster_draw(struct raycaster *raycaster, epu_host *host, const struct raycaster_view *view,
                    uint16_t *frame, epu_error *error) {
    epu_kernel *kernel = raycaster->kernel;
    fill(raycaster->camera, &view->camera);
    fill(raycaster->counts, view->counts);
    fill(raycaster->records, view->sprites);
    if (!epu_set_scalar(kernel, "resident", raycaster->resident, error) ||
        !(host ? epu_host_launch(host, kernel, error) : epu_launch(kernel, error)))
        return false;
    raycaster->resident = true;
    return epu_copy_out(raycaster->frame, 0, frame, epu_buffer_bytes(raycaster->frame), error);
}
