// Keeps PE registers in the host's vector registers, while code for a slice is emitted.
//
// A PE register is a row of 32-bit lanes in the core's memory, one lane for each PE. An AVX2
// register holds eight lanes: one *slice* of the array. Running each instruction over the whole
// array would load and store every operand. So simd.c turns the loops inside out, and takes each
// slice through a whole run of instructions:
//
//     for each slice:                          RAX points at its lanes
//         mul v2, v0, v1        load ymm0 <- v0, ymm1 <- v1;  ymm2 = ymm0 * ymm1
//         add v2, v2, v0        ymm3 = ymm2 + ymm0            both are there already
//         (the run ends)        store v2 <- ymm3              the product was never stored
//
// This file is the register allocator for that loop's body. It works as a write-back cache of 16
// entries, and all of it happens while translating, so the emitted code does no book-keeping.
//
//   - slice_read finds the host register that holds a value, or else loads it. A scalar or a
//     constant is broadcast to all eight lanes, and cached in the same way.
//   - slice_operand leaves a constant, or a value that the run will not read again, in memory, from
//     where the host's instruction takes it at no cost.
//   - A result always goes to a fresh register, from slice_scratch. Nothing that was read is ever
//     overwritten, so the code for an instruction needs no care about which operands are the same.
//   - slice_assign makes a result the new value of a PE register by changing its label, usually
//     with no instruction at all. The old value is dropped, stored or not.
//   - A value that is newer than the core's copy is stored when its register is needed for
//     something else, or by slice_finish at the end of the run.
//
// Each entry notes the number of the instruction that last used it. That one figure does two jobs:
// the entry unused for longest is given up first, and those of the current instruction never are.
// If an instruction needs more than there are, the translation fails and the interpreter takes
// over.
#include "emu/translate/x86/slice.h"

static x86_operand home(const struct slice *slice, unsigned code) {
    return lanes_at(slice->translation, code, slice->offset);
}

static void write_back(struct slice *slice, unsigned host) {
    if (slice->hosts[host].is_newer)
        EMIT(&slice->translation->emitter, VMOVDQA, home(slice, slice->hosts[host].value.reg),
             ymm(host));
    slice->hosts[host].is_newer = false;
}

// Prefers an empty register, then one that is not wanted again, then the one unused longest.
static uint32_t worth_of(const struct slice *slice, unsigned host) {
    uint64_t row = row_bit(slice->hosts[host].value.reg);
    if (!slice->hosts[host].holds_value)
        return 0;
    return row && !(row & slice->rows_wanted) ? 1 : 1 + slice->hosts[host].last_used;
}

unsigned slice_scratch(struct slice *slice) {
    unsigned chosen = 0;
    uint32_t best = UINT32_MAX;
    for (unsigned host = 0; host < VECTOR_REGISTERS; host++) {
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

unsigned slice_pin(struct slice *slice, unsigned host) {
    slice->hosts[host].is_pinned = true;
    return host;
}

unsigned slice_keep_only(struct slice *slice, unsigned host) {
    slice->hosts[host].last_used = ++slice->instruction;
    return host;
}

static int find(const struct slice *slice, struct isa_value value) {
    for (int host = 0; host < VECTOR_REGISTERS; host++)
        if (slice->hosts[host].holds_value && slice->hosts[host].value.reg == value.reg &&
            slice->hosts[host].value.constant == value.constant)
            return host;
    return -1;
}

unsigned slice_read(struct slice *slice, struct isa_value value) {
    struct translation *translation = slice->translation;
    if (emu_negation(value.reg)) {
        unsigned plain = slice_read(slice, (struct isa_value){.reg = value.reg - ISA_NEGATED});
        return slice_with(slice, ZYDIS_MNEMONIC_VPXOR, plain, UINT32_MAX);
    }
    int found = find(slice, value);
    unsigned host = found < 0 ? slice_scratch(slice) : (unsigned)found;
    slice->hosts[host].last_used = slice->instruction;
    if (found >= 0)
        return host;
    slice->hosts[host].holds_value = true;
    slice->hosts[host].value = value;
    if (isa_is_per_pe(value.reg))
        EMIT(&translation->emitter, VMOVDQA, ymm(host), home(slice, value.reg));
    else
        EMIT(&translation->emitter, VPBROADCASTD, ymm(host),
             x86_scalar_in_memory(translation, value));
    return host;
}

bool slice_holds(const struct slice *slice, struct isa_value value) {
    return find(slice, value) >= 0;
}

x86_operand slice_operand(struct slice *slice, struct isa_value value) {
    uint32_t known;
    if (slice_holds(slice, value) || emu_negation(value.reg))
        return ymm(slice_read(slice, value));
    if (is_known(slice->translation, value, &known))
        return x86_constants(slice->translation, known);
    bool is_last_use = row_bit(value.reg) & ~slice->rows_wanted;
    return is_last_use ? home(slice, value.reg) : ymm(slice_read(slice, value));
}

unsigned slice_constant(struct slice *slice, uint32_t value) {
    return slice_read(slice, (struct isa_value){value, ISA_ZERO, true});
}

void slice_assign(struct slice *slice, unsigned code, unsigned host) {
    struct isa_value value = {.reg = (uint8_t)code};
    if (slice->hosts[host].holds_value) {
        unsigned copy = slice_scratch(slice);
        EMIT(&slice->translation->emitter, VMOVDQA, ymm(copy), ymm(host));
        host = copy;
    }
    int old = find(slice, value);
    if (old >= 0)
        slice->hosts[old].holds_value = slice->hosts[old].is_newer = false;
    slice->hosts[host].holds_value = slice->hosts[host].is_newer = true;
    slice->hosts[host].value = value;
}

void slice_finish(struct slice *slice) {
    for (unsigned host = 0; host < VECTOR_REGISTERS; host++) {
        write_back(slice, host);
        slice->hosts[host].holds_value &= !isa_is_per_pe(slice->hosts[host].value.reg);
    }
}

unsigned slice_convert(struct slice *slice, ZydisMnemonic mnemonic, x86_operand a) {
    unsigned result = slice_scratch(slice);
    EMIT_AS(&slice->translation->emitter, mnemonic, ymm(result), a);
    return result;
}

unsigned slice_apply(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, x86_operand b) {
    unsigned result = slice_scratch(slice);
    EMIT_AS(&slice->translation->emitter, mnemonic, ymm(result), ymm(a), b);
    return result;
}

unsigned slice_combine(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, unsigned b) {
    return slice_apply(slice, mnemonic, a, ymm(b));
}

unsigned slice_with(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, uint32_t constant) {
    return slice_apply(slice, mnemonic, a, x86_constants(slice->translation, constant));
}

unsigned slice_blend(struct slice *slice, ZydisMnemonic mnemonic, unsigned mask, x86_operand if_set,
                     unsigned if_clear) {
    x86_operand fourth = ymm(mask);
    fourth.reg.is4 = true;
    unsigned result = slice_scratch(slice);
    EMIT_AS(&slice->translation->emitter, mnemonic, ymm(result), ymm(if_clear), if_set, fourth);
    return result;
}

// The host's shifts treat a count of 32 or more as ours do.
unsigned slice_shift(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, uint32_t count) {
    if (count == 0)
        return a;
    unsigned result = slice_scratch(slice);
    EMIT_AS(&slice->translation->emitter, mnemonic, ymm(result), ymm(a),
            IMM(count < 32 ? count : 32));
    return result;
}

unsigned slice_select(struct slice *slice, unsigned predicate_code, unsigned if_true,
                      unsigned if_false) {
    bool negated = emu_negation(predicate_code);
    struct isa_value predicate = {.reg = (uint8_t)(predicate_code & ~(unsigned)ISA_NEGATED)};
    return slice_blend(slice, ZYDIS_MNEMONIC_VBLENDVPS, slice_read(slice, predicate),
                       ymm(negated ? if_false : if_true), negated ? if_true : if_false);
}

unsigned slice_extract(struct slice *slice, unsigned a, uint32_t position, uint32_t width,
                       bool is_signed) {
    if (position + width < 32 && !is_signed)
        return slice_with(slice, ZYDIS_MNEMONIC_VPAND,
                          slice_shift(slice, ZYDIS_MNEMONIC_VPSRLD, a, position),
                          (1u << width) - 1);
    unsigned top = slice_shift(slice, ZYDIS_MNEMONIC_VPSLLD, a, 32 - position - width);
    return slice_shift(slice, is_signed ? ZYDIS_MNEMONIC_VPSRAD : ZYDIS_MNEMONIC_VPSRLD, top,
                       32 - width);
}

// Eight plain loads beat the host's gather instruction on most processors. They are blended as a
// tree, whose subtrees wait in `partial`.
unsigned slice_gather(struct slice *slice, unsigned check, unsigned base, int64_t displacement,
                      int64_t lane_bytes) {
    static const uint8_t upper_halves[] = {0xaa, 0xcc, 0xf0};
    struct x86_emitter *out = &slice->translation->emitter;
    unsigned offset = spare_register(RUN_CHECKS), partial[4], count = 0;
    for (size_t i = 0; i < ISA_COUNT(partial); i++)
        partial[i] = slice_scratch(slice);
    for (int64_t lane = 0; lane < SLICE_PES; lane++) {
        EMIT(out, MOV, x86_register(offset),
             scratch_at(slice->translation, check, 4, slice->offset + 4 * lane));
        EMIT(out, VPBROADCASTD, ymm(partial[count++]),
             x86_indexed(4, base, x86_wide(offset), 1, displacement + lane * lane_bytes));
        for (unsigned level = 0; lane >> level & 1; level++, count--)
            EMIT(out, VPBLENDD, ymm(partial[count - 2]), ymm(partial[count - 2]),
                 ymm(partial[count - 1]), IMM(upper_halves[level]));
    }
    return slice_keep_only(slice, partial[0]);
}

void x86_visit_slices(struct translation *translation, const struct emu_op *op, unsigned check,
                      slice_visitor *visit) {
    struct x86_emitter *out = &translation->emitter;
    uint32_t pes = translation->core->pes;
    EMIT(out, MOV, REG(RAX), x86_register(LANES));
    int64_t next_group = (int64_t)out->size;
    for (int64_t offset = 0; offset < ROW_BYTES && offset < pes * 4; offset += SLICE_BYTES)
        visit(translation, op, check, offset);
    if (pes <= EMU_GROUP)
        return;
    EMIT(out, ADD, REG(RAX), IMM(ROW_BYTES));
    EMIT(out, LEA, REG(RCX), x86_memory(8, LANES, pes * 4));
    EMIT(out, CMP, REG(RAX), REG(RCX));
    x86_aim(out, x86_jump(out, ZYDIS_MNEMONIC_JNZ), next_group);
}
