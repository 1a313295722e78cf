// A softmax along the last axis that is no part of attention, as over classes or experts.
#include "tools/graph/sequences/layers.h"

enum { LONGEST_ROW = 1 << 16 };

void recognise_softmax(struct graph *g, struct stage *stage) {
    struct tensor *y = stage->target;
    if (!y || !y->meaning || y->meaning->kind != MEANS_SOFTMAX || y->type != TYPE_F32 ||
        y->meaning->axes != 1u << (y->shape.rank - 1) || !is_row_major(y))
        return;
    int64_t length = y->shape.size[y->shape.rank - 1], count = shape_elements(y->shape) / length;
    if (length < 2 || length > LONGEST_ROW || !can_take_rows(g, length, false))
        return;
    struct shape shape = SHAPE(count, length);
    struct rows_step *step = NEW(g, struct rows_step, 1);
    *step = (struct rows_step){count, length, as_rows(g, as_matrix(g, y->meaning->x, shape), shape),
                               .normalised = y};
    become_call(g, stage, rows_call(g, step));
}
