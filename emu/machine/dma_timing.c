// The two channels share DDR, so a later transfer can slow an earlier one. Transfers are therefore
// timed only when a program waits for one: by then, all that can overlap it have been issued.
#include "emu/machine/device.h"

#include <string.h>

static struct emu_transfer *head(struct emu_dma *dma, unsigned name) {
    struct emu_channel *channel = &dma->channels[name];
    return channel->moved < channel->count ? &channel->pending[channel->moved] : NULL;
}

// Moves the clock on to the next cycle in which a transfer starts or ends, but by at most `cycles`.
static void advance(struct emu_core *core, uint64_t cycles) {
    struct emu_dma *dma = &core->dma;
    struct emu_transfer *heads[2] = {head(dma, EMU_DMA_IN), head(dma, EMU_DMA_OUT)};
    bool moving[2];
    for (unsigned name = 0; name < 2; name++)
        moving[name] = heads[name] && heads[name]->earliest <= dma->clock;
    emu_dma_work rate = moving[0] && moving[1] ? dma->rate_shared : dma->rate_alone;

    for (unsigned name = 0; name < 2; name++) {
        if (!heads[name])
            continue;
        uint64_t until = moving[name] ? (uint64_t)((heads[name]->work_left + rate - 1) / rate)
                                      : heads[name]->earliest - dma->clock;
        cycles = until < cycles ? until : cycles;
    }
    for (unsigned name = 0; name < 2; name++) {
        struct emu_transfer *transfer = heads[name];
        if (!moving[name])
            continue;
        if (!transfer->has_started)
            transfer->started = dma->clock;
        transfer->has_started = true;
        dma->channels[name].busy += cycles;
        if (cycles * rate < transfer->work_left) {
            transfer->work_left -= cycles * rate;
        } else {
            transfer->work_left = 0;
            transfer->finished = dma->clock + cycles + core->device->machine.costs.dma_latency;
            dma->channels[name].moved++;
        }
    }
    dma->clock += cycles;
}

void emu_dma_catch_up(struct emu_core *core) {
    while (core->dma.clock < core->state.timing.cycle)
        advance(core, core->state.timing.cycle - core->dma.clock);
}

// While the channel stands idle behind earlier accesses to OCM, the wait is for those.
static void stall_while_held(struct emu_core *core, const struct emu_transfer *transfers,
                             uint32_t count) {
    struct isa_timing *timing = &core->state.timing;
    uint64_t idle_from = timing->cycle;
    for (const struct emu_transfer *each = transfers; each < transfers + count; each++) {
        if (each->earliest > idle_from)
            isa_timing_stall_until(
                timing, isa_moment_at(timing->cycle + each->earliest - idle_from, each->held_by));
        uint64_t moved = each->finished - core->device->machine.costs.dma_latency;
        idle_from = moved > idle_from ? moved : idle_from;
    }
}

void emu_dma_wait(struct emu_core *core, enum emu_channel_name name, uint32_t keep) {
    struct emu_channel *channel = &core->dma.channels[name];
    if (channel->count <= keep)
        return;
    uint32_t done = channel->count - keep;
    while (channel->moved < done)
        advance(core, UINT64_MAX);
    stall_while_held(core, channel->pending, done);
    isa_timing_stall_until(
        &core->state.timing,
        isa_moment_at(channel->pending[done - 1].finished,
                      name == EMU_DMA_IN ? ISA_STALL_DMA_IN : ISA_STALL_DMA_OUT));
    for (uint32_t i = 0; i < done; i++) {
        emu_deferred_arrive(core, &channel->pending[i]);
        EMU_NOTIFY(core->device, transfer_finished, core, &channel->pending[i]);
    }
    channel->pending += done;
    if (channel->pending >= channel->room + keep)
        channel->pending = memcpy(channel->room, channel->pending, keep * sizeof *channel->room);
    channel->count = keep;
    channel->moved -= done;
    channel->ocm = (struct emu_span){0};
    channel->buffers = 0;
    for (uint32_t i = 0; i < keep; i++)
        emu_channel_include(channel, &channel->pending[i]);
    emu_core_update_guards(core);
    emu_deferred_look_ahead(core);
}
