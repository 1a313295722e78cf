#include "tools/profile/limit.h"

#include <string.h>

static uint64_t time_at_work(const struct usage *usage) {
    return usage->cycles - usage->stall[ISA_STALL_BARRIER];
}

static void choose_core(struct limit *limit, const struct usage *cores, uint32_t count) {
    uint64_t all = 0;
    limit->usage = cores;
    for (const struct usage *core = cores; core < cores + count; core++) {
        all += time_at_work(core);
        if (time_at_work(core) > time_at_work(limit->usage))
            limit->usage = core;
    }
    limit->balance = all ? share_of(all, time_at_work(limit->usage) * count) : 1;
}

bool is_stall_for(enum resource resource, enum isa_stall cause) {
    switch (cause) {
    case ISA_STALL_LOAD:
    case ISA_STALL_STORE:
    case ISA_STALL_QUEUE_FULL:
    case ISA_STALL_QUEUE_DRAIN:
        return resource == RESOURCE_OCM_QUEUE;
    case ISA_STALL_MAC:
        return resource == RESOURCE_MAC || resource == RESOURCE_BUS;
    case ISA_STALL_BROADCAST:
        return resource == RESOURCE_BUS;
    case ISA_STALL_DMA_IN:
        return resource == RESOURCE_DMA_IN;
    case ISA_STALL_DMA_OUT:
        return resource == RESOURCE_DMA_OUT;
    case ISA_STALL_DIVIDE:
        return resource == RESOURCE_DIVIDER;
    case ISA_STALL_REDUCE:
        return resource == RESOURCE_REDUCER;
    default:
        return false;
    }
}

// A unit that works beside a region, for a later one, does not hold this one back.
static bool is_waited_for(const struct usage *usage, enum resource resource) {
    uint64_t waited = 0;
    for (enum isa_stall cause = 0; cause < ISA_STALLS; cause++)
        waited += is_stall_for(resource, cause) ? usage->stall[cause] : 0;
    return waited > usage->cycles / 100;
}

// MAC runs keep the bus as busy as themselves, and it is they that a user can change.
static void find_bound(struct limit *limit) {
    const uint64_t *busy = limit->usage->busy;
    for (enum resource each = 0; each < RESOURCE_KINDS; each++)
        if (busy[each] > busy[limit->busiest] && is_waited_for(limit->usage, each))
            limit->busiest = each;
    limit->bound = busy[limit->busiest];
    if (limit->busiest == RESOURCE_BUS && busy[RESOURCE_MAC] >= limit->bound / 2)
        limit->busiest = RESOURCE_MAC;
}

static void explain(uint64_t *stall, uint64_t *work) {
    uint64_t both = *stall < *work ? *stall : *work;
    *stall -= both;
    *work -= both;
}

// A unit's work is taken to lie within the stalls for it, as far as they reach.
static void find_idle_stalls(struct limit *limit, const struct isa_costs *costs) {
    const struct usage *usage = limit->usage;
    uint64_t *idle = limit->idle, work[RESOURCE_KINDS];
    memcpy(idle, usage->stall, sizeof limit->idle);
    memcpy(work, usage->busy, sizeof work);
    idle[ISA_STALL_QUEUE_FULL] = idle[ISA_STALL_QUEUE_DRAIN] = idle[ISA_STALL_STORE] = 0;
    static const enum isa_stall queue_stalls[] = {ISA_STALL_QUEUE_FULL, ISA_STALL_QUEUE_DRAIN,
                                                  ISA_STALL_STORE};
    for (size_t i = 0; i < ISA_COUNT(queue_stalls); i++)
        explain(&(uint64_t){usage->stall[queue_stalls[i]]}, &work[RESOURCE_OCM_QUEUE]);
    explain(&idle[ISA_STALL_LOAD], &work[RESOURCE_OCM_QUEUE]);
    explain(&idle[ISA_STALL_MAC], &work[RESOURCE_MAC]);
    explain(&idle[ISA_STALL_BROADCAST], &work[RESOURCE_BUS]);
    explain(&idle[ISA_STALL_DMA_IN], &work[RESOURCE_DMA_IN]);
    explain(&idle[ISA_STALL_DMA_OUT], &work[RESOURCE_DMA_OUT]);
    uint64_t meeting = usage->work[ISA_WORK_SYNC] * costs->barrier_latency;
    if (idle[ISA_STALL_BARRIER] > meeting)
        idle[ISA_STALL_BARRIER] = meeting;
}

static void decide(struct limit *limit) {
    uint64_t latency = 0;
    for (enum isa_stall cause = 0; cause < ISA_STALLS; cause++) {
        latency += limit->idle[cause];
        if (limit->idle[cause] > limit->idle[limit->cause])
            limit->cause = cause;
    }
    uint64_t for_others = limit->usage->stall[ISA_STALL_BARRIER] - limit->idle[ISA_STALL_BARRIER];
    // These two take one instruction at a time, so they are busy for just their latency.
    bool is_serial = limit->busiest == RESOURCE_DIVIDER || limit->busiest == RESOURCE_REDUCER;
    if (for_others > limit->bound && for_others > latency)
        limit->kind = LIMIT_OTHER_CORES;
    else if (latency > limit->bound || is_serial)
        limit->kind = LIMIT_LATENCY;
    if (is_serial && limit->bound >= limit->idle[limit->cause])
        limit->cause = limit->busiest == RESOURCE_DIVIDER ? ISA_STALL_DIVIDE : ISA_STALL_REDUCE;
}

struct limit limit_of(const struct profile *profile, const struct part_total *part) {
    struct limit limit = {0};
    choose_core(&limit, part->cores, profile->config.cores);
    find_bound(&limit);
    find_idle_stalls(&limit, &profile->device->machine.costs);
    decide(&limit);
    return limit;
}

const char *limit_key(const struct limit *limit) {
    if (limit->kind == LIMIT_RESOURCE)
        return resource_keys[limit->busiest];
    return limit->kind == LIMIT_LATENCY ? "latency" : "other_cores";
}

struct cell limit_label(const struct limit *limit) {
    if (limit->kind == LIMIT_LATENCY)
        return cell_of("latency (%s)", category_cell("", isa_stall_names[limit->cause]).text);
    return cell_of("%s",
                   limit->kind == LIMIT_RESOURCE ? resource_labels[limit->busiest] : "other cores");
}
