// Runs the passes in order.
#include "isa/support/locale.h"
#include "tools/base/error.h"
#include "tools/graph/convolution/convolution.h"
#include "tools/graph/emit/emit.h"
#include "tools/graph/operators/node.h"
#include "tools/graph/sequences/sequences.h"

static void run_passes(void *context) {
    struct graph *g = context;
    import_model(g);
    recognise_sequences(g);
    absorb_epilogues(g);
    recognise_gates(g);
    find_blocks(g);
    fuse_stages(g);
    prepare_convolutions(g);
    choose_layouts(g);
    place_constants(g);
    place_tensors(g);
    place_convolutions(g);
    g->program->source = write_program(g);
}

bool graph_compile(const struct graph_request *request, struct graph_program *program,
                   epu_error *error) {
    ISA_USE_C_LOCALE;
    *program = (struct graph_program){0};
    struct graph g = {
        .request = request, .program = program, .pool = &program->pool, .error = error};
    if (isa_pool_run(g.pool, run_passes, &g))
        return true;
    return g.pool->out_of_memory ? fail_no_memory(error) : false;
}

bool graph_describe_operators(struct isa_buffer *page, epu_error *error) {
    describe_operators(page);
    return !page->failed || fail_no_memory(error);
}
