// NumPy's .npy, versions 1 to 3: a magic string, the header's length, a header that is a Python
// dictionary, and then the elements.
#include "tools/tensor/formats.h"

#include <ctype.h>
#include <string.h>

enum { MAGIC_BYTES = 6, HEADER_ALIGNMENT = 64 };

struct header {
    const char *at, *end;
    char type[32];
    bool fortran_order, has_order, has_shape;
};

static void skip_spaces(struct header *header) {
    while (header->at < header->end && isspace((unsigned char)*header->at))
        header->at++;
}

static bool accept(struct header *header, const char *text) {
    skip_spaces(header);
    size_t length = strlen(text);
    if ((size_t)(header->end - header->at) < length || memcmp(header->at, text, length) != 0)
        return false;
    header->at += length;
    return true;
}

static bool read_string(struct header *header, char text[32]) {
    if (!accept(header, "'") && !accept(header, "\""))
        return false;
    const char *close = memchr(header->at, header->at[-1], (size_t)(header->end - header->at));
    if (!close || close - header->at >= 32)
        return false;
    snprintf(text, 32, "%.*s", (int)(close - header->at), header->at);
    header->at = close + 1;
    return true;
}

static bool malformed(epu_error *error) {
    return epu_fail(error, "the .npy header is malformed");
}

static bool read_shape(struct header *header, struct array *array, epu_error *error) {
    if (!accept(header, "("))
        return malformed(error);
    for (array->rank = 0; !accept(header, ")"); array->rank++) {
        if (array->rank == EPU_MAX_RANK)
            return epu_fail(error, "it has more than %d dimensions", EPU_MAX_RANK);
        const char *start = header->at;
        uint64_t size = 0;
        for (; header->at < header->end && isdigit((unsigned char)*header->at); header->at++)
            if ((size = size * 10 + (uint64_t)(*header->at - '0')) > UINT32_MAX)
                return epu_fail(error, "a dimension is larger than %u", UINT32_MAX);
        if (header->at == start)
            return malformed(error);
        array->shape[array->rank] = (uint32_t)size;
        accept(header, "L"); // as Python 2 wrote long integers
        accept(header, ",");
    }
    return header->has_shape = true;
}

static bool read_entry(struct header *header, struct array *array, epu_error *error) {
    char key[32];
    if (!read_string(header, key) || !accept(header, ":"))
        return malformed(error);
    if (strcmp(key, "shape") == 0)
        return read_shape(header, array, error);
    if (strcmp(key, "descr") == 0) {
        if (accept(header, "["))
            return epu_fail(error, "it is a structured array; save one field of it");
        return read_string(header, header->type) || malformed(error);
    }
    header->fortran_order = accept(header, "True");
    header->has_order = header->fortran_order || accept(header, "False");
    return (strcmp(key, "fortran_order") == 0 && header->has_order) || malformed(error);
}

static bool read_type(const char *text, struct array *array, epu_error *error) {
    static const char *const known[] = {"b1", "u1", "u2", "u4", "u8", "i1",
                                        "i2", "i4", "i8", "f2", "f4", "f8"};
    const char *type = text + (strchr("<>|=", text[0]) != NULL);
    for (size_t i = 0; i < ISA_COUNT(known); i++) {
        if (strcmp(type, known[i]) != 0)
            continue;
        array->kind = type[0] == 'b' ? ARRAY_UNSIGNED : (enum array_kind)type[0];
        array->item_bytes = (uint32_t)(type[1] - '0');
        return true;
    }
    return epu_fail(error, "its type '%s' is not bool, an integer, or a float of up to 64 bits",
                    text);
}

static bool read_header(struct header *header, struct array *array, epu_error *error) {
    if (!accept(header, "{"))
        return malformed(error);
    while (!accept(header, "}")) {
        if (!read_entry(header, array, error))
            return false;
        accept(header, ",");
    }
    if (!header->type[0] || !header->has_order || !header->has_shape)
        return malformed(error);
    return read_type(header->type, array, error);
}

// Where Fortran order, in which the first index runs fastest, keeps a row-major element.
static size_t fortran_index(const struct array *array, size_t index) {
    size_t result = 0;
    for (uint32_t i = array->rank; i-- > 0; index /= array->shape[i])
        result = result * array->shape[i] + index % array->shape[i];
    return result;
}

static void copy_elements(const struct header *header, struct array *array) {
    const uint8_t *from = (const uint8_t *)header->end;
    size_t count = array_elements(array), item = array->item_bytes;
    bool big_endian = header->type[0] == '>';
    if (!big_endian && !header->fortran_order) {
        memcpy(array->data, from, count * item);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t source = header->fortran_order ? fortran_index(array, i) : i;
        for (size_t byte = 0; byte < item; byte++)
            array->data[i * item + byte] =
                from[source * item + (big_endian ? item - 1 - byte : byte)];
    }
}

// Reads the header, and checks that the elements fill the rest of the file.
static bool read_start(const uint8_t *file, size_t size, struct header *header, struct array *array,
                       epu_error *error) {
    if (size < MAGIC_BYTES + 6)
        return epu_fail(error, "the .npy header is truncated");
    unsigned version = file[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return epu_fail(error, "it is .npy version %u, and only 1 to 3 are read", version);
    size_t length_bytes = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes, length = 0;
    memcpy(&length, file + MAGIC_BYTES + 2, length_bytes);
    if (length > size - start)
        return epu_fail(error, "the .npy header is truncated");

    *header = (struct header){.at = (const char *)file + start};
    header->end = header->at + length;
    if (!read_header(header, array, error))
        return false;
    size_t count = array_elements(array), present = size - start - length;
    if (count != SIZE_MAX && present != count * array->item_bytes)
        return epu_fail(error, "its shape %s needs %zu bytes of data, but it has %zu",
                        array_shape_text(array).text, count * array->item_bytes, present);
    return true;
}

bool npy_decode(const void *bytes, size_t size, struct array *array, epu_error *error) {
    struct header header;
    if (!read_start(bytes, size, &header, array, error) || !array_allocate(array, error))
        return false;
    copy_elements(&header, array);
    if (strchr(header.type, 'b')) // NumPy takes any byte but zero for True
        for (size_t i = 0, count = array_elements(array); i < count; i++)
            array->data[i] = array->data[i] != 0;
    return true;
}

bool npy_take(struct isa_buffer *file, struct array *array, epu_error *error) {
    struct header header;
    if (!read_start((const uint8_t *)file->data, file->size, &header, array, error))
        return false;
    if (header.fortran_order || strpbrk(header.type, ">b") || array_elements(array) == SIZE_MAX)
        return npy_decode(file->data, file->size, array, error);
    array->data = memmove(file->data, header.end, array_elements(array) * array->item_bytes);
    *file = (struct isa_buffer){0};
    return true;
}

void npy_encode_header(const struct array *array, struct isa_buffer *file) {
    enum { PREFIX_BYTES = MAGIC_BYTES + 4 };
    isa_buffer_append(file, "\x93NUMPY\1\0\0\0", PREFIX_BYTES);
    isa_buffer_printf(file, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
                      array->item_bytes == 1 ? '|' : '<', array->kind, array->item_bytes);
    for (uint32_t i = 0; i < array->rank; i++)
        isa_buffer_printf(file, "%s%u", i ? ", " : "", array->shape[i]);
    isa_buffer_printf(file, "%s), }", array->rank == 1 ? "," : "");
    isa_buffer_printf(file, "%*s\n", (int)(HEADER_ALIGNMENT - 1 - file->size % HEADER_ALIGNMENT),
                      "");
    if (file->failed)
        return;
    memcpy(file->data + MAGIC_BYTES + 2, &(uint16_t){(uint16_t)(file->size - PREFIX_BYTES)}, 2);
}

void npy_encode(const struct array *array, struct isa_buffer *file) {
    npy_encode_header(array, file);
    isa_buffer_append(file, array->data, array_elements(array) * array->item_bytes);
}
