// LLVM's intrinsics and our own. Each is found by the start of its name.
#include "tools/cc/import/import.h"

#include <string.h>

#define F(name) ISA_FUNCTION_##name

struct use {
    struct importer *importer;
    struct function *f;
    LLVMValueRef call;
    unsigned bits; // of the first argument
    enum isa_function function;
    bool is_signed;
};

static struct value argument(const struct use *use, unsigned index) {
    return extended_operand(use->importer, use->call, index, use->is_signed);
}

static struct value number_like(const struct use *use, struct value model, uint32_t number) {
    return small_number(use->importer, number, model.count);
}

static struct value shifted(const struct use *use, enum isa_function shift, struct value value,
                            unsigned count) {
    return wide_shift(use->importer, shift, value, constant(use->f, count));
}

static struct value nothing(const struct use *use) {
    return undefined_value(use->importer, LLVMTypeOf(use->call));
}

static struct value identity(const struct use *use) {
    return operand_value(use->importer, use->call, 0);
}

static struct value extreme(const struct use *use) {
    struct value a = argument(use, 0), b = argument(use, 1);
    if (a.count == 1)
        return each_word(use->importer, use->function, a, b);
    bool least = use->function == F(min) || use->function == F(minu);
    struct inst *below = wide_compare(use->importer, use->is_signed ? F(lt) : F(ltu), a, b);
    return wide_select(use->importer, below, least ? a : b, least ? b : a);
}

static struct value three_way(const struct use *use) {
    struct value a = argument(use, 0), b = argument(use, 1);
    struct inst *above = wide_compare(use->importer, use->is_signed ? F(gt) : F(gtu), a, b);
    struct inst *below = wide_compare(use->importer, use->is_signed ? F(lt) : F(ltu), a, b);
    struct inst *order =
        OP3(use->f, sel, below, constant(use->f, UINT32_MAX), to_word(use->f, above));
    return resize(use->importer, one_word(use->importer, order), nothing(use).count, true);
}

static struct value magnitude(const struct use *use) {
    struct value a = argument(use, 0), zero = number_like(use, a, 0);
    if (a.count == 1)
        return one_word(use->importer, OP1(use->f, abs, a.word[0]));
    struct inst *negative = OPN(use->f, lt, a.word[a.count - 1], 0);
    return wide_select(use->importer, negative, wide_subtract(use->importer, zero, a), a);
}

static struct value as_count(const struct use *use, struct inst *count) {
    return resize(use->importer, one_word(use->importer, count), nothing(use).count, false);
}

static struct inst *bits_set(const struct use *use, struct value value) {
    struct inst *count = constant(use->f, 0);
    for (unsigned i = 0; i < value.count; i++)
        count = OP2(use->f, add, count, OP1(use->f, popcount, value.word[i]));
    return count;
}

static struct value population(const struct use *use) {
    return as_count(use, bits_set(use, argument(use, 0)));
}

static struct value leading_zeros(const struct use *use) {
    struct function *f = use->f;
    struct value a = argument(use, 0);
    struct inst *count = OP1(f, clz, a.word[0]);
    for (unsigned i = 1; i < a.count; i++)
        count =
            OP3(f, sel, OPN(f, eq, a.word[i], 0), OPN(f, add, count, 32), OP1(f, clz, a.word[i]));
    return as_count(use, OPN(f, sub, count, 32 * a.count - use->bits));
}

static struct value trailing(const struct use *use) {
    struct value a = argument(use, 0);
    struct value below = wide_subtract(use->importer, a, number_like(use, a, 1));
    struct inst *count = bits_set(use, each_word(use->importer, F(andn), below, a));
    return as_count(use, use->bits % 32 ? OPN(use->f, minu, count, use->bits) : count);
}

// Swaps halves, then quarters, down to bytes or bits.
static struct value reverse(const struct use *use) {
    static const uint32_t masks[] = {0x0000ffff, 0x00ff00ff, 0x0f0f0f0f, 0x33333333, 0x55555555};
    struct function *f = use->f;
    struct value a = argument(use, 0), result = new_value(use->importer, a.count);
    for (unsigned i = 0; i < a.count; i++) {
        struct inst *word = a.word[a.count - 1 - i];
        for (unsigned step = 0; step < (use->function == F(not ) ? 5u : 2u); step++) {
            struct inst *up = OPN(f, shl, OPN(f, and, word, masks[step]), 16 >> step);
            word = OP2(f, or, up, OPN(f, and, OPN(f, shr, word, 16 >> step), masks[step]));
        }
        result.word[i] = word;
    }
    return shifted(use, F(shr), result, 32 * a.count - use->bits);
}

static struct value funnel(const struct use *use) {
    struct function *f = use->f;
    struct inst *count = OPN(f, remu, argument(use, 2).word[0], use->bits);
    struct inst *rest = OP2(f, sub, constant(f, use->bits), count);
    bool left = use->function == F(shl);
    struct value high = wide_shift(use->importer, F(shl), argument(use, 0), left ? count : rest);
    struct value low = wide_shift(use->importer, F(shr), argument(use, 1), left ? rest : count);
    return each_word(use->importer, F(or), high, low);
}

// The sum, difference or product, in enough words to be exact.
static struct value exactly(const struct use *use) {
    unsigned bits = use->function == F(mul) ? 2 * use->bits : use->bits + 2;
    struct value a = resize(use->importer, argument(use, 0), (bits + 31) / 32, use->is_signed);
    struct value b = resize(use->importer, argument(use, 1), a.count, use->is_signed);
    return (use->function == F(add)   ? wide_add
            : use->function == F(sub) ? wide_subtract
                                      : wide_multiply)(use->importer, a, b);
}

static struct inst *overflows(const struct use *use, struct value exact) {
    unsigned spare = 32 * exact.count - use->bits;
    struct value kept =
        shifted(use, use->is_signed ? F(sra) : F(shr), shifted(use, F(shl), exact, spare), spare);
    return wide_compare(use->importer, F(ne), kept, exact);
}

static struct value with_overflow(const struct use *use) {
    struct value exact = exactly(use);
    struct value result = resize(use->importer, exact, nothing(use).count, false);
    result.word[result.count - 1] = overflows(use, exact);
    return result;
}

static struct value saturating(const struct use *use) {
    struct importer *importer = use->importer;
    bool adds = use->function == F(add);
    if (use->bits == 32)
        return each_word(importer,
                         use->is_signed ? (adds ? F(add_sat) : F(sub_sat))
                                        : (adds ? F(addu_sat) : F(subu_sat)),
                         argument(use, 0), argument(use, 1));
    struct value exact = exactly(use), one = number_like(use, exact, 1);
    if (exact.count == 1)
        return each_word(importer, use->is_signed ? F(sat) : F(satu), exact,
                         number_like(use, exact, use->bits));
    struct value greatest =
        wide_subtract(importer, shifted(use, F(shl), one, use->bits - use->is_signed), one);
    struct value sign = shifted(use, F(sra), exact, 32 * exact.count - 1);
    struct value limit = each_word(importer, F(xor), greatest, sign);
    return resize(importer, wide_select(importer, overflows(use, exact), limit, exact),
                  nothing(use).count, false);
}

static struct value copy_sign(const struct use *use) {
    struct value a = argument(use, 0);
    unsigned top = a.count - 1;
    uint32_t sign = 1u << (use->bits - 1) % 32;
    a.word[top] = OPN(use->f, and, a.word[top], sign - 1);
    if (use->function == F(or))
        a.word[top] =
            OP2(use->f, or, a.word[top], OPN(use->f, and, argument(use, 1).word[top], sign));
    return a;
}

// Bits 0 and 1 of the mask are the NaNs. Then come the negative infinity, normals, subnormals and
// zero, and the positive ones in the opposite order.
static struct value classify(const struct use *use) {
    struct function *f = use->f;
    struct value a = argument(use, 0);
    unsigned top = (use->bits - 1) % 32, fraction = use->bits == 64   ? 20
                                                    : use->bits == 32 ? 23
                                                                      : 10;
    struct inst *high = a.word[a.count - 1], *size = OPN(f, and, high, (1u << top) - 1);
    if (a.count == 2)
        size = OP2(f, or, size, OPN(f, minu, a.word[0], 1));
    uint32_t infinity = (1u << top) - (1u << fraction);
    struct inst *rank = OPN(f, minu, size, 1);
    rank = OP2(f, add, rank, to_word(f, OPN(f, geu, size, 1u << fraction)));
    rank = OP2(f, add, rank, to_word(f, OPN(f, geu, size, infinity)));
    struct inst *bit = OP3(f, sel, OPN(f, gtu, high, (1u << top) - 1),
                           OP2(f, sub, constant(f, 5), rank), OPN(f, add, rank, 6));
    struct inst *quiet = OPN(f, and, OPN(f, shr, size, fraction - 1), 1);
    bit = OP3(f, sel, OPN(f, gtu, size, infinity), quiet, bit);
    return one_word(use->importer, OP2(f, shr, argument(use, 1).word[0], bit));
}

static struct value mask_pointer(const struct use *use) {
    return each_word(use->importer, F(and), argument(use, 0), argument(use, 1));
}

static struct value copy_bytes(const struct use *use) {
    import_copy(use->importer, use->call, use->function == F(or));
    return nothing(use);
}

// A va_list points at the next argument.
static struct value start_list(const struct use *use) {
    struct importer *importer = use->importer;
    struct inst *next = importer->spilled_arguments;
    if (use->function == F(add))
        next = load_word(use->f, region_of(importer, LLVMGetOperand(use->call, 1)),
                         argument(use, 1).word[0], ISA_I32);
    store_word(use->f, region_of(importer, LLVMGetOperand(use->call, 0)), argument(use, 0).word[0],
               ISA_I32, next);
    return nothing(use);
}

static struct value trap(const struct use *use) {
    build_assert(use->f, truth(use->f, false), "the program called __builtin_trap");
    return nothing(use);
}

static struct value note(const struct use *use) {
    import_note(use->importer, use->call);
    return nothing(use);
}

static struct value active(const struct use *use) {
    return one_word(use->importer, use->importer->compiler->serial
                                       ? truth(use->f, true)
                                       : build_op(use->f, OP_ACTIVE, NULL, true, true));
}

static struct value first(const struct use *use) {
    return one_word(use->importer, build_op(use->f, OP_FIRST, identity(use).word[0], false, false));
}

static struct value some(const struct use *use) {
    return one_word(use->importer, build_op(use->f, OP_SOME, identity(use).word[0], true, false));
}

static struct value one(const struct use *use) {
    return small_number(use->importer, 1, 1);
}

static struct value lost_tensor(const struct use *use) {
    fail(use->importer->compiler, use->f->place,
         "DMA needs a place in one of the kernel's tensors, such as &x[i], and this cannot be "
         "traced to one; make the function EPU_INLINE, or pass it epu_buffer() and epu_offset()");
}

static const struct {
    const char *prefix;
    struct value (*import)(const struct use *use);
    enum isa_function function;
    bool is_signed;
} intrinsics[] = {
    {"llvm.dbg.", note, 0, false},
    {"llvm.lifetime.", nothing, 0, false},
    {"llvm.assume", nothing, 0, false},
    {"llvm.experimental.noalias", nothing, 0, false},
    {"llvm.invariant.", nothing, 0, false},
    {"llvm.var.annotation", nothing, 0, false},
    {"llvm.prefetch", nothing, 0, false},
    {"llvm.donothing", nothing, 0, false},
    {"llvm.sideeffect", nothing, 0, false},
    {"llvm.va_end", nothing, 0, false},
    {"llvm.expect", identity, 0, false},
    {"llvm.threadlocal.address", identity, 0, false},
    {"llvm.launder.", identity, 0, false},
    {"llvm.ptr.annotation", identity, 0, false},
    {"llvm.smin.", extreme, F(min), true},
    {"llvm.smax.", extreme, F(max), true},
    {"llvm.umin.", extreme, F(minu), false},
    {"llvm.umax.", extreme, F(maxu), false},
    {"llvm.scmp.", three_way, 0, true},
    {"llvm.ucmp.", three_way, 0, false},
    {"llvm.abs.", magnitude, 0, true},
    {"llvm.ctpop.", population, 0, false},
    {"llvm.ctlz.", leading_zeros, 0, false},
    {"llvm.cttz.", trailing, 0, false},
    {"llvm.bswap.", reverse, 0, false},
    {"llvm.bitreverse.", reverse, F(not ), false},
    {"llvm.fshl.", funnel, F(shl), false},
    {"llvm.fshr.", funnel, F(shr), false},
    {"llvm.sadd.with.", with_overflow, F(add), true},
    {"llvm.uadd.with.", with_overflow, F(add), false},
    {"llvm.ssub.with.", with_overflow, F(sub), true},
    {"llvm.usub.with.", with_overflow, F(sub), false},
    {"llvm.smul.with.", with_overflow, F(mul), true},
    {"llvm.umul.with.", with_overflow, F(mul), false},
    {"llvm.sadd.sat.", saturating, F(add), true},
    {"llvm.uadd.sat.", saturating, F(add), false},
    {"llvm.ssub.sat.", saturating, F(sub), true},
    {"llvm.usub.sat.", saturating, F(sub), false},
    {"llvm.fabs.", copy_sign, 0, false},
    {"llvm.copysign.", copy_sign, F(or), false},
    {"llvm.is.fpclass.", classify, 0, false},
    {"llvm.get.rounding", one, 0, false}, // to nearest
    {"llvm.ptrmask.", mask_pointer, 0, false},
    {"llvm.memcpy.", copy_bytes, 0, false},
    {"llvm.memmove.", copy_bytes, 0, false},
    {"llvm.memset.", copy_bytes, F(or), false},
    {"llvm.va_start", start_list, 0, false},
    {"llvm.va_copy", start_list, F(add), false},
    {"llvm.trap", trap, 0, false},
    {"llvm.debugtrap", trap, 0, false},
    {"__epu_active", active, 0, false},
    {"__epu_first", first, 0, false},
    {"__epu_some", some, 0, false},
    {"__epu_leave", one, 0, false},
    {"__epu_buffer", lost_tensor, 0, false},
    {"__epu_offset", lost_tensor, 0, false},
};

// Its words are NULL if the callee is an ordinary function.
struct value import_intrinsic(struct importer *importer, LLVMValueRef call) {
    const char *name = callee_name(call);
    unsigned bits = LLVMGetNumArgOperands(call) ? bits_in(LLVMTypeOf(LLVMGetOperand(call, 0))) : 0;
    for (size_t i = 0; i < ISA_COUNT(intrinsics); i++)
        if (has_prefix(name, intrinsics[i].prefix))
            return intrinsics[i].import(&(struct use){importer, importer->f, call, bits,
                                                      intrinsics[i].function,
                                                      intrinsics[i].is_signed});
    if (has_prefix(name, "llvm."))
        fail(importer->compiler, importer->f->place, "the device lacks this built-in (%s)", name);
    return (struct value){0};
}
