// Evaluates stages while compiling, for constants and shapes. It takes a batch of indices at a
// time, since it may have to go through every weight of a model.
#include "tools/graph/ir/ir.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LANES = 128, MOST_KEPT_ELEMENTS = 1 << 20 };
#define MAX_FOLDING_WORK (INT64_C(1) << 36) // scalar operations
#define MAX_FOLDED_BYTES (INT64_C(1) << 31)

struct batch {
    uint64_t time; // when it was computed
    union number lanes[LANES];
};

struct folder {
    struct graph *g;
    int lanes;
    uint64_t now, changed[64]; // when each variable last did
};

static union number *lanes_of(const struct expr *x) {
    return ((struct batch *)x->note)->lanes;
}

static bool is_current(const struct folder *folder, const struct expr *x) {
    uint64_t time = ((struct batch *)x->note)->time;
    for (uint64_t left = x->variables; left; left &= left - 1)
        if (folder->changed[__builtin_ctzll(left)] > time)
            return false;
    return time > 0;
}

static void mark_changed(struct folder *folder, const struct expr *variable) {
    folder->changed[__builtin_ctzll(variable->variables)] = ++folder->now;
}

static int64_t offset_in(struct folder *folder, const struct tensor *x, struct expr *const *at,
                         int lane) {
    int64_t offset = 0;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int64_t position = lanes_of(at[axis])[lane].integer;
        REQUIRE(folder->g, position >= 0 && position < x->shape.size[axis],
                "an index is outside a tensor of shape %s", shape_text(folder->g, x->shape));
        offset = offset * x->shape.size[axis] + position;
    }
    return offset;
}

static union number evaluate_lane(struct folder *folder, const struct expr *x, int lane) {
    struct expr *const *of = x->arguments;
    switch (x->op) {
    case OP_CONSTANT:
        return x->value;
    case OP_LOAD:
        return read_element(x->tensor->type, x->tensor->data,
                            offset_in(folder, x->tensor, of, lane));
    case OP_CHECK:
        REQUIRE(folder->g, lanes_of(of[1])[lane].integer, "%s", x->text);
        return lanes_of(of[0])[lane];
    case OP_QUANTISE:
        return (union number){lrintf(
            fmaxf((float)x->least, fminf(lanes_of(of[0])[lane].real * lanes_of(of[1])[lane].real,
                                         (float)x->greatest)))};
    case OP_DEQUANTISE:
        return (union number){.real = (float)lanes_of(of[0])[lane].integer *
                                      lanes_of(of[1])[lane].real * lanes_of(of[2])[lane].real};
    case OP_DOT:
        return lanes_of(of[0])[lane];
    case OP_SELECT:
        return lanes_of(of[lanes_of(of[0])[lane].integer ? 1 : 2])[lane];
    default:
        return compute_number(x, lanes_of(of[0])[lane], lanes_of(of[x->count - 1])[lane]);
    }
}

static void evaluate(struct folder *folder, struct expr *x);

static void evaluate_reduction(struct folder *folder, struct expr *x) {
    struct expr *variable = x->arguments[0], *body = x->arguments[1];
    struct expr step = {.op = (enum op)x->value.integer, .kind = x->kind};
    union number *total = lanes_of(x), *term = lanes_of(body);
    for (int64_t turn = 0; turn <= variable->greatest; turn++) {
        for (int lane = 0; lane < folder->lanes; lane++)
            lanes_of(variable)[lane].integer = turn;
        mark_changed(folder, variable);
        evaluate(folder, body);
        for (int lane = 0; lane < folder->lanes; lane++)
            total[lane] = turn ? compute_number(&step, total[lane], term[lane]) : term[lane];
    }
}

static void evaluate(struct folder *folder, struct expr *x) {
    if (x->op == OP_VARIABLE || is_current(folder, x))
        return;
    if (x->op == OP_REDUCE) {
        evaluate_reduction(folder, x);
    } else {
        for (int i = 0; i < x->count; i++)
            evaluate(folder, x->arguments[i]);
        for (int lane = 0; lane < folder->lanes; lane++)
            lanes_of(x)[lane] = evaluate_lane(folder, x, lane);
    }
    ((struct batch *)x->note)->time = folder->now;
}

// Gives the axes their next values, counting in `position`.
static void advance(struct folder *folder, struct shape domain, const struct index *axes,
                    int64_t *position) {
    for (int lane = 0; lane < folder->lanes; lane++) {
        for (int axis = 0; axis < domain.rank; axis++)
            lanes_of(axes->at[axis])[lane].integer = position[axis];
        for (int axis = domain.rank; axis-- > 0 && ++position[axis] == domain.size[axis];)
            position[axis] = 0;
    }
    for (int axis = 0; axis < domain.rank; axis++)
        if (axes->at[axis]->op == OP_VARIABLE)
            mark_changed(folder, axes->at[axis]);
}

static void store_lanes(struct folder *folder, const struct stage *stage, void *data) {
    const struct tensor *x = stage->target;
    struct expr step = {.op = stage->combine, .kind = stage->value->kind};
    evaluate(folder, stage->value);
    for (int axis = 0; axis < x->shape.rank; axis++)
        evaluate(folder, stage->at.at[axis]);
    for (int lane = 0; lane < folder->lanes; lane++) {
        int64_t offset = offset_in(folder, x, stage->at.at, lane);
        union number value = lanes_of(stage->value)[lane];
        if (stage->combine)
            value = compute_number(&step, read_element(x->type, data, offset), value);
        write_element(x->type, data, offset, value);
    }
}

static void run_stage(struct graph *g, const struct stage *stage, void *data) {
    int64_t count = shape_elements(stage->domain), position[MAX_RANK] = {0};
    double work = (double)g->folding_work + (double)count * expr_work(stage->value);
    REQUIRE(g, work <= (double)MAX_FOLDING_WORK,
            "folding constants would take more than 2^36 operations, which is the limit");
    g->folding_work = (int64_t)work;
    struct index axes = axes_of(g, stage->domain);
    expr_list parts = stage_parts(g, stage);
    for (int axis = 0; axis < MAX_RANK; axis++) {
        expr_parts(g, axes.at[axis], &parts);
        if (axis < stage->target->shape.rank)
            expr_parts(g, stage->at.at[axis], &parts);
    }
    struct batch *batches = isa_pool_array(g->pool, struct batch, parts.count);
    for (size_t i = 0; i < parts.count; i++)
        parts.items[i]->note = &batches[i];
    struct folder folder = {.g = g, .now = 1};
    for (int64_t done = 0; done < count; done += LANES) {
        folder.lanes = (int)least_of(LANES, count - done);
        advance(&folder, stage->domain, &axes, position);
        store_lanes(&folder, stage, data);
    }
    isa_pool_release(g->pool, batches);
    isa_clear(g->pool, &parts);
}

static void read_whole(const struct tensor *x, void *data) {
    int64_t count = shape_elements(x->shape);
    for (int64_t first = 0; first < count; first += LANES) {
        float run[LANES];
        x->read(x->recipe, first, least_of(LANES, count - first), run);
        store_reals(x->type, data, first, least_of(LANES, count - first), run);
    }
}

static void compute_into(struct graph *g, struct tensor *x, void *data) {
    struct layer *asking = g->layer;
    if (x->fill)
        x->fill(g, x->recipe, data);
    if (x->read)
        read_whole(x, data);
    ISA_EACH (stage, &x->stages) {
        g->layer = (*stage)->layer;
        if (copies_matrix(*stage))
            copy_matrix(g, *stage, data);
        else
            run_stage(g, *stage, data);
    }
    g->layer = asking;
}

static int64_t data_bytes(const struct tensor *x) {
    return shape_elements(x->shape) * type_facts(x->type)->bytes;
}

static void compute_data(struct graph *g, struct tensor *x) {
    REQUIRE(g, data_bytes(x) <= MAX_FOLDED_BYTES,
            "a constant of shape %s is over the limit of 2 GiB", shape_text(g, x->shape));
    void *data = isa_pool_zeroed(g->pool, (size_t)data_bytes(x) + 1, 1);
    compute_into(g, x, data);
    x->data = data;
}

struct sources {
    tensor_list pending; // whose data is not known
    tensor_list passing; // large ones to let go of afterwards, lest a model's weights pile up
};

static void note_source(struct graph *g, const struct stage *stage, struct tensor *source,
                        struct sources *sources) {
    if (!source->data && !(source->read && copies_matrix(stage)))
        isa_push(g->pool, &sources->pending, source);
    // Data that was there before may be in use, but a mapped file's pages can always go.
    if (source->data ? source->mapped.bytes && !source->read
                     : shape_elements(source->shape) > MOST_KEPT_ELEMENTS)
        isa_push(g->pool, &sources->passing, source);
}

// Notes the tensors that `x` loads.
static void push_sources(struct graph *g, const struct tensor *x, struct sources *sources) {
    if (x->place == PLACE_INPUT)
        refuse(g,
               "it needs a constant, but the value depends on the input `%s`. `epu run` on the "
               "model takes an input of up to %d elements as a constant",
               printable(g, x->name), MAX_INPUT_AS_CONSTANT);
    ISA_EACH (stage, &x->stages) {
        REQUIRE(g, !(*stage)->call, "it needs a constant, but the value comes from an --op");
        expr_list parts = stage_parts(g, *stage);
        ISA_EACH (part, &parts)
            if ((*part)->op == OP_LOAD)
                note_source(g, *stage, (*part)->tensor, sources);
        isa_clear(g->pool, &parts);
    }
}

// Folds into `to`, or with NULL into the tensor's own data. A chain of constants may be longer than
// the stack is deep.
static void fold_with_sources(struct graph *g, struct tensor *x, void *to) {
    struct sources sources = {0};
    tensor_list *pending = &sources.pending;
    push_sources(g, x, &sources);
    while (pending->count) {
        size_t count = pending->count;
        struct tensor *next = pending->items[count - 1];
        if (!next->data)
            push_sources(g, next, &sources);
        if (pending->count > count)
            continue;
        if (!next->data)
            compute_data(g, next);
        pending->count--;
    }
    if (to)
        compute_into(g, x, to);
    else
        compute_data(g, x);
    ISA_EACH (source, &sources.passing)
        forget_data(g, *source);
    isa_clear(g->pool, &sources.passing);
    isa_clear(g->pool, pending);
}

const void *fold(struct graph *g, struct tensor *x) {
    if (!x->data)
        fold_with_sources(g, x, NULL);
    return x->data;
}

void fold_into(struct graph *g, struct tensor *x, void *to) {
    if (x->data)
        memcpy(to, x->data, (size_t)data_bytes(x));
    else
        fold_with_sources(g, x, to);
}

void read_reals(struct graph *g, struct tensor *x, int64_t first, int64_t count, float *to) {
    if (x->read)
        x->read(x->recipe, first, count, to);
    else
        widen_reals(x->type, fold(g, x), first, count, to);
}

void release_pages(const struct tensor *x) {
    size_t lead = (uintptr_t)x->mapped.start % (size_t)sysconf(_SC_PAGESIZE);
    if (x->mapped.bytes)
        madvise((char *)x->mapped.start - lead, lead + x->mapped.bytes, MADV_DONTNEED);
}

void forget_data(struct graph *g, struct tensor *x) {
    release_pages(x);
    if (!x->stages.count && !x->fill && !x->read)
        return;
    isa_pool_release(g->pool, (void *)x->data);
    x->data = NULL;
}
