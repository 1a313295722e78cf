// A file that is read is known by its first bytes, and one that is written by its name.
#include "tools/tensor/tensor.h"

#include "emu/inspect.h"
#include "isa/support/locale.h"
#include "isa/support/text.h"
#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/tensor/formats.h"
#include "tools/tensor/image.h"

#include <ctype.h>
#include <string.h>

enum format { NO_FORMAT, LIST, NPY, PNG, PPM, PGM };

#define NPY_MAGIC "\x93NUMPY"

static bool starts_with(const void *bytes, size_t size, const char *magic) {
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

bool tensor_decode(const void *bytes, size_t size, struct array *array, epu_error *error) {
    static const struct {
        const char *magic, *name;
    } foreign[] = {
        {"\xff\xd8\xff", "a JPEG image"},
        {"GIF8", "a GIF image"},
        {"BM", "a BMP image"},
        {"II*", "a TIFF image"},
        {"RIFF", "a WebP or other RIFF file"},
        {"PK\3\4", "a .npz or other ZIP archive"},
        {"version https://git-lfs", "a Git LFS pointer"},
    };
    if (starts_with(bytes, size, NPY_MAGIC))
        return npy_decode(bytes, size, array, error);
    if (starts_with(bytes, size, "\x89PNG"))
        return png_decode(bytes, size, array, error);
    if (size >= 2 && starts_with(bytes, size, "P") && isdigit(((const uint8_t *)bytes)[1]))
        return ppm_decode(bytes, size, array, error);
    for (size_t i = 0; i < ISA_COUNT(foreign); i++)
        if (starts_with(bytes, size, foreign[i].magic))
            return epu_fail(error, "it is %s; only .npy, PNG and PPM are read", foreign[i].name);
    return epu_fail(error, size ? "it is not a .npy, PNG or PPM file" : "it is empty");
}

bool tensor_read_array(const char *path, struct array *array, epu_error *error) {
    *array = (struct array){0};
    struct isa_buffer file = {0};
    if (!contents_read(path, ARRAY_MAX_BYTES, &file, error))
        return false;
    // A plain PPM is text. No other format starts as encoded text does.
    if (!isa_text_decode(&file, path, error)) {
        isa_buffer_free(&file);
        return false;
    }
    bool decoded = starts_with(file.data, file.size, NPY_MAGIC)
                       ? npy_take(&file, array, error)
                       : tensor_decode(file.data, file.size, array, error);
    isa_buffer_free(&file);
    if (!decoded)
        array_free(array);
    return decoded || fail_in(error, "%s", path);
}

static void *read_tensor(const char *path, epu_layout *layout, const char *const *names,
                         epu_error *error) {
    struct array array;
    if (!emu_check_layout(layout, error) || !tensor_read_array(path, &array, error))
        return NULL;
    void *data = NULL;
    if (!array.is_image || image_adapt(&array, layout, error))
        data = array_convert(&array, layout, names, error);
    array_free(&array);
    if (!data)
        error_prefix(error, "%s", path);
    return data;
}

void *epu_read_tensor(const char *path, epu_layout *layout, epu_error *error) {
    ISA_USE_C_LOCALE;
    return read_tensor(path, layout, NULL, error);
}

void *tensor_make(const char *value, epu_layout *layout, const char *const *names,
                  epu_error *error) {
    if (!tensor_is_literal(value))
        return read_tensor(value, layout, names, error);
    struct array array;
    if (!emu_check_layout(layout, error) || !tensor_parse_literal(value, layout, &array, error))
        return NULL;
    return array_convert(&array, layout, names, error);
}

void *epu_make_tensor(const char *value, epu_layout *layout, epu_error *error) {
    ISA_USE_C_LOCALE;
    return tensor_make(value, layout, NULL, error);
}

static enum format format_of(const char *path) {
    static const char *const endings[] = {
        [NPY] = ".npy", [PNG] = ".png", [PPM] = ".ppm", [PGM] = ".pgm"};
    for (enum format format = NPY; format <= PGM; format++)
        if (path_has_format(path, endings[format]))
            return format;
    return strcmp(path, "-") == 0 ? LIST : strncmp(path, "/dev/", 5) == 0 ? NPY : NO_FORMAT;
}

bool tensor_has_file_ending(const char *path) {
    return format_of(path) >= NPY;
}

bool tensor_is_npy_name(const char *path) {
    return path_has_format(path, ".npy");
}

static bool check_format(const char *path, const epu_layout *layout, epu_error *error) {
    enum format format = format_of(path);
    if (format == NO_FORMAT)
        return epu_fail(error, "the name must end in .npy, .png, .ppm or .pgm");
    if (!emu_check_layout(layout, error))
        return false;
    if (format <= NPY)
        return true;
    if (!image_check_layout(layout, error))
        return false;
    if (format != PNG && layout->rank == 3 && layout->shape[2] % 2 == 0)
        return epu_fail(error, "the image has alpha, which only .png and .npy can hold");
    return true;
}

bool epu_check_tensor_path(const char *path, const epu_layout *layout, epu_error *error) {
    ISA_USE_C_LOCALE;
    if (!check_format(path, layout, error))
        return fail_in(error, "cannot write %s", path);
    return epu_check_output(path, error);
}

static void encode_list(const struct array *array, uint32_t depth, size_t *next,
                        struct isa_buffer *text) {
    if (depth == array->rank) {
        isa_buffer_printf(text, "%s", array_value_text(array, (*next)++).text);
        return;
    }
    isa_buffer_printf(text, "[");
    for (uint32_t i = 0; i < array->shape[depth]; i++) {
        if (i > 0 && depth + 1 == array->rank)
            isa_buffer_printf(text, ", ");
        else if (i > 0)
            isa_buffer_printf(text, ",\n%*s", (int)depth + 1, "");
        encode_list(array, depth + 1, next, text);
    }
    isa_buffer_printf(text, "]");
}

// The elements of a plain .npy file are written from where they lie, as they may be many.
static bool stage_array(struct output_batch *batch, const char *path, const struct array *array,
                        epu_error *error) {
    struct isa_buffer file = {0};
    bool is_plain = format_of(path) == NPY && !path_ends_with(path, ".gz");
    if (format_of(path) == NPY) {
        (is_plain ? npy_encode_header : npy_encode)(array, &file);
    } else {
        encode_list(array, 0, &(size_t){0}, &file);
        isa_buffer_printf(&file, "\n");
    }
    const struct output_parts parts = {{file.data, array->data},
                                       {file.size, array_elements(array) * array->item_bytes}};
    bool staged = is_plain && !file.failed ? output_stage_parts(batch, path, parts, error)
                                           : contents_stage(batch, path, &file, error);
    isa_buffer_free(&file);
    return staged;
}

// Gives `wide` the values of `held`, in a type of 64 bits.
static bool widen(const struct array *held, const epu_layout *layout, epu_file_type type,
                  struct array *wide, epu_error *error) {
    *wide = array_of_layout(layout);
    wide->kind = type == EPU_FILE_I64   ? ARRAY_SIGNED
                 : type == EPU_FILE_U64 ? ARRAY_UNSIGNED
                                        : ARRAY_FLOAT;
    wide->item_bytes = 8;
    if (!array_allocate(wide, error))
        return false;
    int exponent = layout->type == EPU_FX ? -(int)layout->fraction_bits : 0;
    size_t done = array_copy_scaled(wide, held, exponent, false);
    return done == array_elements(held) ||
           epu_fail(error, "element %s does not fit the 32 bits in which uint64 is computed",
                    array_index_text(held, done).text);
}

static bool stage_numbers(struct output_batch *batch, const char *path, const epu_layout *layout,
                          epu_file_type type, const void *data, epu_error *error) {
    struct array held = array_of_layout(layout), wide;
    held.data = (uint8_t *)data;
    if (layout->type != EPU_FX && type <= EPU_FILE_BOOL) {
        held.kind = type == EPU_FILE_BOOL ? ARRAY_BOOL : held.kind;
        return stage_array(batch, path, &held, error);
    }
    bool staged = widen(&held, layout, type, &wide, error)
                      ? stage_array(batch, path, &wide, error)
                      : fail_in(error, "cannot write %s", path);
    array_free(&wide);
    return staged;
}

static bool encode_image(enum format format, const epu_layout *layout, const void *data,
                         struct isa_buffer *file, epu_error *error) {
    struct array image = {0};
    bool encoded = image_of_tensor(&image, layout, data, error);
    if (encoded && format == PNG)
        encoded = png_encode(&image, file, error);
    else if (encoded && (encoded = image_set_channels(&image, format == PGM ? 1 : 3, error)))
        ppm_encode(&image, file);
    array_free(&image);
    return encoded;
}

bool tensor_stage(struct output_batch *batch, const char *path, const epu_layout *layout,
                  const void *data, epu_error *error) {
    return tensor_stage_as(batch, path, layout, EPU_FILE_SAME, data, error);
}

bool tensor_stage_as(struct output_batch *batch, const char *path, const epu_layout *layout,
                     epu_file_type type, const void *data, epu_error *error) {
    enum format format = format_of(path);
    if (!check_format(path, layout, error))
        return fail_in(error, "cannot write %s", path);
    if (format <= NPY)
        return stage_numbers(batch, path, layout, type, data, error);
    struct isa_buffer file = {0};
    bool staged = encode_image(format, layout, data, &file, error)
                      ? contents_stage(batch, path, &file, error)
                      : fail_in(error, "cannot write %s", path);
    isa_buffer_free(&file);
    return staged;
}

bool epu_write_tensor(const char *path, const epu_layout *layout, const void *data,
                      epu_error *error) {
    ISA_USE_C_LOCALE;
    struct output_batch batch = {0};
    return tensor_stage(&batch, path, layout, data, error) && output_commit(&batch, error);
}
