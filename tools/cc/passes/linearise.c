// Removes the divergent branches and keeps the uniform ones, after Moll and Hack, "Partial
// control-flow linearization" (2018).
//
// Blocks are visited in order. A divergent branch goes to its earlier side and leaves the later one
// deferred. From then on each edge goes to the earliest of its own target and the deferred blocks,
// and hands on the rest. Where nothing is deferred, an edge stays as it was.
//
// First each divergent loop gets one way out: its exits and its latch all lead to a vote on whether
// any PE goes round again, and after the vote comes a divergent branch to all the old exits.
#include "tools/cc/passes/predication.h"

struct route {
    blocks targets, deferred;
    struct block *gate;
    struct block *vote, *after; // of the divergent loop that the block heads
};

struct lineariser {
    struct predication *predication;
    struct function *f;
    struct map routes;
};

static struct route *route_of(struct lineariser *lineariser, const struct block *block) {
    void **slot = map_slot(lineariser->f->compiler, &lineariser->routes, (uintptr_t)block, 0);
    return *slot = *slot ? *slot : NEW(lineariser->f->compiler, struct route, 1);
}

static void add_once(struct function *f, blocks *list, struct block *block) {
    if (index_of(list, block) == list->count)
        PUSH(f->compiler, list, block);
}

static void take_edges(struct lineariser *lineariser) {
    EACH_BLOCK (block, lineariser->f) {
        route_of(lineariser, block)->targets = block->successors;
        block->successors = (blocks){0};
        block->predecessors.count = 0;
    }
}

static void leave_through_votes(struct lineariser *lineariser, struct block *from,
                                struct loop *loop, struct block *to) {
    struct function *f = lineariser->f;
    while (loop && !loop->divergent && !loop_contains(loop, to))
        loop = loop->parent;
    bool votes = loop && loop->divergent && (to == loop->header || !loop_contains(loop, to));
    struct block *next = votes ? route_of(lineariser, loop->header)->vote : to;
    if (!from->diverges || index_of(&from->successors, next) == from->successors.count)
        add_edge(f, from, next);
    if (votes && to != loop->header)
        leave_through_votes(lineariser, route_of(lineariser, loop->header)->after, loop->parent,
                            to);
}

static void add_vote(struct lineariser *lineariser, struct loop *loop) {
    struct function *f = lineariser->f;
    struct route *route = route_of(lineariser, loop->header);
    build_before(f, loop->latch->last);
    route->vote = new_block(f, "next.turn");
    route->after = new_block(f, "all.done");
    build_at_end(f, route->vote);
    unsigned mask = plan_of(lineariser->predication, loop->header)->variable;
    build_branch(f, build_any(f, get_variable(f, mask, true)), loop->header, route->after);
    build_at_end(f, route->after);
    insert(f, new_inst(f, OP_JUMP, 0));
    route->after->diverges = true;
}

static void give_loops_one_exit(struct lineariser *lineariser) {
    struct function *f = lineariser->f;
    size_t count = f->blocks.count;
    take_edges(lineariser);
    ISA_EACH (loop, &f->loops)
        if ((*loop)->divergent)
            add_vote(lineariser, *loop);
    for (size_t i = 0; i < count; i++) {
        struct block *block = f->blocks.items[i];
        ISA_EACH (to, &route_of(lineariser, block)->targets)
            leave_through_votes(lineariser, block, block->loop, *to);
    }
    analyse_graph(f);
}

// Where to go in order to reach all of `targets` and of what is deferred at `from`.
static struct block *earliest(struct lineariser *lineariser, struct block *from,
                              const blocks *targets) {
    const blocks *lists[] = {targets, &route_of(lineariser, from)->deferred};
    struct block *next = targets->count ? targets->items[0] : NULL;
    for (size_t i = 0; i < 2; i++)
        ISA_EACH (block, lists[i])
            next = !next || (*block)->order < next->order ? *block : next;
    if (!next)
        return NULL;
    struct route *route = route_of(lineariser, next);
    for (size_t i = 0; i < 2; i++)
        ISA_EACH (block, lists[i])
            if (*block != next)
                add_once(lineariser->f, &route->deferred, *block);
    if (plan_of(lineariser->predication, next)->is_gated && !route->gate)
        route->gate = new_block(lineariser->f, "any.on");
    return route->gate ? route->gate : next;
}

static void build_gate(struct lineariser *lineariser, struct block *block) {
    struct function *f = lineariser->f;
    blocks beyond = {0};
    for (unsigned at = block->order; at <= block->last_dominated; at++)
        ISA_EACH (to, &route_of(lineariser, f->blocks.items[at])->targets)
            if ((*to)->order > block->last_dominated)
                add_once(f, &beyond, *to);
    struct block *skip = earliest(lineariser, block, &beyond);
    build_before(f, block->dominator->last);
    build_at_end(f, route_of(lineariser, block)->gate);
    struct inst *mask = get_variable(f, plan_of(lineariser->predication, block)->variable, true);
    if (!skip) { // only an endless loop lies ahead
        skip = new_block(f, "none.on");
        build_branch(f, build_any(f, mask), block, skip);
        build_at_end(f, skip);
        insert(f, new_inst(f, OP_RETURN, 0));
    } else {
        build_branch(f, build_any(f, mask), block, skip);
    }
    CLEAR(f->compiler, &beyond);
}

static struct block *follow_edge(struct lineariser *lineariser, struct block *from,
                                 struct block *to) {
    return to->order <= from->order ? to : earliest(lineariser, from, &(blocks){&to, 1, 0});
}

static void reroute(struct lineariser *lineariser, struct block *block) {
    struct function *f = lineariser->f;
    const blocks *targets = &route_of(lineariser, block)->targets;
    struct inst *end = block->last;
    if (route_of(lineariser, block)->gate)
        build_gate(lineariser, block);
    if (!targets->count)
        return;
    build_before(f, end);
    if (block->diverges) {
        build_jump(f, earliest(lineariser, block, targets));
    } else {
        struct block *first = follow_edge(lineariser, block, targets->items[0]);
        struct block *last = follow_edge(lineariser, block, targets->items[targets->count - 1]);
        build_branch(f, end->op == OP_BRANCH ? end->args[0] : NULL, first, last);
    }
    unlink_inst(end);
    block->diverges = block->is_join = false;
}

void linearise(struct predication *predication) {
    struct function *f = predication->f;
    struct lineariser lineariser = {predication, f, {0}};
    give_loops_one_exit(&lineariser);
    take_edges(&lineariser);
    for (size_t i = 0, count = f->blocks.count; i < count; i++)
        reroute(&lineariser, f->blocks.items[i]);
    analyse_graph(f);
    map_clear(f->compiler, &lineariser.routes);
}
