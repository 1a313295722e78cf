// The call of attention. Its OCM goes first to an array's worth of queries, and the rest to the
// ring of rounded keys and values, which is read only once if it holds a whole head.
#include "tools/graph/sequences/steps/steps.h"

#include <math.h>

enum {
    BLOCK = 256,      // keys in a slot of the ring
    KEPT_BYTES = 512, // of each PE's stack, which waits in OCM
    LEAST_CHUNK = 16, // queries
    BATCH_BYTES = 32 << 10,
    CHANNEL_BYTES = 28,
    VIEW_BYTES = 12,
    RANGE_BYTES = 8,
};

// The bytes of each buffer. Q, K and V pass through the same two.
struct buffers {
    int64_t chunk, batch;
    int64_t in, out, rounded, ranges, biases, channels, gains, means, queries, views, stack, ring;
};

static int64_t ring_bytes(struct shape shape, int64_t slots) {
    return slots * 2 * BLOCK * shape.size[CHANNEL];
}

static struct buffers buffers_for(const struct graph *g, struct shape shape, int64_t chunk,
                                  bool has_ranges, int64_t bias_rows) {
    int64_t depth = shape.size[CHANNEL], row = 4 * depth;
    int64_t batch = greatest_of(least_of(BATCH_BYTES / row, 2 * chunk), chunk / 2);
    return (struct buffers){
        chunk,
        batch,
        .in = aligned_bytes(greatest_of(batch, divide_up(chunk, 2)) * row),
        .out = chunk * row,
        .rounded = aligned_bytes(batch * depth),
        .ranges = has_ranges ? shape.size[MEMBER] * shape.size[QUERY] * RANGE_BYTES : 0,
        .biases = least_of(bias_rows, chunk) * 4 * padded_keys(shape.size[KEY]),
        .channels = 2 * depth * CHANNEL_BYTES,
        .gains = row,
        .means = chunk * row,
        .queries = chunk * 2 * depth,
        .views = chunk * VIEW_BYTES,
        .stack = KEPT_BYTES * (int64_t)g->request->machine.n * g->request->machine.n,
        .ring = ring_bytes(shape, 2)};
}

static int64_t total_of(struct buffers b) {
    int64_t each[] = {2 * b.in, b.out,   2 * b.rounded, b.ranges, b.biases, b.channels,
                      b.gains,  b.means, b.queries,     b.views,  b.stack,  b.ring},
            total = 0;
    for (size_t i = 0; i < ISA_COUNT(each); i++)
        total += aligned_bytes(each[i]);
    return total;
}

int64_t attention_room(const struct graph *g, struct shape shape) {
    int64_t chunk = least_of(LEAST_CHUNK, shape.size[MEMBER] * shape.size[QUERY]);
    struct buffers least = buffers_for(g, shape, LEAST_CHUNK, true, chunk);
    return total_of(least);
}

static struct buffers choose_buffers(const struct graph *g, const struct attention_step *step) {
    const epu_config *machine = &g->request->machine;
    struct shape shape = step->shape;
    const struct strided *biases = &step->mask.biases;
    int64_t queries = shape.size[MEMBER] * shape.size[QUERY];
    int64_t bias_rows = !is_in_ddr(biases->tensor)                                ? 0
                        : biases->steps.size[MEMBER] || biases->steps.size[QUERY] ? queries
                                                                                  : 1;
    struct buffers buffers;
    int64_t chunk = machine->n * machine->n;
    do {
        buffers = buffers_for(g, shape, chunk, is_in_ddr(step->mask.ranges.tensor), bias_rows);
        chunk = chunk > 64 ? chunk * 3 / 4 : chunk - LEAST_CHUNK;
    } while (total_of(buffers) > work_room(g) && chunk >= LEAST_CHUNK);
    int64_t slots = greatest_of(divide_up(shape.size[KEY], BLOCK), 2);
    buffers.ring += greatest_of(0, least_of(ring_bytes(shape, slots) - buffers.ring,
                                            (work_room(g) - total_of(buffers)) & -32));
    return buffers;
}

// With one query for each member, the members are the rows of one matrix.
static void write_heads(struct writer *out, const struct attention_step *step, const char *name,
                        struct strided x, int rows, const char *buffers, int64_t block_bytes) {
    if (!x.tensor)
        return;
    rows = rows == QUERY && step->shape.size[QUERY] == 1 ? MEMBER : rows;
    struct operand first = {name, x.tensor, 4 * x.start, 4 * x.steps.size[rows], block_bytes};
    write_line(out, "    .%s = {%s, %" PRId64 ", %" PRId64 ", %" PRId64 "},", name,
               matrix_text(out, first, buffers), 4 * x.steps.size[BATCH], 4 * x.steps.size[HEAD],
               4 * x.steps.size[MEMBER]);
}

static void write_matrices(struct writer *out, const struct attention_step *step,
                           const struct buffers *buffers, int64_t *used) {
    const char *in = take_work(out, used, 2 * buffers->in);
    write_heads(out, step, "q", step->q, QUERY, in, buffers->in);
    write_heads(out, step, "k", step->k, KEY, in, buffers->in);
    write_heads(out, step, "v", step->v, KEY, in, buffers->in);
    write_heads(out, step, "out", step->out, QUERY, take_work(out, used, buffers->out),
                buffers->out);
    write_heads(out, step, "ranges", step->mask.ranges, QUERY,
                take_work(out, used, buffers->ranges), buffers->ranges);
    write_heads(out, step, "biases", step->mask.biases, QUERY,
                take_work(out, used, buffers->biases), buffers->biases);
    write_operands(
        out,
        &(struct operand){"rounded", step->rounded, 0, step->shape.size[CHANNEL], buffers->rounded},
        1, used);
}

void write_attention(struct writer *out, const struct call *call) {
    const struct attention_step *step = call->plan;
    const int64_t *size = step->shape.size;
    struct buffers buffers = choose_buffers(out->g, step);
    bool is_one_each = size[QUERY] == 1;
    int64_t used = 0;
    write_line(out, "sequence_attention(&(const struct attention){");
    write_line(out,
               "    .batches = %" PRId64 ", .heads = %" PRId64 ", .members = %" PRId64
               ", .queries = %" PRId64 ", .keys = %" PRId64 ", .depth = %" PRId64 ",",
               size[BATCH], size[HEAD], is_one_each ? 1 : size[MEMBER],
               size[is_one_each ? MEMBER : QUERY], size[KEY], size[CHANNEL]);
    write_line(out,
               "    .chunk = %" PRId64 ", .batch = %" PRId64 ", .scale = {%d, %d}, .cores = %u,",
               buffers.chunk, buffers.batch, (int)ldexp(step->scale, 30 - ilogb(step->scale)),
               ilogb(step->scale) - 30, out->g->request->machine.cores);
    write_matrices(out, step, &buffers, &used);
    write_line(out, "    .channels = (void *)(%s),", take_work(out, &used, buffers.channels));
    write_line(out, "    .gains = (void *)(%s),", take_work(out, &used, buffers.gains));
    write_line(out, "    .means = (void *)(%s),", take_work(out, &used, buffers.means));
    write_line(out, "    .rounded_queries = (void *)(%s),", take_work(out, &used, buffers.queries));
    write_line(out, "    .views = (void *)(%s),", take_work(out, &used, buffers.views));
    write_line(out, "    .stack = %s,", take_work(out, &used, buffers.stack));
    write_line(out, "    .ring = %s, .ring_bytes = %" PRId64 ",",
               take_work(out, &used, buffers.ring), buffers.ring);
    write_line(out, "});");
}
