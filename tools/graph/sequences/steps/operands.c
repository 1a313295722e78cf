// The matrices of a routine's job.
#include "tools/graph/sequences/steps/steps.h"

#include <math.h>

int64_t buffer_bytes(const struct operand *operands, size_t count) {
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += is_in_ddr(operands[i].tensor) ? 2 * aligned_bytes(operands[i].block_bytes) : 0;
    return bytes;
}

const char *matrix_text(struct writer *out, struct operand x, const char *buffers) {
    struct graph *g = out->g;
    const char *text =
        graph_text(g, "%s, %" PRId64, place_within(out, x.tensor, x.start), x.stride);
    if (is_in_ddr(x.tensor))
        text = graph_text(g, "%s, %s, %" PRId64, text, buffers, aligned_bytes(x.block_bytes));
    return graph_text(g, "{%s}", text);
}

void write_operands(struct writer *out, const struct operand *operands, size_t count,
                    int64_t *used) {
    for (const struct operand *x = operands; x < operands + count; x++)
        if (x->tensor)
            write_line(out, "    .%s = %s,", x->name,
                       matrix_text(out, *x, take_work(out, used, buffer_bytes(x, 1))));
}

double dma_rate(const struct graph *g) {
    const epu_config *machine = &g->request->machine;
    return fmin(machine->dma_port_bytes,
                (double)machine->ddr_bytes_per_second / (double)machine->clock_hz / machine->cores);
}
