// Host code for the lane functions. Those that have none here, the divides, run in their handlers.
#include "isa/lanes.h"
#include "emu/translate/x86/slice.h"

struct lane_code;
// `sources` are the instruction's operands from 1 on.
typedef unsigned lane_emitter(struct slice *slice, const struct lane_code *code,
                              const struct isa_operand *sources);

struct lane_code {
    lane_emitter *emit;
    ZydisMnemonic first, second;
    uint8_t relation; // as AVX-512 numbers them
    bool commutes, swapped, inverted, is_signed;
};

static unsigned source(struct slice *slice, const struct isa_operand *sources, unsigned index) {
    return slice_read(slice, sources[index].part[0]);
}

static bool is_at_most(const struct slice *slice, const struct isa_operand *sources, unsigned index,
                       uint32_t limit, uint32_t *value) {
    return is_known(slice->translation, sources[index].part[0], value) && *value <= limit;
}

// A source, or `limit` if that is less.
static unsigned limited(struct slice *slice, const struct isa_operand *sources, unsigned index,
                        uint32_t limit) {
    uint32_t value;
    return is_known(slice->translation, sources[index].part[0], &value)
               ? slice_constant(slice, isa_at_most(value, limit))
               : slice_with(slice, HOST(VPMINUD), source(slice, sources, index), limit);
}

static unsigned with_source(struct slice *slice, ZydisMnemonic mnemonic, unsigned a,
                            const struct isa_operand *sources, unsigned index) {
    return slice_apply(slice, mnemonic, a, slice_operand(slice, sources[index].part[0]));
}

static unsigned subtracted_from(struct slice *slice, uint32_t constant, unsigned a) {
    return slice_combine(slice, HOST(VPSUBD), slice_constant(slice, constant), a);
}

static unsigned is_zero(struct slice *slice, unsigned a) {
    return slice_test(slice, HOST(VPCMPEQD), a, x86_constants(slice->translation, 0));
}

// ~0 in the lanes where it holds.
static unsigned compared(struct slice *slice, ZydisMnemonic comparison, unsigned a, unsigned b) {
    return slice_as_lanes(slice, slice_test(slice, comparison, a, in(slice, b)));
}

static unsigned inverted_if(struct slice *slice, bool inverted, unsigned a) {
    return inverted ? slice_not(slice, a) : a;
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
    unsigned first = code->swapped;
    if (code->commutes)
        first = !slice_holds(slice, sources[0].part[0]) && slice_holds(slice, sources[1].part[0]);
    unsigned result =
        with_source(slice, code->first, source(slice, sources, first), sources, !first);
    return inverted_if(slice, code->inverted, result);
}

// a <= b where the lesser of the two is a.
EMITTER(unsigned_relation) {
    unsigned a = source(slice, sources, code->swapped);
    unsigned least = with_source(slice, HOST(VPMINUD), a, sources, !code->swapped);
    return inverted_if(slice, code->inverted, slice_combine(slice, HOST(VPCMPEQD), least, a));
}

EMITTER(mask_of_relation) {
    unsigned a = source(slice, sources, 0);
    return slice_test_by(slice, code->first, code->relation, a,
                         slice_operand(slice, sources[1].part[0]));
}

EMITTER(mask_logic) {
    unsigned a = source(slice, sources, 0);
    return slice_test(slice, code->first, a, in(slice, source(slice, sources, 1)));
}

EMITTER(unary) {
    return slice_convert(slice, code->first, slice_operand(slice, sources[0].part[0]));
}

EMITTER(shift) {
    uint32_t count;
    if (is_known(slice->translation, sources[1].part[0], &count))
        return slice_shift(slice, code->second, source(slice, sources, 0), count);
    return binary(slice, code, sources);
}

EMITTER(rounding_shift) {
    uint32_t known;
    unsigned a = source(slice, sources, 0);
    if (is_at_most(slice, sources, 1, 31, &known))
        return known == 0 ? a
                          : slice_combine(slice, HOST(VPADDD),
                                          slice_extract(slice, a, known - 1, 1, false),
                                          shift(slice, code, sources));
    unsigned count = source(slice, sources, 1);
    unsigned half =
        slice_combine(slice, HOST(VPSRLVD), a, slice_with(slice, HOST(VPSUBD), count, 1));
    unsigned sum = slice_combine(slice, HOST(VPADDD), slice_with(slice, HOST(VPAND), half, 1),
                                 slice_combine(slice, code->first, a, count));
    unsigned is_short = is_zero(slice, slice_shift(slice, HOST(VPSRLD), count, 5));
    return slice_where(slice, is_short, sum);
}

// The greatest or the least integer, whichever has the sign of a.
static unsigned limit_like(struct slice *slice, unsigned a) {
    return slice_with(slice, HOST(VPXOR), slice_shift(slice, HOST(VPSRAD), a, 31), INT32_MAX);
}

EMITTER(saturating_shift) {
    unsigned a = source(slice, sources, 0), count = limited(slice, sources, 1, 31);
    unsigned shifted = slice_combine(slice, HOST(VPSLLVD), a, count);
    unsigned fits = slice_test(slice, HOST(VPCMPEQD),
                               slice_combine(slice, HOST(VPSRAVD), shifted, count), in(slice, a));
    return slice_blend(slice, fits, in(slice, shifted), limit_like(slice, a));
}

// It overflows if the result's sign is not that of a, though b pushed it the same way.
EMITTER(saturating_sum) {
    unsigned a = source(slice, sources, 0), b = source(slice, sources, 1);
    unsigned result = slice_combine(slice, code->first, a, b);
    unsigned overflows = slice_combine(slice, code->second, slice_combine(slice, HOST(VPXOR), a, b),
                                       slice_combine(slice, HOST(VPXOR), a, result));
    return slice_blend_by_sign(slice, overflows, limit_like(slice, a), result);
}

EMITTER(unsigned_saturating_sum) {
    unsigned a = source(slice, sources, 0), room = inverted_if(slice, code->inverted, a);
    return slice_combine(slice, code->first, a,
                         with_source(slice, HOST(VPMINUD), room, sources, 1));
}

// There is none if b fits in the room above a.
EMITTER(carry_out) {
    unsigned room = inverted_if(slice, true, source(slice, sources, 0));
    unsigned greater = with_source(slice, HOST(VPMAXUD), room, sources, 1);
    return slice_with(slice, HOST(VPADDD), compared(slice, HOST(VPCMPEQD), greater, room), 1);
}

static unsigned clamped(struct slice *slice, unsigned a, isa_lane_function *clamp, uint32_t bits) {
    unsigned raised = slice_with(slice, HOST(VPMAXSD), a, clamp(1u << 31, bits, 0));
    return slice_with(slice, HOST(VPMINSD), raised, clamp(INT32_MAX, bits, 0));
}

EMITTER(saturate) {
    uint32_t known;
    unsigned a = source(slice, sources, 0);
    if (is_known(slice->translation, sources[1].part[0], &known))
        return clamped(slice, a, code->is_signed ? lane_sat : lane_satu, known);
    unsigned spare = subtracted_from(slice, 32, limited(slice, sources, 1, 32));
    unsigned greatest = slice_combine(slice, HOST(VPSRLVD),
                                      slice_constant(slice, UINT32_MAX >> code->is_signed), spare);
    if (!code->is_signed)
        return slice_combine(slice, HOST(VPMINUD), slice_with(slice, HOST(VPMAXSD), a, 0),
                             greatest);
    // With no bits, the least is 0 too.
    unsigned least =
        slice_combine(slice, HOST(VPXOR), greatest,
                      compared(slice, HOST(VPCMPGTD), slice_constant(slice, 32), spare));
    return slice_combine(slice, HOST(VPMAXSD), slice_combine(slice, HOST(VPMINSD), a, greatest),
                         least);
}

EMITTER(pack_bytes) {
    unsigned high = slice_shift(slice, HOST(VPSLLD), source(slice, sources, 1), 8);
    return slice_combine(slice, HOST(VPOR), slice_with(slice, HOST(VPAND), high, 0xff00),
                         slice_with(slice, HOST(VPAND), source(slice, sources, 0), 0xff));
}

EMITTER(pack_halves) {
    unsigned high = slice_shift(slice, HOST(VPSLLD), source(slice, sources, 1), 16);
    x86_operand low = slice_operand(slice, sources[0].part[0]);
    EMIT(&slice->translation->emitter, VPBLENDW, in(slice, high), in(slice, high), low, IMM(0x55));
    return high;
}

EMITTER(merge_halves) {
    unsigned high = slice_shift(slice, HOST(VPSLLD), source(slice, sources, 1), 16);
    unsigned low = source(slice, sources, 0);
    return slice_merge(slice, slice_constant(slice, 0xffff), low, high);
}

EMITTER(bit_field) {
    uint32_t position = sources[1].part[0].constant, width = sources[2].part[0].constant;
    return slice_extract(slice, source(slice, sources, 0), position,
                         isa_at_most(width, 32 - position), code->is_signed);
}

// By the exponent of a as a float. Clearing a lower bit keeps the rounding from carrying into that,
// and the sign of a negative a makes it too large to leave anything.
EMITTER(leading_zeros) {
    unsigned a = source(slice, sources, 0);
    unsigned safe = slice_combine(slice, HOST(VPANDN), slice_shift(slice, HOST(VPSRLD), a, 8), a);
    unsigned exponent = slice_shift(slice, HOST(VPSRLD),
                                    slice_convert(slice, HOST(VCVTDQ2PS), in(slice, safe)), 23);
    return slice_with(
        slice, HOST(VPMINSD),
        slice_combine(slice, HOST(VPSUBUSW), slice_constant(slice, 127 + 31), exponent), 32);
}

// Looks up each half of each byte, and adds them by multiplying with ones.
EMITTER(bits_set) {
    static const uint32_t counts[] = {0x02010100, 0x03020201, 0x03020201, 0x04030302};
    unsigned table =
        slice_convert(slice, HOST(VBROADCASTI128), x86_pattern(slice->translation, counts));
    unsigned a = source(slice, sources, 0), halves[2];
    for (unsigned i = 0; i < 2; i++)
        halves[i] = slice_combine(
            slice, HOST(VPSHUFB), table,
            slice_with(slice, HOST(VPAND), slice_shift(slice, HOST(VPSRLD), a, 4 * i), 0x0f0f0f0f));
    unsigned bytes =
        slice_keep_only(slice, slice_combine(slice, HOST(VPADDB), halves[0], halves[1]));
    unsigned pairs =
        slice_combine(slice, HOST(VPMADDUBSW), bytes, slice_constant(slice, 0x01010101));
    return slice_combine(slice, HOST(VPMADDWD), pairs, slice_constant(slice, 0x00010001));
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
    return with_source(slice, HOST(VPADDD), product, sources, 2);
}

static unsigned odd_lanes(struct slice *slice, const struct isa_operand *sources, unsigned index) {
    unsigned lanes = source(slice, sources, index);
    return isa_is_per_pe(sources[index].part[0].reg)
               ? slice_convert(slice, HOST(VMOVSHDUP), in(slice, lanes))
               : lanes;
}

// The 32 bits above the lowest `dropped`, which are at most 32. The host makes 64-bit products of
// the even lanes only, so the odd ones take a second turn.
static unsigned wide_product(struct slice *slice, ZydisMnemonic mnemonic,
                             const struct isa_operand *sources, uint32_t dropped) {
    unsigned a = source(slice, sources, 0), b = source(slice, sources, 1);
    unsigned even = slice_shift(slice, HOST(VPSRLQ), slice_combine(slice, mnemonic, a, b), dropped);
    unsigned odd_a = odd_lanes(slice, sources, 0), odd_b = odd_lanes(slice, sources, 1);
    unsigned odd = slice_shift(slice, HOST(VPSLLQ), slice_combine(slice, mnemonic, odd_a, odd_b),
                               32 - dropped);
    if (slice->translation->target->is_avx512)
        return slice_blend(slice, slice_mask(slice, 0xaaaa), in(slice, odd), even);
    EMIT(&slice->translation->emitter, VPBLENDD, in(slice, even), in(slice, even), in(slice, odd),
         IMM(0xaa));
    return even;
}

EMITTER(multiply_high) {
    return wide_product(slice, code->first, sources, 32);
}

EMITTER(multiply_fixed) {
    uint32_t known;
    if (is_at_most(slice, sources, 2, 32, &known))
        return wide_product(slice, HOST(VPMULDQ), sources, known);
    unsigned high = slice_keep_only(slice, wide_product(slice, HOST(VPMULDQ), sources, 32));
    unsigned dropped = limited(slice, sources, 2, 32);
    unsigned beyond = slice_combine(slice, HOST(VPSUBD), source(slice, sources, 2), dropped);
    unsigned kept = subtracted_from(slice, 32, dropped);
    EMIT(&slice->translation->emitter, VPSRAVD, in(slice, high), in(slice, high),
         in(slice, beyond));
    EMIT(&slice->translation->emitter, VPSLLVD, in(slice, high), in(slice, high), in(slice, kept));
    return slice_combine(
        slice, HOST(VPOR), high,
        slice_combine(slice, HOST(VPSRLVD), binary(slice, code, sources), dropped));
}

// The host's comparisons of floats.
enum { IS_UNORDERED = 3, IS_ORDERED = 7, IS_AT_LEAST = 0x1d };

static unsigned with_canonical_nans(struct slice *slice, unsigned floats, unsigned result,
                                    uint32_t nan) {
    return slice_blend(slice,
                       slice_test_by(slice, HOST(VCMPPS), IS_UNORDERED, floats, in(slice, floats)),
                       x86_constants(slice->translation, nan), result);
}

EMITTER(widen_float) {
    unsigned packed = slice_narrow(slice, source(slice, sources, 0), 2);
    unsigned floats = slice_convert(slice, HOST(VCVTPH2PS), in_low_half(slice, packed));
    return with_canonical_nans(slice, floats, floats, ISA_F32_NAN);
}

EMITTER(narrow_float) {
    unsigned a = source(slice, sources, 0), packed = slice_scratch(slice);
    EMIT(&slice->translation->emitter, VCVTPS2PH, in_low_half(slice, packed), in(slice, a), IMM(0));
    return with_canonical_nans(
        slice, a, slice_convert(slice, HOST(VPMOVZXWD), in_low_half(slice, packed)), ISA_F16_NAN);
}

// Multiplies floats by 2^b, or divides them by it.
static unsigned scaled(struct slice *slice, unsigned floats, const struct isa_operand *sources,
                       bool divides) {
    uint32_t known;
    if (is_at_most(slice, sources, 1, 63, &known))
        return known ? slice_with(slice, HOST(VMULPS), floats,
                                  (divides ? 127 - known : 127 + known) << 23)
                     : floats;
    unsigned count = limited(slice, sources, 1, 63);
    unsigned exponent =
        divides ? subtracted_from(slice, 127, count) : slice_with(slice, HOST(VPADDD), count, 127);
    return slice_combine(slice, HOST(VMULPS), floats,
                         slice_shift(slice, HOST(VPSLLD), exponent, 23));
}

EMITTER(float_of_fixed) {
    return scaled(slice,
                  slice_convert(slice, HOST(VCVTDQ2PS), slice_operand(slice, sources[0].part[0])),
                  sources, true);
}

// The host gives the least integer for all that does not fit.
EMITTER(fixed_of_float) {
    unsigned floats = scaled(slice, source(slice, sources, 0), sources, false);
    x86_operand limit = x86_constants(slice->translation, isa_f32_bits(0x1p31f));
    unsigned is_too_great = slice_test_by(slice, HOST(VCMPPS), IS_AT_LEAST, floats, limit);
    unsigned rounded = slice_convert(slice, HOST(VCVTPS2DQ), in(slice, floats));
    unsigned result =
        slice_combine(slice, HOST(VPXOR), rounded, slice_as_lanes(slice, is_too_great));
    return slice_where(
        slice, slice_test_by(slice, HOST(VCMPPS), IS_ORDERED, floats, in(slice, floats)), result);
}

#define CODE(function, ...) [ISA_FUNCTION_##function] = {.emit = __VA_ARGS__}

static const struct lane_code codes[ISA_FUNCTIONS] = {
    CODE(mov, move),
    CODE(not, move, .inverted = true),
    CODE(add, binary, HOST(VPADDD), .commutes = true),
    CODE(sub, binary, HOST(VPSUBD)),
    CODE(neg, binary, HOST(VPSUBD), .swapped = true),
    CODE(abs, unary, HOST(VPABSD)),
    CODE(min, binary, HOST(VPMINSD), .commutes = true),
    CODE(max, binary, HOST(VPMAXSD), .commutes = true),
    CODE(minu, binary, HOST(VPMINUD), .commutes = true),
    CODE(maxu, binary, HOST(VPMAXUD), .commutes = true),
    CODE(and, binary, HOST(VPAND), .commutes = true),
    CODE(or, binary, HOST(VPOR), .commutes = true),
    CODE(xor, binary, HOST(VPXOR), .commutes = true),
    CODE(andn, binary, HOST(VPANDN), .swapped = true),
    CODE(shl, shift, HOST(VPSLLVD), HOST(VPSLLD)),
    CODE(shr, shift, HOST(VPSRLVD), HOST(VPSRLD)),
    CODE(sra, shift, HOST(VPSRAVD), HOST(VPSRAD)),
    CODE(shr_round, rounding_shift, HOST(VPSRLVD), HOST(VPSRLD)),
    CODE(sra_round, rounding_shift, HOST(VPSRAVD), HOST(VPSRAD)),
    CODE(shl_sat, saturating_shift),
    CODE(add_sat, saturating_sum, HOST(VPADDD), HOST(VPANDN)),
    CODE(sub_sat, saturating_sum, HOST(VPSUBD), HOST(VPAND)),
    CODE(addu_sat, unsigned_saturating_sum, HOST(VPADDD), .inverted = true),
    CODE(subu_sat, unsigned_saturating_sum, HOST(VPSUBD)),
    CODE(carry, carry_out),
    CODE(clz, leading_zeros),
    CODE(popcount, bits_set),
    CODE(sat, saturate, .is_signed = true),
    CODE(satu, saturate),
    CODE(pack8, pack_bytes),
    CODE(pack16, pack_halves),
    CODE(ext, bit_field, .is_signed = true),
    CODE(extu, bit_field),
    CODE(sel, choose),
    CODE(mul, multiply, HOST(VPMULLD), .commutes = true),
    CODE(mad, multiply_add, HOST(VPMULLD), .commutes = true),
    CODE(mulh, multiply_high, HOST(VPMULDQ)),
    CODE(mulhu, multiply_high, HOST(VPMULUDQ)),
    CODE(fxmul, multiply_fixed, HOST(VPMULLD)),
    CODE(f32_from_f16, widen_float),
    CODE(f16_from_f32, narrow_float),
    CODE(f32_from_fx, float_of_fixed),
    CODE(fx_from_f32, fixed_of_float),
    // Relations give a condition.
    CODE(eq, binary, HOST(VPCMPEQD), .commutes = true),
    CODE(ne, binary, HOST(VPCMPEQD), .commutes = true, .inverted = true),
    CODE(gt, binary, HOST(VPCMPGTD)),
    CODE(le, binary, HOST(VPCMPGTD), .inverted = true),
    CODE(lt, binary, HOST(VPCMPGTD), .swapped = true),
    CODE(ge, binary, HOST(VPCMPGTD), .swapped = true, .inverted = true),
    CODE(leu, unsigned_relation),
    CODE(gtu, unsigned_relation, .inverted = true),
    CODE(geu, unsigned_relation, .swapped = true),
    CODE(ltu, unsigned_relation, .swapped = true, .inverted = true),
};

enum { EQUAL, LESS, AT_MOST, UNEQUAL = 4, AT_LEAST, GREATER };

// Where AVX-512 differs.
static const struct lane_code avx512_codes[ISA_FUNCTIONS] = {
    CODE(clz, unary, HOST(VPLZCNTD)),
    CODE(pack16, merge_halves),
    CODE(eq, mask_of_relation, HOST(VPCMPD), .relation = EQUAL),
    CODE(ne, mask_of_relation, HOST(VPCMPD), .relation = UNEQUAL),
    CODE(lt, mask_of_relation, HOST(VPCMPD), .relation = LESS),
    CODE(le, mask_of_relation, HOST(VPCMPD), .relation = AT_MOST),
    CODE(gt, mask_of_relation, HOST(VPCMPD), .relation = GREATER),
    CODE(ge, mask_of_relation, HOST(VPCMPD), .relation = AT_LEAST),
    CODE(ltu, mask_of_relation, HOST(VPCMPUD), .relation = LESS),
    CODE(leu, mask_of_relation, HOST(VPCMPUD), .relation = AT_MOST),
    CODE(gtu, mask_of_relation, HOST(VPCMPUD), .relation = GREATER),
    CODE(geu, mask_of_relation, HOST(VPCMPUD), .relation = AT_LEAST),
};

// And where it differs for predicates.
static const struct lane_code mask_codes[ISA_FUNCTIONS] = {
    CODE(and, mask_logic, HOST(KANDW)),
    CODE(or, mask_logic, HOST(KORW)),
    CODE(xor, mask_logic, HOST(KXORW)),
};

bool x86_has_lane_code(enum isa_function function) {
    return codes[function].emit;
}

static unsigned emit_function(struct slice *slice, enum isa_function function,
                              const struct isa_operand *sources) {
    const struct lane_code *code =
        &(isa_is_predicate(sources[0].part[0].reg) ? mask_codes : avx512_codes)[function];
    if (!code->emit || !slice->translation->target->is_avx512)
        code = &codes[function];
    return code->emit(slice, code, sources);
}

unsigned x86_failures(struct slice *slice, const struct isa_instruction *instruction) {
    unsigned result = emit_function(slice, instruction->form->function, instruction->operands);
    return slice_as_lanes(slice,
                          is_mask(result) ? slice_not(slice, result) : is_zero(slice, result));
}

unsigned x86_lane_code(struct slice *slice, const struct isa_instruction *instruction) {
    const struct isa_form *form = instruction->form;
    const struct isa_operand *sources = instruction->operands + 1;
    if (form->operands[1] == ISA_OPERAND_FLAG)
        return slice_everywhere(slice, sources[0].part[0].constant);
    unsigned result = emit_function(slice, form->function, sources);
    bool wants_0_or_1 = form->work == ISA_WORK_COMPARE && form->operands[0] == ISA_OPERAND_VD;
    return wants_0_or_1 ? slice_shift(slice, HOST(VPSRLD), slice_as_lanes(slice, result), 31)
                        : result;
}
