// The loops over a tile's elements. The PEs take the fewest inner axes that keep most of them busy,
// and each goes through the other axes in turn. So a PE stays with one channel, and loads that
// channel's bias and scale once.
#include "tools/graph/emit/emit.h"

enum { MOST_LOADS_AHEAD = 6, FEWEST_TURNS_TO_LOAD_AHEAD = 4 };

static void write_store(struct writer *out, const struct stage *stage, struct expr *place,
                        struct expr *value) {
    struct graph *g = out->g;
    if (stage->combine)
        value = expr_binary(g, stage->combine, place, value);
    bool is_half = stage->target->type == TYPE_F16;
    const char *text =
        write_bare_value(out, is_half && value->op == OP_HALF ? value->arguments[0] : value);
    write_line(out, is_half ? "out[%s] = float_to_half(%s);" : "out[%s] = %s;",
               write_bare_value(out, place->arguments[0]), text);
}

bool reads_memory(const struct expr *x) {
    for (int i = 0; i < x->count; i++)
        if (reads_memory(x->arguments[i]))
            return true;
    return x->op == OP_FETCH;
}

// The loads that change with the loop's variable, and whose places are known a turn ahead.
static expr_list predictable_loads(struct graph *g, struct expr *value,
                                   const struct expr *variable) {
    expr_list parts = {0}, loads = {0};
    expr_parts(g, value, &parts);
    ISA_EACH (part, &parts)
        if ((*part)->op == OP_FETCH && (*part)->variables & variable->variables &&
            !((*part)->variables >> VARIABLE_REDUCED) && !reads_memory((*part)->arguments[0]) &&
            loads.count < MOST_LOADS_AHEAD)
            isa_push(g->pool, &loads, *part);
    isa_clear(g->pool, &parts);
    return loads;
}

struct loop {
    struct expr *variable;
    const char *name, *count;
    bool is_across_pes;
    struct expr *holds; // false where a tile reaches past the end of an axis
};

static void open_guard(struct writer *out, const struct loop *loop) {
    if (!is_integer(loop->holds, 1))
        open_block(out, "if (%s)", write_bare_value(out, loop->holds));
}

static void close_to(struct writer *out, int depth) {
    while (out->depth > depth)
        close_block(out);
}

static void write_loads_ahead(struct writer *out, expr_list loads, const struct loop *loop,
                              bool is_first) {
    int depth = out->depth;
    if (!loads.count)
        return;
    if (loop->is_across_pes)
        open_block(out, "WITH_ELEMENT(next, %s, %s)", is_first ? "pe_index()" : "i + pe_count()",
                   loop->count);
    else if (is_first)
        open_block(out, "WITH(next, 0)");
    else
        open_block(out, "WITH(next, LESSER(%s + 1, %s - 1))", loop->name, loop->count);
    give_name(out, loop->variable, "next");
    open_guard(out, loop);
    for (size_t i = 0; i < loads.count; i++)
        write_line(out, "ahead%zu = %s;", i, write_operation(out, loads.items[i]));
    close_to(out, depth);
}

// A load takes about as long as a float's addition, so each turn starts the `loads` of the next.
static void open_loop(struct writer *out, const struct loop *loop, expr_list loads) {
    const char *names[MOST_LOADS_AHEAD];
    for (size_t i = 0; i < loads.count; i++)
        write_line(out, "%s ahead%zu = 0;", c_type_of(loads.items[i]), i);
    write_loads_ahead(out, loads, loop, true);
    if (loop->is_across_pes)
        open_block(out, "pe_for(%s, %s)", loop->name, loop->count);
    else
        open_block(out, "for (int %s = 0; %s < %s; %s++)", loop->name, loop->name, loop->count,
                   loop->name);
    for (size_t i = 0; i < loads.count; i++) {
        names[i] = graph_text(out->g, "v%d", ++out->name_count);
        write_line(out, "%s %s = ahead%zu;", c_type_of(loads.items[i]), names[i], i);
    }
    write_loads_ahead(out, loads, loop, false);
    for (size_t i = 0; i < loads.count; i++)
        give_name(out, loads.items[i], names[i]);
    give_name(out, loop->variable, loop->name);
    open_guard(out, loop);
}

// The part of a tile that is dealt to the PEs. A scatter keeps its order: it is dealt whole, or if
// it combines not at all, since two PEs may name one place.
static struct shape dealt_box(const struct graph *g, const struct tiling *tiling) {
    int64_t pes = g->request->machine.n * g->request->machine.n, count = 1;
    struct shape box = tiling->tile;
    for (int position = box.rank; position-- > 0;) {
        int64_t *size = &box.size[axis_at(position, box.rank, tiling->inner_axis)];
        bool is_enough = !tiling->stage->scatters && 8 * count >= 7 * divide_up(count, pes) * pes;
        *size = is_enough || tiling->stage->combine ? 1 : *size;
        count *= *size;
    }
    return box;
}

// Returns how many loops there are, and gives the dealt axes their positions.
static int plan_loops(struct writer *out, const struct tiling *tiling, struct loop *loops,
                      struct index *positions) {
    struct graph *g = out->g;
    struct shape box = dealt_box(g, tiling);
    struct loop dealt = {expr_variable(g, VARIABLE_LANE, shape_elements(box)), "i",
                         graph_text(g, "%" PRId64, shape_elements(box)), true, expr_integer(g, 1)};
    bool is_dealt = shape_elements(box) > 1;
    int count = is_dealt;
    *positions = split_count(g, dealt.variable, box, tiling->inner_axis);
    for (int position = 0; position < box.rank; position++) {
        int axis = axis_at(position, box.rank, tiling->inner_axis);
        struct expr *size = tile_size(g, tiling, axis);
        if (box.size[axis] == tiling->tile.size[axis]) {
            dealt.holds =
                FORMULA(g, "holds && position < size", dealt.holds, positions->at[axis], size);
            continue;
        }
        positions->at[axis] = NULL;
        loops[count++] = (struct loop){tile_position(g, tiling, axis), graph_text(g, "j%d", axis),
                                       write_value(out, size), false, expr_integer(g, 1)};
    }
    if (is_dealt)
        loops[0] = dealt;
    return count;
}

static bool is_worth_loading_ahead(const struct graph *g, const struct loop *loop) {
    int64_t at_once = loop->is_across_pes ? g->request->machine.n * g->request->machine.n : 1;
    return loop->variable->greatest + 1 >= FEWEST_TURNS_TO_LOAD_AHEAD * at_once;
}

void write_elements(struct writer *out, const struct tiling *tiling) {
    struct graph *g = out->g;
    struct loop loops[MAX_RANK + 1];
    struct index positions;
    int count = plan_loops(out, tiling, loops, &positions), depth = out->depth;
    struct expr *value = expr_substitute(g, tiling->value, VARIABLE_LOCAL, &positions);
    struct expr *place = expr_substitute(g, tiling->place, VARIABLE_LOCAL, &positions);
    find_shared(out, (expr_list){(struct expr *[]){value, place}, 2, 0});
    for (int i = 0; i < count; i++) {
        uint64_t inner = 0;
        for (int k = i; k < count; k++)
            inner |= loops[k].variable->variables;
        write_invariants(out, value, inner);
        expr_list loads = {0};
        if (i == count - 1 && is_worth_loading_ahead(g, &loops[i]))
            loads = predictable_loads(g, value, loops[i].variable);
        open_loop(out, &loops[i], loads);
        isa_clear(g->pool, &loads);
    }
    write_store(out, tiling->stage, place, value);
    close_to(out, depth);
    write_line(out, "pe_sync();");
}
