#include "tools/tensor/image.h"

#include <string.h>

enum { MAX_PIXELS = 1 << 28, MAX_CHANNELS = 4 };

static size_t pixel_count(const struct array *image) {
    return (size_t)image_width(image) * image_height(image);
}

static bool is_rgb565(const epu_layout *layout) {
    return layout->type == EPU_U16 && layout->rank == 2;
}

bool image_size_is_allowed(uint32_t width, uint32_t height, epu_error *error) {
    return (width && height && (uint64_t)width * height <= MAX_PIXELS) ||
           epu_fail(error, "it is %u x %u, and an image has from 1 to %d pixels", width, height,
                    MAX_PIXELS);
}

bool image_allocate(struct array *image, uint32_t width, uint32_t height, uint32_t channels,
                    epu_error *error) {
    *image = (struct array){ARRAY_UNSIGNED, 1, 3, {height, width, channels}, .is_image = true};
    return array_allocate(image, error);
}

static bool check_gray(const struct array *image, epu_error *error) {
    uint32_t channels = image_channels(image);
    for (size_t i = 0; channels >= 3 && i < pixel_count(image); i++) {
        const uint8_t *pixel = image->data + i * channels;
        if (pixel[0] != pixel[1] || pixel[0] != pixel[2])
            return epu_fail(error, "a gray image is wanted, but pixel [%zu,%zu] has colour",
                            i / image_width(image), i % image_width(image));
    }
    return true;
}

bool image_set_channels(struct array *image, uint32_t channels, epu_error *error) {
    uint32_t had = image_channels(image);
    if (channels == had)
        return true;
    struct array result;
    if ((channels < 3 && !check_gray(image, error)) ||
        !image_allocate(&result, image_width(image), image_height(image), channels, error))
        return false;
    for (size_t i = 0; i < pixel_count(image); i++) {
        const uint8_t *from = image->data + i * had;
        uint8_t *to = result.data + i * channels;
        for (uint32_t channel = 0; channel < (channels < 3 ? 1 : 3); channel++)
            to[channel] = from[had < 3 ? 0 : channel];
        if (channels % 2 == 0)
            to[channels - 1] = had % 2 == 0 ? from[had - 1] : UINT8_MAX;
    }
    array_free(image);
    *image = result;
    return true;
}

static void pack_rgb565(struct array *image) {
    for (size_t i = 0; i < pixel_count(image); i++) {
        const uint8_t *rgb = image->data + 3 * i;
        uint16_t pixel = (uint16_t)(rgb[0] >> 3 << 11 | rgb[1] >> 2 << 5 | rgb[2] >> 3);
        memcpy(image->data + 2 * i, &pixel, 2);
    }
    image->item_bytes = 2;
}

// Each channel's high bits repeat below it, so that full scale becomes 255.
static void unpack_rgb565(struct array *image, const uint16_t *pixels) {
    for (size_t i = 0; i < pixel_count(image); i++) {
        unsigned red = pixels[i] >> 11, green = pixels[i] >> 5 & 63, blue = pixels[i] & 31;
        uint8_t *rgb = image->data + 3 * i;
        rgb[0] = (uint8_t)(red << 3 | red >> 2);
        rgb[1] = (uint8_t)(green << 2 | green >> 4);
        rgb[2] = (uint8_t)(blue << 3 | blue >> 2);
    }
}

bool image_adapt(struct array *image, const epu_layout *layout, epu_error *error) {
    if (layout->rank == 3 && layout->shape[2] >= 1 && layout->shape[2] <= MAX_CHANNELS)
        return image_set_channels(image, layout->shape[2], error);
    if (layout->rank != 2)
        return true;
    if (!image_set_channels(image, is_rgb565(layout) ? 3 : 1, error))
        return false;
    if (is_rgb565(layout))
        pack_rgb565(image);
    image->rank = 2;
    image->shape[2] = 0;
    image->is_image = false;
    return true;
}

bool image_check_layout(const epu_layout *layout, epu_error *error) {
    bool has_channels =
        layout->rank == 3 && layout->shape[2] >= 1 && layout->shape[2] <= MAX_CHANNELS;
    if (is_rgb565(layout) || (layout->type == EPU_U8 && (layout->rank == 2 || has_channels)))
        return image_size_is_allowed(layout->shape[1], layout->shape[0], error);
    return epu_fail(error,
                    "%s is not an image, which is u8[H,W], u8[H,W,1 to 4], or u16[H,W] as RGB565; "
                    "use .npy",
                    declaration_text(layout, NULL).text);
}

bool image_of_tensor(struct array *image, const epu_layout *layout, const void *data,
                     epu_error *error) {
    uint32_t channels = is_rgb565(layout) ? 3 : layout->rank == 2 ? 1 : layout->shape[2];
    if (!image_check_layout(layout, error) ||
        !image_allocate(image, layout->shape[1], layout->shape[0], channels, error))
        return false;
    if (is_rgb565(layout))
        unpack_rgb565(image, data);
    else
        memcpy(image->data, data, array_elements(image));
    return true;
}
