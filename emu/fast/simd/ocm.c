// Scalar loads and stores, broadcasts, gathers and scatters.
#include "emu/fast/simd/addresses.h"
#include "emu/fast/simd/handlers.h"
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
            size = 4 - (to + done) % 4 < bytes - done ? 4 - (to + done) % 4 : bytes - done;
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

// One element for each PE, at its own address in OCM and in a register or LRM.
struct scattered {
    uint32_t size, lrm;
    bool uses_lrm;
    struct guard guard;
    _Alignas(vector) uint32_t addresses[EMU_MAX_PES];
};

// Counts the bytes, unless the access must go to the reference engine.
INLINE bool admit_scattered(struct scattered *access, struct emu_core *core,
                            const struct emu_op *op, bool stores) {
    uint32_t size = access->size = isa_element_bits(element_of(op)) / 8;
    uint32_t base = scalar_operand(core, op, !stores), active = count_on(core, guard_of(core, op));
    const uint32_t *offsets = operand_lanes(core, op, !stores);
    access->guard = guard_of(core, op);
    access->guard.is_set = active < core->pes;
    access->uses_lrm = op->instruction.form->operands[stores] == ISA_OPERAND_LRM;
    access->lrm = access->uses_lrm ? scalar_operand(core, op, stores) : 0;
    for (size_t pe = 0; pe < core->pes; pe += WIDTH)
        store(access->addresses + pe, (load(offsets + pe) + base) & on_mask(access->guard, pe));
    if (!fits_lrm(core, access->lrm, size, size) ||
        (active && !admit_addresses(core, access->addresses, access->guard,
                                    (struct reach){0, size, size, stores})))
        return false;
    *(stores ? &core->state.traffic.ocm_write : &core->state.traffic.ocm_read) += active * size;
    return true;
}

bool VARIANT(gather)(struct emu_core *core, const struct emu_op *op) {
    struct scattered access;
    if (!admit_scattered(&access, core, op, false))
        return emu_reference_access(core, op);
    const uint8_t *ocm = core->ocm;
    const struct guard guard = access.guard;
    uint32_t *destination = operand_lanes(core, op, 0);
    enum isa_element element = element_of(op);
    for (uint32_t pe = 0, pes = core->pes; pe < pes; pe += WIDTH) {
        vector words = gather_words_at(ocm, access.addresses + pe);
        if (access.uses_lrm)
            deposit(emu_lrm_row(core, pe, access.lrm), access.lrm, access.size, words, guard, pe);
        else
            store_where_on(destination + pe, extract(words, element, 0), guard, pe);
    }
    return true;
}

INLINE void scatter_all(struct emu_core *core, const struct emu_op *op,
                        const struct scattered *access, uint32_t size) {
    uint32_t shared[WIDTH], shift = access->lrm % 4 * 8;
    struct source source = source_of(core, op->instruction.operands[1].part[0], shared);
    const struct guard guard = access->guard;
    for (uint32_t pe = 0, pes = core->pes; pe < pes; pe += WIDTH) {
        vector values = access->uses_lrm ? load(emu_lrm_row(core, pe, access->lrm)) >> shift
                                         : read_source(source, pe);
        scatter_to_ocm(core, load(access->addresses + pe), values, size, guard, pe);
    }
}

bool VARIANT(scatter)(struct emu_core *core, const struct emu_op *op) {
    struct scattered access;
    if (!admit_scattered(&access, core, op, true))
        return emu_reference_access(core, op);
    WITH_CONSTANT_SIZE(access.size, scatter_all, core, op, &access);
    return true;
}
