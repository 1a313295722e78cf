// Constants, in each of the ways that ONNX stores them.
#include "tools/graph/import/import.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_SPARSE_BYTES = 1000 << 20 }; // once its zeros are filled in

static struct shape import_shape(struct graph *g, const int64_t *sizes, size_t rank) {
    struct shape shape = {0};
    for (size_t axis = 0; axis < rank; axis++)
        shape_append(g, &shape, sizes[axis]);
    return shape;
}

// A list of numbers that may be wider than the tensor's elements.
struct numbers {
    const void *items;
    size_t count, item_bytes;
};

static struct numbers listed_numbers(const Onnx__TensorProto *proto, enum type type) {
    switch (type) {
    case TYPE_F32:
        return (struct numbers){proto->float_data, proto->n_float_data, 4};
    case TYPE_F64:
        return (struct numbers){proto->double_data, proto->n_double_data, 8};
    case TYPE_I64:
        return (struct numbers){proto->int64_data, proto->n_int64_data, 8};
    case TYPE_U32:
    case TYPE_U64:
        return (struct numbers){proto->uint64_data, proto->n_uint64_data, 8};
    default:
        return (struct numbers){proto->int32_data, proto->n_int32_data, 4};
    }
}

static const void *import_data(struct importer *importer, const Onnx__TensorProto *proto,
                               enum type type, size_t count) {
    struct graph *g = importer->g;
    size_t element_bytes = (size_t)type_facts(type)->bytes, bytes = count * element_bytes;
    if (count == 0)
        return "";
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        return external_data(importer, proto, bytes);
    if (proto->has_raw_data) {
        REQUIRE(g, proto->raw_data.len == bytes, "its shape needs %zu bytes, but it has %zu", bytes,
                proto->raw_data.len);
        return proto->raw_data.data;
    }
    struct numbers list = listed_numbers(proto, type);
    REQUIRE(g, list.count == count, "its shape needs %zu elements, but it has %zu", count,
            list.count);
    if (list.item_bytes == element_bytes)
        return list.items;
    char *data = NEW(g, char, bytes);
    for (size_t i = 0; i < count; i++)
        memcpy(data + i * element_bytes, (const char *)list.items + i * list.item_bytes,
               element_bytes);
    return data;
}

static struct tensor *declared_tensor(struct graph *g, const Onnx__TensorProto *proto) {
    struct tensor *x = constant_tensor(g, type_from_onnx(g, proto->data_type),
                                       import_shape(g, proto->dims, proto->n_dims), NULL);
    x->name = proto->name;
    return x;
}

struct tensor *import_tensor(struct importer *importer, const Onnx__TensorProto *proto) {
    struct tensor *x = declared_tensor(importer->g, proto);
    bool is_bfloat16 = proto->data_type == ONNX_BFLOAT16;
    enum type stored = is_bfloat16 ? TYPE_U16 : x->type;
    size_t count = (size_t)shape_elements(x->shape);
    const void *data = import_data(importer, proto, stored, count);
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        x->mapped = (struct file_part){data, count * (size_t)type_facts(stored)->bytes};
    if (is_bfloat16) {
        x->read = widen_bfloat16;
        x->recipe = (void *)data;
    } else {
        x->data = data;
    }
    return x;
}

struct tensor *import_dense_initialiser(struct scope *scope, const Onnx__TensorProto *proto) {
    struct graph *g = scope->importer->g;
    struct tensor *x = declared_tensor(g, proto);
    if (!shape_elements(x->shape) || !lacks_external_data(g, proto))
        return import_tensor(scope->importer, proto);
    make_up_data(scope, x);
    return x;
}

// An index is either an offset or a row of coordinates.
static int64_t sparse_offset(struct graph *g, const struct tensor *indices, int64_t row,
                             struct shape dense) {
    if (indices->shape.rank == 1)
        dense = (struct shape){1, {shape_elements(dense)}};
    int64_t offset = 0;
    for (int axis = 0; axis < dense.rank; axis++) {
        int64_t at = read_element(indices->type, indices->data, row * dense.rank + axis).integer;
        REQUIRE(g, at >= 0 && at < dense.size[axis], "its index %" PRId64 " is outside its shape",
                at);
        offset = offset * dense.size[axis] + at;
    }
    return offset;
}

struct tensor *import_sparse_tensor(struct importer *importer,
                                    const Onnx__SparseTensorProto *proto) {
    struct graph *g = importer->g;
    REQUIRE(g, proto->values && proto->indices, "it is sparse, but lacks values or indices");
    struct tensor *values = import_tensor(importer, proto->values);
    struct tensor *indices = import_tensor(importer, proto->indices);
    struct tensor *x =
        constant_tensor(g, values->type, import_shape(g, proto->dims, proto->n_dims), NULL);
    int64_t count = shape_elements(values->shape), bytes = type_facts(x->type)->bytes;
    REQUIRE(g,
            !is_real_type(indices->type) &&
                (shapes_equal(indices->shape, (struct shape){1, {count}}) ||
                 shapes_equal(indices->shape, (struct shape){2, {count, x->shape.rank}})),
            "its indices do not match its %" PRId64 " values", count);
    REQUIRE(g, shape_elements(x->shape) * bytes <= MAX_SPARSE_BYTES,
            "it would take more than %d MiB, which is the limit", MAX_SPARSE_BYTES >> 20);
    char *data = isa_pool_zeroed(g->pool, (size_t)shape_elements(x->shape), (size_t)bytes);
    for (int64_t i = 0; i < count; i++)
        memcpy(data + sparse_offset(g, indices, i, x->shape) * bytes,
               (const char *)fold(g, values) + i * bytes, (size_t)bytes);
    x->data = data;
    x->name = values->name;
    return x;
}
