// Keeps PE registers in the host's vector registers, while code for a slice is emitted.
//
// A PE register is a row of 32-bit lanes in the core's memory, one lane for each PE. A host vector
// holds 8 lanes in AVX2 and 16 in AVX-512: one *slice* of the array. Running each instruction over
// the whole array would load and store every operand. So simd.c turns the loops inside out, and
// takes each slice through a whole run of instructions:
//
//     for each slice:                          RAX points at its lanes
//         mul v2, v0, v1        load ymm0 <- v0, ymm1 <- v1;  ymm2 = ymm0 * ymm1
//         add v2, v2, v0        ymm3 = ymm2 + ymm0            both are there already
//         (the run ends)        store v2 <- ymm3              the product was never stored
//
// This file is the register allocator for that loop's body. It works as a write-back cache with
// an entry for each host register, and all of it happens while translating, so the emitted code
// does no book-keeping.
//
//   - slice_read finds the host register that holds a value, or else loads it. A scalar or a
//     constant is broadcast to all lanes, and cached in the same way.
//   - slice_operand leaves a constant, or a value that the run will not read again, in memory, from
//     where the host's instruction takes it at no cost.
//   - A result always goes to a fresh register, from slice_scratch. Nothing that was read is ever
//     overwritten, so the code for an instruction needs no care about which operands are the same.
//   - slice_assign makes a result the new value of a PE register by changing its label, usually
//     with no instruction at all. The old value is dropped, stored or not.
//   - A value that is newer than the core's copy is stored when its register is needed for
//     something else, or by slice_finish at the end of the run.
//
// In the core's memory a predicate is a row like any other, with lanes of 0 or ~0. AVX-512 caches
// it in a mask register, and converts it on the way in and out.
//
// Each entry notes the number of the instruction that last used it. That one figure does two jobs:
// the entry unused for longest is given up first, and those of the current instruction never are.
// If an instruction needs more than there are, the translation fails and the interpreter takes
// over.
#include "emu/translate/x86/slice.h"

static x86_operand home(const struct slice *slice, unsigned code) {
    return lanes_at(slice->translation, code, slice->offset);
}

// The vector that the target leaves free.
static x86_operand go_between(const struct slice *slice) {
    return in(slice, slice->translation->target->vectors);
}

static void load(struct slice *slice, unsigned host, struct isa_value value) {
    struct x86_emitter *out = &slice->translation->emitter;
    if (is_mask(host)) {
        EMIT(out, VMOVDQA, go_between(slice), home(slice, value.reg));
        EMIT(out, VPTESTMD, in(slice, host), go_between(slice), go_between(slice));
    } else if (isa_is_per_pe(value.reg)) {
        EMIT(out, VMOVDQA, in(slice, host), home(slice, value.reg));
    } else {
        EMIT(out, VPBROADCASTD, in(slice, host), x86_scalar_in_memory(slice->translation, value));
    }
}

static void write_back(struct slice *slice, unsigned host) {
    struct x86_emitter *out = &slice->translation->emitter;
    if (!slice->hosts[host].is_newer)
        return;
    if (is_mask(host))
        EMIT(out, VPMOVM2D, go_between(slice), in(slice, host));
    EMIT(out, VMOVDQA, home(slice, slice->hosts[host].value.reg),
         is_mask(host) ? go_between(slice) : in(slice, host));
    slice->hosts[host].is_newer = false;
}

// Prefers an empty register, then one that is not wanted again, then the one unused longest.
static uint32_t worth_of(const struct slice *slice, unsigned host) {
    uint64_t row = row_bit(slice->hosts[host].value.reg);
    if (!slice->hosts[host].holds_value)
        return 0;
    return row && !(row & slice->rows_wanted) ? 1 : 1 + slice->hosts[host].last_used;
}

static unsigned take_among(struct slice *slice, unsigned first, unsigned end) {
    unsigned chosen = first;
    uint32_t best = UINT32_MAX;
    for (unsigned host = first; host < end; host++) {
        uint32_t worth = worth_of(slice, host);
        if (slice->hosts[host].last_used != slice->instruction && !slice->hosts[host].is_pinned &&
            worth < best) {
            chosen = host;
            best = worth;
        }
    }
    slice->translation->emitter.failed |= best == UINT32_MAX;
    write_back(slice, chosen);
    slice->hosts[chosen].holds_value = false;
    slice->hosts[chosen].last_used = slice->instruction;
    return chosen;
}

unsigned slice_scratch(struct slice *slice) {
    return take_among(slice, 0, slice->translation->target->vectors);
}

// K0 cannot guard an instruction.
unsigned slice_scratch_mask(struct slice *slice) {
    return take_among(slice, FIRST_MASK + 1, HOST_REGISTERS);
}

static unsigned scratch_for(struct slice *slice, unsigned code) {
    return isa_is_predicate(code) ? slice_new_condition(slice) : slice_scratch(slice);
}

unsigned slice_pin(struct slice *slice, unsigned host) {
    slice->hosts[host].is_pinned = true;
    return host;
}

unsigned slice_keep_only(struct slice *slice, unsigned host) {
    slice->hosts[host].last_used = ++slice->instruction;
    return host;
}

static int find(const struct slice *slice, struct isa_value value) {
    for (int host = 0; host < HOST_REGISTERS; host++)
        if (slice->hosts[host].holds_value && slice->hosts[host].value.reg == value.reg &&
            slice->hosts[host].value.constant == value.constant)
            return host;
    return -1;
}

unsigned slice_read(struct slice *slice, struct isa_value value) {
    if (emu_negation(value.reg))
        return slice_not(slice,
                         slice_read(slice, (struct isa_value){.reg = value.reg - ISA_NEGATED}));
    int found = find(slice, value);
    unsigned host = found < 0 ? scratch_for(slice, value.reg) : (unsigned)found;
    slice->hosts[host].last_used = slice->instruction;
    if (found >= 0)
        return host;
    slice->hosts[host].holds_value = true;
    slice->hosts[host].value = value;
    load(slice, host, value);
    return host;
}

bool slice_holds(const struct slice *slice, struct isa_value value) {
    return find(slice, value) >= 0;
}

x86_operand slice_operand(struct slice *slice, struct isa_value value) {
    uint32_t known;
    bool needs_mask = isa_is_predicate(value.reg) && slice->translation->target->is_avx512;
    if (slice_holds(slice, value) || emu_negation(value.reg) || needs_mask)
        return in(slice, slice_read(slice, value));
    if (is_known(slice->translation, value, &known))
        return x86_constants(slice->translation, known);
    bool is_last_use = row_bit(value.reg) & ~slice->rows_wanted;
    return is_last_use ? home(slice, value.reg) : in(slice, slice_read(slice, value));
}

unsigned slice_constant(struct slice *slice, uint32_t value) {
    return slice_read(slice, (struct isa_value){value, ISA_ZERO, true});
}

void slice_assign(struct slice *slice, unsigned code, unsigned host) {
    struct isa_value value = {.reg = (uint8_t)code};
    if (slice->hosts[host].holds_value) {
        unsigned copy = scratch_for(slice, code);
        EMIT_AS(&slice->translation->emitter, is_mask(host) ? HOST(KMOVW) : HOST(VMOVDQA),
                in(slice, copy), in(slice, host));
        host = copy;
    }
    int old = find(slice, value);
    if (old >= 0)
        slice->hosts[old].holds_value = slice->hosts[old].is_newer = false;
    slice->hosts[host].holds_value = slice->hosts[host].is_newer = true;
    slice->hosts[host].value = value;
}

void slice_finish(struct slice *slice) {
    for (unsigned host = 0; host < HOST_REGISTERS; host++) {
        write_back(slice, host);
        slice->hosts[host].holds_value &= !isa_is_per_pe(slice->hosts[host].value.reg);
    }
}
