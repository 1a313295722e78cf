// Runs the level kernel. The image goes to DDR once, and each frame sends only the camera.
#include "kernels/doom/level/image.h"

#include <stdlib.h>

EPU_EMBED(level_binary, EPU_KERNEL_DIR "/doom/level/kernel/level.epu");

struct level_renderer {
    epu_program *program;
    epu_kernel *kernel;
    epu_buffer *image, *frame;
    bool resident;
};

static bool check_fit(const epu_device *device, const struct level *level,
                      const struct level_header *header, epu_error *error) {
    uint32_t needs = header->heap + LEVEL_LEAST_HEAP_BYTES;
    uint32_t has = epu_device_config(device)->ocm_bytes;
    return needs <= has ||
           epu_fail(error,
                    "%s needs %u bytes (%.2f MiB) of OCM, and this target has %u (%.2f MiB); "
                    "change --target or --ocm-size",
                    level->name.text, needs, needs / 1048576.0, has, has / 1048576.0);
}

static bool set_up(struct level_renderer *renderer, epu_device *device, const struct level *level,
                   epu_error *error) {
    struct level_header header = level_pack(level, NULL);
    epu_layout image = {EPU_U8, 0, 1, {level_image_bytes(&header)}};
    epu_layout frame = {EPU_U8, 0, 2, {(uint32_t)level->height, (uint32_t)level->width}};
    if (!check_fit(device, level, &header, error))
        return false;
    renderer->program = epu_load(device, level_binary, (size_t)(level_binary_end - level_binary),
                                 "level.epu", error);
    renderer->kernel = renderer->program ? epu_find_kernel(renderer->program, NULL, error) : NULL;
    renderer->image = renderer->kernel ? epu_alloc(device, &image, error) : NULL;
    renderer->frame = renderer->image ? epu_alloc(device, &frame, error) : NULL;
    if (!renderer->frame)
        return false;
    level_pack(level, epu_buffer_data(renderer->image));
    return epu_set_buffer(renderer->kernel, "image", renderer->image, error) &&
           epu_set_buffer(renderer->kernel, "frame", renderer->frame, error);
}

struct level_renderer *level_renderer_new(epu_device *device, const struct level *level,
                                          epu_error *error) {
    struct level_renderer *renderer = calloc(1, sizeof *renderer);
    if (renderer ? set_up(renderer, device, level, error) : epu_fail(error, "out of memory"))
        return renderer;
    level_renderer_free(renderer);
    return NULL;
}

void level_renderer_free(struct level_renderer *renderer) {
    if (!renderer)
        return;
    epu_free(renderer->frame);
    epu_free(renderer->image);
    epu_unload(renderer->program);
    free(renderer);
}

bool level_render(struct level_renderer *renderer, epu_host *host,
                  const struct level_camera *camera, uint8_t *pixels, epu_error *error) {
    epu_kernel *kernel = renderer->kernel;
    if (!epu_set_scalar(kernel, "eye_x", camera->x, error) ||
        !epu_set_scalar(kernel, "eye_y", camera->y, error) ||
        !epu_set_scalar(kernel, "eye_z", camera->z, error) ||
        !epu_set_scalar(kernel, "eye_angle", camera->angle, error) ||
        !epu_set_scalar(kernel, "resident", renderer->resident, error) ||
        !(host ? epu_host_launch(host, kernel, error) : epu_launch(kernel, error)))
        return false;
    renderer->resident = true;
    return epu_copy_out(renderer->frame, 0, pixels, epu_buffer_bytes(renderer->frame), error);
}
