#include "emu/machine/device.h"
#include "emu/machine/pages.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "memories are kept in the host's order");

static size_t lane_bytes(const struct emu_core *core, size_t rows) {
    return rows * core->lane_stride * sizeof *core->lanes;
}

static void set_dma_rates(struct emu_dma *dma, const struct isa_machine *machine) {
    dma->work_per_byte = 2 * machine->clock_hz * machine->cores;
    uint64_t port = machine->dma_port_bytes * dma->work_per_byte;
    uint64_t share = 2 * machine->ddr_bytes_per_second;
    dma->rate_alone = share < port ? share : port;
    dma->rate_shared = share / 2 < port ? share / 2 : port;
}

static void set_specials(struct emu_core *core) {
    isa_machine_specials(&core->device->machine, core->state.scalars);
    core->state.scalars[ISA_CORE] = core->index;
}

bool emu_core_init(struct emu_core *core, epu_device *device, uint32_t index) {
    const struct isa_machine *machine = &device->machine;
    *core = (struct emu_core){.device = device,
                              .index = index,
                              .n = machine->side,
                              .pes = machine->side * machine->side,
                              .lrm_bytes = machine->lrm_bytes,
                              .ocm_bytes = machine->ocm_bytes};
    core->lane_stride = emu_lane_stride(core->pes);
    core->lanes = aligned_alloc(EMU_CACHE_LINE, lane_bytes(core, EMU_LANE_ROWS + EMU_SCRATCH_ROWS));
    core->lrm = aligned_alloc(EMU_CACHE_LINE, emu_all_lrm_bytes(core) + EMU_PADDING);
    core->ocm = emu_allocate_memory((size_t)core->ocm_bytes + EMU_PADDING, &core->ocm_allocation);
    for (unsigned name = EMU_DMA_IN; name <= EMU_DMA_OUT; name++)
        core->dma.channels[name].room =
            malloc(sizeof(struct emu_transfer) * 2 * EMU_DMA_QUEUE_LIMIT);
    set_dma_rates(&core->dma, machine);
    set_specials(core);
    return core->lanes && core->lrm && core->ocm && core->dma.channels[EMU_DMA_IN].room &&
           core->dma.channels[EMU_DMA_OUT].room;
}

void emu_core_release(struct emu_core *core) {
    free(core->lanes);
    free(core->lrm);
    free(core->ocm_allocation);
    free(core->dma.channels[EMU_DMA_IN].room);
    free(core->dma.channels[EMU_DMA_OUT].room);
    free(core->regions);
    isa_buffer_free(&core->ddr_log);
    isa_buffer_free(&core->printed);
}

bool emu_core_reset(struct emu_core *core, const struct emu_code *code, uint32_t entry) {
    core->code = code;
    memset(&core->state, 0, sizeof core->state);
    core->state.pc = entry;
    core->state.loops[0].exit = UINT32_MAX;
    set_specials(core);

    memset(core->lrm, 0, emu_all_lrm_bytes(core));
    memset(core->lanes, 0, lane_bytes(core, EMU_LANE_ROWS));
    for (uint32_t pe = 0; pe < core->pes; pe++) {
        emu_lanes(core, ISA_PE)[pe] = pe;
        emu_lanes(core, ISA_ROW)[pe] = pe >> core->state.scalars[ISA_LOG_N];
        emu_lanes(core, ISA_COL)[pe] = pe & (core->n - 1);
        emu_lanes(core, ISA_ALWAYS)[pe] = UINT32_MAX;
    }

    core->dma.clock = 0;
    for (unsigned name = EMU_DMA_IN; name <= EMU_DMA_OUT; name++) {
        struct emu_transfer *room = core->dma.channels[name].room;
        core->dma.channels[name] = (struct emu_channel){.pending = room, .room = room};
    }
    emu_core_update_guards(core);
    isa_buffer_free(&core->ddr_log);
    isa_buffer_free(&core->printed);
    memset(core->ddr_logged, 0, sizeof core->ddr_logged);
    free(core->regions);
    core->regions = calloc(code->region_count + 1, sizeof *core->regions);
    return core->regions;
}

void emu_core_update_guards(struct emu_core *core) {
    struct emu_span inward = core->dma.channels[EMU_DMA_IN].ocm;
    emu_span_include(&inward, core->deferred.owed);
    core->guarded[EMU_DMA_IN] = emu_window_around(inward);
    core->guarded[EMU_DMA_OUT] = emu_window_around(core->dma.channels[EMU_DMA_OUT].ocm);
    if (core->device->watcher.before_ocm_write)
        core->guarded[EMU_DMA_OUT] = (struct emu_window){0, core->ocm_bytes};
}

static void record_trap(struct emu_core *core, epu_trap trap, const char *format,
                        va_list arguments) {
    core->state.status = EMU_TRAPPED;
    core->state.trap = trap;
    core->state.trap.core = core->index;
    vsnprintf(core->state.trap.detail, sizeof trap.detail, format, arguments);
}

bool emu_trap(struct emu_core *core, epu_trap_kind kind, int32_t pe, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_trap(core, (epu_trap){.kind = kind, .pe = pe}, format, arguments);
    va_end(arguments);
    return false;
}

bool emu_trap_at(struct emu_core *core, epu_trap_kind kind, int32_t pe, uint64_t address,
                 const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_trap(core, (epu_trap){.kind = kind, .pe = pe, .has_address = true, .address = address},
                format, arguments);
    va_end(arguments);
    return false;
}

bool emu_out_of_memory(struct emu_core *core) {
    core->state.status = EMU_OUT_OF_MEMORY;
    return false;
}
