// The steps from which a slice's code is made, at either width.
#include "emu/translate/x86/slice.h"

unsigned slice_convert(struct slice *slice, ZydisMnemonic mnemonic, x86_operand a) {
    unsigned result = slice_scratch(slice);
    EMIT_AS(&slice->translation->emitter, mnemonic, in(slice, result), a);
    return result;
}

unsigned slice_apply(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, x86_operand b) {
    unsigned result = slice_scratch(slice);
    EMIT_AS(&slice->translation->emitter, mnemonic, in(slice, result), in(slice, a), b);
    return result;
}

unsigned slice_combine(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, unsigned b) {
    return slice_apply(slice, mnemonic, a, in(slice, b));
}

unsigned slice_with(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, uint32_t constant) {
    return slice_apply(slice, mnemonic, a, x86_constants(slice->translation, constant));
}

// The host's shifts treat a count of 32 or more as ours do.
unsigned slice_shift(struct slice *slice, ZydisMnemonic mnemonic, unsigned a, uint32_t count) {
    if (count == 0)
        return a;
    unsigned result = slice_scratch(slice);
    EMIT_AS(&slice->translation->emitter, mnemonic, in(slice, result), in(slice, a),
            IMM(count < 32 ? count : 32));
    return result;
}

unsigned slice_merge(struct slice *slice, unsigned field, unsigned if_set, unsigned if_clear) {
    enum { B_WHERE_A_ELSE_C = 0xca }; // a truth table
    struct x86_emitter *out = &slice->translation->emitter;
    unsigned result = slice_scratch(slice);
    if (slice->translation->target->is_avx512) {
        EMIT(out, VMOVDQA, in(slice, result), in(slice, field));
        EMIT(out, VPTERNLOGD, in(slice, result), in(slice, if_set), in(slice, if_clear),
             IMM(B_WHERE_A_ELSE_C));
    } else {
        EMIT(out, VPBLENDVB, in(slice, result), in(slice, if_clear), in(slice, if_set),
             x86_fourth(in(slice, field)));
    }
    return result;
}

unsigned slice_narrow(struct slice *slice, unsigned a, uint16_t size) {
    struct x86_emitter *out = &slice->translation->emitter;
    unsigned packed = slice_scratch(slice);
    if (slice->translation->target->is_avx512) {
        EMIT_AS(out, size == 1 ? HOST(VPMOVDB) : HOST(VPMOVDW),
                size == 1 ? xmm(packed) : in_low_half(slice, packed), in(slice, a));
        return packed;
    }
    // AVX2's packing saturates, so the high bits go first.
    unsigned low = slice_extract(slice, a, 0, 8u * size, false);
    EMIT(out, VEXTRACTI128, xmm(packed), in(slice, low), IMM(1));
    EMIT(out, VPACKUSDW, xmm(packed), xmm(low), xmm(packed));
    if (size == 1)
        EMIT(out, VPACKUSWB, xmm(packed), xmm(packed), xmm(packed));
    return packed;
}

unsigned slice_extract(struct slice *slice, unsigned a, uint32_t position, uint32_t width,
                       bool is_signed) {
    if (position + width < 32 && !is_signed)
        return slice_with(slice, HOST(VPAND), slice_shift(slice, HOST(VPSRLD), a, position),
                          (1u << width) - 1);
    unsigned top = slice_shift(slice, HOST(VPSLLD), a, 32 - position - width);
    return slice_shift(slice, is_signed ? HOST(VPSRAD) : HOST(VPSRLD), top, 32 - width);
}

// Of two vectors that each repeat 2^level words, makes the first repeat both sets in turn.
static void join_words(struct slice *slice, unsigned level, unsigned low, x86_operand high) {
    static const uint8_t upper_halves[] = {0xaa, 0xcc, 0xf0};
    struct x86_emitter *out = &slice->translation->emitter;
    if (!slice->translation->target->is_avx512)
        EMIT(out, VPBLENDD, in(slice, low), in(slice, low), high, IMM(upper_halves[level]));
    else if (level < 2)
        EMIT_AS(out, level ? HOST(VPUNPCKLQDQ) : HOST(VPUNPCKLDQ), in(slice, low), in(slice, low),
                high);
    else
        EMIT(out, VSHUFI32X4, in(slice, low), in(slice, low), high, IMM(level == 2 ? 0 : 0x88));
}

// Plain loads beat the host's gather instruction on most processors. They are joined as a tree,
// whose subtrees wait in `partial`.
unsigned slice_gather(struct slice *slice, unsigned check, unsigned base, int64_t displacement,
                      int64_t lane_bytes) {
    const struct x86_target *target = slice->translation->target;
    struct x86_emitter *out = &slice->translation->emitter;
    unsigned offset = spare_register(RUN_CHECKS), partial[4], count = 0;
    for (size_t i = 0; i < ISA_COUNT(partial); i++)
        partial[i] = slice_scratch(slice);
    for (int64_t lane = 0; lane < target->lanes; lane++) {
        EMIT(out, MOV, x86_register(offset),
             scratch_at(slice->translation, check, 4, slice->offset + 4 * lane));
        x86_operand last =
            x86_indexed(4, base, x86_wide(offset), 1, displacement + lane * lane_bytes);
        if (lane % 2 == 0 || !target->is_avx512) {
            EMIT(out, VPBROADCASTD, in(slice, partial[count]), last);
            last = in(slice, partial[count]);
        }
        for (unsigned level = 0; lane >> level & 1; level++) {
            join_words(slice, level, partial[--count], last);
            last = in(slice, partial[count]);
        }
        count++;
    }
    return slice_keep_only(slice, partial[0]);
}
