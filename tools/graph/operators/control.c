// If, Loop and Scan. They are unrolled, so what steers them must be known while compiling.
#include "tools/graph/operators/node.h"

enum { MAX_TURNS = 1 << 14 };

static void lower_if(struct node *node) {
    bool holds = constant_integer(node->g, input(node, 0));
    find_attribute(node, holds ? "else_branch" : "then_branch");
    tensor_list outputs =
        lower_subgraph(node, holds ? "then_branch" : "else_branch", (tensor_list){0});
    for (size_t i = 0; i < outputs.count; i++)
        set_output(node, i, outputs.items[i]);
}

// The body's results are those that it carries to the next turn, then those that are collected.
struct turns {
    tensor_list carried;
    tensor_list *collected; // for each of the node's outputs
    int64_t count;
};

static struct turns start_turns(struct node *node, size_t first, size_t end) {
    struct turns turns = {.collected = NEW(node->g, tensor_list, node->output_count)};
    for (size_t i = first; i < end; i++)
        isa_push(node->g->pool, &turns.carried, input(node, i));
    return turns;
}

static void push_carried(struct graph *g, tensor_list *inputs, const struct turns *turns) {
    ISA_EACH (value, &turns->carried)
        isa_push(g->pool, inputs, *value);
}

// Returns the body's results, of which the first `skipped` are not the node's.
static tensor_list take_turn(struct node *node, struct turns *turns, tensor_list inputs,
                             size_t skipped) {
    struct graph *g = node->g;
    REQUIRE(g, turns->count++ < MAX_TURNS, "it takes more than %d turns, which is the limit",
            MAX_TURNS);
    tensor_list results = lower_subgraph(node, "body", inputs);
    REQUIRE(g,
            results.count == skipped + node->output_count &&
                node->output_count >= turns->carried.count,
            "its outputs do not match its body's");
    for (size_t i = 0; i < node->output_count; i++)
        if (i < turns->carried.count)
            turns->carried.items[i] = results.items[skipped + i];
        else
            isa_push(g->pool, &turns->collected[i], results.items[skipped + i]);
    return results;
}

static int64_t listed_or_zero(struct node *node, const char *name, size_t index) {
    struct integers list = integers_attribute(node, name);
    return index < (size_t)list.count ? list.items[index] : 0;
}

static void finish_turns(struct node *node, const struct turns *turns) {
    struct graph *g = node->g;
    find_attribute(node, "body");
    for (size_t i = 0; i < node->output_count; i++) {
        if (i < turns->carried.count) {
            set_output(node, i, turns->carried.items[i]);
            continue;
        }
        REQUIRE(g, turns->count, "it takes no turn, so the shape of what it collects is not known");
        tensor_list parts = turns->collected[i], ordered = {0};
        size_t number = i - turns->carried.count;
        bool is_reversed = listed_or_zero(node, "scan_output_directions", number);
        for (size_t k = 0; k < parts.count; k++)
            isa_push(g->pool, &ordered, parts.items[is_reversed ? parts.count - 1 - k : k]);
        int axis = checked_axis(g, listed_or_zero(node, "scan_output_axes", number),
                                parts.items[0]->shape.rank + 1);
        set_output(node, i, stacked(g, ordered, axis));
    }
}

static struct tensor *scalar(struct graph *g, enum type type, int64_t value) {
    return define(g, type, (struct shape){0}, expr_integer(g, value));
}

static void lower_loop(struct node *node) {
    struct graph *g = node->g;
    int64_t most = optional_input(node, 0) ? constant_integer(g, input(node, 0)) : INT64_MAX;
    struct tensor *goes_on = optional_input(node, 1);
    struct turns turns = start_turns(node, 2, node->input_count);
    while (turns.count < most && (!goes_on || constant_integer(g, goes_on))) {
        tensor_list inputs = {0};
        isa_push(g->pool, &inputs, scalar(g, TYPE_I64, turns.count));
        isa_push(g->pool, &inputs, scalar(g, TYPE_BOOL, 1));
        push_carried(g, &inputs, &turns);
        tensor_list results = take_turn(node, &turns, inputs, 1);
        goes_on = goes_on ? results.items[0] : NULL;
    }
    finish_turns(node, &turns);
}

static int scanned_axis(struct node *node, size_t first, size_t index) {
    return checked_axis(node->g, listed_or_zero(node, "scan_input_axes", index - first),
                        input(node, index)->shape.rank);
}

static void lower_scan(struct node *node) {
    struct graph *g = node->g;
    REQUIRE(g, node->opset >= 9, "its form in opset 8 is not supported");
    int64_t scanned = required_integer(node, "num_scan_inputs");
    REQUIRE(g, scanned > 0 && (size_t)scanned <= node->input_count,
            "its `num_scan_inputs` is out of range");
    size_t first = node->input_count - (size_t)scanned;
    struct turns turns = start_turns(node, 0, first);
    int64_t length = input(node, first)->shape.size[scanned_axis(node, first, first)];
    while (turns.count < length) {
        tensor_list inputs = {0};
        push_carried(g, &inputs, &turns);
        for (size_t i = first; i < node->input_count; i++) {
            int axis = scanned_axis(node, first, i);
            bool is_reversed = listed_or_zero(node, "scan_input_directions", i - first);
            REQUIRE(g, input(node, i)->shape.size[axis] == length, "its inputs differ in length");
            isa_push(g->pool, &inputs,
                     picked(g, input(node, i), axis,
                            is_reversed ? length - 1 - turns.count : turns.count));
        }
        take_turn(node, &turns, inputs, 0);
    }
    finish_turns(node, &turns);
}

const struct operator_entry control_operators[] = {
    {"If", lower_if, 1, .note = "Its condition must be known while compiling"},
    {"Loop", lower_loop, ANY_NUMBER,
     .note =
         "Unrolled, for up to 16,384 turns. Its count and condition must be known while compiling"},
    {"Scan", lower_scan, ANY_NUMBER, .note = "Unrolled, for up to 16,384 turns"},
    {0},
};
