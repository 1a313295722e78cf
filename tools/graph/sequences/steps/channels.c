// The call that rounds K or V. A slab that fits OCM whole is read only once.
#include "tools/graph/sequences/steps/heads.h"

enum {
    LEAST_WIDTH = 32,     // a row of fewer bytes wastes DMA's port
    LEAST_BATCH = 16,     // keys
    MOST_IN_A_PE = 512,   // keys, which leaves half of LRM for C
    SLABS_FOR_A_CORE = 4, // so that most transfers overlap the work
};

struct slab {
    int64_t width, batch;
};

static int64_t lay_out(struct job job, const struct channels_step *step, struct slab slab) {
    job_side(&job, "x", &step->x, slab.batch * slab.width);
    job_extents(&job, step->extents);
    job_heads(&job, "rounded", step->rounded.rows, KEY, 2, slab.batch * slab.width);
    job_heads(&job, "channels", step->rounded.scales, KEY, 2, 4 * slab.width * CHANNEL_WORDS);
    return job.used;
}

static bool fits(const struct channels_step *step, struct slab slab, int64_t room) {
    return lay_out((struct job){.shape = step->shape}, step, slab) <= room;
}

static struct slab choose_slab(const struct graph *g, const struct channels_step *step,
                               int64_t room) {
    const epu_config *machine = &g->request->machine;
    int64_t depth = step->shape.size[CHANNEL], grain = greatest_of(LEAST_WIDTH, machine->n);
    struct slab slab = {depth, least_of(step->shape.size[KEY], MOST_IN_A_PE * machine->n)};
    while (slab.width > grain &&
           (!fits(step, slab, room) || head_count(step->shape) * divide_up(depth, slab.width) <
                                           SLABS_FOR_A_CORE * machine->cores))
        slab.width = divide_up(slab.width, 2 * grain) * grain;
    while (slab.batch > LEAST_BATCH && !fits(step, slab, room))
        slab.batch = divide_up(slab.batch, 2);
    return slab;
}

static void write_channels(struct writer *out, const struct call *call) {
    const struct channels_step *step = call->plan;
    struct slab slab = choose_slab(out->g, step, room_of(out->g, call));
    struct job job = start_job(out, call, "sequence_channels", "channel_rounding", step->shape);
    write_line(out, "    .width = %" PRId64 ", .batch = %" PRId64 ",", slab.width, slab.batch);
    lay_out(job, step, slab);
    write_line(out, "});");
}

struct call channels_call(struct graph *g, const struct channels_step *step) {
    struct call call = {.write = write_channels, .header = "epu/sequence/channels.h", .plan = step};
    add_side_inputs(g, &call, &step->x);
    isa_push(g->pool, &call.inputs, step->extents.tensor);
    isa_push(g->pool, &call.outputs, step->rounded.rows.tensor);
    isa_push(g->pool, &call.outputs, step->rounded.scales.tensor);
    call.least_work = lay_out((struct job){.shape = step->shape}, step, choose_slab(g, step, 0));
    return call;
}
