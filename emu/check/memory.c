// LRM and OCM: bytes never written, named buffers overrun, and scatters that disagree.
#include "emu/check/checker.h"
#include "emu/reference/reference.h"

#include <inttypes.h>
#include <string.h>

static inline void bounds(const struct inspection *at, const struct isa_symbol *buffer, int32_t pe,
                          uint32_t address, uint64_t bytes, bool writes) {
    if (!buffer ||
        (address >= buffer->address && address - buffer->address + bytes <= buffer->size))
        return;
    uint32_t end = buffer->address + buffer->size;
    uint32_t outside = address >= buffer->address && address < end ? end : address;
    check_report(at->checker, EMU_FINDING_OUTSIDE_BUFFER, culprit_at(at, pe, outside),
                 "%s byte %" PRId64 " of %s, which has %u bytes", writes ? "writes" : "reads",
                 (int64_t)outside - buffer->address, buffer->name, buffer->size);
}

void check_bounds(const struct inspection *at, const struct isa_symbol *buffer, int32_t pe,
                  uint32_t address, uint64_t bytes, bool writes) {
    bounds(at, buffer, pe, address, bytes, writes);
}

void check_report_read(struct emu_checker *checker, uint32_t index, const struct suspect *read,
                       const char *use) {
    enum emu_finding_kind kind =
        read->in_lrm ? EMU_FINDING_UNWRITTEN_LRM : EMU_FINDING_UNWRITTEN_OCM;
    struct culprit culprit = {read->core, index, read->pe, true, read->address, read->lr};
    const struct isa_symbol *buffer = read->buffer;
    if (buffer && read->address - buffer->address < buffer->size)
        check_report(checker, kind, culprit, "reads byte %u of %s, which was never written%s",
                     read->address - buffer->address, buffer->name, use);
    else
        check_report(checker, kind, culprit, "reads %s that was never written%s",
                     read->in_lrm ? "LRM" : "OCM", use);
}

static bool loads_register(const struct emu_op *op) {
    return isa_is_access(op->instruction.form) && op->schedule.registers.written != ISA_ZERO;
}

// Compiled code may load what it never uses, so there the finding waits for a use.
static void report_unwritten(const struct inspection *at, const struct isa_symbol *buffer,
                             bool in_lrm, int32_t pe, uint64_t address) {
    const struct unknowns *unknowns = at->shadow->unknowns;
    blame earlier = unknowns ? (in_lrm ? unknowns->of_lrm : unknowns->of_ocm)[address / 4] : 0;
    if (at->is_compiled && loads_register(at->op))
        at->shadow->met_unwritten = true;
    else if (earlier)
        check_report_blamed(at, earlier,
                            isa_is_access(at->op->instruction.form) ? "is read"
                            : at->op->schedule.cost == ISA_COST_DMA ? "is sent out"
                                                                    : "is multiplied");
    else
        check_report_read(at->checker, at->index,
                          &(struct suspect){buffer, in_lrm, at->core->index, (uint32_t)address, pe,
                                            .lr = at->core->state.scalars[ISA_LR]},
                          "");
}

// One transfer may send out the results of several overflows.
static void report_other_causes(const struct inspection *at, uint64_t first, uint64_t end) {
    const blame *blames = at->shadow->unknowns->of_ocm;
    for (uint64_t byte = first;
         (byte = bitmap_first_clear(at->shadow->ocm, byte + 1, end)) < end;) {
        blame cause = blames[byte / 4];
        if (cause && !(at->checker->reported[cause - 1] >> EMU_FINDING_OVERFLOW & 1) &&
            at->checker->suspects[cause - 1].exact)
            check_report_blamed(at, cause, "is sent out");
    }
}

static inline void ocm_run(const struct inspection *at, const struct isa_symbol *buffer, int32_t pe,
                           uint32_t address, uint64_t bytes, bool writes) {
    uint64_t end = address + bytes;
    if (bytes == 0 || end > at->core->ocm_bytes)
        return;
    bounds(at, buffer, pe, address, bytes, writes);
    if (writes) {
        bitmap_set(at->shadow->ocm, address, end);
        return;
    }
    uint64_t unwritten = bitmap_first_clear(at->shadow->ocm, address, end);
    if (unwritten < end)
        report_unwritten(at, buffer, false, pe, unwritten);
    if (unwritten < end && at->checker->overflows && at->shadow->unknowns &&
        at->op->schedule.cost == ISA_COST_DMA)
        report_other_causes(at, unwritten, end);
}

void check_ocm_run(const struct inspection *at, const struct isa_symbol *buffer, int32_t pe,
                   uint32_t address, uint64_t bytes, bool writes) {
    ocm_run(at, buffer, pe, address, bytes, writes);
}

// The same bytes in some PEs of one group.
static inline void lrm_run(const struct inspection *at, const struct isa_symbol *buffer,
                           uint32_t group, uint64_t pes, uint32_t address, uint64_t bytes,
                           bool writes) {
    if (pes == 0 || bytes == 0 || address + bytes > at->core->lrm_bytes)
        return;
    int32_t first_pe = (int32_t)(group * EMU_GROUP);
    bounds(at, buffer, first_pe + __builtin_ctzll(pes), address, bytes, writes);
    // Arrays of variable length lie above the stack, and outlive the calls that a return ends.
    bool is_stack = address <= at->core->state.scalars[LRM_STACK_POINTER];
    if (writes && is_stack && address + bytes > at->shadow->lrm_end)
        at->shadow->lrm_end = (uint32_t)(address + bytes);
    uint64_t *written = at->shadow->lrm + (size_t)group * at->core->lrm_bytes;
    for (uint64_t byte = address; byte < address + bytes; byte++) {
        if (writes) {
            written[byte] |= pes;
        } else if (pes & ~written[byte]) {
            report_unwritten(at, buffer, true, first_pe + __builtin_ctzll(pes & ~written[byte]),
                             byte);
            return;
        }
    }
}

static int32_t first_on(const struct inspection *at) {
    for (uint32_t group = 0; group < at->groups; group++)
        if (at->on->groups[group])
            return (int32_t)group * EMU_GROUP + __builtin_ctzll(at->on->groups[group]);
    return -1;
}

void check_mac(const struct inspection *at) {
    struct isa_mac mac = isa_mac(&at->op->instruction, at->core->state.scalars);
    for (unsigned i = 0; i < 2 && first_on(at) >= 0; i++) {
        const struct isa_mac_run *run = &mac.runs[i];
        const struct isa_symbol *buffer = check_buffer_of(at, i + 1);
        if (run->in_ocm)
            ocm_run(at, buffer, first_on(at), run->address, run->bytes, false);
        for (uint32_t group = 0; group < at->groups && !run->in_ocm; group++)
            lrm_run(at, buffer, group, at->on->groups[group], run->address, run->bytes, false);
    }
}

#define FOR_EACH_PE_ON(at, pe)                                                                     \
    for (uint32_t group = 0; group < (at)->groups; group++)                                        \
        for (uint64_t rest = (at)->on->groups[group], pe;                                          \
             rest && ((pe) = group * EMU_GROUP + (unsigned)__builtin_ctzll(rest), true);           \
             rest &= rest - 1)

static uint32_t written_prefix_end(const struct inspection *at, const struct isa_symbol *buffer) {
    struct core_shadow *shadow = at->shadow;
    size_t index = (size_t)(buffer - at->core->code->program->symbols);
    struct written_prefix *prefix = &shadow->prefixes[index % ISA_COUNT(shadow->prefixes)];
    if (prefix->buffer != buffer)
        *prefix = (struct written_prefix){buffer, buffer->address};
    uint64_t end = (uint64_t)buffer->address + buffer->size;
    if (buffer->space == ISA_SPACE_OCM && end <= at->core->ocm_bytes)
        prefix->end = (uint32_t)bitmap_first_clear(shadow->ocm, prefix->end, end);
    for (; buffer->space == ISA_SPACE_LRM && end <= at->core->lrm_bytes && prefix->end < end;
         prefix->end++)
        for (size_t group = 0; group < at->groups; group++)
            if (shadow->lrm[group * at->core->lrm_bytes + prefix->end] != whole_group(at->core))
                return prefix->end;
    return prefix->end;
}

// Whether each PE's bytes, at base + its offset, lie in the written start of the buffer. Then the
// access needs no closer look, be it a read or a write.
static bool is_within_written(const struct inspection *at, const struct isa_symbol *buffer,
                              uint32_t base, const uint32_t *offsets, uint64_t bytes) {
    uint32_t written = buffer ? written_prefix_end(at, buffer) - buffer->address : 0;
    if (!buffer || bytes > written)
        return false;
    const uint32_t *guard = emu_lanes(at->core, at->op->instruction.guard);
    uint32_t negation = emu_negation(at->op->instruction.guard), beyond = 0;
    uint32_t start = base - buffer->address, last = written - (uint32_t)bytes;
    if (!offsets)
        return start <= last;
    for (uint32_t group = 0; group < at->groups; group++, offsets += EMU_GROUP, guard += EMU_GROUP)
        for (size_t lane = 0; lane < EMU_GROUP; lane++)
            beyond |= (uint32_t)(start + offsets[lane] > last) & (guard[lane] ^ negation);
    return !beyond;
}

static void check_lookup(const struct inspection *at, const struct isa_access *access,
                         const struct isa_symbol *buffer) {
    if (is_within_written(at, buffer, access->lrm, NULL, (uint64_t)access->count * access->size))
        return;
    const uint32_t *indices = emu_lanes(at->core, access->per_pe);
    FOR_EACH_PE_ON(at, pe) {
        if (indices[pe] < access->count)
            lrm_run(at, buffer, group, rest & -rest, access->lrm + indices[pe] * access->size,
                    access->size, access->stores);
    }
}

static void check_lrm_side(const struct inspection *at, const struct isa_access *access) {
    bool writes = isa_operand_role(at->op->instruction.form, 0) == ISA_ROLE_LRM;
    const struct isa_symbol *buffer = check_buffer_of(at, !writes);
    if (isa_is_lookup(at->op->instruction.form)) {
        check_lookup(at, access, buffer);
        return;
    }
    uint32_t together = access->lrm_step == access->size ? access->count : 1;
    for (uint32_t group = 0; group < at->groups; group++)
        for (uint32_t k = 0; k < access->count; k += together)
            lrm_run(at, buffer, group, at->on->groups[group], access->lrm + k * access->lrm_step,
                    (uint64_t)together * access->size, writes);
}

static void check_ocm_side(const struct inspection *at, const struct isa_access *access) {
    const struct isa_form *form = at->op->instruction.form;
    const struct isa_symbol *buffer = check_buffer_of(at, !access->stores);
    if (!form->simd || form->action == ISA_ACTION_BROADCAST) {
        if (first_on(at) >= 0)
            ocm_run(at, buffer, form->simd ? first_on(at) : EMU_SCALAR_UNIT, access->ocm,
                    (uint64_t)access->count * access->size, access->stores);
        return;
    }
    const uint32_t together = access->step == access->size ? access->count : 1;
    const uint32_t *own =
        isa_is_per_pe(access->per_pe) ? emu_lanes(at->core, access->per_pe) : NULL;
    bool is_dense = access->count == 1 && access->column_stride == access->size &&
                    access->row_stride == at->core->n * access->size;
    if ((own || is_dense) && is_within_written(at, buffer, access->ocm, own,
                                               (uint64_t)access->size * (own ? 1 : at->core->pes)))
        return;
    FOR_EACH_PE_ON(at, pe) {
        uint32_t start =
            own ? access->ocm + own[pe] : emu_access_ocm(at->core, access, (uint32_t)pe, 0);
        for (uint32_t k = 0; k < access->count; k += together)
            ocm_run(at, buffer, (int32_t)pe, start + k * access->step,
                    (uint64_t)together * access->size, access->stores);
    }
}

static uint32_t scattered_value(const struct emu_core *core, const struct isa_access *access,
                                uint32_t pe) {
    uint32_t value = access->uses_lrm ? *emu_lrm_row(core, pe, access->lrm % core->lrm_bytes) >>
                                            access->lrm % 4 * 8
                                      : emu_value(core, access->data, pe);
    return value & UINT32_MAX >> (32 - 8 * access->size);
}

static void check_scatter(const struct inspection *at, const struct isa_access *access) {
    const uint32_t *offsets = emu_lanes(at->core, access->per_pe), slots = 2 * at->core->pes;
    uint16_t writers[2 * EMU_MAX_PES]; // a hash table by address, of PE + 1
    memset(writers, 0, slots * sizeof *writers);
    FOR_EACH_PE_ON(at, pe) {
        uint32_t slot = offsets[pe] * 0x9e3779b1u >> 16 & (slots - 1);
        while (writers[slot] && offsets[writers[slot] - 1] != offsets[pe])
            slot = (slot + 1) & (slots - 1);
        if (!writers[slot]) {
            writers[slot] = (uint16_t)(pe + 1);
            continue;
        }
        uint32_t other = writers[slot] - 1u, theirs = scattered_value(at->core, access, other);
        uint32_t ours = scattered_value(at->core, access, (uint32_t)pe);
        if (ours != theirs)
            check_report(at->checker, EMU_FINDING_SCATTER_CONFLICT,
                         culprit_at(at, (int32_t)pe, access->ocm + offsets[pe]),
                         "scatters %d to the address to which PE %u scatters %d", (int32_t)ours,
                         other, (int32_t)theirs);
    }
}

void check_access(const struct inspection *at) {
    struct isa_access access = isa_access(&at->op->instruction, at->core->state.scalars);
    if (access.count > at->core->lrm_bytes)
        return;
    if (access.uses_lrm)
        check_lrm_side(at, &access);
    if (access.uses_ocm)
        check_ocm_side(at, &access);
    if (at->is_compiled)
        check_stack_access(at);
    // C gives a meaning to stores that meet: the last PE wins.
    if (at->op->instruction.form->action == ISA_ACTION_SCATTER && !at->is_compiled)
        check_scatter(at, &access);
}
