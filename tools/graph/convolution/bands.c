// Places a convolution's buffers in the OCM that no tensor uses while it runs.
//
// A band takes the bottom of that room, with as many rows as fit. The top is the ring through which
// the filters stream, which <epu/convolution/feed.h> manages at run time.
#include "tools/graph/convolution/convolution.h"
#include "tools/graph/plan/plan.h"

enum { MOST_FED_LAYERS = 32 }; // as in feed.h

// The bytes in an element of the buffer for each tensor, or 0 if it is used where it lies.
struct staging {
    int64_t input, residual, output;
    int64_t result; // the bytes in an element of the result
};

struct lines image_lines(const struct convolution *conv) {
    const struct window_axis *y = &conv->y, *x = &conv->x;
    int64_t skip = y->kernel == 1 && !y->before && !conv->is_planar ? y->stride : 1;
    int64_t width =
        greatest_of(x->before + x->input, (x->output - 1) * x->stride + window_reach(x));
    return (struct lines){divide_up(y->input, skip), y->stride / skip,
                          x->input * (conv->is_planar ? 1 : conv->channels) * skip,
                          width * conv->channels};
}

static int64_t take(int64_t *at, int64_t bytes) {
    *at += aligned_bytes(bytes);
    return *at - aligned_bytes(bytes);
}

static struct band_plan lay_out(const struct convolution *conv, struct staging staging,
                                int64_t rows, int64_t at) {
    enum { PEAK_BYTES = 4 + 2 * 4 * 64 }; // its own, and those of two images from 64 cores
    const struct arrangement *way = &conv->arrangement;
    const struct window *pool = conv->epilogue.pool;
    struct lines lines = image_lines(conv);
    int64_t sum_rows = pool ? (rows - 1) * pool->axes[0].stride + pool->axes[0].kernel : rows;
    sum_rows = least_of(sum_rows, conv->y.output);
    int64_t count = (sum_rows - 1) * lines.stride + window_reach(&conv->y);
    int64_t pixels = sum_rows * conv->x.output;
    int64_t results =
        rows * (pool ? window_axis_of(pool, true).output : conv->x.output) * conv->filters;
    bool has_pieces = way->spans * way->cuts > 1;
    struct band_plan band = {.rows = rows, .peaks = take(&at, PEAK_BYTES)};
    band.input =
        take(&at, least_of(count, lines.count) * conv->x.input * conv->channels * staging.input);
    band.padded = take(&at, count * lines.padded_size * device_bytes(conv->element));
    band.residual = take(&at, results * staging.residual);
    band.sums = take(&at, has_pieces ? pixels / way->pixels * way->lanes * 4 : 0);
    band.unpooled = take(&at, pool ? pixels * conv->filters * staging.result : 0);
    band.output = take(&at, results * staging.output);
    band.output_step = at - band.output;
    if (rows < way->part_rows || conv->images > 1)
        take(&at, band.output_step);
    band.end = at;
    return band;
}

static int64_t filter_bytes(const struct convolution *conv) {
    const struct arrangement *way = &conv->arrangement;
    return least_of(way->part_blocks * way->spans * way->cuts, 2) * way->chunk_bytes;
}

int64_t least_work(const struct convolution *conv) {
    struct staging widest = {4, conv->epilogue.residual ? 4 : 0, 4, 4};
    return lay_out(conv, widest, 1, filter_bytes(conv)).end;
}

static int64_t staged_bytes(const struct tensor *x) {
    return x && x->place != PLACE_OCM ? device_bytes(x->type) : 0;
}

static struct staging staging_of(const struct convolution *conv) {
    const struct call *call = conv->stage->call;
    const struct tensor *result = call->outputs.items[CALL_RESULT];
    return (struct staging){staged_bytes(call->inputs.items[CALL_IMAGE]),
                            staged_bytes(call->inputs.items[CALL_RESIDUAL]), staged_bytes(result),
                            device_bytes(result->type)};
}

// Bands let transfers overlap the work, so an image in DDR has several even if one would fit. But
// each rounds its borders again, and streams the filters again if they do not all stay in LRM.
static int64_t ideal_rows(const struct graph *g, const struct convolution *conv) {
    const double cycles_for_a_band = 1500;
    const struct arrangement *way = &conv->arrangement;
    const epu_config *machine = &g->request->machine;
    struct staging staging = staging_of(conv);
    struct lines lines = image_lines(conv);
    double line = (double)(conv->x.input * conv->channels), rows = (double)way->part_rows;
    double sums = rows * (double)conv->y.output / (double)result_rows(conv);
    double moved =
        (sums * (double)lines.stride * line * (double)staging.input +
         rows * (double)(conv->x.output * conv->filters * staging.output) / (double)way->shares) /
        machine->dma_port_bytes;
    double again = (double)(way->part_blocks * way->spans * way->cuts * way->chunk_bytes) /
                   machine->dma_port_bytes;
    double border = (double)(window_reach(&conv->y) - lines.stride) * line * 8 /
                    (double)(machine->n * machine->n);
    if (conv->epilogue.pool)
        border += way->cycles / sums;
    bool stays = way->part_blocks * way->spans * way->cuts <= 2;
    int64_t bands = 1;
    while (bands < way->part_rows &&
           moved / (double)(bands * (bands + 1)) > cycles_for_a_band + border &&
           (stays || again * (double)(bands + 1) < way->cycles / 2))
        bands++;
    return divide_up(way->part_rows, bands);
}

// The most rows, up to `most`, that fit in that much room. It is 0 if none does.
static int64_t rows_that_fit(const struct convolution *conv, int64_t most, int64_t room) {
    int64_t fits = 0;
    for (int64_t step = INT64_C(1) << 30; step > 0; step /= 2)
        if (fits + step < most && lay_out(conv, staging_of(conv), fits + step, 0).end <= room)
            fits += step;
    return lay_out(conv, staging_of(conv), most, 0).end <= room ? most : fits;
}

// Room for the next layer's first chunk is worth a few more bands, but not many.
static int64_t band_rows(const struct graph *g, const struct convolution *conv) {
    int64_t room = usable_ocm(g) - conv->stage->call->free_from - filter_bytes(conv);
    int64_t ideal = ideal_rows(g, conv), most = rows_that_fit(conv, ideal, room);
    int64_t fewer =
        conv->next ? rows_that_fit(conv, ideal, room - conv->next->arrangement.chunk_bytes) : most;
    return 3 * fewer >= most ? fewer : most;
}

static void place_band(struct graph *g, struct convolution *conv) {
    int64_t most = band_rows(g, conv), rows = conv->arrangement.part_rows;
    REQUIRE(g, most > 0, "one row of its result does not fit in OCM");
    conv->band = lay_out(conv, staging_of(conv), divide_up(rows, divide_up(rows, most)),
                         conv->stage->call->free_from);
    g->work_bytes = greatest_of(g->work_bytes, usable_ocm(g) - g->activation_bytes);
}

// A feed reads all its layers' filters from one buffer.
static int bank_of(const struct convolution *conv) {
    return conv->stage->call->inputs.items[CALL_FILTERS]->bank;
}

void place_convolutions(struct graph *g) {
    for (size_t i = 0; i < g->stages.count; i++) {
        struct convolution *conv = convolution_of(g->stages.items[i]);
        if (!conv)
            continue;
        struct convolution *next =
            i + 1 < g->stages.count ? convolution_of(g->stages.items[i + 1]) : NULL;
        if (next && conv->layer + 1 < MOST_FED_LAYERS && bank_of(next) == bank_of(conv))
            conv->next = next;
        if (conv->next)
            conv->next->layer = conv->layer + 1;
        g->layer = conv->stage->layer;
        place_band(g, conv);
    }
    g->layer = NULL;
}
