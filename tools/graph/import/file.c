// Turns the bytes of a file into protobuf's messages, and starts the import.
#include "tools/graph/import/import.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_UNPACKING_STACK = 256 << 10 };

// protobuf-c recurses for each nested message with no limit, but allocates each time.
static void *allocate(void *context, size_t size) {
    struct importer *importer = context;
    REQUIRE(importer->g,
            importer->stack_top - (uintptr_t)__builtin_frame_address(0) < MAX_UNPACKING_STACK,
            "its messages are nested too deeply");
    return isa_pool_resize(importer->g->pool, NULL, size);
}

static void release(void *context, void *memory) {
    struct importer *importer = context;
    isa_pool_release(importer->g->pool, memory);
}

void *unpack_message(struct importer *importer, const ProtobufCMessageDescriptor *type,
                     ProtobufCBinaryData bytes) {
    ProtobufCAllocator allocator = {allocate, release, importer};
    importer->stack_top = (uintptr_t)__builtin_frame_address(0);
    return protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
}

static void free_buffer(void *buffer) {
    isa_buffer_free(buffer);
}

static _Noreturn void refuse_file(struct graph *g, const struct isa_buffer *file) {
    static const struct {
        const char *magic, *name;
    } foreign[] = {
        {"version https://git-lfs", "a Git LFS pointer"},
        {"PK\3\4", "a ZIP archive, such as a PyTorch checkpoint"},
        {"\x1f\x8b", "compressed with gzip"},
        {"\177ELF", "an ELF file"},
        {"\x89HDF", "an HDF5 file"},
        {"GGUF", "a GGUF file"},
        {"\x93NUMPY", "a .npy file"},
        {"<", "a web page"},
        {"{", "JSON"},
    };
    REQUIRE(g, file->size, "the file is empty");
    for (size_t i = 0; i < ISA_COUNT(foreign); i++)
        if (strncmp(file->data, foreign[i].magic, strlen(foreign[i].magic)) == 0)
            refuse(g, "it is %s, not an ONNX model", foreign[i].name);
    refuse(g, "it is not an ONNX model, or is damaged or cut short");
}

static void read_model(struct importer *importer) {
    struct graph *g = importer->g;
    struct isa_buffer *file = NEW(g, struct isa_buffer, 1);
    epu_error cause;
    isa_pool_defer(g->pool, free_buffer, file);
    if (!isa_buffer_read_file(file, g->request->path, INT32_MAX, &cause)) {
        g->error->status = EPU_BAD_INPUT;
        snprintf(g->error->message, sizeof g->error->message, "%s", cause.message);
        isa_pool_abandon(g->pool);
    }
    importer->model = unpack_message(importer, &onnx__model_proto__descriptor,
                                     (ProtobufCBinaryData){file->size, (uint8_t *)file->data});
    if (!importer->model || !importer->model->graph || !importer->model->n_opset_import)
        refuse_file(g, file);
    isa_buffer_free(file);
}

int default_opset(struct graph *g, Onnx__OperatorSetIdProto *const *imports, size_t count,
                  int otherwise) {
    for (size_t i = 0; i < count; i++) {
        const char *domain = text_or_empty(imports[i]->domain);
        if (*domain && strcmp(domain, "ai.onnx") != 0)
            continue;
        REQUIRE(g, imports[i]->version >= 1 && imports[i]->version <= NEWEST_OPSET,
                "it uses opset %" PRId64 ", and the newest that is supported is %d",
                imports[i]->version, NEWEST_OPSET);
        return (int)imports[i]->version;
    }
    return otherwise;
}

ProtobufCBinaryData newer_field(const ProtobufCMessage *message, uint32_t number, size_t index) {
    for (unsigned i = 0; i < message->n_unknown_fields; i++) {
        const ProtobufCMessageUnknownField *field = &message->unknown_fields[i];
        if (field->tag != number || field->wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
            index-- > 0)
            continue;
        size_t prefix = 1;
        while (field->data[prefix - 1] & 0x80)
            prefix++;
        return (ProtobufCBinaryData){field->len - prefix, field->data + prefix};
    }
    return (ProtobufCBinaryData){0};
}

void import_model(struct graph *g) {
    struct importer *importer = NEW(g, struct importer, 1);
    importer->g = g;
    isa_pool_defer(g->pool, forget_names, importer);
    read_model(importer);
    const Onnx__ModelProto *model = importer->model;
    struct scope scope = {
        .importer = importer,
        .graph = model->graph,
        .opset = default_opset(g, model->opset_import, model->n_opset_import, NEWEST_OPSET),
        .prefix = ""};
    refuse_missing_operators(importer);
    declare_graph(&scope);
    import_inputs(&scope);
    lower_nodes(&scope, scope.graph->node, scope.graph->n_node);
    import_outputs(&scope);
}
