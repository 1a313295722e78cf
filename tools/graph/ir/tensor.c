// Makes tensors and their stages.
#include "tools/graph/ir/ir.h"

enum { MAX_VIEW_SIZE = 96, MAX_IMMEDIATE_ELEMENTS = 64 };

struct tensor *new_tensor(struct graph *g, enum type type, struct shape shape) {
    struct shape nonzero = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        shape_append(g, &nonzero, shape.size[axis] ? shape.size[axis] : 1);
    REQUIRE(g, shape_elements(nonzero) <= MAX_ELEMENTS,
            "a tensor of shape %s is over the limit of %d elements", shape_text(g, shape),
            MAX_ELEMENTS);
    struct tensor *x = NEW(g, struct tensor, 1);
    *x = (struct tensor){.type = type, .shape = shape, .inner_axis = shape.rank - 1};
    x->is_constant = shape_elements(shape) == 0;
    return x;
}

struct tensor *constant_tensor(struct graph *g, enum type type, struct shape shape,
                               const void *data) {
    struct tensor *x = new_tensor(g, type, shape);
    x->data = data;
    x->is_constant = true;
    return x;
}

struct index axes_of(struct graph *g, struct shape shape) {
    struct index axes;
    for (int axis = 0; axis < MAX_RANK; axis++)
        axes.at[axis] =
            expr_variable(g, VARIABLE_AXIS + axis, axis < shape.rank ? shape.size[axis] : 1);
    return axes;
}

// An element of a small constant at a known index is that number.
static struct expr *immediate(struct graph *g, struct tensor *x, const struct index *index) {
    if (!x->is_constant || shape_elements(x->shape) > MAX_IMMEDIATE_ELEMENTS)
        return NULL;
    int64_t offset = 0;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const struct expr *at = index->at[axis];
        if (at->op != OP_CONSTANT || at->least < 0 || at->least >= x->shape.size[axis])
            return NULL;
        offset = offset * x->shape.size[axis] + at->least;
    }
    return expr_number(g, type_facts(x->type)->kind, read_element(x->type, fold(g, x), offset));
}

struct expr *load(struct graph *g, struct tensor *x, struct index index) {
    struct expr form = {
        .op = OP_LOAD, .kind = type_facts(x->type)->kind, .tensor = x, .count = x->shape.rank};
    if (shape_elements(x->shape) == 0)
        return expr_number(g, form.kind, (union number){0});
    for (int axis = 0; axis < x->shape.rank; axis++)
        form.arguments[axis] = index.at[axis] =
            x->shape.size[axis] == 1 ? expr_integer(g, 0) : expr_cast(g, index.at[axis], KIND_INT);
    if (x->view)
        return expr_substitute(g, x->view, VARIABLE_AXIS, &index);
    struct expr *number = immediate(g, x, &index);
    return number ? number : expr_intern(g, form);
}

void add_stage(struct graph *g, struct stage stage) {
    struct tensor *x = stage.target;
    if (shape_elements(stage.domain) == 0 || shape_elements(x->shape) == 0)
        return;
    REQUIRE(g, g->stages.count < MAX_STAGES, "the graph has more than %d steps, which is the limit",
            MAX_STAGES);
    stage.layer = g->layer;
    stage.position = g->stages.count;
    stage.value = expr_convert(g, stage.value, x->type);
    bool is_first = x->stages.count == 0, is_varying = stage.value->is_varying;
    for (int axis = 0; axis < x->shape.rank; axis++)
        is_varying |= stage.at.at[axis]->is_varying;
    x->is_constant = (is_first || x->is_constant) && !is_varying;
    x->is_non_negative = (is_first || x->is_non_negative) && stage.value->least >= 0;
    struct stage *kept = NEW(g, struct stage, 1);
    *kept = stage;
    isa_push(g->pool, &x->stages, kept);
    isa_push(g->pool, &g->stages, kept);
}

void give_meaning(struct graph *g, struct tensor *x, struct meaning meaning) {
    struct meaning *kept = NEW(g, struct meaning, 1);
    *kept = meaning;
    x->meaning = kept;
}

void add_call(struct graph *g, struct call call) {
    REQUIRE(g, g->stages.count < MAX_STAGES, "the graph has more than %d steps, which is the limit",
            MAX_STAGES);
    struct stage *stage = NEW(g, struct stage, 1);
    *stage = (struct stage){
        .layer = g->layer, .call = NEW(g, struct call, 1), .position = g->stages.count};
    *stage->call = call;
    ISA_EACH (output, &call.outputs) {
        (*output)->is_pinned = true;
        (*output)->is_constant = false;
        isa_push(g->pool, &(*output)->stages, stage);
    }
    isa_push(g->pool, &g->stages, stage);
}

struct tensor *define_pinned(struct graph *g, enum type type, struct shape shape,
                             struct expr *value) {
    struct tensor *x = new_tensor(g, type, shape);
    x->is_pinned = true;
    add_stage(
        g, (struct stage){.target = x, .domain = shape, .at = axes_of(g, shape), .value = value});
    return x;
}

static bool is_arithmetic_on_indices(const struct expr *x) {
    for (int i = 0; i < x->count; i++)
        if (!is_arithmetic_on_indices(x->arguments[i]))
            return false;
    return x->kind == KIND_INT && x->op != OP_LOAD && x->op != OP_REDUCE;
}

static bool only_rearranges(const struct expr *value) {
    if (value->op != OP_LOAD || value->size > MAX_VIEW_SIZE)
        return value->op == OP_CONSTANT;
    for (int i = 0; i < value->count; i++)
        if (!is_arithmetic_on_indices(value->arguments[i]))
            return false;
    return true;
}

struct tensor *define(struct graph *g, enum type type, struct shape shape, struct expr *value) {
    struct tensor *x = define_pinned(g, type, shape, value);
    x->is_pinned = false;
    if (x->stages.count && only_rearranges(x->stages.items[0]->value))
        x->view = x->stages.items[0]->value;
    return x;
}

expr_list stage_parts(struct graph *g, const struct stage *stage) {
    expr_list parts = {0};
    if (stage->call)
        return parts;
    expr_parts(g, stage->value, &parts);
    for (int axis = 0; stage->scatters && axis < stage->target->shape.rank; axis++)
        expr_parts(g, stage->at.at[axis], &parts);
    return parts;
}
