// Many elements at a time, as doubles. Each type has loops of its own, which are ten times as fast
// as array_get and array_set.
#include "isa/floats.h"
#include "tools/tensor/array.h"

// X(kind, the C type, its least value, one more than its greatest)
#define INTEGER_TYPES(X)                                                                           \
    X(ARRAY_UNSIGNED, uint8_t, 0, 0x1p8)                                                           \
    X(ARRAY_UNSIGNED, uint16_t, 0, 0x1p16)                                                         \
    X(ARRAY_UNSIGNED, uint32_t, 0, 0x1p32)                                                         \
    X(ARRAY_UNSIGNED, uint64_t, 0, 0x1p64)                                                         \
    X(ARRAY_SIGNED, int8_t, -0x1p7, 0x1p7)                                                         \
    X(ARRAY_SIGNED, int16_t, -0x1p15, 0x1p15)                                                      \
    X(ARRAY_SIGNED, int32_t, -0x1p31, 0x1p31)                                                      \
    X(ARRAY_SIGNED, int64_t, -0x1p63, 0x1p63)

#define TYPE(kind, bytes) ((unsigned)(kind) << 8 | (unsigned)(bytes))

void array_get_run(const struct array *array, size_t first, size_t count, double *values) {
    const void *from = array->data + first * array->item_bytes;
    switch (TYPE(array->kind, array->item_bytes)) {
#define X(kind, type, ...)                                                                         \
    case TYPE(kind, sizeof(type)):                                                                 \
        for (size_t i = 0; i < count; i++)                                                         \
            values[i] = (double)((const type *)from)[i];                                           \
        break;
        INTEGER_TYPES(X)
        X(ARRAY_FLOAT, float, )
        X(ARRAY_FLOAT, double, )
#undef X
    default:
        for (size_t i = 0; i < count; i++)
            values[i] = isa_f16_value(((const uint16_t *)from)[i]);
    }
}

#define X(kind, type, least, limit)                                                                \
    static size_t set_##type(void *to, size_t count, const double *values) {                       \
        size_t i = 0;                                                                              \
        for (; i < count && values[i] >= (least) && values[i] < (limit) &&                         \
               (double)(type)values[i] == values[i];                                               \
             i++)                                                                                  \
            ((type *)to)[i] = (type)values[i];                                                     \
        return i;                                                                                  \
    }
INTEGER_TYPES(X)
#undef X

static size_t set_singles(float *to, size_t count, const double *values) {
    size_t i = 0;
    for (; i < count && (isfinite((float)values[i]) || !isfinite(values[i])); i++)
        to[i] = (float)values[i];
    return i;
}

size_t array_set_run(struct array *array, size_t first, size_t count, const double *values) {
    void *to = array->data + first * array->item_bytes;
    size_t done = 0;
    switch (TYPE(array->kind, array->item_bytes)) {
#define X(kind, type, ...)                                                                         \
    case TYPE(kind, sizeof(type)):                                                                 \
        return set_##type(to, count, values);
        INTEGER_TYPES(X)
#undef X
    case TYPE(ARRAY_FLOAT, sizeof(float)):
        return set_singles(to, count, values);
    case TYPE(ARRAY_FLOAT, sizeof(double)):
        memcpy(to, values, count * sizeof *values);
        return count;
    default:
        while (done < count && array_set(array, first + done, values[done]))
            done++;
        return done;
    }
}

// A sum that large has no room for a fraction. Past 2^51 this is inexact, but nothing there fits.
static double nearest_whole(double value) {
    return value + 0x1.8p52 - 0x1.8p52;
}

size_t array_copy_scaled(struct array *to, const struct array *from, int exponent, bool rounds) {
    const double scale = ldexp(1, exponent);
    const size_t total = array_elements(from);
    for (size_t first = 0; first < total; first += ARRAY_RUN) {
        double values[ARRAY_RUN];
        size_t count = total - first < ARRAY_RUN ? total - first : ARRAY_RUN;
        array_get_run(from, first, count, values);
        for (size_t i = 0; (exponent || rounds) && i < count; i++)
            values[i] = rounds ? nearest_whole(values[i] * scale) : values[i] * scale;
        size_t done = array_set_run(to, first, count, values);
        if (done < count)
            return first + done;
    }
    return total;
}
