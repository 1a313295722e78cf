// Element types and shapes.
#include "isa/floats.h"
#include "tools/graph/ir/ir.h"

#include <inttypes.h>
#include <string.h>

static const struct type_facts facts[] = {
    [TYPE_F32] = {"float32", "float", EPU_FILE_SAME, KIND_REAL, 4, EPU_F32, 0, 0},
    [TYPE_F16] = {"float16", "uint16_t", EPU_FILE_SAME, KIND_REAL, 2, EPU_F16, 0, 0},
    [TYPE_F64] = {"float64", "float", EPU_FILE_F64, KIND_REAL, 8, EPU_F32, 0, 0},
    [TYPE_BOOL] = {"bool", "uint8_t", EPU_FILE_BOOL, KIND_INT, 1, EPU_U8, 0, 1},
    [TYPE_U8] = {"uint8", "uint8_t", EPU_FILE_SAME, KIND_INT, 1, EPU_U8, 0, UINT8_MAX},
    [TYPE_I8] = {"int8", "int8_t", EPU_FILE_SAME, KIND_INT, 1, EPU_I8, INT8_MIN, INT8_MAX},
    [TYPE_U16] = {"uint16", "uint16_t", EPU_FILE_SAME, KIND_INT, 2, EPU_U16, 0, UINT16_MAX},
    [TYPE_I16] = {"int16", "int16_t", EPU_FILE_SAME, KIND_INT, 2, EPU_I16, INT16_MIN, INT16_MAX},
    [TYPE_I32] = {"int32", "int32_t", EPU_FILE_SAME, KIND_INT, 4, EPU_I32, INT32_MIN, INT32_MAX},
    [TYPE_U32] = {"uint32", "uint32_t", EPU_FILE_SAME, KIND_UNSIGNED, 4, EPU_U32, 0, UINT32_MAX},
    [TYPE_I64] = {"int64", "int32_t", EPU_FILE_I64, KIND_LONG, 8, EPU_I32, INT32_MIN, INT32_MAX},
    [TYPE_U64] = {"uint64", "int32_t", EPU_FILE_U64, KIND_LONG, 8, EPU_I32, 0, INT32_MAX},
};

enum type type_from_onnx(struct graph *g, int64_t code) {
    static const char *const lacking[] = {
        [8] = "string",  [14] = "complex64", [15] = "complex128", [17] = "float8", [18] = "float8",
        [19] = "float8", [20] = "float8",    [21] = "uint4",      [22] = "int4",   [23] = "float4"};
    if ((uint64_t)code < ISA_COUNT(facts) && facts[code].name)
        return (enum type)code;
    if (code == ONNX_BFLOAT16)
        return TYPE_F32;
    if ((uint64_t)code < ISA_COUNT(lacking) && lacking[code])
        refuse(g, "the type %s is not supported", lacking[code]);
    refuse(g, "the type numbered %" PRId64 " is not supported", code);
}

const struct type_facts *type_facts(enum type type) {
    return &facts[type];
}

int64_t device_bytes(enum type type) {
    return least_of(facts[type].bytes, 4);
}

// A file's data need not be aligned.
#define READ(type)                                                                                 \
    ({                                                                                             \
        type element;                                                                              \
        memcpy(&element, (const char *)data + index * (int64_t)sizeof element, sizeof element);    \
        element;                                                                                   \
    })

union number read_element(enum type type, const void *data, int64_t index) {
    union number number = {0};
    switch (type) {
    case TYPE_F32:
        number.real = READ(float);
        return number;
    case TYPE_F16:
        number.real = (float)isa_f16_value(READ(uint16_t));
        return number;
    case TYPE_F64:
        number.real = (float)READ(double);
        return number;
    case TYPE_BOOL:
        return (union number){READ(uint8_t) != 0};
    case TYPE_U8:
        return (union number){READ(uint8_t)};
    case TYPE_I8:
        return (union number){READ(int8_t)};
    case TYPE_U16:
        return (union number){READ(uint16_t)};
    case TYPE_I16:
        return (union number){READ(int16_t)};
    case TYPE_I32:
        return (union number){READ(int32_t)};
    case TYPE_U32:
        return (union number){READ(uint32_t)};
    default:
        return (union number){READ(int64_t)};
    }
}

void write_element(enum type type, void *data, int64_t index, union number value) {
    char *to = (char *)data + index * facts[type].bytes;
    if (type == TYPE_F16)
        memcpy(to, &(uint16_t){isa_f16_bits(value.real)}, 2);
    else if (type == TYPE_F64)
        memcpy(to, &(double){value.real}, 8);
    else
        memcpy(to, &value, (size_t)facts[type].bytes);
}

// These two agree with isa/floats.h. They have no branch, so the host's compiler can vectorise
// them.
static float half_value(uint32_t half) {
    uint32_t bits = isa_f32_bits(isa_f32_value((half & 0x7fff) << 13) * 0x1p112f);
    return isa_f32_value(bits | (half & 0x8000) << 16 |
                         ((half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0));
}

// Adding a power of two that is 2^13 times as large leaves FP16's bits, rounded, at the bottom.
static uint16_t half_bits(float x) {
    int32_t bits = (int32_t)isa_f32_bits(x), magnitude = bits & INT32_MAX;
    int32_t bounded = magnitude < 0x47800000 ? magnitude : 0x47800000; // 2^16 becomes infinite
    int32_t exponent = bounded >> 23 > 113 ? bounded >> 23 : 113;
    float sum = isa_f32_value((uint32_t)bounded) + isa_f32_value((uint32_t)(exponent + 13) << 23);
    int32_t half = ((exponent - 113) << 10) + (int32_t)(isa_f32_bits(sum) & 0xfff);
    int32_t is_nan = -(magnitude > 0x7f800000);
    return (uint16_t)((is_nan & ISA_F16_NAN) | (~is_nan & (half | (bits >> 16 & 0x8000))));
}

void store_reals(enum type type, void *data, int64_t first, int64_t count, const float *from) {
    if (type == TYPE_F32)
        memcpy((float *)data + first, from, (size_t)count * 4);
    else if (type == TYPE_F16)
        for (int64_t i = 0; i < count; i++)
            ((uint16_t *)data)[first + i] = half_bits(from[i]);
    else
        for (int64_t i = 0; i < count; i++)
            ((double *)data)[first + i] = from[i];
}

void widen_reals(enum type type, const void *data, int64_t first, int64_t count, float *to) {
    if (type == TYPE_F32)
        memcpy(to, (const char *)data + first * 4, (size_t)count * 4);
    else if (type == TYPE_F16)
        for (int64_t index = first; index < first + count; index++)
            to[index - first] = half_value(READ(uint16_t));
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = is_real_type(type) ? read_element(type, data, first + i).real
                                       : (float)read_element(type, data, first + i).integer;
}

void widen_bfloat16(const void *data, int64_t first, int64_t count, float *to) {
    for (int64_t index = first; index < first + count; index++)
        memcpy(&to[index - first], &(uint32_t){(uint32_t)READ(uint16_t) << 16}, 4);
}

int64_t shape_elements(struct shape shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (__builtin_mul_overflow(count, shape.size[axis], &count))
            return INT64_MAX;
    return count;
}

bool shapes_equal(struct shape a, struct shape b) {
    return a.rank == b.rank && memcmp(a.size, b.size, (size_t)a.rank * sizeof *a.size) == 0;
}

void shape_append(struct graph *g, struct shape *shape, int64_t size) {
    REQUIRE(g, shape->rank < MAX_RANK, "a tensor would have more than %d dimensions", MAX_RANK);
    REQUIRE(g, size >= 0 && size <= MAX_ELEMENTS,
            "a dimension would be %" PRId64 ", which is not from 0 to %d", size, MAX_ELEMENTS);
    shape->size[shape->rank++] = size;
}

const char *shape_text(struct graph *g, struct shape shape) {
    const char *text = "";
    for (int axis = 0; axis < shape.rank; axis++)
        text = graph_text(g, "%s%s%" PRId64, text, axis ? "," : "", shape.size[axis]);
    return graph_text(g, "[%s]", text);
}
