// A condition is true or false in each lane of a slice, as a predicate is. AVX2 keeps one in a
// vector whose lanes are 0 or ~0, and AVX-512 in a mask register. These functions hide which.
#include "emu/translate/x86/slice.h"

static bool has_masks(const struct slice *slice) {
    return slice->translation->target->is_avx512;
}

unsigned slice_new_condition(struct slice *slice) {
    return has_masks(slice) ? slice_scratch_mask(slice) : slice_scratch(slice);
}

unsigned slice_test(struct slice *slice, ZydisMnemonic comparison, unsigned a, x86_operand b) {
    unsigned result = slice_new_condition(slice);
    EMIT_AS(&slice->translation->emitter, comparison, in(slice, result), in(slice, a), b);
    return result;
}

unsigned slice_test_by(struct slice *slice, ZydisMnemonic comparison, uint8_t relation, unsigned a,
                       x86_operand b) {
    unsigned result = slice_new_condition(slice);
    EMIT_AS(&slice->translation->emitter, comparison, in(slice, result), in(slice, a), b,
            IMM(relation));
    return result;
}

unsigned slice_mask(struct slice *slice, uint16_t lanes) {
    unsigned mask = slice_scratch_mask(slice);
    x86_operand bits = x86_constant(slice->translation, lanes);
    bits.mem.size = sizeof lanes;
    EMIT(&slice->translation->emitter, KMOVW, in(slice, mask), bits);
    return mask;
}

unsigned slice_everywhere(struct slice *slice, bool is_true) {
    return has_masks(slice) ? slice_mask(slice, is_true ? UINT16_MAX : 0)
                            : slice_constant(slice, is_true ? UINT32_MAX : 0);
}

unsigned slice_not(struct slice *slice, unsigned a) {
    if (!is_mask(a))
        return slice_with(slice, HOST(VPXOR), a, UINT32_MAX);
    unsigned result = slice_scratch_mask(slice);
    EMIT(&slice->translation->emitter, KNOTW, in(slice, result), in(slice, a));
    return result;
}

unsigned slice_as_lanes(struct slice *slice, unsigned condition) {
    return is_mask(condition) ? slice_convert(slice, HOST(VPMOVM2D), in(slice, condition))
                              : condition;
}

unsigned slice_where(struct slice *slice, unsigned condition, unsigned a) {
    return is_mask(condition)
               ? slice_blend(slice, condition, in(slice, a), slice_constant(slice, 0))
               : slice_combine(slice, HOST(VPAND), condition, a);
}

unsigned slice_blend(struct slice *slice, unsigned condition, x86_operand if_true,
                     unsigned if_false) {
    struct x86_emitter *out = &slice->translation->emitter;
    x86_operand chooser = in(slice, condition), other = in(slice, if_false);
    unsigned result = is_mask(if_false) ? slice_scratch_mask(slice) : slice_scratch(slice);
    x86_operand made = in(slice, result);
    if (is_mask(if_false)) {
        EMIT(out, KXORW, made, if_true, other);
        EMIT(out, KANDW, made, made, chooser);
        EMIT(out, KXORW, made, made, other);
    } else if (is_mask(condition)) {
        EMIT(out, VPBLENDMD, made, chooser, other, if_true);
    } else {
        EMIT(out, VBLENDVPS, made, other, if_true, x86_fourth(chooser));
    }
    return result;
}

// AVX2's blend looks at nothing but the sign.
unsigned slice_blend_by_sign(struct slice *slice, unsigned a, unsigned if_negative,
                             unsigned otherwise) {
    if (has_masks(slice))
        a = slice_test(slice, HOST(VPTESTMD), a, x86_constants(slice->translation, 1u << 31));
    return slice_blend(slice, a, in(slice, if_negative), otherwise);
}

static unsigned without_negation(struct slice *slice, unsigned predicate_code) {
    return slice_read(
        slice, (struct isa_value){.reg = (uint8_t)(predicate_code & ~(unsigned)ISA_NEGATED)});
}

unsigned slice_select(struct slice *slice, unsigned predicate_code, unsigned if_true,
                      unsigned if_false) {
    bool negated = emu_negation(predicate_code);
    return slice_blend(slice, without_negation(slice, predicate_code),
                       in(slice, negated ? if_false : if_true), negated ? if_true : if_false);
}

void slice_add_where(struct slice *slice, unsigned predicate_code, unsigned sum, unsigned amount) {
    struct x86_emitter *out = &slice->translation->emitter;
    if (predicate_code != ISA_ALWAYS && has_masks(slice)) {
        unsigned mask = slice_read(slice, (struct isa_value){.reg = (uint8_t)predicate_code});
        EMIT(out, VPADDD, in(slice, sum), in(slice, mask), in(slice, sum), in(slice, amount));
        return;
    }
    if (predicate_code != ISA_ALWAYS)
        amount = slice_combine(slice, emu_negation(predicate_code) ? HOST(VPANDN) : HOST(VPAND),
                               without_negation(slice, predicate_code), amount);
    EMIT(out, VPADDD, in(slice, sum), in(slice, sum), in(slice, amount));
}

// ---- Outside a slice's loop, predicates are plain vectors, as they are in memory.

void x86_test_vector(struct translation *translation, x86_operand vector) {
    struct x86_emitter *out = &translation->emitter;
    if (translation->target->is_avx512) {
        EMIT(out, VPTESTMD, REG(K0), vector, vector);
        EMIT(out, KORTESTW, REG(K0), REG(K0));
    } else {
        EMIT(out, VPTEST, vector, vector);
    }
}

ZydisMnemonic x86_vote(struct translation *translation, enum isa_vote vote, unsigned predicate) {
    struct x86_emitter *out = &translation->emitter;
    const struct x86_target *target = translation->target;
    // Look for a lane that is set, or for one that is clear.
    bool seeks_clear = (emu_negation(predicate) != 0) != (vote == ISA_VOTE_ALL);
    int64_t row = lane_offset(translation, predicate);
    x86_operand all = x86_vector(translation, 0);
    EMIT(out, VMOVDQA, all, x86_memory(target->bytes, LANES, row));
    for (int64_t offset = target->bytes; offset < translation->core->pes * 4;
         offset += target->bytes)
        EMIT_AS(out, seeks_clear ? HOST(VPAND) : HOST(VPOR), all, all,
                x86_memory(target->bytes, LANES, row + offset));
    if (target->is_avx512) {
        EMIT_AS(out, seeks_clear ? HOST(VPTESTNMD) : HOST(VPTESTMD), REG(K0), all, all);
        EMIT(out, KORTESTW, REG(K0), REG(K0));
    } else {
        EMIT(out, VMOVMSKPS, REG(EAX), all);
        EMIT(out, CMP, REG(EAX), IMM(seeks_clear ? 0xff : 0));
    }
    return vote == ISA_VOTE_ANY ? HOST(JNZ) : HOST(JZ);
}
