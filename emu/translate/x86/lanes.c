// AVX2 code for the common lane functions. A function that has none here runs in its handler.
#include "isa/lanes.h"
#include "emu/translate/x86/slice.h"

#define HOST(name) ZYDIS_MNEMONIC_##name

struct lane_code;
// `sources` are the instruction's operands from 1 on.
typedef unsigned lane_emitter(struct slice *slice, const struct lane_code *code,
                              const struct isa_operand *sources);

struct lane_code {
    lane_emitter *emit;
    ZydisMnemonic first, second;
    uint8_t known_source; // from 1, if one must be a constant of at most 32
    bool swapped, inverted, is_signed;
};

static unsigned source(struct slice *slice, const struct isa_operand *sources, unsigned index) {
    return slice_read(slice, sources[index].part[0]);
}

static uint32_t known(const struct slice *slice, const struct isa_operand *sources,
                      unsigned index) {
    return isa_scalar(slice->translation->core->state.scalars, sources[index].part[0]);
}

static unsigned with_constant(struct slice *slice, ZydisMnemonic mnemonic, unsigned a,
                              uint32_t constant) {
    return slice_combine(slice, mnemonic, a, slice_constant(slice, constant));
}

static unsigned inverted_if(struct slice *slice, bool inverted, unsigned a) {
    return inverted ? with_constant(slice, HOST(VPXOR), a, UINT32_MAX) : a;
}

#define EMITTER(name)                                                                              \
    static unsigned name(struct slice *slice,                                                      \
                         __attribute__((unused)) const struct lane_code *code,                     \
                         const struct isa_operand *sources)

EMITTER(move) {
    return inverted_if(slice, code->inverted, source(slice, sources, 0));
}

// An operand that the form lacks is %zero, so a swapped subtraction negates.
EMITTER(binary) {
    unsigned a = source(slice, sources, code->swapped), b = source(slice, sources, !code->swapped);
    return inverted_if(slice, code->inverted, slice_combine(slice, code->first, a, b));
}

// a <= b where the lesser of the two is a.
EMITTER(unsigned_relation) {
    unsigned a = source(slice, sources, code->swapped), b = source(slice, sources, !code->swapped);
    unsigned least = slice_combine(slice, HOST(VPMINUD), a, b);
    return inverted_if(slice, code->inverted, slice_combine(slice, HOST(VPCMPEQD), least, a));
}

EMITTER(magnitude) {
    unsigned a = source(slice, sources, 0), result = slice_scratch(slice);
    EMIT(&slice->translation->emitter, VPABSD, ymm(result), ymm(a));
    return result;
}

EMITTER(shift) {
    uint32_t count;
    if (is_known(slice->translation, sources[1].part[0], &count))
        return slice_shift(slice, code->second, source(slice, sources, 0), count);
    return binary(slice, code, sources);
}

EMITTER(rounding_shift) {
    uint32_t count = known(slice, sources, 1);
    if (count == 32)
        return slice_constant(slice, 0);
    unsigned a = source(slice, sources, 0);
    if (count == 0)
        return a;
    unsigned half = slice_extract(slice, a, count - 1, 1, false);
    return slice_combine(slice, HOST(VPADDD), slice_shift(slice, code->first, a, count), half);
}

EMITTER(saturate) {
    isa_lane_function *clamp = code->is_signed ? lane_sat : lane_satu;
    uint32_t bits = known(slice, sources, 1);
    unsigned raised =
        with_constant(slice, HOST(VPMAXSD), source(slice, sources, 0), clamp(1u << 31, bits, 0));
    return with_constant(slice, HOST(VPMINSD), raised, clamp(INT32_MAX, bits, 0));
}

EMITTER(pack_halves) {
    unsigned low = with_constant(slice, HOST(VPAND), source(slice, sources, 0), 0xffff);
    return slice_combine(slice, HOST(VPOR), low,
                         slice_shift(slice, HOST(VPSLLD), source(slice, sources, 1), 16));
}

EMITTER(bit_field) {
    uint32_t position = known(slice, sources, 1), width = known(slice, sources, 2);
    return slice_extract(slice, source(slice, sources, 0), position,
                         isa_at_most(width, 32 - position), code->is_signed);
}

EMITTER(choose) {
    unsigned if_true = source(slice, sources, 1), if_false = source(slice, sources, 2);
    return slice_select(slice, sources[0].part[0].reg, if_true, if_false);
}

EMITTER(multiply) {
    uint32_t factor;
    if (is_known(slice->translation, sources[1].part[0], &factor) &&
        __builtin_popcount(factor) == 1)
        return slice_shift(slice, HOST(VPSLLD), source(slice, sources, 0),
                           (uint32_t)__builtin_ctz(factor));
    return binary(slice, code, sources);
}

EMITTER(multiply_add) {
    unsigned product = multiply(slice, code, sources);
    return slice_combine(slice, HOST(VPADDD), product, source(slice, sources, 2));
}

// The host makes 64-bit products of the even lanes only, so the odd ones take a second turn.
EMITTER(multiply_wide) {
    uint32_t dropped = code->known_source ? known(slice, sources, 2) : 32;
    unsigned a = source(slice, sources, 0), b = source(slice, sources, 1);
    unsigned even =
        slice_shift(slice, HOST(VPSRLQ), slice_combine(slice, code->first, a, b), dropped);
    unsigned odd_a = slice_shift(slice, HOST(VPSRLQ), a, 32);
    unsigned odd_b =
        isa_is_per_pe(sources[1].part[0].reg) ? slice_shift(slice, HOST(VPSRLQ), b, 32) : b;
    unsigned odd = slice_shift(slice, HOST(VPSLLQ), slice_combine(slice, code->first, odd_a, odd_b),
                               32 - dropped);
    EMIT(&slice->translation->emitter, VPBLENDD, ymm(even), ymm(even), ymm(odd), IMM(0xaa));
    return even;
}

#define CODE(function, ...) [ISA_FUNCTION_##function] = {.emit = __VA_ARGS__}

static const struct lane_code codes[ISA_FUNCTIONS] = {
    CODE(mov, move),
    CODE(not, move, .inverted = true),
    CODE(add, binary, HOST(VPADDD)),
    CODE(sub, binary, HOST(VPSUBD)),
    CODE(neg, binary, HOST(VPSUBD), .swapped = true),
    CODE(abs, magnitude),
    CODE(min, binary, HOST(VPMINSD)),
    CODE(max, binary, HOST(VPMAXSD)),
    CODE(minu, binary, HOST(VPMINUD)),
    CODE(maxu, binary, HOST(VPMAXUD)),
    CODE(and, binary, HOST(VPAND)),
    CODE(or, binary, HOST(VPOR)),
    CODE(xor, binary, HOST(VPXOR)),
    CODE(andn, binary, HOST(VPANDN), .swapped = true),
    CODE(shl, shift, HOST(VPSLLVD), HOST(VPSLLD)),
    CODE(shr, shift, HOST(VPSRLVD), HOST(VPSRLD)),
    CODE(sra, shift, HOST(VPSRAVD), HOST(VPSRAD)),
    CODE(shr_round, rounding_shift, HOST(VPSRLD), .known_source = 2),
    CODE(sra_round, rounding_shift, HOST(VPSRAD), .known_source = 2),
    CODE(sat, saturate, .known_source = 2, .is_signed = true),
    CODE(satu, saturate, .known_source = 2),
    CODE(pack16, pack_halves),
    CODE(ext, bit_field, .is_signed = true),
    CODE(extu, bit_field),
    CODE(sel, choose),
    CODE(mul, multiply, HOST(VPMULLD)),
    CODE(mad, multiply_add, HOST(VPMULLD)),
    CODE(mulh, multiply_wide, HOST(VPMULDQ)),
    CODE(mulhu, multiply_wide, HOST(VPMULUDQ)),
    CODE(fxmul, multiply_wide, HOST(VPMULDQ), .known_source = 3),
    // Relations give a mask.
    CODE(eq, binary, HOST(VPCMPEQD)),
    CODE(ne, binary, HOST(VPCMPEQD), .inverted = true),
    CODE(gt, binary, HOST(VPCMPGTD)),
    CODE(le, binary, HOST(VPCMPGTD), .inverted = true),
    CODE(lt, binary, HOST(VPCMPGTD), .swapped = true),
    CODE(ge, binary, HOST(VPCMPGTD), .swapped = true, .inverted = true),
    CODE(leu, unsigned_relation),
    CODE(gtu, unsigned_relation, .inverted = true),
    CODE(geu, unsigned_relation, .swapped = true),
    CODE(ltu, unsigned_relation, .swapped = true, .inverted = true),
};

bool x86_has_lane_code(const struct translation *translation,
                       const struct isa_instruction *instruction) {
    const struct lane_code *code = &codes[instruction->form->function];
    uint32_t value;
    return code->emit &&
           (!code->known_source ||
            (is_known(translation, instruction->operands[code->known_source].part[0], &value) &&
             value <= 32));
}

unsigned x86_lane_code(struct slice *slice, const struct isa_instruction *instruction) {
    const struct isa_form *form = instruction->form;
    const struct isa_operand *sources = instruction->operands + 1;
    if (form->operands[1] == ISA_OPERAND_FLAG)
        return slice_constant(slice, -known(slice, sources, 0));
    const struct lane_code *code = &codes[form->function];
    unsigned result = code->emit(slice, code, sources);
    bool wants_0_or_1 = form->work == ISA_WORK_COMPARE && form->operands[0] == ISA_OPERAND_VD;
    return wants_0_or_1 ? slice_shift(slice, HOST(VPSRLD), result, 31) : result;
}
