// The call of a linear layer. It tries tiles of many sizes, with the PEs taking columns or rows,
// and keeps the one that fits and should be fastest.
#include "tools/graph/sequences/steps/steps.h"

#include <math.h>

enum { OPERANDS = 6, GRAIN = 4, DEPTH_GRAIN = 32, MOST_SIZES = 128 };

// These only rank the choices: cycles for a piece of a tile, for a block of PEs in it, and for the
// ALU to finish a line of results.
static const double cycles_for_a_piece = 250, cycles_for_a_block = 200, cycles_to_finish = 24,
                    cycles_for_a_gate = 10, cycles_for_a_join = 36;

struct tile {
    int64_t rows, columns, depth;
    bool holds_rows;
    double cycles;
};

struct operands {
    struct operand at[OPERANDS];
};

static struct operands operands_of(const struct linear_step *step, struct tile tile) {
    int64_t depth = step->weights->depth, columns = step->weights->columns;
    int64_t bytes = device_bytes(step->rows->rounded->type), results = 4 * tile.rows * tile.columns;
    return (struct operands){{
        {"rows", step->rows->rounded, 0, depth * bytes, tile.rows * tile.depth * bytes},
        {"row_scales", step->rows->scales, 0, 8, tile.rows * 8},
        {"weights", step->weights->rounded, 0, depth, tile.columns * tile.depth},
        {"columns", step->columns, 0, 16, tile.columns * 16},
        {"other", step->other, 0, 4 * columns, results},
        {"out", step->out, 0, 4 * columns, results},
    }};
}

static double computing_cycles(const struct graph *g, const struct linear_step *step,
                               struct tile tile) {
    const epu_config *machine = &g->request->machine;
    int64_t rows = step->rows->count, columns = step->weights->columns,
            pes = machine->n * machine->n;
    int64_t held = tile.holds_rows ? rows : columns,
            size = tile.holds_rows ? tile.rows : tile.columns;
    int64_t lines = tile.holds_rows ? columns : rows,
            run = tile.holds_rows ? tile.columns : tile.rows;
    double depth = (double)step->weights->depth, pieces = ceil(depth / (double)tile.depth);
    double bytes = (double)device_bytes(step->rows->rounded->type);
    double finishing = cycles_to_finish + (step->gate ? cycles_for_a_gate : 0) +
                       (step->join ? cycles_for_a_join : 0);
    double multiplying = depth * bytes / machine->m / pieces;
    double line = fmax(multiplying, fmax(finishing, machine->n * (step->join ? 2 : 1))) +
                  (pieces - 1) * fmax(multiplying, 2 * machine->n + 10);
    double loading = depth * (tile.holds_rows ? bytes : 1) * machine->n / 4;
    int64_t blocks = held / size * divide_up(size, pes) + divide_up(held % size, pes);
    return (double)blocks * ((double)lines * line + (double)divide_up(lines, run) *
                                                        (loading + pieces * cycles_for_a_block));
}

static double estimate(const struct graph *g, const struct linear_step *step, struct tile tile) {
    int64_t down = divide_up(step->rows->count, tile.rows);
    int64_t across = divide_up(step->weights->columns, tile.columns);
    int64_t pieces = divide_up(step->weights->depth, tile.depth);
    double tiles = (double)(down * across);
    double own = (double)divide_up(down * across, g->request->machine.cores);
    struct operands operands = operands_of(step, tile);
    double blocks[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        blocks[i] = is_in_ddr(operands.at[i].tensor) ? (double)operands.at[i].block_bytes : 0;
    double rows = blocks[0] * (pieces > 1 ? own * (double)pieces : ceil(own / (double)across));
    double weights = blocks[2] * (pieces > 1 || across > 1 ? own * (double)pieces : 1);
    double rate = dma_rate(g), first = (blocks[0] + blocks[2] + blocks[4]) / rate;
    double moving = fmax(rows + weights + blocks[4] * own, blocks[5] * own) / rate;
    double computing =
        (computing_cycles(g, step, tile) / tiles + (double)pieces * cycles_for_a_piece) * own;
    return fmax(first + computing, moving + computing / own / (double)pieces) + blocks[5] / rate;
}

// Equal shares of `count` in more and more parts, each rounded up to the grain.
static int sizes_of(int64_t count, int64_t grain, int64_t *sizes) {
    int found = 0;
    for (int64_t parts = 1; found == 0 || sizes[found - 1] > grain; parts += parts / 5 + 1) {
        int64_t size = least_of(divide_up(divide_up(count, parts), grain) * grain, count);
        if (found == 0 || size < sizes[found - 1])
            sizes[found++] = size;
    }
    return found;
}

static int side_sizes(const struct graph *g, int64_t count, int64_t *sizes) {
    int found = sizes_of(count, g->request->machine.n * g->request->machine.n, sizes);
    return found + sizes_of(count, GRAIN, sizes + found);
}

// A deeper piece is only slower by its first transfer, so the three deepest that fit are enough.
static void try_depths(const struct graph *g, const struct linear_step *step, int64_t room,
                       struct tile tile, struct tile *best) {
    int64_t depths[MOST_SIZES];
    int count = sizes_of(step->weights->depth, DEPTH_GRAIN, depths), tried = 0;
    for (int i = 0; i < count && tried < 3; i++) {
        tile.depth = depths[i];
        if (buffer_bytes(operands_of(step, tile).at, OPERANDS) > room)
            continue;
        tried++;
        for (int holds_rows = 0; holds_rows < 2; holds_rows++) {
            tile.holds_rows = holds_rows;
            tile.cycles = estimate(g, step, tile);
            *best = tile.cycles < best->cycles ? tile : *best;
        }
    }
}

// If none fits, the smallest is refused when its buffers are taken.
static struct tile choose_tile(const struct graph *g, const struct linear_step *step,
                               int64_t room) {
    int64_t rows[2 * MOST_SIZES], columns[2 * MOST_SIZES];
    int row_count = side_sizes(g, step->rows->count, rows);
    int column_count = side_sizes(g, step->weights->columns, columns);
    struct tile best = {GRAIN, GRAIN, DEPTH_GRAIN, .cycles = INFINITY};
    for (int i = 0; i < row_count; i++)
        for (int k = 0; k < column_count; k++)
            try_depths(g, step, room, (struct tile){rows[i], .columns = columns[k]}, &best);
    return best;
}

static void write_gate(struct writer *out, const struct gate *gate) {
    write_line(out, "static const int gate[] = {");
    for (const int32_t *at = gate->entries; at < gate->entries + GATE_ENTRIES; at += 4)
        write_line(out, "    %d, %d, %d, %d,", at[0], at[1], at[2], at[3]);
    write_line(out, "};");
}

static void write_linear(struct writer *out, const struct call *call) {
    static const char *const joins[] = {"JOIN_NONE", "JOIN_ADD", "JOIN_MULTIPLY"};
    const struct linear_step *step = call->plan;
    struct tile tile = choose_tile(out->g, step, room_of(out->g, call));
    int64_t used = start_of_work(out->g, call);
    if (step->gate)
        write_gate(out, step->gate);
    write_line(out, "sequence_product(&(const struct product){");
    write_line(out,
               "    .whole = {%" PRId64 ", %" PRId64 ", %" PRId64 "}, .tile = {%" PRId64
               ", %" PRId64 ", %" PRId64 "}, .holds_rows = %d,",
               step->rows->count, step->weights->columns, step->weights->depth, tile.rows,
               tile.columns, tile.depth, tile.holds_rows);
    write_operands(out, operands_of(step, tile).at, OPERANDS, &used);
    if (step->gate)
        write_line(out, "    .gate = gate, .gate_fraction = %d,", step->gate->fraction);
    write_line(out, "    .element_bytes = %" PRId64 ", .join = %s, .cores = %u,",
               device_bytes(step->rows->rounded->type), joins[step->join],
               out->g->request->machine.cores);
    write_line(out, "});");
}

struct call linear_call(struct graph *g, const struct linear_step *step) {
    struct call call = {.write = write_linear, .header = "epu/sequence/product.h", .plan = step};
    struct tensor *inputs[] = {step->weights->rounded, step->columns, step->rows->rounded,
                               step->rows->scales, step->other};
    for (size_t i = 0; i < ISA_COUNT(inputs); i++)
        isa_push(g->pool, &call.inputs, inputs[i]);
    isa_push(g->pool, &call.outputs, step->out);
    return call;
}
