#include "tools/profile/usage.h"

#include <string.h>

#define X(name, key, label) key,
const char *const resource_keys[RESOURCE_KINDS] = {RESOURCES(X)};
#undef X
#define X(name, key, label) label,
const char *const resource_labels[RESOURCE_KINDS] = {RESOURCES(X)};
#undef X

// A unit has done what it was given, less what remains. The remainder may include a wait for
// another unit, so a reading can be too low, and then the last one stands.
static void read_unit(uint64_t *busy, const struct isa_timing *timing, enum isa_worker unit) {
    uint64_t free = isa_timing_unit_free(timing, unit);
    uint64_t remaining = free > timing->cycle ? free - timing->cycle : 0;
    if (timing->busy[unit] > *busy + remaining)
        *busy = timing->busy[unit] - remaining;
}

void usage_read(struct usage *meter, struct emu_core *core) {
    const struct isa_timing *timing = &core->state.timing;
    meter->cycles = timing->cycle;
    memcpy(meter->work, timing->work, sizeof meter->work);
    memcpy(meter->stall, timing->stall, sizeof meter->stall);
    memcpy(meter->given, timing->busy, sizeof meter->given);
    meter->macs = core->state.traffic.macs;
    meter->simd_issued = core->state.traffic.simd_instructions;

    uint64_t *busy = meter->busy;
    busy[RESOURCE_ISSUE] = 0;
    for (size_t i = 0; i < ISA_WORKS; i++)
        busy[RESOURCE_ISSUE] += timing->work[i];
    read_unit(&busy[RESOURCE_OCM_QUEUE], timing, ISA_UNIT_OCM_QUEUE);
    read_unit(&busy[RESOURCE_MAC], timing, ISA_UNIT_MAC);
    read_unit(&busy[RESOURCE_BUS], timing, ISA_UNIT_BUS);
    read_unit(&busy[RESOURCE_DIVIDER], timing, ISA_UNIT_DIVIDER);
    read_unit(&busy[RESOURCE_REDUCER], timing, ISA_UNIT_REDUCER);
    emu_dma_catch_up(core);
    busy[RESOURCE_DMA_IN] = core->dma.channels[EMU_DMA_IN].busy;
    busy[RESOURCE_DMA_OUT] = core->dma.channels[EMU_DMA_OUT].busy;
}

void usage_add_transfer(struct usage *meter, const struct emu_core *core,
                        const struct isa_transfer *shape) {
    uint64_t port = core->device->machine.dma_port_bytes, rows = shape->rows;
    struct channel_usage *channel = &meter->channels[shape->inward ? EMU_DMA_IN : EMU_DMA_OUT];
    channel->bytes += rows * shape->row_bytes;
    channel->padded_bytes += rows * ((shape->row_bytes + port - 1) / port * port);
}

void usage_add(struct usage *total, const struct usage *meter, const struct usage *before) {
    uint64_t *totals = (uint64_t *)total;
    const uint64_t *now = (const uint64_t *)meter, *then = (const uint64_t *)before;
    for (size_t i = 0; i < sizeof *total / sizeof *totals; i++)
        totals[i] += now[i] - then[i];
}
