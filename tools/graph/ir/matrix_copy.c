// Folds a stage that only transposes a matrix of reals or rounds it to FP16. At `f16` and `f32` all
// of a model's weights take this way, which is many times quicker than evaluating them.
#include "tools/graph/ir/ir.h"

enum { TILE = 64 };

// A step is the distance in the source between neighbours along the rows' or the columns' axis.
struct matrix {
    struct tensor *source;
    int64_t rows, columns, start, row_step, column_step;
};

static bool add_axis(struct matrix *matrix, struct expr *position, int64_t stride, int rank) {
    struct linear sum = linear_of(position);
    matrix->start += sum.constant * stride;
    for (const struct term *term = sum.terms; term < sum.terms + sum.count; term++) {
        if (term->atom->op != OP_VARIABLE)
            return false;
        bool is_column = term->atom->value.integer == VARIABLE_AXIS + rank - 1;
        *(is_column ? &matrix->column_step : &matrix->row_step) += term->factor * stride;
    }
    return !sum.is_too_long;
}

static bool find_matrix(const struct stage *stage, struct matrix *matrix) {
    const struct tensor *x = stage->target;
    const struct expr *value = stage->value;
    int rank = x->shape.rank;
    if (x->type == TYPE_F16 && value->op == OP_HALF)
        value = value->arguments[0];
    if ((x->type != TYPE_F16 && x->type != TYPE_F32) || value->op != OP_LOAD || rank < 2 ||
        stage->scatters || !shapes_equal(stage->domain, x->shape))
        return false;
    *matrix = (struct matrix){.source = value->tensor,
                              .rows = x->shape.size[rank - 2],
                              .columns = x->shape.size[rank - 1]};
    int64_t stride = 1;
    for (int axis = value->count; axis-- > 0; stride *= value->tensor->shape.size[axis]) {
        struct expr *at = value->arguments[axis];
        if (at->least < 0 || at->greatest >= value->tensor->shape.size[axis] ||
            !add_axis(matrix, at, stride, rank))
            return false;
    }
    return matrix->rows * matrix->columns == shape_elements(x->shape) &&
           (matrix->row_step == 1 || matrix->column_step == 1);
}

static void read_tile(struct graph *g, const struct matrix *matrix, int64_t start, int64_t rows,
                      int64_t columns, float tile[TILE][TILE]) {
    for (int64_t row = 0; matrix->column_step == 1 && row < rows; row++)
        read_reals(g, matrix->source, start + row * matrix->row_step, columns, tile[row]);
    for (int64_t column = 0; matrix->column_step != 1 && column < columns; column++) {
        float run[TILE];
        read_reals(g, matrix->source, start + column * matrix->column_step, rows, run);
        for (int64_t row = 0; row < rows; row++)
            tile[row][column] = run[row];
    }
}

bool copies_matrix(const struct stage *stage) {
    return find_matrix(stage, &(struct matrix){0});
}

void copy_matrix(struct graph *g, const struct stage *stage, void *data) {
    struct matrix matrix = {0};
    find_matrix(stage, &matrix);
    float tile[TILE][TILE];
    for (int64_t top = 0; top < matrix.rows; top += TILE)
        for (int64_t left = 0; left < matrix.columns; left += TILE) {
            int64_t rows = least_of(TILE, matrix.rows - top);
            int64_t columns = least_of(TILE, matrix.columns - left);
            read_tile(g, &matrix, matrix.start + top * matrix.row_step + left * matrix.column_step,
                      rows, columns, tile);
            for (int64_t row = 0; row < rows; row++)
                store_reals(stage->target->type, data, (top + row) * matrix.columns + left, columns,
                            tile[row]);
        }
}
