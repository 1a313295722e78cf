// Chooses how a convolution lies on the PEs and the cores, by estimating the cycles of each way.
//
// A PE holds a filter, and all PEs get the same window of the image. If there are too few filters
// to fill the array, each is held several times, shifted by a pixel each time, and the window
// widens to cover them all. Small groups are merged likewise. Both multiply some zeros, but by PEs
// that would have been idle. In a depthwise convolution, each PE may instead hold its own channel
// of the image.
#include "tools/graph/convolution/convolution.h"
#include "tools/graph/plan/plan.h"

#include <math.h>

enum {
    LRM_FOR_C = 512,     // the stack, and aligning what is above it
    LRM_IN_BANKS = 4096, // any more shares its interlocks with this
    PIECE_TRAILER = 8,   // the filter's scale and bias
    CHUNKS_IN_OCM = 5,   // this layer's two, the next one's two, and room for the images
};

// Measured on the routines. They only rank the choices.
static const double cycles_for_a_sweep = 600, cycles_to_start = 9, cycles_for_a_tap = 2.25,
                    cycles_to_finish = 13, cycles_to_round = 8;

static int64_t pes_of(const struct graph *g) {
    return (int64_t)g->request->machine.n * g->request->machine.n;
}

static int64_t rounded_up(int64_t size, int64_t unit) {
    return divide_up(size, unit) * unit;
}

static int64_t gate_bytes(const struct convolution *conv) {
    return conv->epilogue.gate ? GATE_BYTES : 0;
}

int64_t convolution_lrm(const struct graph *g) {
    return least_of(lrm_bytes(g), LRM_IN_BANKS) - LRM_FOR_C;
}

static int64_t lrm_room(const struct graph *g, const struct convolution *conv) {
    return convolution_lrm(g) - gate_bytes(conv);
}

int64_t result_rows(const struct convolution *conv) {
    return conv->epilogue.pool ? conv->epilogue.pool->axes[0].output : conv->y.output;
}

static void deal_lanes(const struct graph *g, struct arrangement *way, int64_t filters,
                       int64_t groups) {
    way->group_blocks = divide_up(filters, pes_of(g));
    way->lanes = divide_up(filters, way->group_blocks);
    way->group_blocks = divide_up(filters, way->lanes);
    way->blocks = way->group_blocks * groups;
}

static void size_pieces(const struct convolution *conv, struct arrangement *way, int64_t weights) {
    way->lane_bytes = rounded_up(weights, 4) + PIECE_TRAILER;
    way->chunk_bytes = aligned_bytes(way->lanes * way->lane_bytes + gate_bytes(conv));
}

// A line of the window is one run, unless other groups or dilation leave gaps in it.
static bool cut_filters(const struct graph *g, const struct convolution *conv,
                        struct arrangement *way) {
    int64_t groups = conv->groups / way->merged;
    bool is_one_run = groups == 1 && (conv->x.dilation == 1 || way->pixels > 1);
    deal_lanes(g, way, conv->filters / groups * way->pixels, groups);
    way->spans = is_one_run ? 1 : conv->x.kernel;
    way->whole_run = conv->channels / groups *
                     (is_one_run ? (way->pixels - 1) * conv->x.stride + window_reach(&conv->x) : 1);
    way->slot_bytes = lrm_room(g, conv) / 2 / LRM_BANK_BYTES * LRM_BANK_BYTES;
    int64_t room = least_of(way->slot_bytes, usable_ocm(g) / CHUNKS_IN_OCM / way->lanes / 4 * 4);
    int64_t longest = (room - PIECE_TRAILER) / conv->y.kernel;
    if (longest < 1)
        return false;
    int64_t even = divide_up(way->whole_run, divide_up(way->whole_run, longest));
    way->run = least_of(rounded_up(even, g->request->machine.m), least_of(longest, way->whole_run));
    way->cuts = divide_up(way->whole_run, way->run);
    size_pieces(conv, way, way->run * conv->y.kernel);
    return true;
}

static bool hold_channels(const struct graph *g, const struct convolution *conv,
                          struct arrangement *way) {
    int64_t reach = window_reach(&conv->x);
    int64_t column_bytes = conv->y.kernel * device_bytes(conv->element);
    if (reach > LRM_IN_BANKS)
        return false;
    deal_lanes(g, way, conv->filters, 1);
    way->spans = way->cuts = 1;
    way->run = way->whole_run = reach * conv->y.kernel;
    size_pieces(conv, way, way->run);
    way->slot_bytes = rounded_up(way->lane_bytes, LRM_BANK_BYTES);
    int64_t columns = (lrm_room(g, conv) - 2 * way->slot_bytes) / column_bytes;
    if (columns < reach)
        return false;
    way->held_columns = least_of(conv->x.output, (columns - reach) / conv->x.stride + 1);
    int64_t needed = (way->held_columns - 1) * conv->x.stride + reach;
    way->held_lines = way->held_columns == conv->x.output ? columns / needed : 1;
    return true;
}

// For one block, and that many rows.
static double block_cycles(const struct graph *g, const struct convolution *conv,
                           const struct arrangement *way, double rows) {
    const epu_config *machine = &g->request->machine;
    double bytes = (double)device_bytes(conv->element), taps = (double)conv->y.kernel;
    double items = rows * (double)conv->x.output / (double)way->pixels;
    double products = ceil((double)way->run * bytes / machine->m);
    double pieces = (double)(way->spans * way->cuts);
    if (way->held_lines) {
        double loads = (double)((conv->x.output - 1) * conv->x.stride + window_reach(&conv->x)) *
                       rows * taps * bytes * machine->n / 4;
        return loads + items * fmax(products, cycles_to_start + cycles_to_finish) +
               cycles_for_a_sweep * ceil(rows / (double)way->held_lines);
    }
    double issue = cycles_to_start + cycles_for_a_tap * taps + cycles_to_finish / pieces;
    double queue = items * machine->n * (2 - 1 / pieces);
    double stream = way->blocks * way->spans * way->cuts > 1 ? 1 : 0;
    double transfer = stream * (double)way->chunk_bytes / machine->dma_port_bytes;
    queue += stream * (double)way->lane_bytes * machine->n / 4;
    double work = cycles_for_a_sweep + fmax(items * fmax(products * taps, issue), queue);
    return pieces * fmax(work, transfer);
}

static double part_cycles(const struct graph *g, const struct convolution *conv,
                          const struct arrangement *way) {
    const epu_config *machine = &g->request->machine;
    double rows = (double)way->part_rows * (double)conv->y.output / (double)result_rows(conv);
    struct lines lines = image_lines(conv);
    double elements = ((rows - 1) * (double)lines.stride + (double)window_reach(&conv->y)) *
                      (double)(conv->x.input * conv->channels);
    double rounding = elements * cycles_to_round / (double)pes_of(g);
    double arrival = machine->cores > 1 ? elements * 2 / machine->dma_port_bytes : 0;
    // The layer before often hides this.
    double first_chunk = ((double)way->lane_bytes * machine->n / 4 +
                          (double)way->chunk_bytes / machine->dma_port_bytes) /
                         4;
    return first_chunk +
           (double)conv->images *
               (rounding + arrival + (double)way->part_blocks * block_cycles(g, conv, way, rows));
}

// A pool needs all of a pixel's lanes, so then only the rows are shared out.
static void share_out(const struct graph *g, struct convolution *conv, struct arrangement way,
                      struct arrangement *best) {
    int64_t cores = g->request->machine.cores, rows = result_rows(conv);
    int64_t most_shares = conv->epilogue.pool ? 1 : least_of(cores, way.blocks);
    // Zeros cost energy and room, so they must save more than a few sweeps.
    bool has_more_zeros = way.merged * way.pixels > best->merged * best->pixels;
    double to_beat = has_more_zeros ? best->cycles - 4 * cycles_for_a_sweep : best->cycles;
    for (int64_t shares = 1; shares <= most_shares; shares++) {
        way.part_blocks = divide_up(way.blocks, shares);
        way.shares = divide_up(way.blocks, way.part_blocks);
        way.part_rows = divide_up(rows, cores / shares);
        way.parts = way.shares * divide_up(rows, way.part_rows);
        conv->arrangement = way;
        way.cycles = part_cycles(g, conv, &way);
        if (way.cycles < to_beat && least_work(conv) <= usable_ocm(g)) {
            *best = way;
            to_beat = way.cycles;
        }
    }
}

// Sizes past these would overflow the routine's addresses, or the limit on weights.
static bool is_of_modest_size(const struct convolution *conv, const struct arrangement *way) {
    return (double)way->blocks * (double)(way->spans * way->cuts) * (double)way->chunk_bytes <
               (double)MAX_ELEMENTS &&
           conv->x.stride <= MAX_ELEMENTS / conv->channels / way->pixels;
}

static bool has_modest_window(const struct convolution *conv) {
    double line = (double)(conv->x.before + conv->x.input + window_reach(&conv->x) +
                           conv->x.output * conv->x.stride) *
                  (double)conv->channels;
    return 4 * line * (double)(window_reach(&conv->y) + conv->y.stride) < (double)MAX_ELEMENTS;
}

bool arrange(const struct graph *g, struct convolution *conv) {
    struct arrangement best = {.cycles = INFINITY}, way = {.merged = 1, .pixels = 1};
    int64_t most_lanes = 4 * pes_of(g), share = conv->filters / conv->groups;
    if (!has_modest_window(conv))
        return false;
    if (conv->groups > 1 && conv->groups == conv->channels && share == 1 &&
        hold_channels(g, conv, &way))
        share_out(g, conv, way, &best);
    for (int64_t merged = 1; merged == 1 || merged * share <= most_lanes; merged++)
        for (int64_t pixels = 1; conv->groups % merged == 0; pixels++) {
            way = (struct arrangement){.merged = merged, .pixels = pixels};
            if (pixels > 1 && (merged < conv->groups || pixels * conv->filters > most_lanes))
                break;
            if (conv->x.output % pixels == 0 && cut_filters(g, conv, &way) &&
                is_of_modest_size(conv, &way))
                share_out(g, conv, way, &best);
        }
    conv->arrangement = best;
    return best.cycles < INFINITY;
}
