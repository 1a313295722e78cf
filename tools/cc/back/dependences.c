// What must come before what, through variables and through memory.
#include "tools/cc/back/schedule.h"
#include "tools/cc/passes/passes.h"

struct history {
    struct node *writer;
    ISA_VECTOR(struct node *) readers; // since then
    struct tenancy *tenancy;
};

struct finder {
    struct stretch *stretch;
    struct compiler *compiler;
    struct map histories;
    ISA_VECTOR(struct node *) accesses;
    struct node *last_service;
};

static void add_edge_between(struct finder *finder, struct node *from, struct node *to,
                             bool waits) {
    if (!from || from == to)
        return;
    PUSH(finder->compiler, &from->after, {to, waits});
    to->before_count++;
}

static struct tenancy *new_tenancy(struct finder *finder, const struct variable *variable) {
    struct tenancy *tenancy = NEW(finder->compiler, struct tenancy, 1);
    tenancy->class = variable->class;
    tenancy->outlives = is_live_at(variable, finder->stretch->end->position);
    return tenancy;
}

static struct history *history_of(struct finder *finder, const struct variable *variable) {
    void **slot = map_slot(finder->compiler, &finder->histories, (uintptr_t)variable, 0);
    if (!*slot) {
        struct history *history = *slot = NEW(finder->compiler, struct history, 1);
        history->tenancy = new_tenancy(finder, variable);
    }
    return *slot;
}

// MACs into one sum follow each other without waiting, and so do loads into one register.
static bool queue_together(const struct node *a, const struct node *b) {
    return a && a->cost.schedule.cost == b->cost.schedule.cost &&
           a->cost.schedule.cost == ISA_COST_MAC;
}

static void add_read(struct finder *finder, struct node *node, const struct variable *variable,
                     bool is_kept) {
    struct history *history = history_of(finder, variable);
    bool is_free = node->cost.schedule.cost == ISA_COST_FREE ||
                   (is_kept && queue_together(history->writer, node));
    add_edge_between(finder, history->writer, node, !is_free);
    if (history->readers.count && history->readers.items[history->readers.count - 1] == node)
        return;
    PUSH(finder->compiler, &history->readers, node);
    PUSH(finder->compiler, &node->reads, history->tenancy);
    history->tenancy->readers++;
}

static void add_write(struct finder *finder, struct node *node, const struct variable *variable) {
    struct history *history = history_of(finder, variable);
    add_edge_between(finder, history->writer, node, false);
    ISA_EACH (reader, &history->readers)
        add_edge_between(finder, *reader, node, false);
    history->readers.count = 0;
    history->writer = node;
    history->tenancy->outlives = false;
    node->writes = history->tenancy = new_tenancy(finder, variable);
}

// Prints and assertions keep their order, and come before any access that might trap after them.
static void add_effects(struct finder *finder, struct node *node) {
    bool is_service = node->cost.schedule.cost == ISA_COST_FREE;
    if (!is_service && !effect_on(node->inst, SPACE_OCM) && !effect_on(node->inst, SPACE_LRM))
        return;
    add_edge_between(finder, finder->last_service, node, false);
    if (is_service) {
        finder->last_service = node;
        return;
    }
    ISA_EACH (earlier, &finder->accesses)
        if (may_conflict((*earlier)->inst, node->inst) ||
            ((*earlier)->inst->is_volatile && node->inst->is_volatile))
            add_edge_between(finder, *earlier, node,
                             (effect_on((*earlier)->inst, SPACE_LRM) & WRITES) &&
                                 effect_on(node->inst, SPACE_LRM) == READS);
    PUSH(finder->compiler, &finder->accesses, node);
}

static void find_heights(struct finder *finder) {
    struct stretch *stretch = finder->stretch;
    for (size_t i = stretch->count; i--;) {
        struct node *node = &stretch->nodes[i];
        struct isa_timing idle = {0};
        uint64_t latency = issue(&idle, &node->cost, 0);
        node->height = node->writes && node->writes->outlives ? latency : 1;
        ISA_EACH (edge, &node->after) {
            uint64_t height = edge->to->height + (edge->waits_for_result ? latency : 1);
            node->height = height > node->height ? height : node->height;
        }
    }
}

void find_dependences(struct stretch *stretch) {
    struct finder finder = {.stretch = stretch, .compiler = stretch->f->compiler};
    for (struct node *node = stretch->nodes; node < stretch->nodes + stretch->count; node++) {
        node->cost = cost_of(stretch->f, node->inst);
        EACH_USE (use, node->inst)
            if (variable_of(*use))
                add_read(&finder, node, variable_of(*use), use == &KEPT(node->inst));
        if (node->inst->variable)
            add_write(&finder, node, variable_of(node->inst));
        add_effects(&finder, node);
    }
    find_heights(&finder);
    map_clear(finder.compiler, &finder.histories);
    CLEAR(finder.compiler, &finder.accesses);
}
