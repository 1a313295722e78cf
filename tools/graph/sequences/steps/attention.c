// The call of attention for many queries. Its OCM goes first to an array's worth of queries, then
// to the ring of keys and values, which is read only once if it holds a whole head, and last to
// biases.
#include "tools/graph/sequences/steps/heads.h"

enum {
    BLOCK = 256, // keys in a slot of the ring
    MOST_KEYS = 32768,
    MOST_DEPTH = 256,
    LRM_NEEDED = 4096,
    KEPT_BYTES = 512, // of each PE's stack, which waits in OCM
    LEAST_CHUNK = 16, // queries
    LEAST_SLOTS = 2,
    SLOTS_TO_OVERLAP = 3, // with these, a block comes while two others are at work
};

struct sizes {
    int64_t chunk, biased_chunk, slots;
};

static int64_t lay_out(const struct graph *g, struct job job, const struct attention_step *step,
                       struct sizes sizes) {
    int64_t depth = step->shape.size[CHANNEL], pes = g->request->machine.n * g->request->machine.n;
    int64_t ranges = 4 * sizes.chunk * RANGE_WORDS, biases = 4 * padded_keys(step->shape.size[KEY]);
    int64_t ring = sizes.slots * 2 * BLOCK * depth;
    job_heads(&job, "q", step->q, QUERY, 2, sizes.chunk * 4 * depth);
    job_heads(&job, "out", step->out, QUERY, 1, sizes.chunk * 4 * depth);
    job_side(&job, "k", &step->k, 0);
    job_side(&job, "v", &step->v, 0);
    job_extents(&job, step->mask.extents);
    job_heads(&job, "mask.ranges", step->mask.ranges, QUERY, 2, ranges);
    job_heads(&job, "mask.shared", step->mask.shared, QUERY, 1, biases);
    job_heads(&job, "mask.biases", step->mask.biases, QUERY, 1, sizes.biased_chunk * biases);
    job_buffer(&job, "ranges", step->mask.ranges.tensor ? 0 : ranges);
    job_buffer(&job, "channels", 8 * depth * CHANNEL_WORDS);
    job_buffer(&job, "gains", 4 * depth);
    job_buffer(&job, "stack", KEPT_BYTES * pes);
    job_buffer(&job, "ring", ring);
    if (job.out)
        write_line(job.out, "    .stack_bytes = %" PRId64 ", .ring_bytes = %" PRId64 ",",
                   KEPT_BYTES * pes, ring);
    return job.used;
}

static int64_t bytes_for(const struct graph *g, const struct attention_step *step,
                         struct sizes sizes) {
    return lay_out(g, (struct job){.shape = step->shape}, step, sizes);
}

// A chunk takes as long however few PEs have a query, so they are as few as keeps every core busy.
static int64_t even_chunk(const struct graph *g, struct shape shape, int64_t most) {
    int64_t chunks = greatest_of(divide_up(queries_in_head(shape), most),
                                 g->request->machine.cores / head_count(shape));
    return divide_up(queries_in_head(shape), chunks);
}

// Raises one of the sizes towards `most`, as far as there is room.
static void grow(const struct graph *g, const struct attention_step *step, int64_t room,
                 struct sizes *sizes, int64_t *size, int64_t most) {
    int64_t least = *size;
    for (*size = greatest_of(most, least); *size > least && bytes_for(g, step, *sizes) > room;)
        (*size)--;
}

// If even the least is too much, it is returned.
static struct sizes choose_sizes(const struct graph *g, const struct attention_step *step,
                                 int64_t room) {
    struct shape shape = step->shape;
    int64_t most = even_chunk(g, shape, g->request->machine.n * g->request->machine.n);
    int64_t least = least_of(most, LEAST_CHUNK), blocks = divide_up(shape.size[KEY], BLOCK);
    struct sizes sizes = {least, least, LEAST_SLOTS};
    grow(g, step, room, &sizes, &sizes.chunk, most);
    sizes.chunk = even_chunk(g, shape, sizes.chunk);
    grow(g, step, room, &sizes, &sizes.slots, least_of(blocks, SLOTS_TO_OVERLAP));
    grow(g, step, room, &sizes, &sizes.biased_chunk, sizes.chunk / 2);
    grow(g, step, room, &sizes, &sizes.slots, blocks);
    grow(g, step, room, &sizes, &sizes.biased_chunk, sizes.chunk);
    sizes.biased_chunk = even_chunk(g, shape, least_of(sizes.biased_chunk, sizes.chunk));
    return sizes;
}

// LRM holds a block of logits, and a PE's share of a block of values. The least OCM is an estimate
// from above, which also covers the other two routines.
bool can_attend(const struct graph *g, struct shape shape) {
    int64_t side = g->request->machine.n, depth = shape.size[CHANNEL];
    int64_t rows = least_of(queries_in_head(shape), LEAST_CHUNK);
    int64_t bytes = KEPT_BYTES * side * side + (LEAST_SLOTS + 1) * 2 * BLOCK * depth +
                    4 * (rows + 1) * padded_keys(shape.size[KEY]) +
                    4 * (head_count(shape) + 2 * LEAST_CHUNK) * RANGE_WORDS;
    return shape.size[KEY] > 1 && shape.size[KEY] <= MOST_KEYS &&
           depth <= least_of(MOST_DEPTH, side * side * side) && lrm_bytes(g) >= LRM_NEEDED &&
           bytes <= usable_ocm(g);
}

static void write_attention(struct writer *out, const struct call *call) {
    const struct attention_step *step = call->plan;
    struct sizes sizes = choose_sizes(out->g, step, room_of(out->g, call));
    struct job job = start_job(out, call, "sequence_attention", "attention", step->shape);
    write_line(out, "    .chunk = %" PRId64 ", .biased_chunk = %" PRId64 ",", sizes.chunk,
               sizes.biased_chunk);
    write_scale(out, step->scale);
    lay_out(out->g, job, step, sizes);
    write_line(out, "});");
}

// It asks for room for whole chunks, but not for a whole head's keys.
struct call attention_call(struct graph *g, const struct attention_step *step) {
    struct call call = call_of_attention(g, step);
    struct sizes sizes = choose_sizes(g, step, usable_ocm(g));
    sizes.slots = LEAST_SLOTS;
    call.write = write_attention;
    call.header = "epu/sequence/attention.h";
    call.least_work = bytes_for(g, step, sizes);
    return call;
}
