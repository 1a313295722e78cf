// Rounds a convolution's weights to int8, and packs them in the order in which the PEs load them.
// It also settles how images pass from one convolution to the next.
#include "tools/graph/convolution/convolution.h"
#include "tools/graph/plan/plan.h"

#include <math.h>
#include <string.h>

struct rounded_filters {
    int8_t *weights; // in ONNX's order
    int64_t size;    // of a filter
    struct trailer {
        float scale, bias;
    } * trailers;
};

// Returns the filter's scale. `reals` has room for the filter.
static float round_filter(struct graph *g, const struct convolution *conv, int64_t filter,
                          int64_t size, float *reals, int8_t *to) {
    if (conv->weight_scales) {
        memcpy(to, (const int8_t *)fold(g, conv->weights) + filter * size, (size_t)size);
        bool is_shared = shape_elements(conv->weight_scales->shape) == 1;
        return (float)constant_real(g, conv->weight_scales, is_shared ? 0 : filter);
    }
    read_reals(g, conv->weights, filter * size, size, reals);
    return round_to_bytes(reals, size, to);
}

// Unlike fmaxf, this passes a NaN on. The routine then gives NaNs too.
static float greater(float a, double b) {
    return b > a || isnan(b) ? (float)b : a;
}

// Also finds how large a result can be, and the range of an image for which no sum overflows.
static struct rounded_filters round_filters(struct graph *g, struct convolution *conv) {
    const struct epilogue *epilogue = &conv->epilogue;
    int64_t size = shape_elements(conv->weights->shape) / conv->filters;
    struct rounded_filters all = {isa_pool_array(g->pool, int8_t, (size_t)(conv->filters * size)),
                                  size, NEW(g, struct trailer, (size_t)conv->filters)};
    float *reals = isa_pool_array(g->pool, float, (size_t)size);
    conv->limit = type_facts(conv->element)->greatest;
    for (int64_t filter = 0; filter < conv->filters; filter++) {
        int8_t *weights = all.weights + filter * size;
        double scale = (double)round_filter(g, conv, filter, size, reals, weights) *
                       conv->input_scale * epilogue->scale[filter];
        int64_t sum = 0, magnitudes = 0;
        for (int64_t i = 0; i < size; i++) {
            sum += weights[i];
            magnitudes += weights[i] < 0 ? -weights[i] : weights[i];
        }
        // The image is padded with its zero point, which is taken out of the sums here.
        double bias = epilogue->bias[filter] - scale * (double)(sum * conv->input_zero);
        all.trailers[filter] = (struct trailer){magnitudes ? (float)scale : 0, (float)bias};
        conv->limit = least_of(conv->limit, INT32_MAX / greatest_of(magnitudes, 1));
        conv->gain = greater(conv->gain, fabs(scale) * (double)magnitudes);
        // The additions saturate, so a bias that turns a filter off need not cost the others range.
        bool is_harmless = bias < 0 && epilogue->least >= 0 && !epilogue->gate;
        conv->offset = greater(conv->offset, is_harmless ? 0 : fabs(bias));
    }
    conv->offset += fmaxf(epilogue->least, 0) + fmaxf(-epilogue->greatest, 0);
    forget_data(g, conv->weights);
    isa_pool_release(g->pool, reals);
    return all;
}

// The place of a weight in its lane, as a piece and a byte of that.
struct spot {
    int64_t piece, byte;
};

static struct spot spot_of(const struct convolution *conv, int64_t pixel, int64_t channel,
                           int64_t line, int64_t column) {
    const struct arrangement *way = &conv->arrangement;
    int64_t x = pixel * conv->x.stride + column * conv->x.dilation;
    if (way->held_lines)
        return (struct spot){0, x * conv->y.kernel + line};
    int64_t position = way->spans > 1 ? channel : x * conv->channels + channel;
    int64_t cut = position / way->run, run = least_of(way->run, way->whole_run - cut * way->run);
    return (struct spot){(way->spans > 1 ? column * way->cuts : 0) + cut,
                         line * run + position - cut * way->run};
}

// `lane` is its start in the block's first chunk.
static void pack_lane(const struct convolution *conv, const struct rounded_filters *all,
                      int64_t filter, int64_t pixel, int8_t *lane) {
    const struct arrangement *way = &conv->arrangement;
    int64_t channels = conv->channels / conv->groups,
            group = filter / (conv->filters / conv->groups);
    int64_t first = group % way->merged * channels;
    const int8_t *weight = all->weights + filter * all->size;
    for (int64_t channel = first; channel < first + channels; channel++)
        for (int64_t line = 0; line < conv->y.kernel; line++)
            for (int64_t column = 0; column < conv->x.kernel; column++) {
                struct spot spot = spot_of(conv, pixel, channel, line, column);
                lane[spot.piece * way->chunk_bytes + spot.byte] = *weight++;
            }
    for (int64_t piece = 0; piece < way->spans * way->cuts; piece++)
        memcpy(lane + piece * way->chunk_bytes + way->lane_bytes - sizeof(struct trailer),
               &all->trailers[filter], sizeof(struct trailer));
}

static void pack_filters(struct graph *g, void *recipe, void *data) {
    struct convolution *conv = recipe;
    int8_t *bytes = data;
    const struct arrangement *way = &conv->arrangement;
    struct rounded_filters all = round_filters(g, conv);
    int64_t pieces = way->spans * way->cuts, chunks = way->blocks * pieces;
    int64_t lanes = conv->filters * way->pixels;
    int64_t in_group = lanes / (way->blocks / way->group_blocks);
    for (int64_t i = 0; i < lanes; i++) {
        int64_t block = i / in_group * way->group_blocks + i % in_group / way->lanes;
        pack_lane(conv, &all, i % conv->filters, i / conv->filters,
                  bytes + block * pieces * way->chunk_bytes +
                      i % in_group % way->lanes * way->lane_bytes);
    }
    for (int64_t chunk = 0; conv->epilogue.gate && chunk < chunks; chunk++)
        memcpy(bytes + chunk * way->chunk_bytes + way->lanes * way->lane_bytes,
               conv->epilogue.gate->entries, GATE_BYTES);
    isa_pool_release(g->pool, all.weights);
}

// They are made as they are placed, so that only one layer's are held twice.
static struct tensor *packed_filters(struct graph *g, struct convolution *conv) {
    const struct arrangement *way = &conv->arrangement;
    int64_t bytes = way->blocks * way->spans * way->cuts * way->chunk_bytes;
    struct tensor *x = constant_tensor(g, TYPE_I8, SHAPE(bytes), NULL);
    x->fill = pack_filters;
    x->recipe = conv;
    return x;
}

// Gives the reader of an image its peaks, if a convolution makes it.
static void pass_peaks(struct graph *g, struct stage *reader, int image, int slot) {
    const struct tensor *x = reader->call->inputs.items[image];
    const struct convolution *conv = convolution_of(reader);
    int64_t elements =
        conv->images * (image == CALL_IMAGE ? conv->channels * conv->y.input * conv->x.input
                                            : conv->filters * conv->y.output * conv->x.output);
    struct convolution *maker = x && x->stages.count ? convolution_of(x->stages.items[0]) : NULL;
    // A reshape may cut the images elsewhere.
    if (!maker || maker->epilogue.rounds || maker->images != conv->images ||
        shape_elements(x->shape) != elements)
        return;
    tensor_list *outputs = &maker->stage->call->outputs;
    if (outputs->count == CALL_RESULT_PEAKS) {
        struct tensor *peaks =
            new_tensor(g, TYPE_I32, SHAPE(maker->images, maker->arrangement.parts));
        peaks->is_pinned = true;
        isa_push(g->pool, &peaks->stages, maker->stage);
        isa_push(g->pool, outputs, peaks);
    }
    struct tensor *peaks = reader->call->inputs.items[slot] = outputs->items[CALL_RESULT_PEAKS];
    isa_push(g->pool, &peaks->readers, reader);
}

// An image that will be rounded to 8 bits, or added to one that will, loses nothing by keeping only
// the high half of each float.
static bool may_be_halved(const struct tensor *x) {
    ISA_EACH (reader, &x->readers) {
        const struct convolution *conv = convolution_of(*reader);
        if (!conv || ((*reader)->call->inputs.items[CALL_IMAGE] == x
                          ? conv->element != TYPE_U8
                          : conv->epilogue.least < 0 || conv->epilogue.adds_last))
            return false;
    }
    return x->type == TYPE_F32;
}

void prepare_convolutions(struct graph *g) {
    for (size_t i = 0; i < g->stages.count; i++) {
        struct stage *stage = g->stages.items[i];
        struct convolution *conv = convolution_of(stage);
        if (!conv)
            continue;
        g->layer = stage->layer;
        struct tensor *result = stage->call->outputs.items[CALL_RESULT];
        result->type = may_be_halved(result) ? TYPE_U16 : result->type;
        pass_peaks(g, stage, CALL_IMAGE, CALL_IMAGE_PEAKS);
        pass_peaks(g, stage, CALL_RESIDUAL, CALL_RESIDUAL_PEAKS);
        stage->call->inputs.items[CALL_FILTERS] = packed_filters(g, conv);
        stage->call->least_work = least_work(conv);
        stage->call->held_lrm = convolution_lrm(g);
    }
    g->layer = NULL;
}
