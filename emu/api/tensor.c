#include "emu/api/tensor.h"

#include "emu/machine/device.h"
#include "isa/floats.h"

#include <stdio.h>

static const struct {
    const char *name;
    uint8_t bytes;
} types[] = {[EPU_U8] = {"u8", 1},   [EPU_I8] = {"i8", 1},   [EPU_U16] = {"u16", 2},
             [EPU_I16] = {"i16", 2}, [EPU_U32] = {"u32", 4}, [EPU_I32] = {"i32", 4},
             [EPU_F16] = {"f16", 2}, [EPU_F32] = {"f32", 4}, [EPU_FX] = {"fx", 4}};

size_t epu_type_bytes(epu_type type) {
    return (unsigned)type <= EPU_FX ? types[type].bytes : 0;
}

bool emu_check_layout(const epu_layout *layout, epu_error *error) {
    if (epu_type_bytes(layout->type) && layout->rank <= EPU_MAX_RANK &&
        (layout->type != EPU_FX || layout->fraction_bits <= 31))
        return true;
    return emu_fail(
        error, "a tensor needs a known type, at most %d dimensions and at most 31 fraction bits",
        EPU_MAX_RANK);
}

uint64_t epu_layout_elements(const epu_layout *layout) {
    uint64_t elements = 1;
    bool overflowed = false;
    for (uint32_t i = 0; i < layout->rank && i < EPU_MAX_RANK; i++) {
        if (layout->shape[i] == 0)
            return 0;
        overflowed |= __builtin_mul_overflow(elements, layout->shape[i], &elements);
    }
    return overflowed ? UINT64_MAX : elements;
}

const char *epu_layout_text(const epu_layout *layout, char *text, size_t capacity) {
    char whole[32 + 11 * EPU_MAX_RANK];
    char *end = whole, *limit = whole + sizeof whole;
    end += snprintf(end, sizeof whole, "%s",
                    epu_type_bytes(layout->type) ? types[layout->type].name : "?");
    if (layout->type == EPU_FX)
        end += snprintf(end, (size_t)(limit - end), "%u", layout->fraction_bits);
    for (uint32_t i = 0; i < layout->rank && i < EPU_MAX_RANK; i++)
        end += snprintf(end, (size_t)(limit - end), "%c%u", i ? ',' : '[', layout->shape[i]);
    snprintf(text, capacity, "%s%s", whole, layout->rank ? "]" : "");
    return text;
}

double epu_element_value(const epu_layout *layout, const void *data, size_t index) {
    uint32_t bits = 0;
    size_t size = epu_type_bytes(layout->type);
    memcpy(&bits, (const char *)data + index * size, size);
    switch (layout->type) {
    case EPU_I8:
        return (int8_t)bits;
    case EPU_I16:
        return (int16_t)bits;
    case EPU_I32:
        return (int32_t)bits;
    case EPU_F16:
        return isa_f16_value((uint16_t)bits);
    case EPU_F32:
        return isa_f32_value(bits);
    case EPU_FX:
        return ldexp((int32_t)bits, -(int)layout->fraction_bits);
    default:
        return bits;
    }
}

bool epu_compare(const epu_layout *layout, const void *actual, const void *expected,
                 double absolute, double relative, epu_comparison *comparison) {
    epu_comparison found = {0};
    uint64_t elements = epu_layout_elements(layout);
    for (size_t i = 0; i < elements; i++) {
        double got = epu_element_value(layout, actual, i);
        double wanted = epu_element_value(layout, expected, i);
        if (got == wanted || (isnan(got) && isnan(wanted)))
            continue;
        bool finite = isfinite(got) && isfinite(wanted);
        double difference = finite ? fabs(got - wanted) : INFINITY;
        found.largest_difference = fmax(found.largest_difference, difference);
        if ((!finite || difference > absolute + relative * fabs(wanted)) && found.mismatches++ == 0)
            found.first_mismatch = i;
    }
    if (comparison)
        *comparison = found;
    return found.mismatches == 0;
}
