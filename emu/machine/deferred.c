#include "emu/machine/ddr.h"
#include "emu/machine/device.h"

#include <string.h>

enum {
    // More would push the kernel's own bytes out of the host's second cache. And a tile load that
    // finds its bytes in no cache is slower than a copy, so a longer transfer is never owed.
    MOST_AHEAD = 128 << 10,
    LOAD_OVERRUN = 3, // a tile load reads whole words
    // An access that finds its bytes owed has left translated code to learn it.
    COST_OF_ERROR = 64,
};

static size_t size_of(struct emu_span span) {
    return span.end - span.start;
}

static bool is_one_run(const struct isa_transfer *shape) {
    return shape->rows == 1 ||
           (shape->ddr_stride == shape->row_bytes && shape->ocm_stride == shape->row_bytes);
}

static void find_owed(struct emu_core *core) {
    struct emu_deferred *deferred = &core->deferred;
    deferred->owed = (struct emu_span){0};
    for (size_t i = 0; i < EMU_ARRIVALS; i++)
        emu_span_include(&deferred->owed, deferred->arrivals[i].owed);
    emu_core_update_guards(core);
}

// Copies what is owed from `start` on.
static void copy_tail(struct emu_core *core, struct emu_arrival *arrival, uint64_t start) {
    start = start > arrival->owed.start ? start : arrival->owed.start;
    if (start < arrival->owed.end)
        memcpy(core->ocm + start, arrival->source + (start - arrival->ocm.start),
               arrival->owed.end - start);
    arrival->owed = start > arrival->owed.start ? (struct emu_span){arrival->owed.start, start}
                                                : (struct emu_span){0};
}

static void copy_pending(struct emu_core *core, struct emu_transfer *transfer) {
    memcpy(core->ocm + transfer->ocm.start, transfer->uncopied, size_of(transfer->ocm));
    transfer->uncopied = NULL;
    core->deferred.pending--;
}

void emu_copy_owed(struct emu_core *core, struct emu_span span) {
    struct emu_deferred *deferred = &core->deferred;
    if (!emu_span_meets(deferred->owed, span.start, span.end))
        return;
    for (struct emu_arrival *each = deferred->arrivals; each < deferred->arrivals + EMU_ARRIVALS;
         each++) {
        if (!emu_span_meets(each->owed, span.start, span.end))
            continue;
        copy_tail(core, each, span.start);
        if (2 * size_of(each->owed) >= size_of(each->ocm))
            continue;
        copy_tail(core, each, 0);
        int8_t *merit = &deferred->merit[each->site];
        *merit = (int8_t)(*merit < INT8_MIN + COST_OF_ERROR ? INT8_MIN : *merit - COST_OF_ERROR);
    }
    find_owed(core);
}

static bool lies_in(struct emu_span host, const uint8_t *source, size_t bytes) {
    return emu_span_meets(host, (uintptr_t)source, (uintptr_t)source + bytes);
}

// By the host's addresses, since two tensors may share memory.
static void copy_all_from(struct emu_core *core, struct emu_span host) {
    struct emu_deferred *deferred = &core->deferred;
    struct emu_channel *channel = &core->dma.channels[EMU_DMA_IN];
    for (struct emu_transfer *each = channel->pending;
         deferred->pending && each < channel->pending + channel->count; each++)
        if (each->uncopied && lies_in(host, each->uncopied, size_of(each->ocm)))
            copy_pending(core, each);
    if (size_of(deferred->owed) == 0)
        return;
    for (struct emu_arrival *each = deferred->arrivals; each < deferred->arrivals + EMU_ARRIVALS;
         each++)
        if (lies_in(host, each->source, size_of(each->ocm)))
            copy_tail(core, each, 0);
    find_owed(core);
}

void emu_copy_all_deferred(struct emu_core *core) {
    copy_all_from(core, (struct emu_span){0, UINT64_MAX});
    core->deferred.ahead = (struct emu_ahead){0};
    core->deferred.ahead_of = NULL;
}

static void cancel_overwritten(struct emu_core *core, struct emu_span span) {
    for (size_t i = 0; i < EMU_ARRIVALS; i++)
        if (emu_span_holds(span, core->deferred.arrivals[i].owed))
            core->deferred.arrivals[i].owed = (struct emu_span){0};
}

const uint8_t *emu_defer_transfer(struct emu_core *core, const struct isa_transfer *shape) {
    struct emu_span ocm = emu_rows_span(emu_ocm_rows(shape));
    if (!core->deferred.is_allowed || size_of(ocm) == 0)
        return NULL;
    const uint8_t *ddr = core->device->bindings[shape->buffer].data + shape->ddr;
    bool fills_span = shape->inward && is_one_run(shape),
         is_direct = emu_ddr_is_direct(core, shape);
    if (fills_span)
        cancel_overwritten(core, ocm);
    emu_copy_owed(core, ocm);
    if (!shape->inward && is_direct)
        copy_all_from(
            core, (struct emu_span){(uintptr_t)ddr,
                                    (uintptr_t)ddr + size_of(emu_rows_span(emu_ddr_rows(shape)))});
    if (!fills_span || !is_direct)
        return NULL;
    core->deferred.pending++;
    return ddr;
}

void emu_deferred_arrive(struct emu_core *core, const struct emu_transfer *transfer) {
    if (!transfer->uncopied)
        return;
    struct emu_deferred *deferred = &core->deferred;
    struct emu_arrival *arrival = &deferred->arrivals[deferred->oldest++ % EMU_ARRIVALS];
    copy_tail(core, arrival, 0);
    *arrival = (struct emu_arrival){transfer->uncopied, transfer->ocm, transfer->ocm,
                                    (uint8_t)(transfer->pc % EMU_DMA_SITES), false};
    deferred->pending--;
    size_t bytes = size_of(transfer->ocm);
    if (deferred->merit[arrival->site] <= 0 || bytes > MOST_AHEAD ||
        transfer->shape.ddr + bytes + LOAD_OVERRUN >
            core->device->bindings[transfer->shape.buffer].bytes)
        copy_tail(core, arrival, 0);
    find_owed(core);
}

void emu_deferred_look_ahead(struct emu_core *core) {
    struct emu_deferred *deferred = &core->deferred;
    if (deferred->pending == 0)
        return;
    const struct emu_transfer *next = core->dma.channels[EMU_DMA_IN].pending;
    if (!next->uncopied || next->uncopied == deferred->ahead_of)
        return;
    size_t bytes = size_of(next->ocm);
    deferred->ahead_of = next->uncopied;
    deferred->ahead =
        (struct emu_ahead){next->uncopied, (ptrdiff_t)(bytes < MOST_AHEAD ? bytes : MOST_AHEAD)};
}

const uint8_t *emu_owed_source(struct emu_core *core, struct emu_span span) {
    struct emu_deferred *deferred = &core->deferred;
    for (uint32_t age = 1; age <= EMU_ARRIVALS; age++) {
        struct emu_arrival *arrival = &deferred->arrivals[(deferred->oldest - age) % EMU_ARRIVALS];
        if (!emu_span_holds(arrival->ocm, span))
            continue;
        if (!arrival->was_loaded && deferred->merit[arrival->site] < INT8_MAX)
            deferred->merit[arrival->site]++;
        arrival->was_loaded = true;
        return emu_span_holds(arrival->owed, span)
                   ? arrival->source + (span.start - arrival->ocm.start)
                   : NULL;
    }
    return NULL;
}
