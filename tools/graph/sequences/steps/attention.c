// The call of attention. Its OCM goes first to an array's worth of queries, and the rest to the
// ring of rounded keys and values, which is read only once if it holds a whole head.
#include "tools/graph/sequences/steps/steps.h"

#include <math.h>

enum {
    BLOCK = 256, // keys in a slot of the ring
    MOST_KEYS = 32768,
    MOST_DEPTH = 256,
    LRM_NEEDED = 4096,
    KEPT_BYTES = 512, // of each PE's stack, which waits in OCM
    LEAST_CHUNK = 16, // queries
    CHANNEL_BYTES = 28,
    VIEW_BYTES = 12,
    RANGE_BYTES = 8,
};

// The bytes of each buffer. Q, K and V come in through `in`, which also gets the routine's results,
// and the stack waits in `rounded`, through which K and V go out.
struct buffers {
    int64_t chunk, batch;
    int64_t in, out, rounded, ranges, biases, channels, gains, queries, views, ring;
};

// What a step must bring in from DDR.
struct needs {
    struct shape shape;
    bool has_ranges;
    int64_t bias_rows;
};

static int64_t ring_bytes(struct shape shape, int64_t slots) {
    return slots * 2 * BLOCK * shape.size[CHANNEL];
}

static struct buffers buffers_for(const struct graph *g, struct needs needs, int64_t chunk) {
    const int64_t *size = needs.shape.size, side = g->request->machine.n;
    int64_t depth = size[CHANNEL], row = 4 * depth, batch = chunk * (depth <= 64 ? 2 : 1);
    chunk = least_of(chunk, size[MEMBER] * size[QUERY]);
    return (struct buffers){chunk,
                            batch,
                            .in = batch * row,
                            .out = chunk * row,
                            .rounded = greatest_of(batch * depth, KEPT_BYTES / 2 * side * side),
                            .ranges = needs.has_ranges * size[MEMBER] * size[QUERY] * RANGE_BYTES,
                            .biases = least_of(needs.bias_rows, chunk) * 4 * padded_keys(size[KEY]),
                            .channels = 2 * depth * CHANNEL_BYTES,
                            .gains = row,
                            .queries = chunk * 2 * depth,
                            .views = chunk * VIEW_BYTES,
                            .ring = ring_bytes(needs.shape, 2)};
}

static int64_t total_of(struct buffers b) {
    int64_t each[] = {2 * b.in,   b.out,   2 * b.rounded, b.ranges, b.biases,
                      b.channels, b.gains, b.queries,     b.views,  b.ring};
    int64_t total = 0;
    for (size_t i = 0; i < ISA_COUNT(each); i++)
        total += aligned_bytes(each[i]);
    return total;
}

// If even the least is too much, it is returned.
static struct buffers buffers_within(const struct graph *g, struct needs needs, int64_t room) {
    int64_t chunk = g->request->machine.n * g->request->machine.n;
    while (chunk > LEAST_CHUNK && total_of(buffers_for(g, needs, chunk)) > room)
        chunk -= LEAST_CHUNK;
    return buffers_for(g, needs, chunk);
}

static struct needs most_needs(struct shape shape) {
    return (struct needs){shape, true, shape.size[MEMBER] * shape.size[QUERY]};
}

// LRM holds a block of logits, and for few queries a PE's share of a block of keys.
bool can_attend(const struct graph *g, struct shape shape) {
    int64_t side = g->request->machine.n;
    return shape.size[KEY] > 1 && shape.size[KEY] <= MOST_KEYS &&
           shape.size[CHANNEL] <= least_of(MOST_DEPTH, side * side * side) &&
           lrm_bytes(g) >= LRM_NEEDED &&
           total_of(buffers_for(g, most_needs(shape), LEAST_CHUNK)) <= usable_ocm(g);
}

// Until the tensors are placed, they are taken to be in DDR.
static struct needs needs_of(const struct attention_step *step) {
    const struct strided *biases = &step->mask.biases;
    struct needs needs = most_needs(step->shape);
    needs.has_ranges = is_in_ddr(step->mask.ranges.tensor);
    if (!is_in_ddr(biases->tensor) || (!biases->steps.size[MEMBER] && !biases->steps.size[QUERY]))
        needs.bias_rows = is_in_ddr(biases->tensor);
    return needs;
}

static struct buffers choose_buffers(const struct graph *g, const struct attention_step *step,
                                     int64_t room) {
    struct buffers buffers = buffers_within(g, needs_of(step), room);
    int64_t slot = ring_bytes(step->shape, 1), spare = (room - total_of(buffers)) / slot;
    buffers.ring +=
        slot * greatest_of(least_of(divide_up(step->shape.size[KEY], BLOCK) - 2, spare), 0);
    return buffers;
}

// With one query for each member, the members are the rows of one matrix.
static void write_heads(struct writer *out, const struct attention_step *step, const char *name,
                        struct strided x, int rows, const char *buffers, int64_t block_bytes) {
    if (!x.tensor)
        return;
    rows = rows == QUERY && step->shape.size[QUERY] == 1 ? MEMBER : rows;
    int64_t bytes = device_bytes(x.tensor->type);
    struct operand first = {name, x.tensor, bytes * x.start, bytes * x.steps.size[rows],
                            block_bytes};
    write_line(out, "    .%s = {%s, %" PRId64 ", %" PRId64 ", %" PRId64 "},", name,
               matrix_text(out, first, buffers), bytes * x.steps.size[BATCH],
               bytes * x.steps.size[HEAD], bytes * x.steps.size[MEMBER]);
}

static void write_matrices(struct writer *out, const struct attention_step *step,
                           const struct buffers *buffers, int64_t *used) {
    const char *in = take_work(out, used, 2 * buffers->in);
    write_line(out, "    .means = (void *)(%s),", in);
    write_heads(out, step, "q", step->q, QUERY, in, buffers->in);
    write_heads(out, step, "k", step->k, KEY, in, buffers->in);
    write_heads(out, step, "v", step->v, KEY, in, buffers->in);
    write_heads(out, step, "k_scales", step->k_scales, KEY, in, buffers->in);
    write_heads(out, step, "v_scales", step->v_scales, KEY, in, buffers->in);
    write_heads(out, step, "out", step->out, QUERY, take_work(out, used, buffers->out),
                buffers->out);
    write_heads(out, step, "ranges", step->mask.ranges, QUERY,
                take_work(out, used, buffers->ranges), buffers->ranges);
    write_heads(out, step, "biases", step->mask.biases, QUERY,
                take_work(out, used, buffers->biases), buffers->biases);
    struct operand rounded = {"rounded", step->rounded, 0, step->shape.size[CHANNEL],
                              buffers->rounded};
    write_operands(out, &rounded, 1, used);
}

static void write_attention(struct writer *out, const struct call *call) {
    const struct attention_step *step = call->plan;
    const int64_t *size = step->shape.size;
    struct buffers buffers = choose_buffers(out->g, step, room_of(out->g, call));
    bool is_one_each = size[QUERY] == 1;
    int64_t used = start_of_work(out->g, call);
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
    write_line(out, "    .rounded_queries = (void *)(%s),", take_work(out, &used, buffers.queries));
    write_line(out, "    .views = (void *)(%s),", take_work(out, &used, buffers.views));
    write_line(out, "    .ring = %s, .ring_bytes = %" PRId64 ",",
               take_work(out, &used, buffers.ring), buffers.ring);
    write_line(out, "});");
}

struct call attention_call(struct graph *g, const struct attention_step *step) {
    struct call call = {
        .write = write_attention, .header = "epu/sequence/attention.h", .plan = step};
    struct tensor *inputs[] = {step->q.tensor,          step->k.tensor,
                               step->v.tensor,          step->k_scales.tensor,
                               step->v_scales.tensor,   step->mask.ranges.tensor,
                               step->mask.biases.tensor};
    for (size_t i = 0; i < ISA_COUNT(inputs); i++)
        isa_push(g->pool, &call.inputs, inputs[i]);
    isa_push(g->pool, &call.outputs, step->out.tensor);
    isa_push(g->pool, &call.outputs, step->rounded);
    call.least_work = total_of(buffers_within(g, needs_of(step), usable_ocm(g)));
    return call;
}
