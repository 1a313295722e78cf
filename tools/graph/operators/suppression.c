// NonMaxSuppression. How many boxes it keeps depends on the data, but a kernel's shapes are fixed.
// So the result has the rows that the model declares, or else the most that there can be.
#include "tools/graph/emit/emit.h"
#include "tools/graph/operators/node.h"

enum { BOXES, SCORES, THRESHOLDS };

struct suppression {
    int64_t most; // for each class
    bool has_centres, has_least_score;
};

// Whatever is in DDR gets a buffer.
static void write_input(struct writer *out, const char *name, struct tensor *x, int64_t bytes,
                        int64_t *used) {
    write_line(out, "    .%s = %s, .%s_buffer = %s,", name, place_of(out, x), name,
               take_work(out, used, x->place == PLACE_OCM ? 0 : bytes));
}

static void write_suppression(struct writer *out, const struct call *call) {
    const struct suppression *plan = call->plan;
    struct tensor *const *inputs = call->inputs.items, *result = call->outputs.items[0];
    const int64_t *size = inputs[SCORES]->shape.size;
    int64_t used = 0;
    write_line(out, "FIRST_CORE_ONLY;");
    write_line(out, "suppress_boxes(&(const struct suppression){");
    write_line(out,
               "    .batches = %" PRId64 ", .classes = %" PRId64 ", .count = %" PRId64
               ", .most = %" PRId64 ", .has_centres = %d, .has_least_score = %d,",
               size[0], size[1], size[2], plan->most, plan->has_centres, plan->has_least_score);
    write_input(out, "boxes", inputs[BOXES], 16 * size[2], &used);
    write_input(out, "scores", inputs[SCORES], 4 * size[2], &used);
    write_input(out, "thresholds", inputs[THRESHOLDS], 8, &used);
    write_line(out, "    .ranks = (int *)(%s),", take_work(out, &used, 4 * size[2]));
    write_line(out, "    .kept = (struct choice *)(%s),", take_work(out, &used, 12 * plan->most));
    write_line(out, "    .result = %s, .rows = %" PRId64 ", .is_padded = %d,",
               place_of(out, result), result->shape.size[0], result->is_padded);
    write_line(out, "});");
}

static struct tensor *pinned_reals(struct node *node, size_t index) {
    struct tensor *x = real_input(node, index);
    require_rank(node->g, x, 3, 3);
    return pinned_copy(node->g, converted(node->g, x, TYPE_F32));
}

static struct tensor *thresholds_of(struct node *node) {
    struct graph *g = node->g;
    struct expr *values[2];
    for (size_t i = 0; i < 2; i++)
        values[i] = optional_input(node, 3 + i) ? only_element(g, real_input(node, 3 + i))
                                                : expr_real(g, 0);
    return define_pinned(g, TYPE_F32, SHAPE(2),
                         expr_select(g, axes_of(g, SHAPE(2)).at[0], values[1], values[0]));
}

static struct tensor *new_result(struct node *node, int64_t most_rows) {
    enum type type = TYPE_I64;
    struct shape shape = SHAPE(most_rows + 1, 3);
    declared_output(node, 0, &type, &shape);
    bool is_padded = shape.rank != 2 || shape.size[0] > most_rows;
    struct tensor *result =
        new_tensor(node->g, TYPE_I64, SHAPE(is_padded ? most_rows : shape.size[0], 3));
    result->is_padded = is_padded && most_rows > 0;
    result->needs_ddr = true;
    return result;
}

static void lower_non_max_suppression(struct node *node) {
    struct graph *g = node->g;
    struct tensor *boxes = pinned_reals(node, 0), *scores = pinned_reals(node, 1);
    struct tensor *most = optional_input(node, 2);
    const int64_t *size = scores->shape.size;
    require_shape(g, boxes, SHAPE(size[0], size[2], 4));
    struct suppression *plan = NEW(g, struct suppression, 1);
    *plan = (struct suppression){
        least_of(greatest_of(most ? constant_integer(g, most) : 0, 0), size[2]),
        integer_attribute(node, "center_point_box", 0), optional_input(node, 4)};
    struct tensor *result = new_result(node, size[0] * size[1] * plan->most);
    struct call call = {
        .write = write_suppression, .header = "epu/graph_suppression.h", .plan = plan};
    isa_push(g->pool, &call.inputs, boxes);
    isa_push(g->pool, &call.inputs, scores);
    isa_push(g->pool, &call.inputs, thresholds_of(node));
    isa_push(g->pool, &call.outputs, result);
    if (result->shape.size[0])
        add_call(g, call);
    set_output(node, 0, result);
}

const struct operator_entry suppression_operators[] = {
    {"NonMaxSuppression", lower_non_max_suppression, 5,
     .note = "[Its result has a fixed size](graphs.md#shapes-and-constants). It runs on one core, "
             "and an image's boxes must fit in OCM"},
    {0},
};
