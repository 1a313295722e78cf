// RNN, GRU and LSTM, unrolled. The input's share of the gates is one product for all steps. Each
// step's operands are pinned, so that all steps share the same generated functions.
#include "tools/graph/operators/node.h"

#include <string.h>

enum { X, W, R, B, LENGTHS, INITIAL_H, INITIAL_C, PEEPHOLES };

// One direction. The states are [batch, hidden].
struct cell {
    struct node *node;
    int direction, gates;
    struct shape shape;
    struct tensor *h, *c;
    struct tensor *recurrence[2], *own_bias; // a GRU's last gate has its own product and bias
    const char *activations[3];
};

static const char *activation_formula(struct node *node, int index, const char *otherwise) {
    const struct attribute *list = find_attribute(node, "activations");
    REQUIRE(node->g, !list || (list->texts && (size_t)index < list->count),
            "it has too few activations");
    const char *name = list ? list->texts[index] : otherwise;
    REQUIRE(node->g, !strcmp(name, "Sigmoid") || !strcmp(name, "Tanh") || !strcmp(name, "Relu"),
            "the activation `%s` is not supported", printable(node->g, name));
    return find_operator(name)->formula;
}

static struct expr *activate(const struct cell *cell, int which, struct expr *x) {
    return FORMULA(cell->node->g, cell->activations[which], x);
}

static struct expr *gate(const struct cell *cell, int which, struct expr *x) {
    struct node *node = cell->node;
    if (find_attribute(node, "clip"))
        x = FORMULA(node->g, "clamp(x, -limit, limit)", x, real_attribute(node, "clip", 0));
    return activate(cell, which, x);
}

static struct expr *part(const struct cell *cell, struct tensor *x, int number) {
    struct graph *g = cell->node->g;
    int64_t hidden = cell->shape.size[1];
    return element_in(g, sliced(g, x, x->shape.rank - 1, number * hidden, hidden), cell->shape);
}

// This direction's share of an input of [directions, parts x hidden], or zeros.
static struct tensor *vector_input(const struct cell *cell, size_t index, int64_t parts) {
    struct graph *g = cell->node->g;
    struct tensor *given = optional_input(cell->node, index);
    struct shape shape = SHAPE(parts * cell->shape.size[1]);
    if (!given)
        return define(g, TYPE_F32, shape, expr_real(g, 0));
    require_shape(g, given, with_new_axis(g, shape, 0, input(cell->node, W)->shape.size[0]));
    return picked(g, given, 0, cell->direction);
}

static struct expr *both_parts(const struct cell *cell, struct tensor *a, struct tensor *b,
                               int number) {
    return expr_binary(cell->node->g, OP_ADD, part(cell, a, number), part(cell, b, number));
}

static struct expr *step_lstm(struct cell *cell, struct tensor *inner, struct tensor *outer,
                              struct expr *is_live) {
    struct graph *g = cell->node->g;
    struct tensor *peepholes =
        optional_input(cell->node, PEEPHOLES) ? vector_input(cell, PEEPHOLES, 3) : NULL;
    struct expr *old = element(g, cell->c), *sums[4];
    for (int i = 0; i < 4; i++)
        sums[i] = both_parts(cell, inner, outer, i);
    for (int i = 0; peepholes && i <= 2; i += 2)
        sums[i] = FORMULA(g, "sum + peephole * c", sums[i], part(cell, peepholes, i), old);
    cell->c = define_pinned(g, TYPE_F32, cell->shape,
                            FORMULA(g, "is_live ? forget * old + admit * news : old", is_live,
                                    gate(cell, 0, sums[2]), old, gate(cell, 0, sums[0]),
                                    gate(cell, 1, sums[3])));
    if (peepholes)
        sums[1] = FORMULA(g, "sum + peephole * c", sums[1], part(cell, peepholes, 1),
                          element(g, cell->c));
    return expr_binary(g, OP_MULTIPLY, gate(cell, 0, sums[1]),
                       activate(cell, 2, element(g, cell->c)));
}

static struct expr *step_gru(struct cell *cell, struct tensor *inner, struct tensor *outer) {
    struct graph *g = cell->node->g;
    struct expr *reset = gate(cell, 0, both_parts(cell, inner, outer, 1)),
                *old = element(g, cell->h);
    bool resets_last = integer_attribute(cell->node, "linear_before_reset", 0);
    struct tensor *state =
        resets_last ? cell->h
                    : define(g, TYPE_F32, cell->shape, expr_binary(g, OP_MULTIPLY, reset, old));
    struct expr *sum =
        FORMULA(g, "x + (product + bias) * reset", part(cell, outer, 2),
                element(g, times_transposed(g, state, cell->recurrence[1])),
                part(cell, cell->own_bias, 0), resets_last ? reset : expr_real(g, 1));
    return FORMULA(g, "(1 - keep) * news + keep * old",
                   gate(cell, 0, both_parts(cell, inner, outer, 0)), gate(cell, 1, sum), old);
}

// Returns the step's output, which is 0 past a sequence's end.
static struct tensor *step(struct cell *cell, struct tensor *outer, int64_t time) {
    struct graph *g = cell->node->g;
    struct tensor *lengths = optional_input(cell->node, LENGTHS);
    struct expr *is_live = expr_integer(g, 1);
    if (lengths) {
        struct expr *live = FORMULA(g, "time < length", time,
                                    element(g, lengths = along_axis(g, lengths, cell->shape, 0)));
        is_live = element_in(g, define_pinned(g, TYPE_BOOL, lengths->shape, live), cell->shape);
    }
    struct tensor *inner = times_transposed(g, cell->h, cell->recurrence[0]);
    struct expr *next = cell->gates == 4   ? step_lstm(cell, inner, outer, is_live)
                        : cell->gates == 3 ? step_gru(cell, inner, outer)
                                           : gate(cell, 0, both_parts(cell, inner, outer, 0));
    cell->h =
        define_pinned(g, TYPE_F32, cell->shape, expr_select(g, is_live, next, element(g, cell->h)));
    return define(g, TYPE_F32, cell->shape,
                  FORMULA(g, "is_live ? h : 0", is_live, element(g, cell->h)));
}

static bool is_batch_first(struct node *node) {
    return integer_attribute(node, "layout", 0);
}

static struct tensor *initial_state(const struct cell *cell, size_t index) {
    struct graph *g = cell->node->g;
    struct tensor *given = optional_input(cell->node, index);
    int axis = is_batch_first(cell->node);
    if (!given)
        return define(g, TYPE_F32, cell->shape, expr_real(g, 0));
    require_shape(g, given,
                  with_new_axis(g, cell->shape, axis, input(cell->node, W)->shape.size[0]));
    return converted(g, picked(g, given, axis, cell->direction), TYPE_F32);
}

// Sets the cell up, and returns the input's share of the gates, with the biases that can join it.
static struct tensor *start(struct cell *cell, struct tensor *x) {
    struct node *node = cell->node;
    struct graph *g = node->g;
    int64_t hidden = cell->shape.size[1], width = cell->gates * hidden;
    int64_t joint = cell->gates == 3 ? 2 * hidden : width;
    int activations = cell->gates == 1 ? 1 : cell->gates - 1;
    for (int i = 0; i < activations; i++)
        cell->activations[i] = activation_formula(node, cell->direction * activations + i,
                                                  i == 0 && cell->gates > 1 ? "Sigmoid" : "Tanh");
    cell->h = initial_state(cell, INITIAL_H);
    cell->c = initial_state(cell, INITIAL_C);
    struct tensor *recurrence = picked(g, input(node, R), 0, cell->direction),
                  *bias = vector_input(cell, B, 2 * cell->gates);
    cell->recurrence[0] = sliced(g, recurrence, 0, 0, joint);
    cell->recurrence[1] = sliced(g, recurrence, 0, joint, width - joint);
    cell->own_bias = sliced(g, bias, 0, width + joint, width - joint);
    struct tensor *product = times_transposed(g, x, picked(g, input(node, W), 0, cell->direction));
    struct shape shape = product->shape;
    return define(g, TYPE_F32, shape,
                  FORMULA(g, "product + first + (at < joint ? second : 0)", element(g, product),
                          element_in(g, sliced(g, bias, 0, 0, width), shape),
                          axes_of(g, shape).at[2], joint,
                          element_in(g, sliced(g, bias, 0, width, width), shape)));
}

static struct tensor *run_direction(struct cell *cell, struct tensor *x, bool is_reversed) {
    struct graph *g = cell->node->g;
    struct tensor *outer = start(cell, x);
    int64_t steps = x->shape.size[0];
    REQUIRE(g, steps > 0 && steps <= MAX_STAGES, "its sequence is empty or too long");
    tensor_list outputs = {NEW(g, struct tensor *, (size_t)steps), (size_t)steps, 0};
    for (int64_t turn = 0; turn < steps; turn++) {
        int64_t time = is_reversed ? steps - 1 - turn : turn;
        outputs.items[time] = step(cell, pinned_copy(g, picked(g, outer, 0, time)), time);
    }
    return stacked(g, outputs, 0);
}

static void lower_recurrent(struct node *node) {
    enum { FORWARD, REVERSE, BOTH };
    struct graph *g = node->g;
    int way = choice_attribute(node, "direction", CHOICES("forward", "reverse", "bidirectional"));
    int gates = is_operator(node, "LSTM")  ? 4
                : is_operator(node, "GRU") ? 3
                                           : 1,
        directions = way == BOTH ? 2 : 1;
    struct tensor *x = real_input(node, X);
    require_rank(g, x, 3, 3);
    require_rank(g, real_input(node, R), 3, 3);
    x = with_axis_moved(g, x, is_batch_first(node), 0);
    int64_t hidden = integer_attribute(node, "hidden_size", input(node, R)->shape.size[2]);
    require_shape(g, real_input(node, W), SHAPE(directions, gates * hidden, x->shape.size[2]));
    require_shape(g, input(node, R), SHAPE(directions, gates * hidden, hidden));
    REQUIRE(g, !integer_attribute(node, "input_forget", 0), "`input_forget` is not supported");
    struct tensor *results[3][2];
    for (int direction = 0; direction < directions; direction++) {
        struct cell cell = {.node = node,
                            .direction = direction,
                            .gates = gates,
                            .shape = SHAPE(x->shape.size[1], hidden)};
        results[0][direction] = run_direction(&cell, x, way == REVERSE || direction == 1);
        results[1][direction] = cell.h;
        results[2][direction] = cell.c;
    }
    for (size_t i = 0; i < (gates == 4 ? 3 : 2); i++) {
        struct tensor *joined =
            stacked(g, (tensor_list){results[i], (size_t)directions, 0}, i == 0);
        if (is_batch_first(node))
            joined = with_axis_moved(g, joined, joined->shape.rank - 2, 0);
        set_output(node, i, converted(g, joined, x->type));
    }
}

#define NOTE "Unrolled. Its activations are Sigmoid, Tanh or Relu"

const struct operator_entry recurrent_operators[] = {
    {"GRU", lower_recurrent, 6, .note = NOTE},
    {"LSTM", lower_recurrent, 8, .note = NOTE ", and `input_forget` is 0"},
    {"RNN", lower_recurrent, 6, .note = NOTE},
    {0},
};
