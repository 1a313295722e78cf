// PNG, through libpng. Samples are taken as they are, with no gamma or colour conversion.
#include "tools/base/error.h"
#include "tools/tensor/formats.h"
#include "tools/tensor/image.h"

#include <png.h>
#include <string.h>

// Deflate packs at most 1,032 bytes into one, and a byte holds at most 8 pixels.
enum { MAX_PIXELS_PER_BYTE = 1032 * 8 };

struct source {
    const uint8_t *at;
    size_t left;
};

static void on_error(png_structp png, png_const_charp message) {
    epu_error_set(png_get_error_ptr(png), "bad PNG: %s", message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void read_bytes(png_structp png, png_bytep to, size_t size) {
    struct source *source = png_get_io_ptr(png);
    if (size > source->left)
        png_error(png, "it is truncated");
    memcpy(to, source->at, size);
    source->at += size;
    source->left -= size;
}

static void write_bytes(png_structp png, png_bytep from, size_t size) {
    isa_buffer_append(png_get_io_ptr(png), from, size);
}

static void flush_nothing(png_structp png) {
    (void)png;
}

static png_bytep row_of(const struct array *image, uint32_t y) {
    return image->data + (size_t)y * image_width(image) * image_channels(image);
}

static bool read_image(png_structp png, png_infop info, struct source *source, struct array *image,
                       epu_error *error) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, source, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    if (!image_size_is_allowed(width, height, error))
        return false;
    if ((uint64_t)width * height / MAX_PIXELS_PER_BYTE > source->left)
        png_error(png, "it is truncated");
    png_set_expand(png);
    png_set_scale_16(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!image_allocate(image, width, height, png_get_channels(png, info), error))
        return false;
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < height; y++)
            png_read_row(png, row_of(image, y), NULL);
    png_read_end(png, NULL);
    return true;
}

bool png_decode(const void *bytes, size_t size, struct array *image, epu_error *error) {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, ignore_warning);
    png_infop info = png_create_info_struct(png);
    struct source source = {bytes, size};
    bool decoded = info ? read_image(png, info, &source, image, error) : fail_no_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return decoded;
}

static bool write_image(png_structp png, png_infop info, const struct array *image,
                        struct isa_buffer *file) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, file, write_bytes, flush_nothing);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, image_width(image), image_height(image), 8,
                 colour_types[image_channels(image) - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (uint32_t y = 0; y < image_height(image); y++)
        png_write_row(png, row_of(image, y));
    png_write_end(png, NULL);
    return true;
}

bool png_encode(const struct array *image, struct isa_buffer *file, epu_error *error) {
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, ignore_warning);
    png_infop info = png_create_info_struct(png);
    bool encoded = info ? write_image(png, info, image, file) : fail_no_memory(error);
    png_destroy_write_struct(&png, &info);
    return encoded;
}
