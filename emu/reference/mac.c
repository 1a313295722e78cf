// Dot products.
#include "emu/reference/reference.h"
#include "isa/floats.h"

uint32_t emu_mac_element(const struct emu_core *core, const struct isa_mac_run *run, uint32_t pe,
                         uint32_t k) {
    uint32_t address = run->address + k * isa_element_bits(run->element) / 8;
    const uint8_t *bytes = run->in_ocm ? core->ocm + address : emu_lrm_byte(core, pe, address);
    if (run->element != ISA_I4)
        return emu_load_element(bytes, run->element);
    uint32_t nibble = (uint32_t)*bytes >> (k % 2 * 4) & 0xf;
    return (nibble ^ 8) - 8;
}

static uint32_t accumulate(const struct emu_core *core, const struct isa_mac *mac, uint32_t pe,
                           uint32_t sum) {
    for (uint32_t k = 0; k < mac->count; k++) {
        uint32_t a = emu_mac_element(core, &mac->runs[0], pe, k),
                 b = emu_mac_element(core, &mac->runs[1], pe, k);
        if (mac->runs[0].element == ISA_F16)
            sum = isa_f32_bits(isa_f32_value(sum) +
                               isa_f16_value((uint16_t)a) * isa_f16_value((uint16_t)b));
        else
            sum += a * b;
    }
    return sum;
}

static bool check_run(struct emu_core *core, const struct isa_mac_run *run, uint32_t pe) {
    uint32_t size = (isa_element_bits(run->element) + 7) / 8;
    if (run->bytes == 0)
        return true;
    return run->in_ocm ? emu_check_ocm(core, (int32_t)pe, run->address, run->bytes, size, false)
                       : emu_check_lrm(core, (int32_t)pe, run->address, run->bytes, size);
}

bool emu_reference_mac(struct emu_core *core, const struct emu_op *op) {
    struct isa_mac mac = isa_mac(&op->instruction, core->state.scalars);
    uint32_t *sums = emu_lanes(core, op->instruction.operands[0].part[0].reg);
    bool adds = op->instruction.form->action == ISA_ACTION_MAC;
    uint64_t active = 0;
    for (uint32_t pe = 0; pe < core->pes; pe++) {
        if (!emu_is_on(core, op, pe))
            continue;
        // All PEs use the same addresses, so the first that is on checks for all.
        if (active++ == 0 &&
            (!check_run(core, &mac.runs[0], pe) || !check_run(core, &mac.runs[1], pe)))
            return false;
        sums[pe] = accumulate(core, &mac, pe, adds ? sums[pe] : 0);
    }
    core->state.traffic.macs += active * mac.count;
    if (active && mac.runs[1].in_ocm)
        core->state.traffic.ocm_read += mac.runs[1].bytes;
    return true;
}
