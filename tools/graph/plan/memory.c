// Gives each tensor its place, for the time from its first stage to its last reader.
//
// OCM is shared between activations and the windows of the stage at work. An activation that does
// not fit goes to DDR. With several cores all do, since that is how cores exchange them.
#include "tools/graph/plan/plan.h"

#include <string.h>

enum { ALIGNMENT = 32, LEFT_FOR_C = 64 << 10 };

struct block {
    int64_t start, end;
    size_t last_use;
};

// Its blocks are in order.
struct area {
    ISA_VECTOR(struct block) blocks;
    int64_t limit, *peak;
    ISA_VECTOR(const struct stage *) greedy; // those whose work reaches below the limit
};

int64_t aligned_bytes(int64_t bytes) {
    return divide_up(bytes, ALIGNMENT) * ALIGNMENT;
}

int64_t tensor_bytes(const struct tensor *x) {
    return shape_elements(x->shape) * device_bytes(x->type);
}

int64_t usable_ocm(const struct graph *g) {
    int64_t size = g->request->machine.ocm_bytes;
    return (size - least_of(size / 4, LEFT_FOR_C)) / ALIGNMENT * ALIGNMENT;
}

int64_t lrm_bytes(const struct graph *g) {
    return g->request->lrm_bytes ? g->request->lrm_bytes : 4096;
}

int64_t work_room(const struct graph *g) {
    return usable_ocm(g) - g->activation_bytes;
}

static size_t last_use(const struct tensor *x) {
    size_t last = x->stages.items[x->stages.count - 1]->position;
    ISA_EACH (reader, &x->readers)
        last = (*reader)->position > last ? (*reader)->position : last;
    return last;
}

static int64_t limit_between(const struct graph *g, const struct area *area, size_t first,
                             size_t last) {
    int64_t limit = area->limit;
    ISA_EACH (stage, &area->greedy)
        if ((*stage)->position >= first && (*stage)->position <= last)
            limit = least_of(limit, usable_ocm(g) - (*stage)->call->least_work);
    return limit;
}

static int64_t end_of_live(const struct area *area, size_t now) {
    int64_t end = 0;
    ISA_EACH (block, &area->blocks)
        end = block->last_use >= now ? block->end : end;
    return end;
}

// Takes the first gap that is large enough.
static bool allocate(struct graph *g, struct area *area, struct tensor *x, size_t now) {
    size_t kept = 0, gap = 0;
    ISA_EACH (block, &area->blocks)
        if (block->last_use >= now)
            area->blocks.items[kept++] = *block;
    area->blocks.count = kept;
    int64_t start = 0, bytes = aligned_bytes(tensor_bytes(x));
    for (; gap < kept && start + bytes > area->blocks.items[gap].start; gap++)
        start = area->blocks.items[gap].end;
    if (start + bytes > limit_between(g, area, now, last_use(x)))
        return false;
    isa_extend(g->pool, &area->blocks, 1);
    struct block *block = area->blocks.items + gap;
    memmove(block + 1, block, (kept - gap) * sizeof *block);
    *block = (struct block){start, start + bytes, last_use(x)};
    *area->peak = greatest_of(*area->peak, block->end);
    x->offset = start;
    return true;
}

static void place_activation(struct graph *g, struct area *ocm, struct area *ddr, struct tensor *x,
                             size_t now) {
    if (x->place)
        return;
    x->place = !x->needs_ddr && allocate(g, ocm, x, now) ? PLACE_OCM : PLACE_SCRATCH;
    REQUIRE(g, x->place == PLACE_OCM || allocate(g, ddr, x, now),
            "the activations need more than 2 GiB at once, which is the limit");
}

void place_tensors(struct graph *g) {
    struct area ocm = {.limit = g->request->machine.cores == 1 ? usable_ocm(g) * 5 / 8 : -1,
                       .peak = &g->activation_bytes};
    struct area ddr = {.limit = INT32_MAX, .peak = &g->scratch_bytes};
    ISA_EACH (stage, &g->stages)
        if ((*stage)->call && (*stage)->call->least_work > usable_ocm(g) - ocm.limit)
            isa_push(g->pool, &ocm.greedy, *stage);
    for (size_t now = 0; now < g->stages.count; now++) {
        const struct stage *stage = g->stages.items[now];
        g->layer = stage->layer;
        if (stage->target)
            place_activation(g, &ocm, &ddr, stage->target, now);
        for (size_t i = 0; stage->call && i < stage->call->outputs.count; i++)
            place_activation(g, &ocm, &ddr, stage->call->outputs.items[i], now);
        if (stage->call)
            stage->call->free_from = end_of_live(&ocm, now);
    }
    g->layer = NULL;
}
