// Issuing has two steps: find the latest moment among the slots that the instruction waits for,
// then write into the slots when its unit and its results will be ready.
#include "isa/timing.h"

#include <string.h>

static const uint8_t causes[] = {
#define X(name, cause) ISA_STALL_##cause,
    ISA_COSTS(X)
#undef X
};

uint32_t isa_latency(const struct isa_costs *costs, enum isa_cost cost) {
    switch (cost) {
    case ISA_COST_MULTIPLY:
        return costs->multiply;
    case ISA_COST_COMPARE:
        return costs->compare;
    case ISA_COST_NEIGHBOUR:
        return costs->neighbour;
    case ISA_COST_LOOKUP:
        return costs->lookup;
    case ISA_COST_VOTE:
    case ISA_COST_PICK:
    case ISA_COST_VOTE_BRANCH:
        return costs->vote;
    case ISA_COST_DIVIDE:
        return costs->divide;
    case ISA_COST_MAC:
        return costs->mac_latency;
    default:
        return cost == ISA_COST_ALU;
    }
}

static bool is_queued(enum isa_cost cost) {
    return cost == ISA_COST_SCALAR_ACCESS || cost == ISA_COST_TILE || cost == ISA_COST_RAU;
}

static bool is_branch(enum isa_cost cost) {
    return cost == ISA_COST_BRANCH || cost == ISA_COST_VOTE_BRANCH;
}

// A queue has room once the entry that is `queue_depth` back from the newest has ended.
static unsigned unit_slot(const struct isa_costs *costs, enum isa_cost cost) {
    unsigned oldest = ISA_MAX_QUEUE_DEPTH - costs->queue_depth;
    switch (cost) {
    case ISA_COST_DIVIDE:
        return ISA_SLOT_DIVIDER;
    case ISA_COST_REDUCE:
        return ISA_SLOT_REDUCER;
    case ISA_COST_BROADCAST:
        return ISA_SLOT_BUS;
    case ISA_COST_MAC:
        return ISA_SLOT_MAC_QUEUE + oldest;
    default:
        return is_queued(cost) ? ISA_SLOT_OCM_QUEUE + oldest : ISA_ZERO;
    }
}

struct isa_schedule isa_schedule(const struct isa_machine *machine,
                                 const struct isa_instruction *instruction) {
    _Static_assert(ISA_SLOTS <= UINT8_MAX && ISA_MAX_COST <= UINT16_MAX, "they must fit");
    const struct isa_form *form = instruction->form;
    const struct isa_costs *costs = &machine->costs;
    struct isa_schedule schedule = {
        .registers = isa_register_use(instruction),
        .cost = form->cost,
        .work = form->work,
        .unit = (uint8_t)unit_slot(costs, form->cost),
        .latency = (uint16_t)isa_latency(costs, form->cost),
        .further = (uint16_t)(is_branch(form->cost) ? costs->branch_stall : costs->ocm_latency)};
    if (form->action == ISA_ACTION_MAC)
        schedule.registers.read_count--; // the sum, which is waited for as the destination
    for (unsigned operand = 0; form->operands[operand] && form->cost != ISA_COST_DMA; operand++)
        if (isa_operand_role(form, operand) == ISA_ROLE_OCM)
            *(operand ? &schedule.reads_ocm : &schedule.writes_ocm) = true;
    return schedule;
}

static inline void await(const struct isa_timing *timing, unsigned slot, unsigned *latest) {
    if (timing->ready[slot] > timing->ready[*latest])
        *latest = slot;
}

// The MAC units and the OCM queue finish in order, so neither waits for its own earlier writes.
static inline void await_writer(const struct isa_timing *timing, enum isa_cost cost, unsigned slot,
                                unsigned *latest) {
    bool in_order = cost == ISA_COST_MAC || is_queued(cost);
    if (!in_order || isa_moment_cause(timing->ready[slot]) != causes[cost])
        await(timing, slot, latest);
}

static inline unsigned latest_slot(const struct isa_timing *timing,
                                   const struct isa_schedule *schedule, struct isa_demand demand) {
    unsigned latest = schedule->unit;
    for (unsigned i = 0; i < schedule->registers.read_count; i++)
        await(timing, schedule->registers.reads[i], &latest);
    await_writer(timing, schedule->cost, schedule->registers.written, &latest);
    for (unsigned banks = demand.banks_read; banks; banks &= banks - 1)
        await(timing, ISA_SLOT_BANK_WRITTEN + (unsigned)__builtin_ctz(banks), &latest);
    for (unsigned banks = demand.banks_written; banks; banks &= banks - 1) {
        unsigned bank = (unsigned)__builtin_ctz(banks);
        await(timing, ISA_SLOT_BANK_READ + bank, &latest);
        await_writer(timing, schedule->cost, ISA_SLOT_BANK_WRITTEN + bank, &latest);
    }
    if (schedule->cost == ISA_COST_HALT || schedule->cost == ISA_COST_BARRIER)
        for (unsigned slot = 0; slot < ISA_SLOTS; slot++)
            await(timing, slot, &latest);
    return latest;
}

struct isa_wait isa_timing_wait(const struct isa_timing *timing,
                                const struct isa_schedule *schedule, struct isa_demand demand) {
    unsigned slot = latest_slot(timing, schedule, demand);
    uint64_t ready = isa_moment_cycle(timing->ready[slot]);
    if (schedule->cost == ISA_COST_FREE || ready <= timing->cycle)
        return (struct isa_wait){0};
    return (struct isa_wait){ready - timing->cycle, isa_moment_cause(timing->ready[slot]), slot};
}

void isa_timing_stall_until(struct isa_timing *timing, isa_moment moment) {
    uint64_t cycle = isa_moment_cycle(moment);
    if (cycle > timing->cycle) {
        timing->stall[isa_moment_cause(moment)] += cycle - timing->cycle;
        timing->cycle = cycle;
    }
}

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t slot_cycle(const struct isa_timing *timing, unsigned slot) {
    return isa_moment_cycle(timing->ready[slot]);
}

static uint64_t queue_end(const struct isa_timing *timing, unsigned queue) {
    return slot_cycle(timing, queue + ISA_MAX_QUEUE_DEPTH - 1);
}

uint64_t isa_timing_unit_free(const struct isa_timing *timing, enum isa_worker unit) {
    switch (unit) {
    case ISA_UNIT_MAC:
        return queue_end(timing, ISA_SLOT_MAC_QUEUE);
    case ISA_UNIT_BUS:
        return slot_cycle(timing, ISA_SLOT_BUS);
    case ISA_UNIT_DIVIDER:
        return slot_cycle(timing, ISA_SLOT_DIVIDER);
    case ISA_UNIT_REDUCER:
        return slot_cycle(timing, ISA_SLOT_REDUCER);
    default:
        return queue_end(timing, ISA_SLOT_OCM_QUEUE);
    }
}

static void enqueue(struct isa_timing *timing, unsigned queue, isa_moment end) {
    isa_moment *entries = &timing->ready[queue];
    memmove(entries, entries + 1, (ISA_MAX_QUEUE_DEPTH - 1) * sizeof *entries);
    entries[ISA_MAX_QUEUE_DEPTH - 1] = end;
}

static void hold_banks(struct isa_timing *timing, unsigned first_slot, unsigned banks,
                       isa_moment until) {
    for (; banks; banks &= banks - 1) {
        isa_moment *slot = &timing->ready[first_slot + (unsigned)__builtin_ctz(banks)];
        *slot = later(*slot, until);
    }
}

// Each of these three starts an instruction on its unit, and returns the cycle of its result.

static uint64_t start_access(struct isa_timing *timing, const struct isa_schedule *schedule,
                             struct isa_demand demand) {
    uint64_t end = later(timing->cycle, queue_end(timing, ISA_SLOT_OCM_QUEUE)) + demand.cycles;
    enqueue(timing, ISA_SLOT_OCM_QUEUE, isa_moment_at(end, ISA_STALL_QUEUE_FULL));
    timing->busy[ISA_UNIT_OCM_QUEUE] += demand.cycles;
    timing->busy[ISA_UNIT_RAU] += schedule->cost == ISA_COST_RAU ? demand.cycles : 0;
    if (schedule->writes_ocm) {
        timing->ready[ISA_SLOT_STORED] = isa_moment_at(end, ISA_STALL_STORE);
        hold_banks(timing, ISA_SLOT_BANK_READ, demand.banks_read, timing->ready[ISA_SLOT_STORED]);
    }
    return end + schedule->further;
}

static uint64_t start_broadcast(struct isa_timing *timing, const struct isa_schedule *schedule,
                                uint64_t earliest, uint32_t cycles) {
    uint64_t free = later(slot_cycle(timing, ISA_SLOT_BUS), slot_cycle(timing, ISA_SLOT_STORED));
    uint64_t end = later(earliest, free) + cycles;
    timing->ready[ISA_SLOT_BUS] = isa_moment_at(end, ISA_STALL_BROADCAST);
    timing->busy[ISA_UNIT_BUS] += cycles;
    return end + schedule->further;
}

static uint64_t start_mac(struct isa_timing *timing, const struct isa_schedule *schedule,
                          struct isa_demand demand) {
    uint64_t start = later(timing->cycle, queue_end(timing, ISA_SLOT_MAC_QUEUE));
    uint64_t end = start + demand.cycles;
    if (schedule->reads_ocm) {
        uint64_t just_in_time = later(start, timing->cycle + schedule->further) - schedule->further;
        end = start_broadcast(timing, schedule, just_in_time, demand.cycles);
    }
    enqueue(timing, ISA_SLOT_MAC_QUEUE, isa_moment_at(end, ISA_STALL_MAC));
    timing->busy[ISA_UNIT_MAC] += demand.cycles;
    hold_banks(timing, ISA_SLOT_BANK_READ, demand.banks_read, isa_moment_at(end, ISA_STALL_MAC));
    return end + schedule->latency;
}

static isa_moment start(struct isa_timing *timing, const struct isa_schedule *schedule,
                        struct isa_demand demand) {
    enum isa_cost cost = schedule->cost;
    uint64_t result = timing->cycle + schedule->latency;
    if (is_queued(cost))
        result = start_access(timing, schedule, demand);
    else if (cost == ISA_COST_MAC)
        result = start_mac(timing, schedule, demand);
    else if (cost == ISA_COST_BROADCAST)
        result = start_broadcast(timing, schedule, timing->cycle, demand.cycles);
    else if (cost == ISA_COST_REDUCE)
        result = timing->cycle + demand.cycles;
    isa_moment moment = isa_moment_at(result, causes[cost]);
    if (cost == ISA_COST_DIVIDE || cost == ISA_COST_REDUCE) {
        timing->ready[schedule->unit] = moment;
        timing->busy[cost == ISA_COST_DIVIDE ? ISA_UNIT_DIVIDER : ISA_UNIT_REDUCER] +=
            result - timing->cycle;
    }
    return moment;
}

void isa_timing_issue(struct isa_timing *timing, const struct isa_schedule *schedule,
                      struct isa_demand demand) {
    enum isa_cost cost = schedule->cost;
    if (cost == ISA_COST_FREE)
        return;
    isa_timing_stall_until(timing, timing->ready[latest_slot(timing, schedule, demand)]);
    // A result that the next instruction can use need not be recorded.
    if (causes[cost] != ISA_STALL_NONE) {
        isa_moment result = start(timing, schedule, demand);
        if (schedule->registers.written != ISA_ZERO)
            timing->ready[schedule->registers.written] = result;
        hold_banks(timing, ISA_SLOT_BANK_WRITTEN, demand.banks_written, result);
    }
    timing->work[schedule->work]++;
    timing->cycle++;
    if (cost == ISA_COST_VOTE_BRANCH)
        isa_timing_stall_until(timing,
                               isa_moment_at(timing->cycle + schedule->latency, ISA_STALL_VOTE));
    if (is_branch(cost))
        isa_timing_stall_until(timing,
                               isa_moment_at(timing->cycle + schedule->further, ISA_STALL_BRANCH));
}
