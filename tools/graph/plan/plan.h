// The passes between lowering and writing C, in the order that they run.
#ifndef TOOLS_GRAPH_PLAN_PLAN_H
#define TOOLS_GRAPH_PLAN_PLAN_H

#include "tools/graph/ir/ir.h"

#define AXIS_VARIABLES (UINT64_C(0xff) << VARIABLE_AXIS)
#define TILE_VARIABLES (UINT64_C(0xff) << VARIABLE_TILE)
#define VARIABLES_IN_A_TILE (UINT64_MAX << VARIABLE_LOCAL)

// ---- blocks.c

void find_blocks(struct graph *g);

// ---- fuse.c: leaves in the graph only the stages that the device must run

enum { MAX_FUSED_TEXT = 60 }; // of the list of nodes in a layer's name

void fuse_stages(struct graph *g);
// For an earlier pass: notes which needed stages read each tensor, and returns those tensors.
tensor_list find_readers(struct graph *g);
void forget_readers(struct graph *g, tensor_list *read);

// ---- layout.c: chooses each tensor's innermost axis

void choose_layouts(struct graph *g);
// The axis that is `position`th in memory, from the outermost.
int axis_at(int position, int rank, int inner_axis);

// ---- constants.c: packs the weights

void place_constants(struct graph *g);

// ---- memory.c: puts each other tensor in OCM or DDR

void place_tensors(struct graph *g);
// The OCM that one stage may use for the parts of tensors that it brings in.
int64_t work_room(const struct graph *g);
// All the OCM that the plan may use, and all the LRM.
int64_t usable_ocm(const struct graph *g);
int64_t lrm_bytes(const struct graph *g);
int64_t tensor_bytes(const struct tensor *x);
int64_t aligned_bytes(int64_t bytes);

// ---- windows.c and tiles.c: cut a stage into tiles whose operands fit in OCM

// The box of a tensor that one tile touches. A tensor in OCM is its own window.
struct tile_window {
    struct tensor *tensor;
    bool is_read, is_written, is_sums;
    struct index origin;  // in terms of the tile's numbers
    struct shape extent;  // at most
    struct shape limit;   // the origin plus the extent stops here
    struct shape strides; // in elements
    uint64_t variables;   // of the origin
    int64_t work_offset;
};

// A loop over a tile's products, with its steps in elements.
struct product_loop {
    struct expr *count;
    int64_t left, right, sum;
};

// How the MAC units fill a tile's sums. The loops are those of struct epu_dots.
struct product {
    struct expr *left, *right; // fetches of the first elements
    size_t sums;               // the window
    struct product_loop columns, run, taps, rows, lines;
    struct product_loop outer[2 * MAX_RANK]; // one whose `sum` is 0 adds to the same sums
    int outer_count;
};

struct tiling {
    const struct stage *stage;
    struct shape tile, counts;
    int inner_axis;
    ISA_VECTOR(struct tile_window) windows;
    struct expr *value, *place; // both with fetches for loads; the second is where it goes
    bool has_product;
    struct product product;
    int64_t bytes;
    double cycles;
};

struct tiling choose_tiling(struct graph *g, const struct stage *stage);
// Fills in all of a tiling but its cycles.
struct tiling tile_stage(struct graph *g, const struct stage *stage, struct shape tile);
struct expr *tile_number(struct graph *g, const struct tiling *tiling, int axis);
struct expr *tile_position(struct graph *g, const struct tiling *tiling, int axis);
// The size of the present tile, which at the end of an axis may be less.
struct expr *tile_size(struct graph *g, const struct tiling *tiling, int axis);
struct shape dense_strides(struct shape shape, int inner_axis);
// Splits a count into a position on each axis of a box.
struct index split_count(struct graph *g, struct expr *count, struct shape box, int inner_axis);
// Adds a window for the sums of a tile, and returns the fetch of the present one.
struct expr *add_sums_window(struct graph *g, struct tiling *tiling, enum kind kind, int column);

static inline bool is_transferred(const struct tile_window *window) {
    return !window->is_sums && window->tensor->place != PLACE_OCM;
}

// ---- products.c

// The axis of a stage along which its product's columns are dealt to the PEs, or -1.
int column_axis(const struct stage *stage);
// Replaces a tiled OP_DOT by a fetch of its sums, or by plain arithmetic if it does not suit.
struct expr *plan_product(struct graph *g, struct tiling *tiling, struct expr *dot, int column);

static inline bool is_in_ddr(const struct tensor *x) {
    return x && x->place != PLACE_OCM;
}

#endif
