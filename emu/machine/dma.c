// Starting transfers, and the hazards that they make. dma_timing.c waits for them.
#include "emu/machine/ddr.h"
#include "emu/machine/device.h"

#include <inttypes.h>
#include <string.h>

// Whether the span meets none of the transfers' own. A kernel keeps coming back to the same gap
// between them, so that is remembered.
static bool lies_in_gap(struct emu_channel *channel, struct emu_span span) {
    if (!emu_span_meets(channel->ocm, span.start, span.end) || emu_span_holds(channel->gap, span))
        return true;
    struct emu_span gap = {0, UINT64_MAX};
    for (uint32_t i = 0; i < channel->count; i++) {
        struct emu_span taken = channel->pending[i].ocm;
        if (taken.end <= span.start)
            gap.start = taken.end > gap.start ? taken.end : gap.start;
        else if (taken.start >= span.end)
            gap.end = taken.start < gap.end ? taken.start : gap.end;
        else
            return false;
    }
    channel->gap = gap;
    return true;
}

const struct emu_transfer *emu_dma_conflict(struct emu_core *core, struct emu_span span,
                                            bool writes, uint64_t *address) {
    for (unsigned name = EMU_DMA_IN; name <= (writes ? EMU_DMA_OUT : EMU_DMA_IN); name++) {
        struct emu_channel *channel = &core->dma.channels[name];
        if (lies_in_gap(channel, span))
            continue;
        for (uint32_t i = 0; i < channel->count; i++)
            if (emu_span_meets(channel->pending[i].ocm, span.start, span.end) &&
                emu_rows_meet(emu_ocm_rows(&channel->pending[i].shape), span.start, span.end,
                              address))
                return &channel->pending[i];
    }
    emu_copy_owed(core, span);
    return NULL;
}

bool emu_dma_trap(struct emu_core *core, const struct emu_transfer *transfer, int32_t pe,
                  const char *memory, uint64_t address, bool writes) {
    bool in_ocm = strcmp(memory, "OCM") == 0;
    char place[160] = "";
    const struct isa_line *line =
        isa_program_line(core->code->program, emu_code_address(transfer->pc));
    if (line) {
        const char *slash = strrchr(line->file, '/');
        snprintf(place, sizeof place, " from %s:%u", slash ? slash + 1 : line->file, line->line);
    }
    return emu_trap_at(core, EPU_TRAP_DMA_HAZARD, pe, address,
                       "%s %s that an unfinished dma.%s%s %s; wait for it first",
                       writes ? "writes" : "reads", memory, transfer->shape.inward ? "in" : "out",
                       place, transfer->shape.inward == in_ocm ? "writes" : "reads");
}

static bool rows_meet_rows(struct emu_rows old, struct emu_rows rows, uint64_t *address) {
    struct emu_span span = emu_rows_span(rows);
    if (!emu_span_meets(emu_rows_span(old), span.start, span.end))
        return false;
    // Strips side by side in one image never meet, however many rows they have.
    if (rows.stride == old.stride && rows.stride) {
        uint64_t apart =
            ((uint64_t)rows.start + rows.stride - old.start % rows.stride) % rows.stride;
        if (apart >= old.row_bytes && apart + rows.row_bytes <= rows.stride)
            return false;
    }
    for (uint32_t row = 0; row < rows.count; row++) {
        uint64_t start = emu_row_start(rows, row);
        if (emu_rows_meet(old, start, start + rows.row_bytes, address))
            return true;
    }
    return false;
}

static bool check_hazard(struct emu_core *core, const struct emu_transfer *transfer,
                         const struct isa_transfer *shape) {
    const struct isa_transfer *old = &transfer->shape;
    const struct emu_binding *bindings = core->device->bindings;
    uint64_t address;
    if ((old->inward || shape->inward) &&
        rows_meet_rows(emu_ocm_rows(old), emu_ocm_rows(shape), &address))
        return emu_dma_trap(core, transfer, EMU_SCALAR_UNIT, "OCM", address, shape->inward);
    if ((!old->inward || !shape->inward) &&
        bindings[old->buffer].canonical == bindings[shape->buffer].canonical &&
        rows_meet_rows(emu_ddr_rows(old), emu_ddr_rows(shape), &address))
        return emu_dma_trap(core, transfer, EMU_SCALAR_UNIT, "DDR", address, !shape->inward);
    return true;
}

static uint64_t buffer_bit(const struct emu_core *core, const struct isa_transfer *shape) {
    return UINT64_C(1) << core->device->bindings[shape->buffer].canonical;
}

static bool check_hazards(struct emu_core *core, enum emu_channel_name name,
                          const struct isa_transfer *shape) {
    struct emu_channel *channel = &core->dma.channels[name];
    struct emu_span ocm = emu_rows_span(emu_ocm_rows(shape));
    bool both_inward = name == EMU_DMA_IN && shape->inward;
    if ((both_inward || !(channel->buffers & buffer_bit(core, shape))) && lies_in_gap(channel, ocm))
        return true;
    for (uint32_t i = 0; i < channel->count; i++)
        if ((!both_inward || emu_span_meets(channel->pending[i].ocm, ocm.start, ocm.end)) &&
            !check_hazard(core, &channel->pending[i], shape))
            return false;
    return true;
}

// Rows may overlap, but a transfer never moves more bytes than its destination has.
static bool check_side(struct emu_core *core, epu_trap_kind kind, struct emu_rows rows,
                       uint64_t size, bool is_destination, const char *name) {
    struct emu_span span = emu_rows_span(rows);
    if (span.end > size)
        return emu_trap_at(core, kind, EMU_SCALAR_UNIT, span.start > size ? span.start : size,
                           "DMA of bytes %" PRIu64 " to %" PRIu64
                           " is outside %s, which has %" PRIu64 " bytes",
                           span.start, span.end - 1, name, size);
    uint64_t total = (uint64_t)rows.count * rows.row_bytes;
    if (is_destination && total > size)
        return emu_trap_at(core, kind, EMU_SCALAR_UNIT, span.start,
                           "DMA of %" PRIu64 " bytes is more than %s has", total, name);
    return true;
}

static bool check(struct emu_core *core, const struct isa_transfer *shape) {
    if (shape->buffer >= ISA_MAX_BUFFERS || !core->device->bindings[shape->buffer].name)
        return emu_trap_at(core, EPU_TRAP_DDR_RANGE, EMU_SCALAR_UNIT, shape->ddr,
                           "the kernel has no tensor argument number %u", shape->buffer);
    const struct emu_binding *binding = &core->device->bindings[shape->buffer];
    if (!shape->inward && !binding->writable)
        return emu_trap_at(core, EPU_TRAP_READ_ONLY, EMU_SCALAR_UNIT, shape->ddr,
                           "writes to %s, which is an input", binding->name);
    if (!check_side(core, EPU_TRAP_DDR_RANGE, emu_ddr_rows(shape), binding->bytes, !shape->inward,
                    binding->name) ||
        !check_side(core, EPU_TRAP_OCM_RANGE, emu_ocm_rows(shape), core->ocm_bytes, shape->inward,
                    "OCM"))
        return false;
    if (!check_hazards(core, EMU_DMA_IN, shape) || !check_hazards(core, EMU_DMA_OUT, shape))
        return false;
    if (core->dma.channels[!shape->inward].count == EMU_DMA_QUEUE_LIMIT)
        return emu_trap(core, EPU_TRAP_DMA_OVERFLOW, EMU_SCALAR_UNIT,
                        "more than %d transfers on a channel without a wait", EMU_DMA_QUEUE_LIMIT);
    return true;
}

static inline void copy_rows(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                             uint32_t rows, size_t row_bytes) {
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * to_stride, from + row * from_stride, row_bytes);
}

// Rows as narrow as a tile are copied without a call each.
static void copy_directly(struct emu_core *core, const struct isa_transfer *shape) {
    uint8_t *ends[2] = {core->ocm + shape->ocm,
                        core->device->bindings[shape->buffer].data + shape->ddr};
    const uint32_t strides[2] = {shape->ocm_stride, shape->ddr_stride};
    bool to = !shape->inward, from = shape->inward;
    if (shape->row_bytes == 16)
        copy_rows(ends[to], strides[to], ends[from], strides[from], shape->rows, 16);
    else
        copy_rows(ends[to], strides[to], ends[from], strides[from], shape->rows, shape->row_bytes);
}

// Rows that lie close together are reported as one range.
static void tell_watcher(const struct emu_core *core, const struct isa_transfer *shape) {
    enum { SMALL_STRIDE = 4096 };
    const struct emu_write_watcher *watcher = &core->device->watcher;
    struct emu_rows rows = shape->inward ? emu_ocm_rows(shape) : emu_ddr_rows(shape);
    uint64_t reach = emu_rows_span(rows).end - rows.start;
    if (rows.stride <= SMALL_STRIDE && reach <= UINT32_MAX)
        rows = (struct emu_rows){rows.start, 0, (uint32_t)reach, 1};
    for (uint32_t row = 0; row < rows.count; row++) {
        uint32_t start = (uint32_t)emu_row_start(rows, row);
        if (shape->inward)
            watcher->before_ocm_write(watcher->context, core, start, rows.row_bytes);
        else
            watcher->before_ddr_write(watcher->context, core, shape->buffer, start, rows.row_bytes);
    }
}

static bool copy(struct emu_core *core, const struct isa_transfer *shape) {
    bool is_direct = shape->rows && emu_ddr_is_direct(core, shape);
    if (is_direct && core->device->watcher.before_ocm_write)
        tell_watcher(core, shape);
    if (is_direct)
        copy_directly(core, shape);
    for (uint32_t row = 0; row < shape->rows && !is_direct; row++) {
        uint32_t ocm = shape->ocm + row * shape->ocm_stride;
        uint32_t ddr = shape->ddr + row * shape->ddr_stride;
        if (shape->inward) {
            emu_before_ocm_write(core, ocm, shape->row_bytes);
            emu_ddr_read(core, shape->buffer, ddr, core->ocm + ocm, shape->row_bytes);
        } else if (!emu_ddr_write(core, shape->buffer, ddr, core->ocm + ocm, shape->row_bytes)) {
            return emu_out_of_memory(core);
        }
    }
    return true;
}

// A transfer must not overtake the OCM accesses that are still queued before it: any, if it writes
// OCM, and otherwise the stores.
static isa_moment earliest_start(const struct isa_timing *timing, bool inward, uint64_t issued) {
    uint64_t queue = inward ? isa_timing_unit_free(timing, ISA_UNIT_OCM_QUEUE)
                            : isa_moment_cycle(timing->ready[ISA_SLOT_STORED]);
    uint64_t bus = inward ? isa_timing_unit_free(timing, ISA_UNIT_BUS) : 0;
    if (bus <= queue || bus <= issued)
        return isa_moment_at(queue > issued ? queue : issued, ISA_STALL_QUEUE_DRAIN);
    bool feeds_macs = bus <= isa_timing_unit_free(timing, ISA_UNIT_MAC);
    return isa_moment_at(bus, feeds_macs ? ISA_STALL_MAC : ISA_STALL_BROADCAST);
}

bool emu_dma_start(struct emu_core *core, const struct emu_op *op) {
    struct isa_transfer shape = isa_transfer(&op->instruction, core->state.scalars);
    if (!check(core, &shape))
        return false;
    const uint8_t *uncopied = emu_defer_transfer(core, &shape);
    if (!uncopied && !copy(core, &shape))
        return false;
    struct emu_traffic *traffic = &core->state.traffic;
    *(shape.inward ? &traffic->ddr_read : &traffic->ddr_write) +=
        (uint64_t)shape.rows * shape.row_bytes;
    struct isa_timing *timing = &core->state.timing;
    isa_timing_issue(timing, &op->schedule, op->demand);

    uint64_t port = core->device->machine.dma_port_bytes, issued = timing->cycle - 1;
    uint64_t padded_row = (shape.row_bytes + port - 1) / port * port;
    isa_moment earliest = earliest_start(timing, shape.inward, issued);
    struct emu_channel *channel = &core->dma.channels[!shape.inward];
    channel->pending[channel->count] = (struct emu_transfer){
        .shape = shape,
        .ocm = emu_rows_span(emu_ocm_rows(&shape)),
        .uncopied = uncopied,
        .buffer_bit = buffer_bit(core, &shape),
        .pc = core->state.pc,
        .issued = issued,
        .earliest = isa_moment_cycle(earliest),
        .held_by = isa_moment_cause(earliest),
        .work_left = (emu_dma_work)padded_row * shape.rows * core->dma.work_per_byte};
    emu_channel_include(channel, &channel->pending[channel->count++]);
    emu_core_update_guards(core);
    emu_deferred_look_ahead(core);
    return true;
}
