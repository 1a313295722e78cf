// An ONNX operator of your own, for `epu compile --op DOMAIN.TYPE=FILE.c`.
//
//     EPU_OPERATOR(Double) {
//         const float *x = (const float *)node->inputs[0].data;
//         float *y = (float *)node->outputs[0].data;
//         pe_for(i, node->outputs[0].count)
//             y[i] = 2 * x[i];
//     }
//
// Every PE of one core runs it. Its tensors are whole, row-major and in OCM, and it must not change
// its inputs. In assembly it is the function epu_operator_TYPE, with the node's address in sa0.
#ifndef EPU_OPERATOR_H
#define EPU_OPERATOR_H

#include <epu/base.h>
#include <epu/pe.h>
#include <string.h>

// The device holds bool as uint8, 64-bit integers as int32, and float64 as float32.
enum epu_element {
    EPU_UINT8,
    EPU_INT8,
    EPU_UINT16,
    EPU_INT16,
    EPU_UINT32,
    EPU_INT32,
    EPU_FLOAT16,
    EPU_FLOAT32
};

struct epu_tensor {
    void *data;
    enum epu_element type;
    int count; // 0 for an input that is left out
    int rank, shape[8];
};

// One of the last three is set.
struct epu_attribute {
    const char *name;
    int count;
    const int32_t *ints;
    const float *floats;
    const char *text;
};

struct epu_node {
    const struct epu_tensor *inputs, *outputs;
    const struct epu_attribute *attributes;
    int input_count, output_count, attribute_count;
};

#define EPU_DECLARE_OPERATOR(type)                                                                 \
    EPU_EXTERN void epu_operator_##type(const struct epu_node *node)                               \
        EPU_ASSEMBLY(epu_operator_##type, ":s")
#define EPU_OPERATOR(type)                                                                         \
    EPU_DECLARE_OPERATOR(type);                                                                    \
    EPU_EXTERN void epu_operator_##type(const struct epu_node *node)

// NULL if the node has none of that name.
static inline const struct epu_attribute *epu_attribute_named(const struct epu_node *node,
                                                              const char *name) {
    for (int i = 0; i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0)
            return &node->attributes[i];
    return NULL;
}

static inline int32_t epu_int_attribute(const struct epu_node *node, const char *name,
                                        int32_t otherwise) {
    const struct epu_attribute *found = epu_attribute_named(node, name);
    epu_assert(!found || found->ints, "the attribute is not an integer");
    return found ? found->ints[0] : otherwise;
}

static inline float epu_float_attribute(const struct epu_node *node, const char *name,
                                        float otherwise) {
    const struct epu_attribute *found = epu_attribute_named(node, name);
    epu_assert(!found || found->floats, "the attribute is not a float");
    return found ? found->floats[0] : otherwise;
}

#endif
