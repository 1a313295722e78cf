// Chooses the size of a stage's tiles. It starts from one tile, and shrinks the axis that frees the
// most OCM for the least time until the windows fit. It then goes on while that saves time, which
// it does when there are more cores than tiles.
#include "tools/graph/plan/plan.h"

#include <inttypes.h>
#include <math.h>

// These only rank the choices.
static const double cycles_for_a_tile = 300, cycles_for_an_operation = 4, cycles_for_a_row = 20;

static double transfer_cycles(const struct graph *g, const struct tile_window *window) {
    const struct tensor *x = window->tensor;
    int64_t row = 1;
    for (int position = x->shape.rank; position-- > 0;) {
        int axis = axis_at(position, x->shape.rank, x->inner_axis);
        row *= window->extent.size[axis];
        if (window->extent.size[axis] != x->shape.size[axis])
            break;
    }
    int64_t rows = shape_elements(window->extent) / row;
    return (double)(rows *
                    divide_up(row * device_bytes(x->type), g->request->machine.dma_port_bytes));
}

// A window stays while only the tile numbers that it does not depend on change.
static int64_t tiles_served(const struct tiling *tiling, const struct tile_window *window) {
    int64_t served = 1;
    for (int position = tiling->tile.rank; position-- > 0 && !window->is_written;) {
        int axis = axis_at(position, tiling->tile.rank, tiling->inner_axis);
        if (window->variables >> (VARIABLE_TILE + axis) & 1)
            break;
        served *= tiling->counts.size[axis];
    }
    return served;
}

static double product_cycles(const epu_config *machine, const struct product *product) {
    double depth = (double)(product->run.count->greatest * product->taps.count->greatest);
    double rows = (double)(product->rows.count->greatest * product->lines.count->greatest);
    double held = (double)device_bytes(product->right->tensor->type);
    double slowing = held * (double)device_bytes(product->left->tensor->type);
    double cycles = (double)divide_up(product->columns.count->greatest, machine->n * machine->n) *
                    (depth * held * machine->n / 4 +
                     rows * fmax(depth * slowing / machine->m, cycles_for_a_row));
    for (int i = 0; i < product->outer_count; i++)
        cycles *= (double)product->outer[i].count->greatest;
    return cycles;
}

static struct tiling try_tile(struct graph *g, const struct stage *stage, struct shape tile) {
    const epu_config *machine = &g->request->machine;
    struct tiling tiling = tile_stage(g, stage, tile);
    int64_t tiles = divide_up(shape_elements(tiling.counts), stage->scatters ? 1 : machine->cores);
    int64_t turns = divide_up(shape_elements(tile), stage->combine ? 1 : machine->n * machine->n);
    // A tile's offsets cost little, and counting them would favour tiles of one row.
    double work = expr_work(tiling.has_product ? tiling.value : stage->value);
    double each = cycles_for_a_tile + (double)turns * work * cycles_for_an_operation;
    tiling.cycles = (double)tiles *
                    (each + (tiling.has_product ? product_cycles(machine, &tiling.product) : 0));
    ISA_EACH (window, &tiling.windows)
        if (is_transferred(window))
            tiling.cycles += transfer_cycles(g, window) *
                             (double)divide_up(tiles, tiles_served(&tiling, window));
    return tiling;
}

// About `size` / `parts`: a whole number of arrays of columns, or a size that leaves no ragged end.
static int64_t smaller_size(struct graph *g, const struct stage *stage, int axis, int64_t size,
                            int64_t parts) {
    int64_t pes = g->request->machine.n * g->request->machine.n, share = divide_up(size, parts);
    if (size > pes && axis == column_axis(stage) && share > 1)
        return divide_up(share, pes) * pes;
    for (int64_t even = share; even > share * 3 / 4 && even > share - 1024; even--)
        if (stage->domain.size[axis] % even == 0)
            return even;
    return share;
}

// Lower is better.
static double regret(const struct tiling *from, const struct tiling *to, int64_t room) {
    if (from->bytes <= room)
        return to->bytes <= room && to->cycles < 0.97 * from->cycles ? to->cycles : INFINITY;
    double freed = log((double)from->bytes / (double)greatest_of(to->bytes, room));
    double slowing = log(to->cycles / from->cycles);
    return slowing < -0.03 ? slowing : (slowing + 0.03) / fmax(freed, 1e-6);
}

static bool shrink(struct graph *g, struct tiling *tiling, int64_t room) {
    const struct stage *stage = tiling->stage;
    struct shape best = {0};
    double least = INFINITY;
    for (int axis = 0; axis < tiling->tile.rank; axis++) {
        int64_t size = tiling->tile.size[axis], tried = size;
        int64_t ways[] = {2, greatest_of(g->request->machine.cores, 2), size};
        for (size_t i = 0; i < ISA_COUNT(ways); i++) {
            struct shape tile = tiling->tile;
            tile.size[axis] = smaller_size(g, stage, axis, size, ways[i]);
            if (tile.size[axis] >= tried)
                continue;
            tried = tile.size[axis];
            struct tiling candidate = try_tile(g, stage, tile);
            double score = regret(tiling, &candidate, room);
            best = score < least ? tile : best;
            least = fmin(least, score);
            isa_clear(g->pool, &candidate.windows);
        }
    }
    if (least == INFINITY)
        return false;
    isa_clear(g->pool, &tiling->windows);
    *tiling = try_tile(g, stage, best);
    return true;
}

struct tiling choose_tiling(struct graph *g, const struct stage *stage) {
    struct tiling tiling = try_tile(g, stage, stage->domain);
    while (tiling.bytes && shrink(g, &tiling, work_room(g)))
        continue;
    REQUIRE(g, tiling.bytes <= work_room(g),
            "one element of its result needs %" PRId64 " bytes of OCM, but only %" PRId64
            " are free",
            tiling.bytes, work_room(g));
    return tiling;
}
