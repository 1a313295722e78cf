// The observer. It hands instructions to work.c and stalls.c, and follows launches, regions,
// transfers and barriers itself.
#include "tools/profile/collect.h"

#include "emu/inspect.h"

#include <stdlib.h>
#include <string.h>

void collector_free(struct collector *collector) {
    if (!collector)
        return;
    for (size_t i = 0; i < collector->core_count; i++) {
        free(collector->cores[i].regions);
        isa_buffer_free(&collector->cores[i].calls);
        isa_buffer_free(&collector->cores[i].worked_calls);
    }
    traffic_counter_free(&collector->traffic);
    free(collector->region_parts);
    free(collector->times_on);
    free(collector);
}

static bool prepare(struct collector *collector, struct profile *profile) {
    const epu_kernel *kernel = profile->device->kernel;
    const struct emu_code *code = collector->code = &kernel->program->code;
    collector->kernel = profile_intern(profile, epu_kernel_name(kernel));
    collector->first_cycle = profile->all.stats.cycles;
    collector->counting = emu_engine_counting(profile->config.engine);
    collector->times_on = calloc(profile->device->cores->pes, sizeof *collector->times_on);
    collector->core_count = profile->config.cores;
    if (profile->ledger && profile->ledger->code != code)
        fold_ledger(profile);
    if (!profile->ledger)
        profile->ledger = ledger_new(code);
    profile->has_compiled_code |= memchr(code->program->is_compiled, true, code->count) != NULL;
    collector->region_parts = calloc(code->region_count + 1, sizeof *collector->region_parts);
    for (uint32_t i = 0; i < profile->config.cores; i++) {
        struct core_watch *watch = &collector->cores[i];
        if (!(watch->regions = calloc(code->region_count + 1, sizeof *watch->regions)))
            return false;
        memset(watch->producers, 0xff, sizeof watch->producers);
    }
    return profile->ledger && collector->times_on && collector->region_parts &&
           traffic_counter_init(&collector->traffic, kernel);
}

// Nothing of a launch that never ended is reported.
static void drop_launch(struct profile *profile) {
    if (profile->collector)
        ledger_drop_launch(profile->ledger);
    collector_free(profile->collector);
    profile->collector = NULL;
}

static void launch_started(void *context, epu_device *device) {
    (void)device;
    struct profile *profile = context;
    drop_launch(profile);
    profile->collector =
        calloc(1, sizeof *profile->collector + profile->config.cores * sizeof(struct core_watch));
    if (profile->collector && prepare(profile->collector, profile))
        return;
    collector_free(profile->collector);
    profile->collector = NULL;
    profile->failed = true;
}

static void before(void *context, const struct emu_core *core, const struct emu_op *op) {
    struct profile *profile = context;
    if (!profile->collector || !op->instruction.form || op->schedule.cost == ISA_COST_FREE)
        return;
    uint32_t index = (uint32_t)(op - core->code->ops);
    stalls_expect(profile, core, op);
    work_count(profile, core, index, index + 1);
}

static void after(void *context, const struct emu_core *core, const struct emu_op *op) {
    struct profile *profile = context;
    if (profile->collector && op->schedule.cost != ISA_COST_FREE)
        stalls_issue(profile, core, op);
}

static void count_block(void *context, const struct emu_core *core, uint32_t first, uint32_t end) {
    struct profile *profile = context;
    if (profile->collector)
        work_count(profile, core, first, end);
}

static void play_block(void *context, const struct emu_core *core, const void *note,
                       uint32_t next) {
    struct profile *profile = context;
    if (profile->collector)
        stalls_play(profile, core, note, next);
}

static const struct usage *read_meter(struct profile *profile, uint32_t core) {
    struct core_watch *watch = &profile->collector->cores[core];
    usage_read(&watch->meter, &profile->device->cores[core]);
    watch->meter.active_pes = watch->worked.active_pes;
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
        stalls_charge(profile, core, core->state.pc - 1);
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
        struct core_watch *watch = &collector->cores[core->index];
        calls_finish(&watch->calls, &watch->spent, profile->ledger);
        calls_finish(&watch->worked_calls, &watch->worked, profile->ledger);
        add_span(profile, core, TRACK_LAUNCH, collector->kernel, 0,
                 collector->cores[core->index].spent.cycles, 0);
    }
    work_tally_pes(profile);
    collector->lane_operations = ledger_end_launch(profile->ledger, &collector->traffic);
    fold_launch(profile, collector);
    collector_free(collector);
    profile->collector = NULL;
}

static void program_unloading(void *context, const epu_program *program) {
    struct profile *profile = context;
    if (!profile->ledger || profile->ledger->code != &program->code)
        return;
    drop_launch(profile);
    fold_ledger(profile);
}

struct emu_observer collect_observer(struct profile *profile) {
    static const struct emu_block_observer blocks = {work_needs, count_block, stalls_learn,
                                                     play_block};
    return (struct emu_observer){.context = profile,
                                 .launch_started = launch_started,
                                 .before = before,
                                 .after = after,
                                 .transfer_finished = transfer_finished,
                                 .region_changed = region_changed,
                                 .barrier_passed = barrier_passed,
                                 .launch_ended = launch_ended,
                                 .program_unloading = program_unloading,
                                 .blocks = &blocks};
}
