// Moves a window between DDR and OCM: its innermost whole axes are a row, the next axis is the rows
// of a 2-D transfer, and any others are loops.
#include "tools/graph/emit/emit.h"

enum { MOST_PENDING = 64 }; // of a window; a channel holds 4,096 transfers

struct level {
    struct expr *count;
    int64_t ocm_stride, ddr_stride;
};

struct expr *window_start(struct graph *g, const struct tile_window *window) {
    const struct tensor *x = window->tensor;
    struct shape strides = dense_strides(x->shape, x->inner_axis);
    struct expr *start = expr_integer(g, 0);
    for (int axis = 0; axis < x->shape.rank; axis++)
        start = FORMULA(g, "start + at * stride * bytes", start, window->origin.at[axis],
                        strides.size[axis], device_bytes(x->type));
    return start;
}

// From the innermost. The first counts bytes.
static int find_levels(struct graph *g, const struct tile_window *window, struct level *levels) {
    const struct tensor *x = window->tensor;
    struct shape strides = dense_strides(x->shape, x->inner_axis);
    int64_t bytes = device_bytes(x->type);
    int count = 1;
    levels[0] = (struct level){expr_integer(g, bytes), 1, 1};
    for (int position = x->shape.rank; position-- > 0;) {
        int axis = axis_at(position, x->shape.rank, x->inner_axis);
        if (window->extent.size[axis] == 1)
            continue;
        struct level level = {FORMULA(g, "min(extent, limit - origin)", window->extent.size[axis],
                                      window->limit.size[axis], window->origin.at[axis]),
                              window->strides.size[axis] * bytes, strides.size[axis] * bytes};
        struct level *last = &levels[count - 1];
        if (last->count->op == OP_CONSTANT &&
            level.ocm_stride == last->ocm_stride * last->count->least &&
            level.ddr_stride == last->ddr_stride * last->count->least)
            last->count = expr_binary(g, OP_MULTIPLY, level.count, last->count);
        else
            levels[count++] = level;
    }
    return count;
}

void write_transfer(struct writer *out, const struct tile_window *window, const char *name,
                    bool is_inward) {
    struct graph *g = out->g;
    struct level levels[MAX_RANK + 1];
    int count = find_levels(g, window, levels);
    const char *operand = operand_name(out, window->tensor), *counts[MAX_RANK + 1] = {0};
    struct expr *start = window_start(g, window);
    const char *ocm = graph_text(g, "(char *)%s", name),
               *ddr = graph_text(g, "%s_buffer, %s_at", operand, operand);
    if (!is_integer(start, 0))
        ddr = graph_text(g, "%s + %s", ddr, write_value(out, start));
    for (int i = 0; i < count; i++)
        counts[i] = write_bare_value(out, levels[i].count);
    int64_t transfers = 1;
    for (int i = count - 1; i >= 2; i--) {
        open_block(out, "for (int r%d = 0; r%d < %s; r%d++)", i, i, counts[i], i);
        ocm = graph_text(g, "%s + r%d * %" PRId64, ocm, i, levels[i].ocm_stride);
        ddr = graph_text(g, "%s + r%d * %" PRId64, ddr, i, levels[i].ddr_stride);
        transfers *= least_of(levels[i].count->greatest, MOST_PENDING + 1);
    }
    const char *way = is_inward ? "in" : "out",
               *ends = graph_text(g, "%s, %s", is_inward ? ocm : ddr, is_inward ? ddr : ocm);
    if (count == 1)
        write_line(out, "dma_%s_at(%s, %s);", way, ends, counts[0]);
    else
        write_line(out, "dma_%s_2d_at(%s, %s, %s, %" PRId64 ", %" PRId64 ");", way, ends, counts[0],
                   counts[1], is_inward ? levels[1].ocm_stride : levels[1].ddr_stride,
                   is_inward ? levels[1].ddr_stride : levels[1].ocm_stride);
    if (transfers > MOST_PENDING)
        write_line(out, "dma_wait_%s(%d);", way, MOST_PENDING);
    for (int i = 2; i < count; i++)
        close_block(out);
}
