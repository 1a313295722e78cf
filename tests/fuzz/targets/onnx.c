// An ONNX model, through every pass of the graph compiler as far as its C. The input's length picks
// the precision, the cores and a small OCM.
#include "tests/fuzz/fuzz.h"
#include "tools/graph/graph.h"

// Small inputs are given, so that operators that need them as constants are reached.
static bool give_ones(void *context, const epu_argument *argument, epu_layout *layout,
                      const void **data, epu_error *error) {
    static const uint32_t ones[64] = {[0 ... 63] = 1};
    (void)context, (void)error;
    *layout = argument->layout;
    for (uint32_t axis = 0; axis < layout->rank; axis++)
        layout->shape[axis] += !layout->shape[axis];
    *data = ones;
    return true;
}

static void run(const uint8_t *bytes, size_t size) {
    epu_error error = {0};
    struct graph_program program;
    struct graph_request request = {.path = fuzz_write("model.onnx", bytes, size),
                                    .precision = (enum graph_precision)(size % 4),
                                    .given_input = give_ones};
    epu_config_preset(&request.machine, "nano", NULL);
    request.machine.cores = size % 3 ? 1 : 4;
    request.machine.ocm_bytes = size % 5 ? 4 << 10 : 1 << 20;
    if (fuzz_explained(graph_compile(&request, &program, &error), &error))
        fuzz_require(program.source && program.arguments.count, "an accepted model has no kernel");
    graph_program_free(&program);
}

const struct fuzz_target fuzz_onnx = {.name = "onnx", .run = run, .mutate = fuzz_mutate_in_place};
