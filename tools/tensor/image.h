// Images: arrays of u8[H,W,channels], where 1 to 4 channels are gray, gray and alpha, RGB and RGBA.
#ifndef TOOLS_TENSOR_IMAGE_H
#define TOOLS_TENSOR_IMAGE_H

#include "tools/tensor/array.h"

static inline uint32_t image_height(const struct array *image) {
    return image->shape[0];
}

static inline uint32_t image_width(const struct array *image) {
    return image->shape[1];
}

static inline uint32_t image_channels(const struct array *image) {
    return image->shape[2];
}

bool image_size_is_allowed(uint32_t width, uint32_t height, epu_error *error);
bool image_allocate(struct array *image, uint32_t width, uint32_t height, uint32_t channels,
                    epu_error *error);

// Alpha is dropped or made opaque, and gray is repeated. Colour is never mixed down to gray.
bool image_set_channels(struct array *image, uint32_t channels, epu_error *error);

// Gives the image the channels and rank that a tensor wants. u16[H,W] is RGB565.
bool image_adapt(struct array *image, const epu_layout *layout, epu_error *error);

bool image_check_layout(const epu_layout *layout, epu_error *error);
bool image_of_tensor(struct array *image, const epu_layout *layout, const void *data,
                     epu_error *error);

#endif
