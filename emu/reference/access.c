// Loads, stores, tiles, broadcasts, gathers, scatters and look-ups. Every element is checked before
// any is moved.
#include "emu/machine/device.h"
#include "emu/reference/reference.h"

#include <inttypes.h>
#include <string.h>

static bool check_memory(struct emu_core *core, int32_t pe, bool in_ocm, uint32_t address,
                         uint64_t bytes, uint32_t size) {
    const char *memory = in_ocm ? "OCM" : "LRM";
    uint32_t limit = in_ocm ? core->ocm_bytes : core->lrm_bytes;
    if (address + bytes > limit)
        return emu_trap_at(core, in_ocm ? EPU_TRAP_OCM_RANGE : EPU_TRAP_LRM_RANGE, pe, address,
                           "an access of %" PRIu64 " byte%s is outside %s, which has %u bytes",
                           bytes, bytes == 1 ? "" : "s", memory, limit);
    if (address % size)
        return emu_trap_at(core, EPU_TRAP_MISALIGNED, pe, address,
                           "the %s address is not a multiple of %u", memory, size);
    return true;
}

bool emu_check_lrm(struct emu_core *core, int32_t pe, uint32_t address, uint64_t bytes,
                   uint32_t size) {
    return check_memory(core, pe, false, address, bytes, size);
}

bool emu_check_ocm(struct emu_core *core, int32_t pe, uint32_t address, uint64_t bytes,
                   uint32_t size, bool writes) {
    if (!check_memory(core, pe, true, address, bytes, size))
        return false;
    uint64_t where;
    const struct emu_transfer *transfer =
        emu_dma_conflict(core, (struct emu_span){address, address + bytes}, writes, &where);
    return !transfer || emu_dma_trap(core, transfer, pe, "OCM", where, writes);
}

uint32_t emu_load_element(const uint8_t *bytes, enum isa_element element) {
    uint32_t value = 0, bits = isa_element_bits(element);
    for (uint32_t bit = 0; bit < bits; bit += 8)
        value |= (uint32_t)bytes[bit / 8] << bit;
    uint32_t sign = element == ISA_I8 ? 0x80 : element == ISA_I16 ? 0x8000 : 0;
    return (value ^ sign) - sign;
}

static bool check_lookup(struct emu_core *core, const struct isa_access *access, uint32_t pe) {
    uint32_t index = emu_register(core, access->per_pe, pe);
    if (index >= access->count)
        return emu_trap_at(
            core, EPU_TRAP_LRM_RANGE, (int32_t)pe, emu_access_lrm(core, access, pe, 0),
            "index %d is outside the table, which has %u entries", (int32_t)index, access->count);
    return emu_check_lrm(core, (int32_t)pe, access->lrm, (uint64_t)access->count * access->size,
                         access->size);
}

static bool check_pe(struct emu_core *core, const struct isa_form *form,
                     const struct isa_access *access, uint32_t pe) {
    if (isa_is_lookup(form))
        return check_lookup(core, access, pe);
    int32_t culprit = form->simd ? (int32_t)pe : EMU_SCALAR_UNIT;
    uint32_t size = access->size;
    if (access->count > core->lrm_bytes)
        return emu_trap_at(core, EPU_TRAP_LRM_RANGE, culprit, access->lrm,
                           "a run of %u elements is longer than LRM", access->count);
    for (uint32_t k = 0; k < access->count; k++) {
        if (access->uses_lrm &&
            !emu_check_lrm(core, culprit, emu_access_lrm(core, access, pe, k), size, size))
            return false;
        if (access->uses_ocm && !emu_check_ocm(core, culprit, emu_access_ocm(core, access, pe, k),
                                               size, size, access->stores))
            return false;
    }
    return true;
}

static void move_element(struct emu_core *core, const struct isa_access *access, uint32_t pe,
                         uint32_t k) {
    // The near end is a register, or LRM when the far end is OCM.
    uint8_t *lrm =
        access->uses_lrm ? emu_lrm_byte(core, pe, emu_access_lrm(core, access, pe, k)) : NULL;
    uint8_t *far = lrm, *near = NULL;
    if (!lrm || access->uses_ocm) {
        uint32_t address = emu_access_ocm(core, access, pe, k);
        if (access->stores)
            emu_before_ocm_write(core, address, access->size);
        far = core->ocm + address;
        near = lrm;
    }
    if (near) {
        memcpy(access->stores ? far : near, access->stores ? near : far, access->size);
    } else if (access->stores) {
        uint32_t value = emu_value(core, access->data, pe);
        memcpy(far, &value, access->size);
    } else if (isa_is_per_pe(access->data.reg)) {
        emu_lanes(core, access->data.reg)[pe] = emu_load_element(far, access->element);
    } else {
        core->state.scalars[access->data.reg] = emu_load_element(far, access->element);
    }
}

bool emu_reference_access(struct emu_core *core, const struct emu_op *op) {
    const struct isa_form *form = op->instruction.form;
    struct isa_access access = isa_access(&op->instruction, core->state.scalars);
    uint32_t pes = form->simd ? core->pes : 1, count = isa_is_lookup(form) ? 1 : access.count;
    for (uint32_t pe = 0; pe < pes; pe++)
        if (emu_is_on(core, op, pe) && !check_pe(core, form, &access, pe))
            return false;

    uint64_t active = 0;
    for (uint32_t pe = 0; pe < pes; pe++) {
        if (!emu_is_on(core, op, pe))
            continue;
        active++;
        for (uint32_t k = 0; k < count; k++)
            move_element(core, &access, pe, k);
    }
    if (form->action == ISA_ACTION_BROADCAST)
        active = active != 0; // the bytes leave OCM once
    struct emu_traffic *traffic = &core->state.traffic;
    if (access.uses_ocm)
        *(access.stores ? &traffic->ocm_write : &traffic->ocm_read) += active * count * access.size;
    return true;
}
