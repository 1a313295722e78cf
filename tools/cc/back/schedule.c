// List scheduling. At each step it takes the instruction that stalls least, and among those the one
// with the longest chain after it. Starting things early costs registers, so it holds back near the
// limit; if the result would still spill, it tries again with less freedom.
#include "tools/cc/back/schedule.h"

#include "tools/cc/debug/debug.h"

#include <string.h>

enum { LONGEST_STRETCH = 640, ATTEMPTS = 4 };

struct attempt {
    struct stretch *stretch;
    unsigned limit[CLASSES], pressure[CLASSES], peak[CLASSES];
    bool keeps_order;
    struct isa_timing timing;
    ISA_VECTOR(struct node *) ready;
    struct node **order;
    size_t placed, oldest;
};

static int growth(const struct node *node, enum class class) {
    int change = node->writes && node->writes->class == class &&
                 (node->writes->readers || node->writes->outlives);
    ISA_EACH (read, &node->reads)
        change -= (*read)->class == class && (*read)->readers_left == 1 && !(*read)->outlives;
    return change;
}

static bool is_affordable(const struct attempt *attempt, const struct node *node) {
    return !node->writes ||
           attempt->pressure[node->writes->class] < attempt->limit[node->writes->class] ||
           growth(node, node->writes->class) <= 0;
}

static uint64_t issue_cycle(const struct attempt *attempt, const struct node *node) {
    uint64_t cycle =
        attempt->timing.cycle +
        isa_timing_wait(&attempt->timing, &node->cost.schedule, node->cost.demand).cycles;
    return node->earliest > cycle ? node->earliest : cycle;
}

static struct node *choose(struct attempt *attempt) {
    while (attempt->stretch->nodes[attempt->oldest].is_placed)
        attempt->oldest++;
    struct node *oldest = &attempt->stretch->nodes[attempt->oldest], *best = NULL;
    uint64_t best_cycle = UINT64_MAX;
    if (attempt->keeps_order)
        return oldest;
    ISA_EACH (at, &attempt->ready) {
        struct node *node = *at;
        if (node->cost.schedule.cost == ISA_COST_FREE)
            return node;
        uint64_t cycle = issue_cycle(attempt, node);
        bool is_better = cycle != best_cycle || !best   ? cycle < best_cycle
                         : node->height != best->height ? node->height > best->height
                                                        : node < best;
        if (is_better && is_affordable(attempt, node)) {
            best = node;
            best_cycle = cycle;
        }
    }
    return best ? best : oldest;
}

static void place(struct attempt *attempt, struct node *node) {
    uint64_t result = issue(&attempt->timing, &node->cost, node->earliest);
    for (enum class class = 0; class < CLASSES; class ++) {
        attempt->pressure[class] += (unsigned)growth(node, class);
        if (attempt->pressure[class] > attempt->peak[class])
            attempt->peak[class] = attempt->pressure[class];
    }
    ISA_EACH (read, &node->reads)
        (*read)->readers_left--;
    ISA_EACH (at, &attempt->ready)
        if (*at == node)
            *at = attempt->ready.items[--attempt->ready.count];
    ISA_EACH (edge, &node->after) {
        if (edge->waits_for_result && result > edge->to->earliest)
            edge->to->earliest = result;
        if (--edge->to->waiting_for == 0)
            PUSH(attempt->stretch->f->compiler, &attempt->ready, edge->to);
    }
    node->is_placed = true;
    attempt->order[attempt->placed++] = node;
}

// `caution` holds back that many quarters of the registers that are free at the start.
static struct attempt *run(struct stretch *stretch, unsigned caution) {
    struct compiler *compiler = stretch->f->compiler;
    struct attempt *attempt = NEW(compiler, struct attempt, 1);
    attempt->stretch = stretch;
    attempt->order = NEW(compiler, struct node *, stretch->count);
    attempt->keeps_order = caution == ATTEMPTS;
    for (enum class class = 0; class < CLASSES; class ++) {
        unsigned held = attempt->pressure[class] = attempt->peak[class] = stretch->pressure[class];
        unsigned spare = registers_in(class) > held ? registers_in(class) - held : 0;
        attempt->limit[class] = held + spare - spare * caution / ATTEMPTS;
    }
    for (struct node *node = stretch->nodes; node < stretch->nodes + stretch->count; node++) {
        node->waiting_for = node->before_count;
        node->earliest = 0;
        node->is_placed = false;
        ISA_EACH (read, &node->reads)
            (*read)->readers_left = (*read)->readers;
        if (!node->before_count)
            PUSH(compiler, &attempt->ready, node);
    }
    while (attempt->placed < stretch->count)
        place(attempt, choose(attempt));
    CLEAR(compiler, &attempt->ready);
    return attempt;
}

static bool spills_more(const struct attempt *attempt, const struct attempt *plain) {
    for (enum class class = 0; class < CLASSES; class ++)
        if (attempt->peak[class] > registers_in(class) && attempt->peak[class] > plain->peak[class])
            return true;
    return false;
}

static struct attempt *best_attempt(struct stretch *stretch) {
    struct attempt *plain = run(stretch, ATTEMPTS);
    for (unsigned caution = 0; caution < ATTEMPTS; caution++) {
        struct attempt *attempt = run(stretch, caution);
        if (!spills_more(attempt, plain))
            return attempt;
    }
    return plain;
}

static void schedule_stretch(struct stretch *stretch, struct inst *first) {
    struct function *f = stretch->f;
    insts notes = {0}, code = {0};
    stretch->nodes = NEW(f->compiler, struct node, stretch->count);
    struct node *node = stretch->nodes;
    for (struct inst *inst = first, *next; inst != stretch->end; inst = next) {
        next = inst->next;
        unlink_inst(inst);
        if (inst->op != OP_NOTE) {
            (node++)->inst = inst;
            PUSH(f->compiler, &code, inst);
        } else {
            PUSH(f->compiler, &notes, inst);
            inst->rank = (unsigned)code.count;
        }
    }
    find_dependences(stretch);
    struct attempt *attempt = best_attempt(stretch);
    build_before(f, stretch->end);
    for (size_t i = 0; i < stretch->count; i++) {
        insert(f, attempt->order[i]->inst)->rank = (unsigned)i + 1;
        CLEAR(f->compiler, &stretch->nodes[i].after);
        CLEAR(f->compiler, &stretch->nodes[i].reads);
    }
    place_notes(f, &code, &notes, stretch->end);
    CLEAR(f->compiler, &notes);
    CLEAR(f->compiler, &code);
}

static bool can_move(const struct inst *inst) {
    enum isa_action action = inst->op == OP_MACHINE ? inst->form->action : ISA_ACTION_NOP;
    return inst->op == OP_COPY || inst->op == OP_SYNC ||
           (action != ISA_ACTION_NOP && action != ISA_ACTION_REGION &&
            action != ISA_ACTION_END_REGION && action != ISA_ACTION_HALT);
}

// The registers of each class that are in use, by position.
static unsigned (*find_pressure(struct function *f))[CLASSES] {
    unsigned(*pressure)[CLASSES] = allocate(f->compiler, f->positions + 1, sizeof *pressure);
    ISA_EACH (variable, &f->variables)
        ISA_EACH (range, &(*variable)->ranges) {
            pressure[range->start][(*variable)->class]++;
            pressure[range->end][(*variable)->class]--;
        }
    for (unsigned at = 1; at < f->positions; at++)
        for (enum class class = 0; class < CLASSES; class ++)
            pressure[at][class] += pressure[at - 1][class];
    return pressure;
}

void schedule(struct function *f) {
    lay_out_lrm(f);
    find_ranges(f);
    unsigned(*pressure)[CLASSES] = find_pressure(f);
    EACH_BLOCK (block, f)
        for (struct inst *first = block->first; first;) {
            struct stretch stretch = {.f = f, .end = first};
            while (can_move(first) && stretch.count < LONGEST_STRETCH &&
                   (can_move(stretch.end) || stretch.end->op == OP_NOTE)) {
                stretch.count += stretch.end->op != OP_NOTE;
                stretch.end = stretch.end->next;
            }
            memcpy(stretch.pressure, pressure[first->position], sizeof stretch.pressure);
            if (stretch.count > 1)
                schedule_stretch(&stretch, first);
            first = stretch.count ? stretch.end : first->next;
        }
}
