// A transposed convolution, without the zeros that its stride puts between the input's pixels.
//
// With a stride of s, a pixel of the result meets only every s-th tap, and which ones depends on
// its position modulo s: its phase. So each phase is a plain convolution with a smaller kernel. All
// become one, with a set of filters for each phase, whose results are then interleaved.
#include "tools/graph/convolution/convolution.h"

enum { MOST_PHASES = 1024 };

static struct window_axis plain_axis(const struct window_axis *axis) {
    int64_t before = greatest_of(axis->before, 0) / axis->spacing;
    int64_t last = greatest_of(axis->spacing + window_reach(axis) - 2 - axis->before, 0);
    return (struct window_axis){.input = axis->input,
                                .output = divide_up(axis->output, axis->spacing),
                                .kernel = before + last / axis->spacing + 1,
                                .stride = 1,
                                .dilation = 1,
                                .before = before,
                                .spacing = 1};
}

// The new filters are in the order of group, phase, and filter in the group.
static struct expr *old_filter(struct graph *g, struct expr *filter, int64_t share,
                               int64_t phases) {
    return FORMULA(g, "filter / (share * phases) * share + filter % share", filter, share, phases);
}

static struct tensor *phased_weights(struct graph *g, struct tensor *weights,
                                     const struct window *window, const struct window *plain,
                                     int64_t share, int64_t phases) {
    struct shape shape = with_size(g, weights->shape, 0, weights->shape.size[0] * phases);
    for (int i = 0; i < plain->count; i++)
        shape.size[2 + i] = plain->axes[i].kernel;
    struct index index = axes_of(g, shape);
    struct expr *phase = FORMULA(g, "filter / share % phases", index.at[0], share, phases);
    struct expr *exists = expr_integer(g, 1);
    index.at[0] = old_filter(g, index.at[0], share, phases);
    for (int i = window->count; i-- > 0;) {
        const struct window_axis *axis = &window->axes[i];
        struct expr *at =
            FORMULA(g, "(tap - first) * spacing + before - phase % spacing", index.at[2 + i],
                    plain->axes[i].before, axis->spacing, axis->before, phase);
        exists = FORMULA(g, "exists && at >= 0 && at < reach && max(at, 0) % dilation == 0", exists,
                         at, window_reach(axis), axis->dilation);
        index.at[2 + i] = FORMULA(g, "clamp(at, 0, reach - 1) / dilation", at, window_reach(axis),
                                  axis->dilation);
        phase = FORMULA(g, "phase / spacing", phase, axis->spacing);
    }
    return define(g, weights->type, shape,
                  FORMULA(g, "exists ? weight : 0", exists, load(g, weights, index)));
}

static struct tensor *interleaved(struct graph *g, struct tensor *x, const struct window *window,
                                  int64_t share, int64_t phases) {
    struct shape shape = window_output(g, window, x->shape.size[0], x->shape.size[1] / phases);
    struct index index = axes_of(g, shape);
    struct expr *phase = expr_integer(g, 0);
    for (int i = 0; i < window->count; i++) {
        int64_t spacing = window->axes[i].spacing;
        phase = FORMULA(g, "phase * spacing + at % spacing", phase, spacing, index.at[2 + i]);
        index.at[2 + i] = FORMULA(g, "at / spacing", index.at[2 + i], spacing);
    }
    index.at[1] = FORMULA(g, "(filter / share * phases + phase) * share + filter % share",
                          index.at[1], share, phases, phase);
    return define(g, x->type, shape, load(g, x, index));
}

struct tensor *spaced_convolution_by_routine(struct graph *g, struct tensor *x,
                                             struct tensor *weights, struct tensor *bias,
                                             const struct window *window, int64_t groups) {
    struct window plain = {.count = window->count};
    int64_t filters = weights->shape.size[0], phases = 1;
    double taps = 1, pixels = (double)x->shape.size[0];
    for (int i = 0; i < window->count && phases <= MOST_PHASES; i++) {
        plain.axes[i] = plain_axis(&window->axes[i]);
        phases *= window->axes[i].spacing;
        taps *= (double)plain.axes[i].kernel;
        pixels *= (double)plain.axes[i].output;
    }
    double most = (double)MAX_ELEMENTS / (double)phases / (double)filters;
    if (phases > MOST_PHASES || !shape_elements(weights->shape) || pixels <= 0 || pixels > most ||
        taps * (double)weights->shape.size[1] > most ||
        (bias && !shapes_equal(bias->shape, SHAPE(filters))))
        return NULL;
    int64_t share = filters / groups;
    if (bias) {
        struct shape shape = SHAPE(filters * phases);
        struct expr *filter = old_filter(g, axes_of(g, shape).at[0], share, phases);
        bias = define(g, bias->type, shape, load(g, bias, INDEX(filter)));
    }
    struct tensor *result = convolution_by_routine(
        g, x, phased_weights(g, weights, window, &plain, share, phases), bias, &plain, groups);
    return result ? interleaved(g, result, window, share, phases) : NULL;
}
