// Division by a constant as a multiplication, since the divider takes 32 cycles. The multipliers
// are those of Granlund and Montgomery, "Division by invariant integers using multiplication"
// (1994).
#include "tools/cc/ir/ir.h"

static unsigned ceiling_log2(uint32_t number) {
    return number <= 1 ? 0 : 32 - (unsigned)__builtin_clz(number - 1);
}

static struct inst *unsigned_quotient(struct function *f, struct inst *value, uint32_t divisor) {
    unsigned log = ceiling_log2(divisor);
    if (!(divisor & (divisor - 1)))
        return OPN(f, shr, value, log);
    // A multiplier that is rounded up will do if its error stays below one part in the divisor.
    for (unsigned shift = 0; shift < log; shift++) {
        uint64_t scale = UINT64_C(1) << (32 + shift), multiplier = scale / divisor + 1;
        if ((multiplier * divisor - scale) * upper_bound(value) < scale)
            return OPN(f, shr, OPN(f, mulhu, value, multiplier), shift);
    }
    uint64_t multiplier = (((UINT64_C(1) << log) - divisor) << 32) / divisor + 1;
    struct inst *high = OPN(f, mulhu, value, multiplier);
    struct inst *half = OPN(f, shr, OP2(f, sub, value, high), 1);
    return OPN(f, shr, OP2(f, add, half, high), log - 1);
}

static struct inst *signed_quotient(struct function *f, struct inst *value, uint32_t magnitude) {
    unsigned log = ceiling_log2(magnitude);
    if (magnitude == 1 || upper_bound(value) <= INT32_MAX)
        return unsigned_quotient(f, value, magnitude);
    struct inst *sign = OPN(f, sra, value, 31);
    if (!(magnitude & (magnitude - 1)))
        return OPN(f, sra, OP2(f, add, value, OPN(f, shr, sign, 32 - log)), log);
    uint64_t multiplier = (UINT64_C(1) << (31 + log)) / magnitude + 1;
    struct inst *high = OP2(f, add, OPN(f, mulh, value, multiplier), value);
    return OP2(f, sub, OPN(f, sra, high, log - 1), sign);
}

struct inst *divide_by_constant(struct function *f, struct inst *inst) {
    struct inst *value = inst->args[0], *quotient;
    uint32_t divisor = inst->args[1]->number;
    if (divisor == 0)
        return NULL;
    if (IS(inst, remu) && !(divisor & (divisor - 1)))
        return OPN(f, and, value, divisor - 1);
    if (IS(inst, divu) || IS(inst, remu))
        quotient = unsigned_quotient(f, value, divisor);
    else if (divisor <= INT32_MAX)
        quotient = signed_quotient(f, value, divisor);
    else
        quotient = OP1(f, neg, signed_quotient(f, value, -divisor));
    return IS(inst, div) || IS(inst, divu) ? quotient
                                           : OP2(f, add, value, OPN(f, mul, quotient, -divisor));
}
