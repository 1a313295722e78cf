// Stands in for the graph compiler in a build without protobuf-c or ONNX's schema.
#include "tools/graph/graph.h"

#include <epu_host.h>

static bool explain(epu_error *error) {
    return epu_fail(error,
                    "this build has no graph compiler; install the packages libprotobuf-c-dev "
                    "protobuf-c-compiler libonnx-dev, and run make again");
}

bool graph_compile(const struct graph_request *request, struct graph_program *program,
                   epu_error *error) {
    (void)request;
    *program = (struct graph_program){0};
    return explain(error);
}

bool graph_describe_operators(struct isa_buffer *page, epu_error *error) {
    (void)page;
    return explain(error);
}
