// A convolution with constant weights and one or two spatial axes, as a call of the routine in
// <epu/convolution/layer.h>. The routine also does the cheap layers that follow it, in fixed point.
// Its images keep ONNX's order of axes, but their channels are innermost in memory.
#ifndef TOOLS_GRAPH_CONVOLUTION_CONVOLUTION_H
#define TOOLS_GRAPH_CONVOLUTION_CONVOLUTION_H

#include "tools/graph/operators/node.h"
#include "tools/graph/sequences/layers.h"

enum { GATE_BYTES = 4 * GATE_ENTRIES, LRM_BANK_BYTES = 256 };

// The call's inputs and outputs. The peaks spare a reader a pass over the image.
enum {
    CALL_IMAGE,
    CALL_IMAGE_PEAKS,
    CALL_RESIDUAL,
    CALL_RESIDUAL_PEAKS,
    CALL_FILTERS,
    CALL_INPUTS
};
enum { CALL_RESULT, CALL_RESULT_PEAKS };

// What becomes of a sum, in this order.
struct epilogue {
    float *scale, *bias; // for each filter
    struct tensor *residual;
    const struct gate *gate;
    bool rounds, is_odd; // to an integer; an odd one is added to it, so ties go to odd
    float least, greatest;
    bool adds_last;            // the residual comes here instead
    const struct window *pool; // a max pool, or NULL
};

// How the work lies on the PEs and the cores. A lane is the filter that one PE holds, a block is
// the lanes of the whole array, and a chunk is as much of a block as LRM takes at once.
struct arrangement {
    int64_t merged; // this many groups count as one, with zeros between them
    int64_t pixels; // each filter has this many lanes, shifted to serve neighbouring pixels
    int64_t lanes, group_blocks, blocks;

    // A lane has `spans` x `cuts` pieces. Each has a run of the image for each line of the window.
    int64_t spans, cuts, run, whole_run;
    int64_t lane_bytes, slot_bytes, chunk_bytes;
    int64_t held_columns, held_lines; // not 0 if each PE holds a channel of the image too

    int64_t part_rows, part_blocks, shares, parts;
    double cycles;
};

// Where a band's buffers are in OCM, if it needs them.
struct band_plan {
    int64_t rows;
    int64_t peaks, input, padded, residual, sums, unpooled, output, output_step, end;
};

struct convolution {
    struct stage *stage;
    int64_t images, channels, filters, groups;
    struct window_axis y, x; // with one spatial axis, that is y

    enum type element; // what the MAC units get of the image
    bool has_integer_input;
    bool is_planar; // it reads a graph's input as that lies, with the channels outermost
    float input_scale;
    int64_t input_zero;
    struct tensor *weights, *weight_scales; // the second only if the first is int8
    struct epilogue epilogue;

    struct arrangement arrangement;
    int64_t limit; // of a rounded image
    float gain, offset;

    struct band_plan band;
    int64_t layer;            // its place in a run of convolutions that share a feed of weights
    struct convolution *next; // in that run
};

// ---- lowering.c

// The convolution of `x` plus `bias`, which may be NULL. It is NULL if the routine does not suit.
struct tensor *convolution_by_routine(struct graph *g, struct tensor *x, struct tensor *weights,
                                      struct tensor *bias, const struct window *window,
                                      int64_t groups);
// NULL for any other kind of stage.
struct convolution *convolution_of(const struct stage *stage);
// The tensor whose element at the stage's own axes `x` is, or NULL.
struct tensor *loaded_in_place(struct graph *g, const struct expr *x, struct shape shape);
// Whether what is loaded, at the axes of the channel-last image `like`, can lie as that does.
bool can_read_as_image(struct graph *g, const struct expr *load, struct tensor *like);
// Makes it so, and returns the tensor.
struct tensor *read_as_image(struct graph *g, const struct expr *load, const struct tensor *like);
// A window's axis along the lines, or across them.
struct window_axis window_axis_of(const struct window *window, bool is_across);

static inline int64_t window_reach(const struct window_axis *axis) {
    return (axis->kernel - 1) * axis->dilation + 1;
}

// ---- transposed.c

// The same as convolution_by_routine, for a window whose input is spaced out.
struct tensor *spaced_convolution_by_routine(struct graph *g, struct tensor *x,
                                             struct tensor *weights, struct tensor *bias,
                                             const struct window *window, int64_t groups);

// ---- epilogues.c

// Gives each convolution the stages after it that the routine can do. It comes before fuse_stages.
void absorb_epilogues(struct graph *g);

// ---- arrangement.c

// Chooses the fastest arrangement that fits the machine. False if there is none.
bool arrange(const struct graph *g, struct convolution *conv);
// The LRM that any convolution takes.
int64_t convolution_lrm(const struct graph *g);
// The rows of the result, after any pool.
int64_t result_rows(const struct convolution *conv);

// ---- filters.c

// Settles the formats of images, and rounds and packs the weights. It comes after fuse_stages.
void prepare_convolutions(struct graph *g);

// ---- bands.c

// The lines of the image that the routine sees. It skips those that no window touches.
struct lines {
    int64_t count, stride, pitch, padded_size;
};

struct lines image_lines(const struct convolution *conv);
// The OCM that it needs, if all of its tensors are in DDR.
int64_t least_work(const struct convolution *conv);
// Places the buffers of each convolution. It comes after place_tensors.
void place_convolutions(struct graph *g);

// ---- job.c

void write_convolution(struct writer *out, const struct call *call);

#endif
