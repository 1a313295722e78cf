// The observer. After each instruction it charges to that instruction whatever the core's clock has
// gained, so the lines' cycles add up to the cores' exactly.
#include "tools/profile/collect.h"

#include "emu/inspect.h"

#include <stdlib.h>
#include <string.h>

void collector_free(struct collector *collector) {
    if (!collector)
        return;
    for (size_t i = 0; i < EMU_MAX_CORES; i++) {
        free(collector->cores[i].regions);
        isa_buffer_free(&collector->cores[i].calls);
    }
    free(collector->called);
    traffic_counter_free(&collector->traffic);
    free(collector->region_parts);
    free(collector->ops);
    free(collector);
}

static bool prepare(struct collector *collector, struct profile *profile) {
    const epu_kernel *kernel = profile->device->kernel;
    const struct emu_code *code = collector->code = &kernel->program->code;
    collector->kernel = profile_intern(profile, epu_kernel_name(kernel));
    collector->first_cycle = profile->all.stats.cycles;
    collector->ops = calloc(code->count + 1, sizeof *collector->ops);
    collector->called = calloc(code->count + 1, sizeof *collector->called);
    profile->has_compiled_code |= memchr(code->program->is_compiled, true, code->count) != NULL;
    collector->region_parts = calloc(code->region_count + 1, sizeof *collector->region_parts);
    for (uint32_t i = 0; i < profile->config.cores; i++) {
        struct core_watch *watch = &collector->cores[i];
        if (!(watch->regions = calloc(code->region_count + 1, sizeof *watch->regions)))
            return false;
        memset(watch->producers, 0xff, sizeof watch->producers);
    }
    return collector->ops && collector->called && collector->region_parts &&
           traffic_counter_init(&collector->traffic, kernel);
}

static void launch_started(void *context, epu_device *device) {
    (void)device;
    struct profile *profile = context;
    collector_free(profile->collector);
    profile->collector = calloc(1, sizeof *profile->collector);
    if (profile->collector && prepare(profile->collector, profile))
        return;
    collector_free(profile->collector);
    profile->collector = NULL;
    profile->failed = true;
}

static void note_banks(int32_t *producers, unsigned banks, int32_t index) {
    for (; banks; banks &= banks - 1)
        producers[__builtin_ctz(banks)] = index;
}

// Finds which earlier instruction this one will wait for, and notes what later ones may wait for.
static void follow_dependencies(struct core_watch *watch, const struct emu_core *core,
                                const struct emu_op *op, struct isa_demand demand) {
    struct isa_wait wait = isa_timing_wait(&core->state.timing, &op->schedule, demand);
    watch->awaited = wait.cycles ? watch->producers[wait.slot] : NO_OP;
    int32_t index = (int32_t)(op - core->code->ops);
    watch->producers[op->schedule.registers.written] = index;
    note_banks(watch->producers + ISA_SLOT_BANK_WRITTEN, demand.banks_written, index);
    if (op->schedule.cost == ISA_COST_MAC || op->schedule.writes_ocm)
        note_banks(watch->producers + ISA_SLOT_BANK_READ, demand.banks_read, index);
    if (op->schedule.cost == ISA_COST_DIVIDE)
        watch->producers[ISA_SLOT_DIVIDER] = index;
    if (op->schedule.cost == ISA_COST_REDUCE)
        watch->producers[ISA_SLOT_REDUCER] = index;
}

// Compiled arithmetic runs in every PE, and the debug tables say for which of them it is meant.
static unsigned mask_of(const struct emu_core *core, const struct emu_op *op) {
    const struct isa_program *program = core->code->program;
    uint32_t index = (uint32_t)(op - core->code->ops);
    if (!program->is_compiled[index])
        return ISA_ALWAYS;
    unsigned mask = isa_source_span(&program->source, index)->mask;
    return mask == ISA_MASK_UNKNOWN ? ISA_ALWAYS : mask;
}

static void count_pes(struct profile *profile, const struct emu_core *core,
                      const struct emu_op *op) {
    struct collector *collector = profile->collector;
    unsigned guard = op->instruction.guard, mask = mask_of(core, op);
    bool is_plain = guard == ISA_ALWAYS && mask == ISA_ALWAYS;
    uint32_t active = is_plain ? core->pes : 0;
    profile->unguarded_simd += is_plain;
    const uint32_t *guards = emu_lanes(core, guard), *masks = emu_lanes(core, mask);
    for (uint32_t pe = 0, pes = core->pes - active; pe < pes; pe++) {
        uint32_t is_on = (guards[pe] ^ emu_negation(guard)) & (masks[pe] ^ emu_negation(mask)) & 1;
        profile->guarded_on[pe] += is_on;
        active += is_on;
    }
    struct cost *totals[] = {&collector->ops[op - core->code->ops].cost,
                             &collector->cores[core->index].spent};
    for (size_t i = 0; i < ISA_COUNT(totals); i++) {
        totals[i]->simd_issued++;
        totals[i]->active_pes += active;
    }
    if (op->instruction.form->action == ISA_ACTION_ARITHMETIC)
        collector->lane_operations += active;
}

static void before(void *context, const struct emu_core *core, const struct emu_op *op) {
    struct profile *profile = context;
    struct collector *collector = profile->collector;
    if (!collector || !op->instruction.form || op->schedule.cost == ISA_COST_FREE)
        return;
    struct isa_demand demand = op->fixed_demand ? op->demand
                                                : isa_demand(&core->device->machine,
                                                             &op->instruction, core->state.scalars);
    follow_dependencies(&collector->cores[core->index], core, op, demand);
    uint32_t active = op->instruction.form->simd ? emu_active_pes(core, op) : 1;
    if (op->instruction.form->simd)
        count_pes(profile, core, op);
    traffic_count(&collector->traffic, core, op, active);
}

// A weighted majority vote, which needs no count for each candidate.
static void vote_for_awaited(struct op_total *total, int32_t awaited, uint64_t cycles) {
    if (awaited == total->awaited) {
        total->awaited_weight += cycles;
    } else if (cycles > total->awaited_weight) {
        total->awaited = awaited;
        total->awaited_weight = cycles - total->awaited_weight;
    } else {
        total->awaited_weight -= cycles;
    }
}

// Charges all stalls since the last call to one instruction.
static void charge_stalls(struct profile *profile, const struct emu_core *core, uint32_t index) {
    struct collector *collector = profile->collector;
    struct core_watch *watch = &collector->cores[core->index];
    struct op_total *total = &collector->ops[index];
    for (unsigned i = 0; i < ISA_STALLS; i++) {
        // In the order of time: a transfer that is held up starts after the queue has drained.
        enum isa_stall cause = (i + ISA_STALL_QUEUE_DRAIN) % ISA_STALLS;
        uint64_t cycles = core->state.timing.stall[cause] - watch->spent.stall[cause];
        if (!cycles)
            continue;
        timeline_add_activity(&profile->timeline, core->index, activity_of_stall(cause),
                              collector->first_cycle + watch->spent.cycles, cycles);
        bool has_producer = cause != ISA_STALL_BRANCH && cause != ISA_STALL_BARRIER;
        vote_for_awaited(total, has_producer ? watch->awaited : NO_OP, cycles);
        total->cost.stall[cause] += cycles;
        total->cost.cycles += cycles;
        watch->spent.stall[cause] += cycles;
        watch->spent.cycles += cycles;
    }
}

// Work that has just been given to a unit ends when the unit is free.
static void chart_unit(struct profile *profile, const struct emu_core *core, enum isa_worker unit,
                       size_t lane) {
    const struct isa_timing *timing = &core->state.timing;
    uint64_t *charted = &profile->collector->cores[core->index].charted[unit];
    uint64_t cycles = timing->busy[unit] - *charted;
    if (cycles)
        timeline_add_activity(
            &profile->timeline, core->index, lane,
            profile->collector->first_cycle + isa_timing_unit_free(timing, unit) - cycles, cycles);
    *charted += cycles;
}

static const struct usage *read_meter(struct profile *profile, uint32_t core) {
    struct core_watch *watch = &profile->collector->cores[core];
    usage_read(&watch->meter, &profile->device->cores[core]);
    watch->meter.active_pes = watch->spent.active_pes;
    return &watch->meter;
}

// Regions take their places in the totals in the order in which they are first entered.
static struct part_total *part_of_region(struct profile *profile, uint32_t region) {
    size_t *place = &profile->collector->region_parts[region];
    if (*place)
        return (struct part_total *)profile->regions.data + *place - 1;
    struct part_total *part =
        profile_part(profile, &profile->regions, profile->collector->code->region_names[region]);
    if (part)
        *place = 1 + (size_t)(part - (struct part_total *)profile->regions.data);
    return part;
}

static void add_span(struct profile *profile, const struct emu_core *core, size_t track,
                     const char *name, uint64_t start, uint64_t end, uint64_t bytes) {
    uint64_t first = profile->collector->first_cycle;
    timeline_add_span(&profile->timeline, core->index, track, name, first + start, first + end,
                      bytes);
}

static void region_changed(void *context, const struct emu_core *core, uint32_t region,
                           enum emu_region_change change) {
    struct profile *profile = context;
    struct part_total *part = profile->collector ? part_of_region(profile, region) : NULL;
    if (!part)
        return;
    struct region_watch *watch = &profile->collector->cores[core->index].regions[region];
    const struct usage *meter = read_meter(profile, core->index);
    if (change == EMU_REGION_CLOSED) {
        usage_add(&part->cores[core->index], meter, &watch->since);
        add_span(profile, core, TRACK_FIRST_REGION + profile->collector->region_parts[region] - 1,
                 part->name, watch->since.cycles, meter->cycles, 0);
    }
    if (change != EMU_REGION_RESUMED)
        watch->since = *meter;
    watch->is_open = change != EMU_REGION_CLOSED;
}

static void after(void *context, const struct emu_core *core, const struct emu_op *op) {
    struct profile *profile = context;
    struct collector *collector = profile->collector;
    if (!collector || op->schedule.cost == ISA_COST_FREE)
        return;
    uint32_t index = (uint32_t)(op - core->code->ops);
    struct core_watch *watch = &collector->cores[core->index];
    if (core->state.timing.cycle > watch->spent.cycles + 1)
        charge_stalls(profile, core, index);
    timeline_add_activity(&profile->timeline, core->index, activity_of_work(op->schedule.work),
                          collector->first_cycle + watch->spent.cycles++, 1);
    collector->ops[index].cost.cycles++;
    collector->ops[index].cost.issued++;
    watch->spent.issued++;
    chart_unit(profile, core, ISA_UNIT_OCM_QUEUE, LANE_OCM_QUEUE);
    chart_unit(profile, core, ISA_UNIT_MAC, LANE_MAC);
    if (op->schedule.work == ISA_WORK_BRANCH &&
        !calls_follow(&watch->calls, &watch->spent, core, index, collector->called))
        profile->failed = true;
}

static void transfer_finished(void *context, const struct emu_core *core,
                              const struct emu_transfer *transfer) {
    struct profile *profile = context;
    const struct isa_transfer *shape = &transfer->shape;
    if (!profile->collector)
        return;
    usage_add_transfer(&profile->collector->cores[core->index].meter, core, shape);
    if (transfer->finished >= core->state.timing.cycle)
        profile->collector->cores[core->index].awaited = (int32_t)transfer->pc;
    // The latency is left out, since transfers overlap in it.
    if (shape->rows)
        add_span(profile, core, shape->inward ? TRACK_DMA_IN : TRACK_DMA_OUT,
                 profile_intern(profile, core->device->bindings[shape->buffer].name),
                 transfer->started, transfer->finished - core->device->machine.costs.dma_latency,
                 (uint64_t)shape->rows * shape->row_bytes);
}

static void barrier_passed(void *context, epu_device *device) {
    struct profile *profile = context;
    for (uint32_t i = 0; profile->collector && i < device->config.cores; i++) {
        const struct emu_core *core = &device->cores[i];
        add_span(profile, core, TRACK_BARRIER, "barrier", profile->collector->cores[i].spent.cycles,
                 core->state.timing.cycle, 0);
        charge_stalls(profile, core, core->state.pc - 1);
    }
}

static void launch_ended(void *context, epu_device *device) {
    struct profile *profile = context;
    struct collector *collector = profile->collector;
    if (!collector)
        return;
    for (const struct emu_core *core = device->cores; core < device->cores + device->config.cores;
         core++) {
        for (uint32_t region = 0; region < collector->code->region_count; region++)
            if (collector->cores[core->index].regions[region].is_open)
                region_changed(profile, core, region, EMU_REGION_CLOSED);
        read_meter(profile, core->index);
        calls_finish(&collector->cores[core->index].calls, &collector->cores[core->index].spent,
                     collector->called);
        add_span(profile, core, TRACK_LAUNCH, collector->kernel, 0,
                 collector->cores[core->index].spent.cycles, 0);
    }
    fold_launch(profile, collector);
    collector_free(collector);
    profile->collector = NULL;
}

struct emu_observer collect_observer(struct profile *profile) {
    return (struct emu_observer){.context = profile,
                                 .launch_started = launch_started,
                                 .before = before,
                                 .after = after,
                                 .transfer_finished = transfer_finished,
                                 .region_changed = region_changed,
                                 .barrier_passed = barrier_passed,
                                 .launch_ended = launch_ended};
}
