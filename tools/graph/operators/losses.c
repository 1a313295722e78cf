// The losses, which an evaluation graph may end in.
#include "tools/graph/operators/node.h"

static void negative_log_likelihood(struct node *node, struct tensor *logs) {
    enum { MEAN, SUM, NONE };
    struct graph *g = node->g;
    struct tensor *labels = index_input(node, 1), *weights = optional_input(node, 2);
    int reduction = choice_attribute(node, "reduction", CHOICES("mean", "sum", "none"));
    int64_t classes = logs->shape.size[1];
    require_shape(g, labels, without_axes(logs->shape, 2));
    struct shape shape = with_size(g, logs->shape, 1, 1);
    struct expr *label = element(g, reshaped(g, labels, shape)), *counts = expr_integer(g, 1);
    if (find_attribute(node, "ignore_index"))
        counts = FORMULA(g, "label != ignored", label, integer_attribute(node, "ignore_index", 0));
    struct index at = with_position(
        axes_of(g, shape), 1,
        checked_position(g, FORMULA(g, "counts ? label : 0", counts, label), classes));
    struct expr *weight =
        weights ? load(g, along_axis(g, weights, logs->shape, 1), at) : expr_real(g, 1);
    struct expr *loss = FORMULA(g, "counts ? -x * weight : 0", counts, load(g, logs, at), weight);
    if (reduction == NONE) {
        set_output(node, 0, reshaped(g, define(g, logs->type, shape, loss), labels->shape));
        return;
    }
    unsigned all = (1u << shape.rank) - 1;
    struct expr *total = only_element(g, reduced(g, OP_ADD, shape, loss, all));
    if (reduction == MEAN)
        total = FORMULA(
            g, "total / weight", total,
            only_element(g, reduced(g, OP_ADD, shape,
                                    FORMULA(g, "counts ? weight : 0", counts, weight), all)));
    set_output(node, 0, define(g, logs->type, (struct shape){0}, total));
}

static void lower_loss(struct node *node) {
    struct tensor *x = real_input(node, 0);
    require_rank(node->g, x, 2, MAX_RANK);
    if (is_operator(node, "SoftmaxCrossEntropyLoss"))
        set_output(node, 1, x = log_softmax(node->g, x, 1));
    negative_log_likelihood(node, x);
}

const struct operator_entry loss_operators[] = {
    {"NegativeLogLikelihoodLoss", lower_loss, .most_inputs = 3},
    {"SoftmaxCrossEntropyLoss", lower_loss, .most_inputs = 3},
    {0},
};
