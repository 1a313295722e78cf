// Unknown bits on their way between registers and memory.
#include "emu/check/unknown.h"
#include "emu/reference/reference.h"

#include <string.h>

// Where a PE's element lies. False if the access is about to trap.
static bool find_element(const struct inspection *at, const struct isa_access *access, uint32_t pe,
                         uint32_t *address) {
    *address = (access->uses_lrm ? emu_access_lrm : emu_access_ocm)(at->core, access, pe, 0);
    return (uint64_t)*address + access->size <=
           (access->uses_lrm ? at->core->lrm_bytes : at->core->ocm_bytes);
}

static uint64_t *lrm_writers(const struct inspection *at, uint32_t pe, uint32_t address) {
    return at->shadow->lrm + (size_t)(pe / EMU_GROUP) * at->core->lrm_bytes + address;
}

static bool is_written(const struct inspection *at, bool in_lrm, uint32_t pe, uint32_t address) {
    return in_lrm ? *lrm_writers(at, pe, address) >> pe % EMU_GROUP & 1
                  : bitmap_first_clear(at->shadow->ocm, address, address + 1) > address;
}

static blame *blame_of_word(const struct inspection *at, bool in_lrm, uint32_t address) {
    struct unknowns *unknowns = at->shadow->unknowns;
    return &(in_lrm ? unknowns->of_lrm : unknowns->of_ocm)[address / 4];
}

// Bytes that were stored from an unknown value keep the blame that it had.
static blame blame_for_load(const struct inspection *at, bool in_lrm, uint32_t pe,
                            uint32_t address) {
    if (*blame_of_word(at, in_lrm, address))
        return *blame_of_word(at, in_lrm, address);
    at->checker->suspects[at->index] =
        (struct suspect){check_buffer_of(at, 1),
                         in_lrm,
                         at->core->index,
                         address,
                         at->op->instruction.form->simd ? (int32_t)pe : EMU_SCALAR_UNIT,
                         .lr = at->core->state.scalars[ISA_LR]};
    return at->index + 1;
}

uint32_t check_load_unknowns(const struct inspection *at, const struct isa_access *access,
                             uint32_t pe, blame *cause) {
    uint32_t address;
    uint8_t mask[4] = {0};
    if (!find_element(at, access, pe, &address))
        return 0;
    for (uint32_t i = 0; i < access->size; i++) {
        mask[i] = is_written(at, access->uses_lrm, pe, address + i) ? 0 : UINT8_MAX;
        if (mask[i] && !*cause)
            *cause = blame_for_load(at, access->uses_lrm, pe, address + i);
    }
    return emu_load_element(mask, access->element);
}

// A byte with any known bit stays written, since it may hold a bit-field.
static void store_element(const struct inspection *at, const struct isa_access *access, uint32_t pe,
                          uint32_t address) {
    uint32_t unknown = unknown_bits_of(at, access->data.reg, pe);
    for (uint32_t byte = address; byte < address + access->size; byte++, unknown >>= 8) {
        bool is_unknown = (unknown & UINT8_MAX) == UINT8_MAX;
        if (!access->uses_lrm)
            (is_unknown ? bitmap_clear : bitmap_set)(at->shadow->ocm, byte,
                                                     byte + 1); // the last PE wins
        else if (is_unknown)
            *lrm_writers(at, pe, byte) &= ~(UINT64_C(1) << pe % EMU_GROUP);
        if (is_unknown)
            *blame_of_word(at, access->uses_lrm, byte) = blame_of(at, access->data.reg);
    }
}

static void forget_prefixes(const struct inspection *at) {
    memset(at->shadow->prefixes, 0, sizeof at->shadow->prefixes);
}

void check_store_unknowns(const struct inspection *at) {
    struct isa_access access = isa_access(&at->op->instruction, at->core->state.scalars);
    if ((access.uses_lrm && access.uses_ocm) || !access.stores || !blame_of(at, access.data.reg))
        return;
    uint32_t pes = at->op->instruction.form->simd ? at->core->pes : 1, address;
    for (uint32_t pe = 0; pe < pes; pe++)
        if (has_pe(at->on, pe) && find_element(at, &access, pe, &address))
            store_element(at, &access, pe, address);
    forget_prefixes(at);
}

static void release_lrm_stack(const struct inspection *at) {
    uint32_t top = at->core->state.scalars[LRM_STACK_POINTER], end = at->shadow->lrm_end;
    if (!at->shadow->wholly_written[LRM_STACK_POINTER] || top >= end)
        return;
    for (uint32_t pe = 0; pe < at->core->pes; pe += EMU_GROUP)
        memset(lrm_writers(at, pe, top), 0, (end - top) * sizeof(uint64_t));
    memset(blame_of_word(at, true, top), 0, ((end + 3) / 4 - top / 4) * sizeof(blame));
    at->shadow->lrm_end = top;
}

static void release_ocm_stack(const struct inspection *at) {
    uint32_t top = at->core->state.scalars[ISA_SP], least = at->shadow->least_sp;
    if (least >= top || top > at->core->ocm_bytes)
        return;
    bitmap_clear(at->shadow->ocm, least, top);
    memset(blame_of_word(at, false, least), 0, (top / 4 - least / 4) * sizeof(blame));
    at->shadow->least_sp = top;
}

void check_follow_stacks(const struct inspection *at) {
    const struct isa_form *form = at->op->instruction.form;
    uint32_t sp = at->core->state.scalars[ISA_SP];
    if (at->shadow->wholly_written[ISA_SP] && isa_is_access(form) && sp < at->shadow->least_sp)
        at->shadow->least_sp = sp;
    if (form->action == ISA_ACTION_RETURN) {
        release_lrm_stack(at);
        release_ocm_stack(at);
    }
}
