// Reads a model and lowers it. Only this folder knows protobuf.
#ifndef TOOLS_GRAPH_IMPORT_IMPORT_H
#define TOOLS_GRAPH_IMPORT_IMPORT_H

#include "tools/graph/operators/node.h"

#include "onnx/onnx.pb-c.h"

enum { NEWEST_OPSET = 21 };

struct data_file {
    const char *location;
    const uint8_t *bytes;
    size_t size;
};

struct dimension {
    const char *name;
    int64_t size;
};

struct importer {
    struct graph *g;
    uintptr_t stack_top;
    const Onnx__ModelProto *model;
    ISA_VECTOR(struct data_file) data_files;
    ISA_VECTOR(struct dimension) dimensions; // the symbolic ones that have a size
    void *names;                             // a tsearch tree of every scope's bindings
    int depth, nesting;                      // of nodes that wait for others; of scopes
    size_t nodes_lowered;
    tensor_list samples;
    const float *noise; // that random weights are cut from
};

// A graph, or one call of a function.
struct scope {
    struct importer *importer;
    struct scope *parent; // whose names are seen too
    const Onnx__GraphProto *graph;
    int opset;
    const Onnx__FunctionProto *function;
    struct node *caller;
    const char *prefix; // for the names of its layers
};

static inline const char *text_or_empty(const char *text) {
    return text ? text : "";
}

// file.c
// NULL if the bytes are not such a message.
void *unpack_message(struct importer *importer, const ProtobufCMessageDescriptor *type,
                     ProtobufCBinaryData bytes);
// Checks the version that a model or function asks for, and returns it, or `otherwise`.
int default_opset(struct graph *g, Onnx__OperatorSetIdProto *const *imports, size_t count,
                  int otherwise);
// The `index`th value of a field that is newer than our onnx.proto. `data` is NULL past the last.
ProtobufCBinaryData newer_field(const ProtobufCMessage *message, uint32_t number, size_t index);

// external.c
// Whether the file that should hold its data does not exist.
bool lacks_external_data(struct graph *g, const Onnx__TensorProto *proto);
const void *external_data(struct importer *importer, const Onnx__TensorProto *proto, size_t bytes);

// random.c
// Gives a constant seeded values that suit the nodes that read it, or refuses.
void make_up_data(struct scope *scope, struct tensor *x);

// tensors.c
// Unlike other tensors, it may be given random data.
struct tensor *import_dense_initialiser(struct scope *scope, const Onnx__TensorProto *proto);
struct tensor *import_tensor(struct importer *importer, const Onnx__TensorProto *proto);
struct tensor *import_sparse_tensor(struct importer *importer,
                                    const Onnx__SparseTensorProto *proto);

// attributes.c
void import_attributes(struct node *node, const Onnx__NodeProto *proto);

// support.c
const struct operator_entry *builtin_for(const Onnx__NodeProto *proto);
const Onnx__FunctionProto *function_for(const struct importer *importer,
                                        const Onnx__NodeProto *proto);
// The FILE of the --op that names it, or NULL.
const char *user_file_for(struct graph *g, const Onnx__NodeProto *proto);
void refuse_missing_operators(struct importer *importer);

// nodes.c
void bind_name(struct scope *scope, const char *name, struct tensor *value);
// Binds the initialisers, and notes which node gives each other name.
void declare_graph(struct scope *scope);
bool is_bound(struct scope *scope, const char *name);
void lower_nodes(struct scope *scope, Onnx__NodeProto *const *nodes, size_t count);
struct tensor *resolve_name(struct scope *scope, const char *name);
void forget_names(void *importer);

// dimensions.c
// NULL if it is not a tensor.
const Onnx__TypeProto__Tensor *tensor_type_of(const Onnx__ValueInfoProto *info);
void read_dimension_options(struct importer *importer);
void refuse_idle_shapes(struct graph *g, const Onnx__GraphProto *graph);
// A dimension that neither the model nor an option fixes is -1.
struct shape requested_shape(struct importer *importer, const char *name,
                             const Onnx__TensorShapeProto *proto);
// Refuses such a dimension, and learns the sizes of the symbolic ones.
void settle_dimensions(struct importer *importer, struct shape shape,
                       const Onnx__TensorShapeProto *proto);

// interface.c
// Keeps some of a layer's result for the output that `samples_layers` asks for.
void sample_layer(struct importer *importer, struct tensor *result);
void import_inputs(struct scope *scope);
void import_outputs(struct scope *scope);

// ---- in_place.c

// True if --in-place names that output, which is then no argument of its own.
bool update_in_place(struct graph *g, const char *name, struct tensor *value);
// Once all the outputs are known.
void check_updates(struct scope *scope);

#endif
