// The call of attention for a few queries. LRM bounds a block's keys, and the queries of a pass.
#include "tools/graph/sequences/steps/heads.h"

// The first four are those of <epu/sequence/held_keys.h>.
enum {
    MOST_GROUPS = 32,
    MOST_ROUNDS = 64,
    SIDE_BYTES = 256,
    STATE_WORDS = 384,
    MOST_ROUNDS_OF_FLOATS = 16,
    MOST_QUERIES = 16,
    MOST_PASSES = 3, // rounding K and V for the other routine takes about as long
};

struct pass {
    int64_t together, rounds;
};

static int64_t groups_of(const struct graph *g, struct shape shape) {
    return divide_up(shape.size[CHANNEL], g->request->machine.n);
}

static int64_t least_passes(const struct graph *g, struct shape shape) {
    return divide_up(queries_in_head(shape), STATE_WORDS / 3 / (groups_of(g, shape) + 1));
}

bool has_few_queries(const struct graph *g, struct shape shape) {
    return queries_in_head(shape) <= MOST_QUERIES && groups_of(g, shape) <= MOST_GROUPS &&
           least_passes(g, shape) <= MOST_PASSES;
}

static int64_t lay_out(const struct graph *g, struct job job, const struct attention_step *step,
                       struct pass pass) {
    const struct mask *mask = &step->mask;
    int64_t depth = step->shape.size[CHANNEL], keys = pass.rounds * g->request->machine.n;
    job_heads(&job, "q", step->q, QUERY, 2, pass.together * 4 * depth);
    job_heads(&job, "out", step->out, QUERY, 2, pass.together * 4 * depth);
    job_side(&job, "k", &step->k, keys * depth);
    job_side(&job, "v", &step->v, keys * depth);
    job_extents(&job, mask->extents);
    job_heads(&job, "mask.ranges", mask->ranges, QUERY, 2, pass.together * 4 * RANGE_WORDS);
    job_heads(&job, "mask.biases", mask->biases.tensor ? mask->biases : mask->shared, QUERY, 2,
              pass.together * 4 * keys);
    return job.used;
}

// A core that would be idle takes some of a head's queries.
static struct pass choose_pass(const struct graph *g, const struct attention_step *step,
                               int64_t room) {
    const epu_config *machine = &g->request->machine;
    struct shape shape = step->shape;
    int64_t passes = greatest_of(least_passes(g, shape), machine->cores / head_count(shape));
    bool is_narrow = step->k.rows.tensor->type == TYPE_I8 && step->v.rows.tensor->type == TYPE_I8;
    int64_t most = least_of(is_narrow ? MOST_ROUNDS : MOST_ROUNDS_OF_FLOATS,
                            SIDE_BYTES / (is_narrow ? 1 : 2) / groups_of(g, shape));
    int64_t rounds = divide_up(shape.size[KEY], machine->n);
    struct pass pass = {divide_up(queries_in_head(shape), passes),
                        divide_up(rounds, divide_up(rounds, most))};
    while (pass.rounds > 1 && lay_out(g, (struct job){.shape = shape}, step, pass) > room)
        pass.rounds /= 2;
    return pass;
}

static void write_few_queries(struct writer *out, const struct call *call) {
    const struct attention_step *step = call->plan;
    struct pass pass = choose_pass(out->g, step, room_of(out->g, call));
    struct job job = start_job(out, call, "sequence_few_queries", "few_queries", step->shape);
    write_line(out, "    .side = %u, .together = %" PRId64 ", .rounds = %" PRId64 ",",
               out->g->request->machine.n, pass.together, pass.rounds);
    write_scale(out, step->scale);
    lay_out(out->g, job, step, pass);
    write_line(out, "});");
}

struct call few_queries_call(struct graph *g, const struct attention_step *step) {
    struct call call = call_of_attention(g, step);
    call.write = write_few_queries;
    call.header = "epu/sequence/few_queries.h";
    call.least_work = lay_out(g, (struct job){.shape = step->shape}, step, choose_pass(g, step, 0));
    return call;
}
