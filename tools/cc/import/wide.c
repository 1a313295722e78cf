// Integers of several words. With one word, each of these is the plain instruction.
#include "tools/cc/import/import.h"

struct value resize(struct importer *importer, struct value value, unsigned count, bool is_signed) {
    struct function *f = importer->f;
    struct value result = new_value(importer, count);
    struct inst *fill = is_signed && count > value.count
                            ? OPN(f, sra, value.word[value.count - 1], 31)
                            : constant(f, 0);
    for (unsigned i = 0; i < count; i++)
        result.word[i] = i < value.count ? value.word[i] : fill;
    return result;
}

struct value small_number(struct importer *importer, uint32_t number, unsigned count) {
    return resize(importer, one_word(importer, constant(importer->f, number)), count, false);
}

struct value each_word(struct importer *importer, enum isa_function function, struct value a,
                       struct value b) {
    struct value result = new_value(importer, a.count);
    for (unsigned i = 0; i < a.count; i++)
        result.word[i] = arithmetic(importer->f, function, a.word[i], b.word[i], NULL);
    return result;
}

// Adds a word into `sum` at one place, and carries upwards.
static void accumulate(struct function *f, struct value sum, unsigned at, struct inst *word) {
    for (; at < sum.count && !equals(word, 0); at++) {
        struct inst *carry = at + 1 < sum.count ? OP2(f, carry, sum.word[at], word) : NULL;
        sum.word[at] = OP2(f, add, sum.word[at], word);
        word = carry;
    }
}

struct value wide_add(struct importer *importer, struct value a, struct value b) {
    struct value sum = resize(importer, a, a.count, false);
    for (unsigned i = a.count; i--;)
        accumulate(importer->f, sum, i, b.word[i]);
    return sum;
}

struct value wide_subtract(struct importer *importer, struct value a, struct value b) {
    struct function *f = importer->f;
    struct value result = each_word(importer, ISA_FUNCTION_sub, a, b);
    for (unsigned i = 1; i < a.count; i++) {
        struct inst *borrow = wide_compare(importer, ISA_FUNCTION_ltu, (struct value){i, a.word},
                                           (struct value){i, b.word});
        result.word[i] = OP2(f, sub, result.word[i], to_word(f, borrow));
    }
    return result;
}

// Whether two words are just the lower one with its sign.
static bool is_signed_word(struct value value) {
    struct inst *low = value.word[0], *high = value.word[1];
    if (is_number(high) && is_number(low))
        return high->number == -(low->number >> 31);
    return IS(high, sra) && high->args[0] == low && equals(high->args[1], 31);
}

struct value wide_multiply(struct importer *importer, struct value a, struct value b) {
    struct function *f = importer->f;
    struct value product = small_number(importer, 0, a.count);
    if (a.count == 2 && is_signed_word(a) && is_signed_word(b)) {
        product.word[0] = OP2(f, mul, a.word[0], b.word[0]);
        product.word[1] = OP2(f, mulh, a.word[0], b.word[0]);
        return product;
    }
    for (unsigned i = 0; i < a.count; i++)
        for (unsigned k = 0; i + k < a.count; k++) {
            accumulate(f, product, i + k, OP2(f, mul, a.word[i], b.word[k]));
            if (i + k + 1 < a.count)
                accumulate(f, product, i + k + 1, OP2(f, mulhu, a.word[i], b.word[k]));
        }
    return product;
}

// A shift by 32 or more gives 0, and so does a negative count. So each word of the result is the
// union of every source word shifted by its distance, in both directions.
static struct value shift_logically(struct importer *importer, bool left, struct value a,
                                    struct inst *count) {
    struct function *f = importer->f;
    enum isa_function onwards = left ? ISA_FUNCTION_shl : ISA_FUNCTION_shr,
                      backwards = left ? ISA_FUNCTION_shr : ISA_FUNCTION_shl;
    struct value result = small_number(importer, 0, a.count);
    for (unsigned to = 0; to < a.count; to++)
        for (unsigned from = left ? 0 : to; from < (left ? to + 1 : a.count); from++) {
            struct inst *distance = constant(f, 32 * (left ? to - from : from - to));
            struct inst *part =
                arithmetic(f, onwards, a.word[from], OP2(f, sub, count, distance), NULL);
            if (from != to)
                part =
                    OP2(f, or, part,
                        arithmetic(f, backwards, a.word[from], OP2(f, sub, distance, count), NULL));
            result.word[to] = OP2(f, or, result.word[to], part);
        }
    return result;
}

struct value wide_shift(struct importer *importer, enum isa_function shift, struct value a,
                        struct inst *count) {
    struct function *f = importer->f;
    unsigned top = a.count - 1;
    if (a.count == 1)
        return one_word(importer, arithmetic(f, shift, a.word[0], count, NULL));
    if (shift != ISA_FUNCTION_sra)
        return shift_logically(importer, shift == ISA_FUNCTION_shl, a, count);
    if (is_number(count) && count->number < 32 * a.count) {
        struct value result = shift_logically(importer, false, a, count);
        for (unsigned i = top - count->number / 32; i <= top; i++)
            result.word[i] =
                OPN(f, sra, a.word[top], i == top - count->number / 32 ? count->number % 32 : 31);
        return result;
    }
    struct value sign =
        resize(importer, one_word(importer, OPN(f, sra, a.word[top], 31)), a.count, true);
    struct value magnitude = each_word(importer, ISA_FUNCTION_xor, a, sign);
    return each_word(importer, ISA_FUNCTION_xor, shift_logically(importer, false, magnitude, count),
                     sign);
}

struct inst *wide_compare(struct importer *importer, enum isa_function relation, struct value a,
                          struct value b) {
    struct function *f = importer->f;
    if (a.count > 1 && (relation == ISA_FUNCTION_eq || relation == ISA_FUNCTION_ne)) {
        struct inst *difference = constant(f, 0);
        for (unsigned i = 0; i < a.count; i++)
            difference = OP2(f, or, difference, OP2(f, xor, a.word[i], b.word[i]));
        return arithmetic(f, relation, difference, constant(f, 0), NULL);
    }
    enum isa_function without_sign =
        relation >= ISA_FUNCTION_ltu ? relation : relation + ISA_FUNCTION_ltu - ISA_FUNCTION_lt;
    struct inst *holds = NULL;
    for (unsigned i = 0; i < a.count; i++) {
        struct inst *here =
            arithmetic(f, i + 1 == a.count ? relation : without_sign, a.word[i], b.word[i], NULL);
        holds = holds ? OP3(f, sel, OP2(f, eq, a.word[i], b.word[i]), holds, here) : here;
    }
    return holds;
}

struct value wide_select(struct importer *importer, struct inst *condition, struct value yes,
                         struct value no) {
    struct value result = new_value(importer, yes.count);
    for (unsigned i = 0; i < yes.count; i++)
        result.word[i] = OP3(importer->f, sel, condition, yes.word[i], no.word[i]);
    return result;
}
