// Chooses a linear layer's tile. It tries many sizes, with the PEs holding columns or rows, and
// keeps the one that fits and should be fastest.
#include "tools/graph/sequences/steps/tiles.h"

#include <math.h>

enum {
    GRAIN = 4,
    DEPTH_GRAIN = 32,
    MOST_SIZES = 128,
    MOST_BLOCKS = 16,
    DEPTHS_TRIED = 10,
    LRM_FOR_C = 512,
    LRM_BANK = 256,
    LRM_BANKS = 16,
};

// These only rank the choices: cycles around a pass, and of the ALU for each line in one.
static const double cycles_for_a_pass = 600, cycles_to_sum = 13, cycles_to_finish = 28,
                    cycles_for_a_gate = 9, cycles_for_a_join = 15;

struct search {
    const struct graph *g;
    const struct linear_step *step;
    int64_t room;
    struct tile best;
    double cycles;
};

static int64_t pieces_of(struct tile tile) {
    return divide_up(tile.whole.depth, tile.pass.depth);
}

static int64_t element_bytes(const struct linear_step *step, bool of_rows) {
    return device_bytes(of_rows ? step->rows->rounded->type : step->weights->rounded->type);
}

struct streams streams_of(const struct linear_step *step, struct tile tile) {
    int64_t rows = tile.holds_rows ? tile.pass.held : tile.pass.broadcast;
    int64_t columns = tile.holds_rows ? tile.pass.broadcast : tile.pass.held;
    int64_t bytes = device_bytes(step->rows->rounded->type), results = 4 * rows * columns;
    int64_t depth = tile.whole.depth, pieces = pieces_of(tile), stride = 4 * step->weights->columns;
    struct streams streams = {.slots = {2, 2, 2, 2, 2, 2}};
    struct operand *of_rows = streams.at + (tile.holds_rows ? HELD : BROADCAST),
                   *of_columns = streams.at + (tile.holds_rows ? BROADCAST : HELD);
    of_rows[HELD] = (struct operand){"rows", step->rows->rounded, 0, depth * bytes,
                                     rows * tile.pass.depth * bytes};
    of_rows[HELD_SCALES] = (struct operand){"row_scales", step->rows->scales, 0, 8, rows * 8};
    bytes = element_bytes(step, false);
    of_columns[HELD] = (struct operand){"weights", step->weights->rounded, 0, depth * bytes,
                                        columns * tile.pass.depth * bytes};
    of_columns[HELD_SCALES] = (struct operand){"columns", step->columns, 0, 16, columns * 16};
    streams.at[OTHER] = (struct operand){"other", step->other, 0, stride, results};
    streams.at[OUT] = (struct operand){"out", step->out, 0, stride, results};
    if (tile.keeps_broadcast && (pieces > 1 || tile.pass.broadcast == tile.whole.broadcast))
        streams.slots[BROADCAST] = pieces;
    if (pieces > 1 && tile.blocks == 1)
        streams.slots[OTHER] = 1;
    // Results leave while the next are made, or while the partner works.
    streams.slots[OUT] = tile.blocks + !step->partner;
    streams.partner_bytes = step->partner ? tile.blocks * results : 0;
    return streams;
}

static int64_t moved_bytes(const struct streams *streams, int number) {
    return is_in_ddr(streams->at[number].tensor) ? streams->at[number].block_bytes : 0;
}

int64_t stream_bytes(const struct streams *streams, int number) {
    return streams->slots[number] * aligned_bytes(moved_bytes(streams, number));
}

static bool fits(const struct search *search, const struct streams *streams) {
    int64_t bytes = aligned_bytes(streams->partner_bytes);
    for (int number = 0; number < STREAMS; number++)
        bytes += stream_bytes(streams, number);
    return bytes <= search->room;
}

// ---- Cycles

static double loading_cycles(const struct search *search, struct tile tile) {
    int64_t bytes = element_bytes(search->step, tile.holds_rows);
    return (double)(tile.pass.depth * bytes * search->g->request->machine.n) / 4;
}

// The slowest of the MAC units, the ALU and OCM sets the pace. Lines that fill no group wait for
// each of them in turn.
static double pass_cycles(const struct search *search, struct tile tile, bool resumes,
                          bool finishes) {
    const epu_config *machine = &search->g->request->machine;
    const struct linear_step *step = search->step;
    bool joins = finishes && step->join;
    double depth = (double)tile.whole.depth / (double)pieces_of(tile);
    double macs = depth * (double)device_bytes(step->rows->rounded->type) / machine->m;
    double alu = !finishes ? cycles_to_sum
                           : cycles_to_finish + (step->gate ? cycles_for_a_gate : 0) +
                                 joins * cycles_for_a_join;
    double ocm = (double)machine->n * (1 + resumes + joins) + finishes * (tile.holds_rows ? 4 : 2);
    double lines = (double)tile.pass.broadcast, single = (double)(tile.pass.broadcast % GRAIN);
    return fmax(lines * fmax(macs, alu), lines * ocm + loading_cycles(search, tile)) +
           single * (alu + 40) + fmin(lines, GRAIN) * alu + cycles_for_a_pass;
}

// Of a block, over the whole depth.
static double block_cycles(const struct search *search, struct tile tile) {
    int64_t pieces = pieces_of(tile);
    if (pieces == 1)
        return pass_cycles(search, tile, false, true);
    return pass_cycles(search, tile, false, false) + pass_cycles(search, tile, true, true) +
           (double)(pieces - 2) * pass_cycles(search, tile, true, false);
}

// DMA's two channels share the core's part of DDR.
static double moving_cycles(const struct graph *g, double in, double out) {
    const epu_config *machine = &g->request->machine;
    double share =
        (double)machine->ddr_bytes_per_second / (double)machine->clock_hz / machine->cores;
    return fmax(fmax(in, out) / dma_rate(g), (in + out) / share);
}

// Transfers come in bursts, so a tile whose two times are close takes longer than either.
static double overlapped(double computing, double moving) {
    double longer = fmax(computing, moving), share = fmin(computing, moving) / longer;
    return longer * (1 + share * share * share / 10);
}

// What a core does for one tile.
struct tile_work {
    double passes, computing;
    double in, broadcast, out; // bytes; a kept broadcast side is not brought for every tile
};

static struct tile_work work_of(const struct search *search, struct tile tile, double blocks,
                                const double *bytes) {
    double layers = search->step->partner ? 2 : 1,
           passes = layers * blocks * (double)pieces_of(tile);
    double scales = layers * blocks * (bytes[HELD_SCALES] + bytes[BROADCAST_SCALES]);
    double share = (double)tile.whole.depth / (double)(tile.pass.depth * pieces_of(tile));
    return (struct tile_work){passes, layers * blocks * block_cycles(search, tile),
                              passes * bytes[HELD] * share + blocks * bytes[OTHER] + scales,
                              bytes[BROADCAST] * (double)pieces_of(tile) * share *
                                  (tile.keeps_broadcast ? 1 : layers),
                              blocks * bytes[OUT]};
}

// Of the busiest core. Two passes' blocks come before anything is computed, and none during the
// last two.
static double estimate(const struct search *search, struct tile tile,
                       const struct streams *streams) {
    const struct graph *g = search->g;
    double bytes[STREAMS];
    for (int number = 0; number < STREAMS; number++)
        bytes[number] = (double)moved_bytes(streams, number);
    double across = (double)divide_up(tile.whole.held, tile.blocks * tile.pass.held);
    double down = (double)divide_up(tile.whole.broadcast, tile.pass.broadcast);
    double own = ceil(across * down / g->request->machine.cores);
    double blocks = own < across ? (double)tile.blocks
                                 : (double)divide_up(tile.whole.held, tile.pass.held) / across;
    struct tile_work work = work_of(search, tile, blocks, bytes);
    double ends = fmin(work.passes * own, 2), whole = work.in + work.broadcast;
    double bringing = tile.keeps_broadcast ? ceil(own / across) : own;
    double head = bytes[HELD] * ends + bytes[BROADCAST] + (pieces_of(tile) == 1) * bytes[OTHER];
    double tiles =
        overlapped(work.computing, moving_cycles(g, whole - head, 0)) +
        (bringing - 1) * overlapped(work.computing, moving_cycles(g, whole, work.out)) +
        (own - bringing) * overlapped(work.computing, moving_cycles(g, work.in, work.out));
    double moving =
        moving_cycles(g, own * work.in + bringing * work.broadcast, own * work.out - bytes[OUT]);
    double first_load = bytes[BROADCAST] > 0 ? 0 : loading_cycles(search, tile);
    return fmax(moving_cycles(g, head, 0) + first_load + tiles,
                moving + ends * work.computing / work.passes) +
           moving_cycles(g, 0, bytes[OUT]);
}

// ---- The search

// Equal shares of `count` in more and more parts, each rounded up to the grain.
static int sizes_of(int64_t count, int64_t grain, int64_t most, int64_t *sizes) {
    int found = 0;
    for (int64_t parts = divide_up(count, most); found == 0 || sizes[found - 1] > grain;
         parts += parts / 5 + 1) {
        int64_t size = least_of(divide_up(divide_up(count, parts), grain) * grain, count);
        if (found == 0 || size < sizes[found - 1])
            sizes[found++] = size;
    }
    return found;
}

// LRM holds two pieces, which must not share banks, beside C's stack and the gate's table.
static int64_t deepest_piece(const struct search *search, bool holds_rows) {
    int64_t room = least_of(lrm_bytes(search->g), LRM_BANKS * LRM_BANK) - LRM_FOR_C -
                   (search->step->gate ? GATE_ENTRIES * 4 : 0);
    return room / 2 / LRM_BANK * LRM_BANK / element_bytes(search->step, holds_rows);
}

static bool try_tile(struct search *search, struct tile tile) {
    struct streams streams = streams_of(search->step, tile);
    if (!fits(search, &streams))
        return false;
    double cycles = estimate(search, tile, &streams);
    if (cycles < search->cycles) {
        search->cycles = cycles;
        search->best = tile;
    }
    return true;
}

// Several blocks only serve to share a broadcast side that is not kept.
static bool try_blocks(struct search *search, struct tile tile) {
    tile.blocks = 1;
    tile.keeps_broadcast = true;
    if (try_tile(search, tile))
        return true;
    tile.keeps_broadcast = false;
    int64_t most = least_of(divide_up(tile.whole.held, tile.pass.held), MOST_BLOCKS);
    while (pieces_of(tile) > 1 && tile.blocks <= most && try_tile(search, tile))
        tile.blocks++;
    return tile.blocks > 1;
}

static void try_side(struct search *search, bool holds_rows) {
    int64_t rows = search->step->rows->count, columns = search->step->weights->columns;
    int64_t pes = search->g->request->machine.n * search->g->request->machine.n;
    struct tile tile = {
        {holds_rows ? rows : columns, holds_rows ? columns : rows, search->step->weights->depth},
        .holds_rows = holds_rows};
    int64_t held[MOST_SIZES], broadcast[MOST_SIZES], depths[MOST_SIZES];
    int held_count = sizes_of(tile.whole.held, GRAIN, pes, held);
    int broadcast_count = sizes_of(tile.whole.broadcast, GRAIN, tile.whole.broadcast, broadcast);
    int depth_count =
        sizes_of(tile.whole.depth, DEPTH_GRAIN, deepest_piece(search, holds_rows), depths);
    double least = (double)(rows * columns) * (double)tile.whole.depth /
                   search->g->request->machine.m / search->g->request->machine.cores;
    for (int i = 0; i < held_count && least / (double)held[i] < search->cycles; i++)
        for (int k = 0; k < broadcast_count; k++)
            for (int d = 0, tried = 0; d < depth_count && tried < DEPTHS_TRIED; d++) {
                tile.pass = (struct extent){held[i], broadcast[k], depths[d]};
                tried += try_blocks(search, tile);
            }
    if (search->cycles == INFINITY) {
        tile.blocks = 1;
        search->best = tile;
    }
}

struct tile choose_tile(const struct graph *g, const struct linear_step *step, int64_t room) {
    struct search search = {g, step, room, .cycles = INFINITY};
    try_side(&search, false);
    if (!step->partner)
        try_side(&search, true);
    return search.best;
}
