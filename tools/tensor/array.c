#include "tools/tensor/array.h"

#include "isa/floats.h"
#include "isa/support/pages.h"
#include "tools/base/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

size_t array_elements(const struct array *array) {
    for (uint32_t i = 0; i < array->rank; i++)
        if (array->shape[i] == 0)
            return 0;
    size_t count = 1;
    for (uint32_t i = 0; i < array->rank; i++)
        if (__builtin_mul_overflow(count, array->shape[i], &count))
            return SIZE_MAX;
    return count > ARRAY_MAX_BYTES / array->item_bytes ? SIZE_MAX : count;
}

bool array_allocate(struct array *array, epu_error *error) {
    size_t count = array_elements(array);
    if (count == SIZE_MAX)
        return epu_fail(error, "the shape %s is too large", array_shape_text(array).text);
    array->data = calloc(count + 1, array->item_bytes);
    if (!array->data)
        return fail_no_memory(error);
    isa_prefer_large_pages(array->data, count * array->item_bytes);
    return true;
}

void array_free(struct array *array) {
    free(array->data);
    array->data = NULL;
}

static long double float_value(uint64_t bits, uint32_t item_bytes) {
    if (item_bytes == 2)
        return isa_f16_value((uint16_t)bits);
    union {
        uint64_t bits;
        float single;
        double wide;
    } number = {bits};
    return item_bytes == 4 ? number.single : number.wide;
}

long double array_get(const struct array *array, size_t index) {
    uint64_t bits = 0;
    memcpy(&bits, array->data + index * array->item_bytes, array->item_bytes);
    if (array->kind == ARRAY_FLOAT)
        return float_value(bits, array->item_bytes);
    if (array->kind == ARRAY_UNSIGNED)
        return (long double)bits;
    uint32_t unused = 64 - 8 * array->item_bytes;
    return (long double)((int64_t)(bits << unused) >> unused);
}

static uint64_t float_bits(double value, uint32_t item_bytes) {
    uint64_t bits = 0;
    if (item_bytes == 2)
        bits = isa_f16_bits(value);
    else if (item_bytes == 4)
        memcpy(&bits, &(float){(float)value}, 4);
    else
        memcpy(&bits, &value, 8);
    return bits;
}

bool array_set(struct array *array, size_t index, long double value) {
    uint64_t bits;
    if (array->kind == ARRAY_FLOAT) {
        bits = float_bits((double)value, array->item_bytes);
        if (isfinite(value) && !isfinite(float_value(bits, array->item_bytes)))
            return false;
    } else {
        long double half = (long double)((uint64_t)1 << (8 * array->item_bytes - 1));
        long double least = array->kind == ARRAY_SIGNED ? -half : 0;
        if (!(value >= least && value < least + 2 * half) || value != rintl(value))
            return false;
        bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    memcpy(array->data + index * array->item_bytes, &bits, array->item_bytes);
    return true;
}

__attribute__((format(printf, 2, 3))) static void append(struct array_text *to, const char *format,
                                                         ...) {
    size_t used = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
    va_end(arguments);
}

static struct array_text list_text(const uint32_t *numbers, uint32_t count) {
    struct array_text list = {"["};
    for (uint32_t i = 0; i < count; i++)
        append(&list, "%s%u", i ? "," : "", numbers[i]);
    append(&list, "]");
    return list;
}

struct array_text array_shape_text(const struct array *array) {
    return list_text(array->shape, array->rank);
}

struct array_text array_index_text(const struct array *array, size_t index) {
    uint32_t position[EPU_MAX_RANK];
    for (uint32_t i = array->rank; i-- > 0; index /= array->shape[i])
        position[i] = (uint32_t)(index % array->shape[i]);
    return list_text(position, array->rank);
}

struct array_text array_value_text(const struct array *array, size_t index) {
    struct array_text value = {""};
    int digits = array->kind != ARRAY_FLOAT ? 20 : array->item_bytes == 8 ? 12 : 9;
    append(&value, "%.*Lg", digits, array_get(array, index));
    return value;
}

struct array_text declaration_text(const epu_layout *layout, const char *const *names) {
    struct array_text declaration;
    epu_layout_text(layout, declaration.text, sizeof declaration.text);
    declaration.text[strcspn(declaration.text, "[")] = '\0';
    for (uint32_t i = 0; i < layout->rank; i++) {
        append(&declaration, i ? "," : "[");
        if (layout->shape[i])
            append(&declaration, "%u", layout->shape[i]);
        else
            append(&declaration, "%s", names && names[i] ? names[i] : "?");
    }
    if (layout->rank)
        append(&declaration, "]");
    return declaration;
}

struct array array_of_layout(const epu_layout *layout) {
    epu_type type = layout->type;
    struct array array = {
        .kind = ARRAY_SIGNED, .item_bytes = (uint32_t)epu_type_bytes(type), .rank = layout->rank};
    if (type == EPU_F16 || type == EPU_F32)
        array.kind = ARRAY_FLOAT;
    else if (type == EPU_U8 || type == EPU_U16 || type == EPU_U32)
        array.kind = ARRAY_UNSIGNED;
    memcpy(array.shape, layout->shape, sizeof array.shape);
    return array;
}

static bool shape_fits(const struct array *array, const epu_layout *layout) {
    for (uint32_t i = 0; i < layout->rank; i++)
        if (layout->shape[i] && layout->shape[i] != array->shape[i])
            return false;
    return array->rank == layout->rank;
}

static bool convert_elements(const struct array *from, const epu_layout *layout, struct array *to,
                             epu_error *error) {
    bool is_fixed = layout->type == EPU_FX;
    size_t done = array_copy_scaled(to, from, is_fixed ? (int)layout->fraction_bits : 0, is_fixed);
    epu_layout element = {.type = layout->type, .fraction_bits = layout->fraction_bits};
    return done == array_elements(from) ||
           epu_fail(error, "element %s is %s, which does not fit %s",
                    array_index_text(from, done).text, array_value_text(from, done).text,
                    declaration_text(&element, NULL).text);
}

void *array_convert(struct array *array, epu_layout *layout, const char *const *names,
                    epu_error *error) {
    struct array result = array_of_layout(layout);
    memcpy(result.shape, array->shape, sizeof result.shape);
    if (!shape_fits(array, layout)) {
        epu_error_set(error, "its shape is %s, but %s is wanted", array_shape_text(array).text,
                      declaration_text(layout, names).text);
    } else if (layout->type != EPU_FX && result.kind == array->kind &&
               result.item_bytes == array->item_bytes) {
        result.data = array->data;
        array->data = NULL;
    } else if (array_allocate(&result, error) && !convert_elements(array, layout, &result, error)) {
        array_free(&result);
    }
    if (result.data)
        memcpy(layout->shape, result.shape, sizeof layout->shape);
    array_free(array);
    return result.data;
}
