// Charges each cycle to an instruction, so that the lines' cycles add up to the cores' exactly.
//
// An instruction that runs alone is charged whatever the core's clock has gained. A block is timed
// here once for each situation that it starts in, on a copy of the scoreboard. That gives a short
// list of events, which the engine keeps, and which is played whenever the block goes the same way
// again.
#include "tools/profile/collect.h"

#include <string.h>

// In place of an instruction of the block: the slot's producer lies before it, or there is none.
enum { EARLIER = 254, NOBODY = 255 };

struct event {
    uint8_t op;      // counted from the block's first
    uint8_t kind;    // a stall's cause, or a lane of the timeline
    uint8_t slot;    // that a stall waits for, or that is handed on
    uint8_t awaited; // the slot's producer
    uint32_t cycles;
    uint32_t start; // of a unit's work, counted from the block's
};

// The lists follow each other in `events`.
enum list {
    STALLS,
    HANDED_ON, // the producers of the slots that are still pending
    LANE_TOTALS,
    UNIT_WORK,
    LISTS
};

struct passage {
    uint32_t first, length, issued;
    uint32_t reach; // the cycles until all that it adds to the timeline has ended
    bool may_call;  // or return
    uint16_t starts[LISTS + 1];
    struct event events[];
};

enum { MOST_EVENTS = 2 * (EMU_LONGEST_BLOCK + 1) + ISA_SLOTS + TIMELINE_LANES };
_Static_assert(sizeof(struct passage) + MOST_EVENTS * sizeof(struct event) <= EMU_NOTE_BYTES,
               "room");
_Static_assert((int)EMU_LONGEST_BLOCK < EARLIER, "an instruction's place must fit");

static const struct {
    enum isa_worker unit;
    uint8_t lane;
} charted_units[] = {{ISA_UNIT_OCM_QUEUE, LANE_OCM_QUEUE}, {ISA_UNIT_MAC, LANE_MAC}};

// In the order of time: a transfer that is held up starts after the queue has drained.
static enum isa_stall cause_in_turn(unsigned turn) {
    return (turn + ISA_STALL_QUEUE_DRAIN) % ISA_STALLS;
}

static bool has_producer(enum isa_stall cause) {
    return cause != ISA_STALL_BRANCH && cause != ISA_STALL_BARRIER;
}

static void note_banks(int32_t *producers, unsigned banks, int32_t index) {
    for (; banks; banks &= banks - 1)
        producers[__builtin_ctz(banks)] = index;
}

// Notes what later instructions may wait for.
static void note_producer(int32_t *producers, const struct emu_op *op, struct isa_demand demand,
                          int32_t index) {
    producers[op->schedule.registers.written] = index;
    note_banks(producers + ISA_SLOT_BANK_WRITTEN, demand.banks_written, index);
    if (op->schedule.cost == ISA_COST_MAC || op->schedule.writes_ocm)
        note_banks(producers + ISA_SLOT_BANK_READ, demand.banks_read, index);
    if (op->schedule.cost == ISA_COST_DIVIDE)
        producers[ISA_SLOT_DIVIDER] = index;
    if (op->schedule.cost == ISA_COST_REDUCE)
        producers[ISA_SLOT_REDUCER] = index;
}

static inline void charge(struct ledger *ledger, struct core_watch *watch, uint32_t index,
                          enum isa_stall cause, int32_t awaited, uint64_t cycles) {
    vote_for(&ledger->launch[index].vote, awaited, cycles);
    ledger->launch[index].cost.stall[cause] += cycles;
    ledger->launch[index].cost.cycles += cycles;
    watch->spent.stall[cause] += cycles;
    watch->spent.cycles += cycles;
}

static void count_issues(struct ledger *ledger, struct core_watch *watch, uint32_t first,
                         uint32_t end, uint32_t cycles) {
    ledger->counts[first].changes.issued++;
    ledger->counts[end].changes.issued--;
    watch->spent.cycles += cycles;
    watch->spent.issued += cycles;
}

static void chart(struct profile *profile, const struct emu_core *core, size_t lane, uint64_t start,
                  uint64_t cycles) {
    timeline_add_activity(&profile->timeline, core->index, lane,
                          profile->collector->first_cycle + start, cycles);
}

// ---- One instruction at a time.

void stalls_expect(struct profile *profile, const struct emu_core *core, const struct emu_op *op) {
    struct core_watch *watch = &profile->collector->cores[core->index];
    struct isa_demand demand = op->fixed_demand ? op->demand
                                                : isa_demand(&core->device->machine,
                                                             &op->instruction, core->state.scalars);
    struct isa_wait wait = isa_timing_wait(&core->state.timing, &op->schedule, demand);
    watch->awaited = wait.cycles ? watch->producers[wait.slot] : NO_OP;
    note_producer(watch->producers, op, demand, (int32_t)(op - core->code->ops));
}

void stalls_charge(struct profile *profile, const struct emu_core *core, uint32_t index) {
    struct core_watch *watch = &profile->collector->cores[core->index];
    for (unsigned turn = 0; turn < ISA_STALLS; turn++) {
        enum isa_stall cause = cause_in_turn(turn);
        uint64_t cycles = core->state.timing.stall[cause] - watch->spent.stall[cause];
        if (!cycles)
            continue;
        chart(profile, core, activity_of_stall(cause), watch->spent.cycles, cycles);
        charge(profile->ledger, watch, index, cause, has_producer(cause) ? watch->awaited : NO_OP,
               cycles);
    }
}

void stalls_issue(struct profile *profile, const struct emu_core *core, const struct emu_op *op) {
    const struct isa_timing *timing = &core->state.timing;
    uint32_t index = (uint32_t)(op - core->code->ops);
    struct core_watch *watch = &profile->collector->cores[core->index];
    if (timing->cycle > watch->spent.cycles + 1)
        stalls_charge(profile, core, index);
    chart(profile, core, activity_of_work(op->schedule.work), watch->spent.cycles, 1);
    count_issues(profile->ledger, watch, index, index + 1, 1);
    // Work that has just been given to a unit ends when the unit is free.
    for (size_t i = 0; i < ISA_COUNT(charted_units); i++) {
        enum isa_worker unit = charted_units[i].unit;
        uint64_t *charted = &watch->charted[charted_units[i].lane],
                 cycles = timing->busy[unit] - *charted;
        if (cycles)
            chart(profile, core, charted_units[i].lane, isa_timing_unit_free(timing, unit) - cycles,
                  cycles);
        *charted += cycles;
    }
    if (op->schedule.work == ISA_WORK_BRANCH)
        profile->failed |=
            !calls_follow(&watch->calls, &watch->spent, profile->ledger, index, core->state.pc);
}

// ---- Learning a block.

struct rehearsal {
    struct isa_timing timing;
    uint64_t start, reach;
    int32_t producers[ISA_SLOTS];
    uint32_t lanes[TIMELINE_LANES];
    struct event *next, unit_work[EMU_LONGEST_BLOCK];
    size_t unit_work_count;
};

static void rehearse(struct rehearsal *rehearsal, const struct emu_op *op, struct isa_demand demand,
                     uint8_t place) {
    struct isa_timing *timing = &rehearsal->timing;
    uint64_t stalls[ISA_STALLS], busy[ISA_UNITS];
    memcpy(stalls, timing->stall, sizeof stalls);
    memcpy(busy, timing->busy, sizeof busy);
    struct isa_wait wait = isa_timing_wait(timing, &op->schedule, demand);
    uint8_t awaited = wait.cycles ? (uint8_t)rehearsal->producers[wait.slot] : NOBODY;
    note_producer(rehearsal->producers, op, demand, place);
    isa_timing_issue(timing, &op->schedule, demand);

    rehearsal->lanes[activity_of_work(op->schedule.work)]++;
    for (unsigned turn = 0; turn < ISA_STALLS; turn++) {
        enum isa_stall cause = cause_in_turn(turn);
        uint32_t cycles = (uint32_t)(timing->stall[cause] - stalls[cause]);
        rehearsal->lanes[activity_of_stall(cause)] += cycles;
        if (cycles)
            *rehearsal->next++ = (struct event){place,
                                                (uint8_t)cause,
                                                (uint8_t)wait.slot,
                                                has_producer(cause) ? awaited : NOBODY,
                                                cycles,
                                                0};
    }
    for (size_t i = 0; i < ISA_COUNT(charted_units); i++) {
        enum isa_worker unit = charted_units[i].unit;
        uint32_t cycles = (uint32_t)(timing->busy[unit] - busy[unit]);
        if (!cycles)
            continue;
        uint64_t end = isa_timing_unit_free(timing, unit) - rehearsal->start;
        rehearsal->lanes[charted_units[i].lane] += cycles;
        rehearsal->reach = end > rehearsal->reach ? end : rehearsal->reach;
        rehearsal->unit_work[rehearsal->unit_work_count++] = (struct event){
            .kind = charted_units[i].lane, .cycles = cycles, .start = (uint32_t)end - cycles};
    }
}

static void list_the_rest(struct rehearsal *rehearsal, struct passage *passage) {
    struct event *next = rehearsal->next;
    passage->starts[HANDED_ON] = (uint16_t)(next - passage->events);
    for (unsigned slot = 0; slot < ISA_SLOTS; slot++)
        if (rehearsal->producers[slot] != EARLIER &&
            isa_moment_cycle(rehearsal->timing.ready[slot]) > rehearsal->timing.cycle)
            *next++ =
                (struct event){.op = (uint8_t)rehearsal->producers[slot], .slot = (uint8_t)slot};
    passage->starts[LANE_TOTALS] = (uint16_t)(next - passage->events);
    for (unsigned lane = 0; lane < TIMELINE_LANES; lane++)
        if (rehearsal->lanes[lane])
            *next++ = (struct event){.kind = (uint8_t)lane, .cycles = rehearsal->lanes[lane]};
    passage->starts[UNIT_WORK] = (uint16_t)(next - passage->events);
    memcpy(next, rehearsal->unit_work, rehearsal->unit_work_count * sizeof *next);
    passage->starts[LISTS] = (uint16_t)(passage->starts[UNIT_WORK] + rehearsal->unit_work_count);
}

size_t stalls_learn(const struct emu_core *core, uint32_t first, uint32_t length,
                    const struct isa_demand *demands, void *note) {
    struct passage *passage = note;
    *passage = (struct passage){.first = first, .length = length};
    struct rehearsal rehearsal = {
        .timing = core->state.timing, .start = core->state.timing.cycle, .next = passage->events};
    for (unsigned slot = 0; slot < ISA_SLOTS; slot++)
        rehearsal.producers[slot] = EARLIER;
    for (uint32_t place = 0; place < length; place++) {
        const struct emu_op *op = &core->code->ops[first + place];
        enum isa_action action = op->instruction.form->action;
        if (op->schedule.cost == ISA_COST_FREE)
            continue;
        rehearse(&rehearsal, op, op->fixed_demand ? op->demand : *demands++, (uint8_t)place);
        passage->issued++;
        passage->may_call = action == ISA_ACTION_CALL || action == ISA_ACTION_RETURN;
    }
    uint64_t cycles = rehearsal.timing.cycle - rehearsal.start;
    passage->reach = (uint32_t)(cycles > rehearsal.reach ? cycles : rehearsal.reach);
    list_the_rest(&rehearsal, passage);
    return sizeof *passage + passage->starts[LISTS] * sizeof *passage->events;
}

// ---- Playing it.

#define EACH_EVENT(each, passage, list)                                                            \
    for (const struct event *(each) = (passage)->events + (passage)->starts[list],                 \
                            *end = (passage)->events + (passage)->starts[(list) + 1];              \
         (each) < end; (each)++)

static void chart_in_detail(struct profile *profile, const struct emu_core *core,
                            const struct passage *passage, uint64_t start) {
    const struct event *stall = passage->events, *stalls_end = stall + passage->starts[HANDED_ON];
    for (uint64_t place = 0, cycle = start; place < passage->length; place++) {
        const struct emu_op *op = &core->code->ops[passage->first + place];
        for (; stall < stalls_end && stall->op == place; cycle += stall++->cycles)
            chart(profile, core, activity_of_stall(stall->kind), cycle, stall->cycles);
        if (op->schedule.cost != ISA_COST_FREE)
            chart(profile, core, activity_of_work(op->schedule.work), cycle++, 1);
    }
    EACH_EVENT(work, passage, UNIT_WORK) {
        chart(profile, core, work->kind, start + work->start, work->cycles);
    }
}

// Once the run is long, nearly every block lies within one bucket of the timeline.
static void chart_passage(struct profile *profile, const struct emu_core *core,
                          const struct passage *passage, struct core_watch *watch) {
    uint64_t *bucket = timeline_bucket_around(&profile->timeline, core->index,
                                              profile->collector->first_cycle + watch->spent.cycles,
                                              passage->reach);
    if (!bucket)
        chart_in_detail(profile, core, passage, watch->spent.cycles);
    EACH_EVENT(total, passage, LANE_TOTALS) {
        watch->charted[total->kind] += total->cycles;
        if (bucket)
            bucket[total->kind] += total->cycles;
    }
}

void stalls_play(struct profile *profile, const struct emu_core *core, const void *note,
                 uint32_t next) {
    const struct passage *passage = note;
    const uint32_t first = passage->first;
    struct ledger *ledger = profile->ledger;
    struct core_watch *watch = &profile->collector->cores[core->index];
    chart_passage(profile, core, passage, watch);
    EACH_EVENT(stall, passage, STALLS) {
        int32_t awaited = stall->awaited == EARLIER  ? watch->producers[stall->slot]
                          : stall->awaited == NOBODY ? NO_OP
                                                     : (int32_t)(first + stall->awaited);
        charge(ledger, watch, first + stall->op, stall->kind, awaited, stall->cycles);
    }
    EACH_EVENT(handed, passage, HANDED_ON) {
        watch->producers[handed->slot] = (int32_t)(first + handed->op);
    }
    count_issues(ledger, watch, first, first + passage->length, passage->issued);
    if (passage->may_call)
        profile->failed |=
            !calls_follow(&watch->calls, &watch->spent, ledger, first + passage->length - 1, next);
}
