#include "emu/api/stats.h"

#include <stdlib.h>

static void add_core(epu_stats *stats, const struct emu_counters *counters, bool is_slowest) {
    for (unsigned i = 0; i < ISA_WORKS; i++)
        stats->instructions += counters->work[i];
    for (unsigned i = 0; is_slowest && i < ISA_WORKS; i++)
        stats->cycles += stats->exec[i] = counters->work[i];
    for (unsigned i = 0; is_slowest && i < ISA_STALLS; i++)
        stats->cycles += stats->stall[i] = counters->stall[i];
    stats->simd_instructions += counters->traffic.simd_instructions;
    stats->macs += counters->traffic.macs;
    stats->ddr_read += counters->traffic.ddr_read;
    stats->ddr_write += counters->traffic.ddr_write;
    stats->ocm_read += counters->traffic.ocm_read;
    stats->ocm_write += counters->traffic.ocm_write;
}

// Lists the regions that `first` entered and no core before it did, in the order it entered them.
static void add_regions(epu_device *device, uint32_t first, uint32_t cores, uint32_t slowest) {
    const struct emu_core *core = &device->cores[first];
    uint16_t by_order[EMU_MAX_REGIONS] = {0};
    for (uint32_t index = 0; index < core->code->region_count; index++)
        if (core->regions[index].entries)
            by_order[core->regions[index].order] = (uint16_t)index;

    for (uint32_t order = 0; order < core->state.entered_regions; order++) {
        uint32_t index = by_order[order], earliest = 0;
        while (!device->cores[earliest].regions[index].entries)
            earliest++;
        if (earliest != first)
            continue;
        epu_region *region = &device->regions[device->region_count++];
        *region = (epu_region){.name = core->code->region_names[index],
                               .depth = core->regions[index].depth,
                               .stats.clock_hz = device->machine.clock_hz};
        for (uint32_t i = 0; i < cores; i++) {
            struct emu_counters total = emu_region_total(&device->cores[i], index);
            add_core(&region->stats, &total, i == slowest);
            region->entries += device->cores[i].regions[index].entries;
        }
    }
}

bool emu_collect_stats(epu_device *device, uint32_t cores) {
    uint32_t slowest = 0;
    for (uint32_t i = 1; i < cores; i++)
        if (device->cores[i].state.timing.cycle > device->cores[slowest].state.timing.cycle)
            slowest = i;
    device->stats = (epu_stats){.clock_hz = device->machine.clock_hz};
    for (uint32_t i = 0; i < cores; i++) {
        struct emu_counters counters = emu_core_counters(&device->cores[i]);
        add_core(&device->stats, &counters, i == slowest);
    }

    free(device->regions);
    device->region_count = 0;
    device->regions = calloc(device->cores->code->region_count + 1, sizeof *device->regions);
    for (uint32_t i = 0; device->regions && i < cores; i++)
        add_regions(device, i, cores, slowest);
    return device->regions;
}

const epu_stats *epu_last_stats(const epu_device *device) {
    return &device->stats;
}

const epu_region *epu_last_region(const epu_device *device, size_t index) {
    return index < device->region_count ? &device->regions[index] : NULL;
}

const char *epu_exec_name(size_t index) {
    return index < ISA_WORKS ? isa_work_names[index] : NULL;
}

const char *epu_stall_name(size_t index) {
    return index < ISA_STALLS ? isa_stall_names[index] : NULL;
}

const epu_trap *epu_last_trap(const epu_device *device) {
    return device->trap.kind == EPU_TRAP_NONE ? NULL : &device->trap;
}

const char *epu_trap_name(epu_trap_kind kind) {
    static const char *const names[] = {
        [EPU_TRAP_NONE] = "none",
        [EPU_TRAP_LRM_RANGE] = "lrm-range",
        [EPU_TRAP_OCM_RANGE] = "ocm-range",
        [EPU_TRAP_DDR_RANGE] = "ddr-range",
        [EPU_TRAP_MISALIGNED] = "misaligned",
        [EPU_TRAP_READ_ONLY] = "read-only",
        [EPU_TRAP_ILLEGAL_INSTRUCTION] = "illegal-instruction",
        [EPU_TRAP_ILLEGAL_JUMP] = "illegal-jump",
        [EPU_TRAP_LOOP_DEPTH] = "loop-depth",
        [EPU_TRAP_ASSERT] = "assert",
        [EPU_TRAP_BARRIER] = "barrier",
        [EPU_TRAP_DMA_HAZARD] = "dma-hazard",
        [EPU_TRAP_DMA_OVERFLOW] = "dma-overflow",
    };
    return (size_t)kind < ISA_COUNT(names) ? names[kind] : NULL;
}
