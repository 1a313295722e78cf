// A node's attributes. In a function, one may stand for an attribute of the call.
#include "tools/graph/import/import.h"

#include <string.h>

enum { FUNCTION_DEFAULTS_FIELD = 11 };

static const char *const *import_texts(struct graph *g, const ProtobufCBinaryData *texts,
                                       size_t count) {
    const char **list = NEW(g, const char *, count);
    for (size_t i = 0; i < count; i++)
        list[i] = texts[i].len ? graph_text(g, "%.*s", (int)texts[i].len, texts[i].data) : "";
    return list;
}

static struct attribute import_value(struct importer *importer, const Onnx__AttributeProto *proto) {
    struct graph *g = importer->g;
    switch (proto->type) {
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT:
        return (struct attribute){.count = 1, .integers = &proto->i};
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS:
        return (struct attribute){.count = proto->n_ints, .integers = proto->ints};
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT:
        return (struct attribute){.count = 1, .reals = &proto->f};
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS:
        return (struct attribute){.count = proto->n_floats, .reals = proto->floats};
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING:
        return (struct attribute){.count = 1, .texts = import_texts(g, &proto->s, 1)};
    case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRINGS:
        return (struct attribute){.count = proto->n_strings,
                                  .texts = import_texts(g, proto->strings, proto->n_strings)};
    default:
        break;
    }
    if (proto->g)
        return (struct attribute){.count = 1, .graph = proto->g};
    REQUIRE(g, proto->t || proto->sparse_tensor, "its attribute `%s` is of an unsupported kind",
            printable(g, text_or_empty(proto->name)));
    return (struct attribute){.count = 1,
                              .tensor = proto->t
                                            ? import_tensor(importer, proto->t)
                                            : import_sparse_tensor(importer, proto->sparse_tensor)};
}

// False if neither the call nor the function's defaults give it.
static bool follow_reference(const struct scope *scope, const char *name, struct attribute *value) {
    struct importer *importer = scope->importer;
    while (scope->parent)
        scope = scope->parent;
    REQUIRE(importer->g, scope->caller, "it refers to an attribute, but is not in a function");
    const struct attribute *given = find_attribute(scope->caller, name);
    if (given) {
        *value = *given;
        return true;
    }
    ProtobufCBinaryData bytes;
    for (size_t i = 0;
         (bytes = newer_field(&scope->function->base, FUNCTION_DEFAULTS_FIELD, i)).data; i++) {
        const Onnx__AttributeProto *proto =
            unpack_message(importer, &onnx__attribute_proto__descriptor, bytes);
        REQUIRE(importer->g, proto, "its function's defaults are damaged");
        if (strcmp(text_or_empty(proto->name), name) == 0) {
            *value = import_value(importer, proto);
            return true;
        }
    }
    return false;
}

void import_attributes(struct node *node, const Onnx__NodeProto *proto) {
    node->attributes = NEW(node->g, struct attribute, proto->n_attribute);
    for (size_t i = 0; i < proto->n_attribute; i++) {
        const Onnx__AttributeProto *each = proto->attribute[i];
        struct attribute value;
        if (!*text_or_empty(each->ref_attr_name))
            value = import_value(node->scope->importer, each);
        else if (!follow_reference(node->scope, each->ref_attr_name, &value))
            continue;
        value.name = text_or_empty(each->name);
        value.was_read = false;
        node->attributes[node->attribute_count++] = value;
    }
}
