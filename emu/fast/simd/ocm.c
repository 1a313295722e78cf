// The OCM accesses that move one element at a time, and broadcasts. tiles.c has the general case.
#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/vectors.h"
#include "emu/machine/device.h"
#include "emu/reference/reference.h"

INLINE vector shared_element(const struct emu_core *core, uint32_t address,
                             enum isa_element element) {
    uint32_t word;
    memcpy(&word, core->ocm + address, sizeof word);
    return extract(splat(word), element, 0);
}

bool VARIANT(scalar_access)(struct emu_core *core, const struct emu_op *op) {
    bool stores = op->schedule.writes_ocm;
    uint32_t address = scalar_operand(core, op, !stores);
    uint32_t size = isa_element_bits(element_of(op)) / 8;
    if ((address & (size - 1)) || !is_free_ocm(core, address, (uint64_t)address + size, stores))
        return emu_reference_access(core, op);
    if (stores) {
        uint32_t value = scalar_operand(core, op, 1);
        emu_before_ocm_write(core, address, size);
        memcpy(core->ocm + address, &value, size);
        core->state.traffic.ocm_write += size;
    } else {
        core->state.scalars[op->instruction.operands[0].part[0].reg] =
            shared_element(core, address, element_of(op))[0];
        core->state.traffic.ocm_read += size;
    }
    return true;
}

static void broadcast_to_lrm(struct emu_core *core, const struct emu_op *op, uint32_t from,
                             uint32_t bytes) {
    uint32_t to = scalar_operand(core, op, 0);
    struct guard guard = guard_of(core, op);
    for (uint32_t group = 0; group < core->pes; group += EMU_GROUP) {
        for (uint32_t done = 0, size; done < bytes; done += size) {
            size = (to + done) % 4 == 0 && bytes - done >= 4 ? 4 : 1;
            vector value = shared_element(core, from + done, ISA_U32);
            uint32_t *row = emu_lrm_row(core, group, to + done);
            for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH)
                deposit(row + lane, to + done, size, value, guard, group + lane);
        }
    }
}

bool VARIANT(broadcast)(struct emu_core *core, const struct emu_op *op) {
    bool to_lrm = op->instruction.form->operands[2];
    uint32_t address = scalar_operand(core, op, 1), size = isa_element_bits(element_of(op)) / 8;
    uint64_t bytes = (uint64_t)size * (to_lrm ? scalar_operand(core, op, 2) : 1);
    if ((address & (size - 1)) || !is_free_ocm(core, address, address + bytes, false) ||
        (to_lrm && !fits_lrm(core, scalar_operand(core, op, 0), bytes, size)))
        return emu_reference_access(core, op);
    struct guard guard = guard_of(core, op);
    if (count_on(core, guard))
        core->state.traffic.ocm_read += bytes;
    if (to_lrm) {
        broadcast_to_lrm(core, op, address, (uint32_t)bytes);
        return true;
    }
    vector value = shared_element(core, address, element_of(op));
    uint32_t *destination = operand_lanes(core, op, 0);
    for (size_t pe = 0, pes = core->pes; pe < pes; pe += WIDTH)
        store_where_on(destination + pe, value, guard, pe);
    return true;
}

INLINE void move_dense_tile(struct emu_core *core, const struct emu_op *op, uint8_t *ocm,
                            uint32_t size) {
    uint32_t shared[WIDTH];
    size_t pes = core->pes;
    if (op->schedule.writes_ocm) {
        struct source source = source_of(core, op->instruction.operands[1].part[0], shared);
        for (size_t pe = 0; pe < pes; pe += WIDTH)
            store_elements(ocm + pe * size, read_source(source, pe), size);
        return;
    }
    uint32_t *destination = operand_lanes(core, op, 0);
    enum isa_element element = element_of(op);
    for (size_t pe = 0; pe < pes; pe += WIDTH)
        store(destination + pe, extract(load_elements(ocm + pe * size, size), element, 0));
}

bool VARIANT(dense_tile)(struct emu_core *core, const struct emu_op *op) {
    bool stores = op->schedule.writes_ocm;
    uint32_t address = scalar_operand(core, op, !stores);
    uint32_t size = isa_element_bits(element_of(op)) / 8, bytes = size * core->pes;
    if ((address & (size - 1)) || !is_free_ocm(core, address, (uint64_t)address + bytes, stores))
        return emu_reference_access(core, op);
    if (stores)
        emu_before_ocm_write(core, address, bytes);
    if (size == 4)
        move_dense_tile(core, op, core->ocm + address, 4);
    else if (size == 2)
        move_dense_tile(core, op, core->ocm + address, 2);
    else
        move_dense_tile(core, op, core->ocm + address, 1);
    *(stores ? &core->state.traffic.ocm_write : &core->state.traffic.ocm_read) += bytes;
    return true;
}

// The part of OCM around `address` that no unfinished DMA writes.
static struct emu_span readable_around(const struct emu_core *core, uint32_t address) {
    struct emu_span guarded = core->dma.channels[EMU_DMA_IN].ocm;
    return address >= guarded.end ? (struct emu_span){guarded.end, core->ocm_bytes}
                                  : (struct emu_span){0, guarded.start};
}

INLINE bool gather_group_by_group(struct emu_core *core, const struct emu_op *op,
                                  struct guard guard) {
    enum isa_element element = element_of(op);
    uint32_t size = isa_element_bits(element) / 8, base = scalar_operand(core, op, 1);
    const uint32_t *offsets = operand_lanes(core, op, 1);
    size_t pes = core->pes;

    // PEs that are off count as reading the window's first element.
    struct emu_span window = readable_around(core, base + offsets[0]);
    uint32_t start = (uint32_t)(window.start + 3) & ~3u;
    _Alignas(vector) uint32_t distances[EMU_MAX_PES];
    vector highest = {0}, all_bits = {0};
    for (size_t pe = 0; pe < pes; pe += WIDTH) {
        vector on = guard.is_set ? on_mask(guard, pe) : splat(UINT32_MAX);
        vector distance = (load(offsets + pe) + (base - start)) & on;
        store(distances + pe, distance);
        highest = greatest(highest, distance);
        all_bits |= distance;
    }
    for (size_t padding = pes; padding < EMU_GROUP; padding += WIDTH)
        store(distances + padding, (vector){0});
    if (start + size > window.end ||
        any_bit((vector)(highest > (uint32_t)window.end - start - size) | (all_bits & (size - 1))))
        return VARIANT(array_access)(core, op);

    bool to_lrm = op->instruction.form->operands[0] == ISA_OPERAND_LRM;
    uint32_t lrm = scalar_operand(core, op, 0);
    if (to_lrm && !fits_lrm(core, lrm, size, size))
        return emu_reference_access(core, op);
    const uint8_t *ocm = core->ocm + start;
    for (uint32_t group = 0; group < pes; group += EMU_GROUP) {
        uint32_t *to = to_lrm ? emu_lrm_row(core, group, lrm) : operand_lanes(core, op, 0) + group;
        for (size_t pe = group; pe < group + EMU_GROUP; pe += WIDTH, to += WIDTH) {
            vector words = gather_words_at(ocm, distances + pe);
            if (to_lrm)
                deposit(to, lrm, size, words, guard, pe);
            else
                store_where_on(to, extract(words, element, 0), guard, pe);
        }
    }
    core->state.traffic.ocm_read += (uint64_t)count_on(core, guard) * size;
    return true;
}

bool VARIANT(gather)(struct emu_core *core, const struct emu_op *op) {
    // Two copies, so that the unguarded one has no masks.
    struct guard guard = guard_of(core, op);
    return guard.is_set
               ? gather_group_by_group(core, op, (struct guard){guard.lanes, guard.negation, true})
               : gather_group_by_group(core, op, (struct guard){guard.lanes, 0, false});
}
