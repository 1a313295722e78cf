// Chooses the lengths of a sparse product's pieces, by trying them. Short pieces waste little on
// padding and keep the PEs busy, but leave more for the next level to add up.
#include "tools/graph/plan/plan.h"
#include "tools/graph/sequences/steps/steps.h"
#include "tools/graph/sparse/sparse.h"

#include <math.h>

// These only rank the choices.
static const double cycles_for_a_stage = 200, cycles_to_meet = 400, cycles_for_a_result = 80,
                    cycles_for_reals = 40, stages_to_round = 6;

struct search {
    const struct graph *g;
    const struct pattern *pattern;
    struct levels best;
};

int64_t count_pieces(const struct pattern *pattern, int64_t span) {
    int64_t pieces = 1;
    for (int64_t column = 0; column < pattern->columns; column++)
        pieces += divide_up(pattern->counts[column], span);
    return pieces;
}

enum type position_type(int64_t count) {
    return count <= UINT8_MAX + 1 ? TYPE_U8 : count <= UINT16_MAX + 1 ? TYPE_U16 : TYPE_I32;
}

static double transfer_cycles(const struct graph *g, int64_t bytes) {
    return (double)bytes / dma_rate(g) / g->request->machine.cores;
}

// For `sums` sums of `length` terms in each row. A term has `bytes` in the tables.
static double stage_cycles(const struct search *search, int64_t sums, int64_t length, int64_t bytes,
                           bool multiplies) {
    const epu_config *machine = &search->g->request->machine;
    const struct pattern *pattern = search->pattern;
    int64_t turns = divide_up(pattern->rows * sums, machine->n * machine->n * machine->cores);
    double loading = machine->n * (2 + (double)bytes / 4);
    double term =
        fmax(is_real_type(pattern->weight_type) * (1 + multiplies) * cycles_for_reals, loading);
    return cycles_for_a_stage + (machine->cores > 1) * cycles_to_meet +
           (double)turns * (cycles_for_a_result + (double)length * term) +
           transfer_cycles(search->g, sums * length * bytes);
}

// The MAC units are taken to be as fast as they can be, so a sparse product must clearly win. A
// routine of theirs would also round rows sooner than plain stages do.
static double dense_cycles(const struct search *search) {
    const epu_config *machine = &search->g->request->machine;
    const struct pattern *pattern = search->pattern;
    int64_t bytes = pattern->columns * pattern->depth * device_bytes(pattern->weight_type);
    if (!pattern->suits_macs)
        return stage_cycles(search, pattern->columns, pattern->depth, device_bytes(TYPE_F32), true);
    double slowing = is_real_type(pattern->row_type) ? 1 : (double)device_bytes(pattern->row_type);
    double units = (double)machine->n * machine->n * machine->m * machine->cores;
    return fmax(transfer_cycles(search->g, bytes),
                (double)pattern->rows * (double)bytes * slowing / units) -
           stage_cycles(search, pattern->depth, 0, 0, false) -
           stages_to_round * stage_cycles(search, 1, 0, 0, false);
}

static struct levels with_level(const struct search *search, struct levels levels, int64_t sources,
                                int64_t sums, int64_t length) {
    bool multiplies = levels.count == 0;
    int64_t bytes = device_bytes(position_type(sources)) +
                    multiplies * device_bytes(search->pattern->weight_type);
    levels.cycles += stage_cycles(search, sums, length, bytes, multiplies);
    levels.lengths[levels.count++] = length;
    return levels;
}

// The levels so far give `sources` sums, each of `span` weights.
static void extend(struct search *search, struct levels levels, int64_t sources, int64_t span) {
    const struct pattern *pattern = search->pattern;
    int64_t longest = divide_up(pattern->longest, span);
    struct levels finished = with_level(search, levels, sources, pattern->columns, longest);
    if (finished.cycles < search->best.cycles)
        search->best = finished;
    if (levels.count + 1 == MOST_LEVELS || levels.cycles >= search->best.cycles)
        return;
    for (int64_t length = longest; length > (levels.count > 0); length = length * 3 / 4) {
        int64_t pieces = count_pieces(pattern, span * length);
        // The next level needs a whole row of them in OCM.
        if (pieces * device_bytes(TYPE_F32) > usable_ocm(search->g) / 16)
            break;
        extend(search, with_level(search, levels, sources, pieces, length), pieces, span * length);
    }
}

struct levels choose_levels(const struct graph *g, const struct pattern *pattern) {
    struct search search = {g, pattern, {0}};
    search.best.cycles = dense_cycles(&search);
    extend(&search, (struct levels){0}, pattern->depth, 1);
    return search.best;
}
