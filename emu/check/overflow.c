// Sums and products that do not fit in 32 bits. Each is worked out again in 64.
//
// Integers wrap by design, in hashes and addresses for instance, so only numbers that fixed.c knows
// to be fixed point or a MAC's sum are held to this. In assembly the overflow is the finding. A
// compiler also computes what it may not need, so there the result becomes unknown (unknown.c), and
// the finding waits for its use.
#include "emu/check/overflow.h"

#include "emu/reference/reference.h"

#include <inttypes.h>
#include <stdio.h>

static int64_t operand(const struct inspection *at, unsigned index, uint32_t pe) {
    return (int32_t)emu_value(at->core, at->op->instruction.operands[index].part[0], pe);
}

// Division by zero is left alone: it is how a kernel asks for the greatest number.
static int64_t exact_quotient(int64_t a, int64_t b, uint32_t shift) {
    int64_t scaled = a * (INT64_C(1) << (shift < 32 ? shift : 32));
    return b == 0 ? 0 : b == -1 && scaled == INT64_MIN ? INT64_MAX : scaled / b;
}

// 0 for a function that cannot overflow.
static int64_t exact_result(const struct inspection *at, uint32_t pe) {
    int64_t a = operand(at, 1, pe), b = operand(at, 2, pe), c = operand(at, 3, pe);
    switch (at->op->instruction.form->function) {
    case ISA_FUNCTION_add:
        return a + b;
    case ISA_FUNCTION_sub:
        return a - b;
    case ISA_FUNCTION_neg:
    case ISA_FUNCTION_abs:
        return -a;
    case ISA_FUNCTION_mul:
        return a * b;
    case ISA_FUNCTION_mad:
        return a * b + c;
    case ISA_FUNCTION_shl:
        return a * (INT64_C(1) << ((uint32_t)b < 32 ? b : 32));
    case ISA_FUNCTION_fxmul:
        return a * b >> ((uint32_t)c < 63 ? c : 63);
    case ISA_FUNCTION_fxdiv:
        return exact_quotient(a, b, (uint32_t)c);
    default:
        return 0;
    }
}

static int64_t exact_reduction(const struct inspection *at, uint32_t pe) {
    const struct isa_suffix *suffix = isa_suffix_of(&at->op->instruction);
    uint32_t n = at->core->n;
    int64_t sum = 0;
    for (uint32_t i = 0; i < n && suffix->second == ISA_FUNCTION_add; i++) {
        uint32_t other = suffix->first == ISA_ALONG_ROW ? pe / n * n + i : i * n + pe % n;
        sum += has_pe(at->on, other) ? operand(at, 1, other) : 0;
    }
    return sum;
}

static bool fits(int64_t number) {
    return number >= INT32_MIN && number <= INT32_MAX;
}

static bool is_within_memory(const struct emu_core *core, const struct isa_mac_run *run) {
    return run->address + run->bytes <= (run->in_ocm ? core->ocm_bytes : core->lrm_bytes) &&
           (run->element != ISA_I16 || run->address % 2 == 0);
}

static int64_t greatest_factor(const struct isa_mac_run *run) {
    return INT64_C(1) << (isa_element_bits(run->element) - (run->element != ISA_U8));
}

// Most runs are too short to take the sum out of range, and are not read.
static int64_t exact_sum(const struct inspection *at, const struct isa_mac *mac, uint32_t pe) {
    int64_t sum = at->op->instruction.form->action == ISA_ACTION_MAC ? operand(at, 0, pe) : 0;
    int64_t reach = mac->count * greatest_factor(&mac->runs[0]) * greatest_factor(&mac->runs[1]);
    if ((fits(sum - reach) && fits(sum + reach)) || !is_within_memory(at->core, &mac->runs[0]) ||
        !is_within_memory(at->core, &mac->runs[1]))
        return 0;
    for (uint32_t k = 0; k < mac->count; k++)
        sum += (int64_t)(int32_t)emu_mac_element(at->core, &mac->runs[0], pe, k) *
               (int32_t)emu_mac_element(at->core, &mac->runs[1], pe, k);
    return sum;
}

void check_report_overflow(struct emu_checker *checker, uint32_t index,
                           const struct suspect *suspect, const char *use) {
    const struct isa_form *form =
        checker->device->kernel->program->code.ops[index].instruction.form;
    char operands[64] = "";
    if (form->action == ISA_ACTION_ARITHMETIC && isa_operand_count(form) > 2)
        snprintf(operands, sizeof operands, " of %d and %d", suspect->operands[0],
                 suspect->operands[1]);
    check_report(checker, EMU_FINDING_OVERFLOW,
                 (struct culprit){suspect->core, index, suspect->pe, false, 0, suspect->lr},
                 "`%s`%s gives %" PRId64 ", which needs %d bits%s", form->name, operands,
                 suspect->exact, 64 - __builtin_clrsbll(suspect->exact), use);
}

static bool can_overflow(const struct inspection *at) {
    const struct isa_form *form = at->op->instruction.form;
    bool is_sum = form->action == ISA_ACTION_ARITHMETIC || form->action == ISA_ACTION_REDUCE;
    return (is_sum && at->checker->overflows == EMU_OVERFLOWS_ALL) ||
           ((is_sum || form->cost == ISA_COST_MAC) && check_gives_fixed(at));
}

static bool is_excused(const struct inspection *at) {
    enum { UNDECIDED, EXCUSED, HELD };
    uint8_t *verdict = &at->checker->excuses[at->index];
    if (*verdict == UNDECIDED)
        *verdict = check_wraps_on_purpose(at->core->code, at->index) ? EXCUSED : HELD;
    return *verdict == EXCUSED;
}

// Compiled arithmetic runs in every PE, and the debug tables say for which of them it is meant.
static bool is_meant(const struct inspection *at, uint32_t pe) {
    if (!at->is_compiled || !at->op->instruction.form->simd)
        return true;
    unsigned mask = isa_source_span(&at->core->code->program->source, at->index)->mask;
    return mask == ISA_MASK_UNKNOWN || mask == ISA_ALWAYS || emu_register(at->core, mask, pe);
}

static void note(const struct inspection *at, uint32_t pe, int64_t exact) {
    struct suspect suspect = {
        .core = at->core->index,
        .pe = at->op->instruction.form->simd ? (int32_t)pe : EMU_SCALAR_UNIT,
        .lr = at->core->state.scalars[ISA_LR],
        .exact = exact,
        .operands = {(int32_t)operand(at, 1, pe), (int32_t)operand(at, 2, pe)}};
    if (at->is_compiled)
        at->checker->suspects[at->index] = suspect;
    else
        check_report_overflow(at->checker, at->index, &suspect, "");
}

bool check_find_overflow(const struct inspection *at, struct pe_set *wrapped) {
    if (!can_overflow(at))
        return false;
    const struct isa_form *form = at->op->instruction.form;
    struct isa_mac mac = form->cost == ISA_COST_MAC
                             ? isa_mac(&at->op->instruction, at->core->state.scalars)
                             : (struct isa_mac){0};
    bool is_found = false;
    for (uint32_t pe = 0; pe < (form->simd ? at->core->pes : 1); pe++) {
        int64_t exact = !has_pe(at->on, pe)                 ? 0
                        : form->cost == ISA_COST_MAC        ? exact_sum(at, &mac, pe)
                        : form->action == ISA_ACTION_REDUCE ? exact_reduction(at, pe)
                                                            : exact_result(at, pe);
        if (fits(exact) || !is_meant(at, pe) || is_excused(at))
            continue;
        if (!is_found) {
            *wrapped = (struct pe_set){0};
            note(at, pe, exact);
        }
        is_found = true;
        wrapped->groups[pe / EMU_GROUP] |= UINT64_C(1) << pe % EMU_GROUP;
    }
    return is_found && at->is_compiled;
}
