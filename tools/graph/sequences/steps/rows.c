// The call that normalises rows or rounds them.
#include "tools/graph/sequences/steps/steps.h"

#include <math.h>

enum {
    OPERANDS = 7,
    GROUPS_FOR_TERMS = 4, // a norm loads its gains again for each batch
    UNROLL = 4,
    LRM_FOR_C = 512,
    BATCH_BYTES = 32 << 10, // the first batch is waited for, so it is small
    TURNS_TO_START = 12,    // a group's reductions and divisions take as long as so many elements
};

struct batching {
    int64_t batch;
    struct operand operands[OPERANDS];
};

// A norm has runs for its values, their floats, its gains and its offsets, and in other banks for
// the next values.
static bool fits_lrm(const struct graph *g, int64_t length, int64_t lanes, bool is_norm) {
    return (divide_up(length, lanes) + UNROLL) * 4 * (is_norm ? 5 : 1) <= lrm_bytes(g) - LRM_FOR_C;
}

static int64_t least_work(int64_t length, bool is_norm) {
    return (is_norm ? 44 : 16) * length + 1024;
}

bool can_take_rows(const struct graph *g, int64_t length, bool is_norm) {
    int64_t side = g->request->machine.n;
    return least_work(length, is_norm) <= usable_ocm(g) &&
           fits_lrm(g, length, side * side, is_norm);
}

int64_t rounding_limit(const struct rows_step *step) {
    int64_t limit = step->rounded->type == TYPE_I8 ? INT8_MAX : INT16_MAX;
    ISA_EACH (user, &step->users)
        while (limit * (*user)->greatest_sum > INT32_MAX)
            limit /= 2;
    return limit;
}

static struct batching batching_of(const struct rows_step *step, int64_t batch) {
    struct tensor *normalised = step->normalised;
    if (normalised && !normalised->readers.count && normalised->place != PLACE_OUTPUT)
        normalised = NULL;
    int64_t row = 4 * step->length, terms = 2 * row + 8;
    int64_t line = step->rounded ? tensor_bytes(step->rounded) / step->count : 0;
    return (struct batching){
        batch,
        {{"x", step->x.tensor, 4 * step->x.start, 4 * step->x.steps.size[0], batch * row},
         {"terms", step->terms, 0, terms, terms},
         {"gains", step->gains.tensor, 4 * step->gains.start, row, row},
         {"offsets", step->offsets.tensor, 4 * step->offsets.start, row, row},
         {"normalised", normalised, 0, row, batch * row},
         {"rounded", step->rounded, 0, line, batch * line},
         {"scales", step->scales, 0, 8, batch * 8}}};
}

static bool fits(int64_t room, struct batching batching) {
    return buffer_bytes(batching.operands, OPERANDS) <= room;
}

static int64_t rows_at_once(const struct graph *g, int spread) {
    int64_t side = g->request->machine.n;
    return spread == 0 ? side * side : spread == 1 ? side : 1;
}

// How many PEs take a row, as a power of N. All of them do if nothing else fits.
static int choose_spread(const struct graph *g, const struct rows_step *step, int64_t room) {
    int64_t pes = rows_at_once(g, 0), least = INT64_MAX;
    int best = 2;
    for (int spread = 0; spread <= 2; spread++) {
        int64_t group = rows_at_once(g, spread), length = divide_up(step->length * group, pes);
        int64_t groups = divide_up(divide_up(step->count, group), g->request->machine.cores);
        int64_t loads_of_terms = normalises(step) ? divide_up(groups, GROUPS_FOR_TERMS) : 0;
        int64_t turns = groups * (length + TURNS_TO_START) + (loads_of_terms + 1) * length / 2;
        if (turns < least && fits(room, batching_of(step, group)) &&
            fits_lrm(g, step->length, pes / group, normalises(step))) {
            least = turns;
            best = spread;
        }
    }
    return best;
}

// This balances loading the terms for each batch against waiting for the first and the last.
static int64_t groups_for_terms(int64_t groups) {
    return lround(sqrt((double)groups));
}

void write_rows(struct writer *out, const struct call *call) {
    struct graph *g = out->g;
    const struct rows_step *step = call->plan;
    int64_t cores = g->request->machine.cores;
    int64_t made_terms = step->gains.tensor ? aligned_bytes(8 * step->length + 8) : 0;
    int64_t used = start_of_work(g, call), room = room_of(g, call) - made_terms;
    int spread = choose_spread(g, step, room);
    int64_t group = rows_at_once(g, spread);
    int64_t groups = divide_up(step->count, group);
    if (is_in_ddr(step->x.tensor) || is_in_ddr(step->rounded) || is_in_ddr(step->normalised))
        groups = least_of(greatest_of(BATCH_BYTES / (4 * step->length * group),
                                      normalises(step) ? groups_for_terms(groups / cores) : 1),
                          groups / (cores > 1 ? 2 * cores : 1));
    while (groups > 1 && !fits(room, batching_of(step, groups * group)))
        groups /= 2;
    struct batching batching = batching_of(step, greatest_of(groups, 1) * group);
    write_line(out, "sequence_rows(&(const struct rows){");
    write_line(out,
               "    .count = %" PRId64 ", .length = %" PRId64 ", .batch = %" PRId64
               ", .spread = %d, .cores = %" PRId64 ",",
               step->count, step->length, batching.batch, spread, cores);
    write_operands(out, batching.operands, OPERANDS, &used);
    if (made_terms)
        write_line(out, "    .terms = {IN_OCM(%s)},", take_work(out, &used, made_terms));
    if (normalises(step))
        write_line(out, "    .centres = %d, .epsilon = %s,", step->centres,
                   write_bare_value(out, expr_real(g, step->epsilon)));
    if (step->rounded)
        write_line(out, "    .limit = %" PRId64 ", .has_halves = %d,", rounding_limit(step),
                   step->rounded->type == TYPE_F16);
    write_line(out, "});");
}

struct call rows_call(struct graph *g, const struct rows_step *step) {
    struct call call = {.write = write_rows,
                        .header = "epu/sequence/rows.h",
                        .plan = step,
                        .least_work = least_work(step->length, normalises(step))};
    isa_push(g->pool, &call.inputs, step->x.tensor);
    isa_push(g->pool, &call.inputs, step->terms);
    isa_push(g->pool, &call.inputs, step->gains.tensor);
    isa_push(g->pool, &call.inputs, step->offsets.tensor);
    if (step->normalised)
        isa_push(g->pool, &call.outputs, step->normalised);
    return call;
}
