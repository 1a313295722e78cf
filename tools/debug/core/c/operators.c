// C's operators and conversions, lane by lane. A lane that has no value passes on the reason.
#include "tools/debug/core/c/value.h"

#include "isa/floats.h"

#include <string.h>

// ---- Conversions

static uint64_t bits_of_real(const struct isa_type *type, double real) {
    uint64_t bits = 0;
    if (type->kind == ISA_TYPE_FLOAT && type->bytes == 2)
        return isa_f16_bits(real);
    if (type->kind == ISA_TYPE_FLOAT) {
        memcpy(&bits, type->bytes == 4 ? (void *)&(float){(float)real} : (void *)&real,
               type->bytes);
        return bits;
    }
    real = type->kind == ISA_TYPE_FIXED ? round(ldexp(real, (int)type->fraction_bits)) : real;
    // C leaves a number that does not fit undefined. Here it is 0.
    bits = real >= 0 && real < 0x1p64    ? (uint64_t)real
           : real < 0 && real >= -0x1p63 ? (uint64_t)(int64_t)real
                                         : 0;
    return c_extend(type, bits, 0);
}

static uint64_t convert(const struct isa_type *from, const struct isa_type *to, uint64_t bits) {
    if (to->kind == ISA_TYPE_BOOL)
        return c_real_value(from, bits) != 0;
    if (c_is_real(from) || c_is_real(to))
        return bits_of_real(to, c_real_value(from, bits));
    return c_is_pointer(from) && c_is_pointer(to) ? bits : c_extend(to, bits, 0);
}

struct c_value c_convert(struct c_machine *machine, struct c_value value,
                         const struct isa_type *type) {
    if (!c_is_scalar(type))
        c_fail(machine, "a value can be made only into a number or a pointer");
    value = c_load(machine, value);
    for (uint32_t pe = 0; pe < c_lane_count(machine, &value); pe++)
        value.lanes[pe].each = convert(value.part.type, type, value.lanes[pe].each);
    value.part.type = type;
    return value;
}

struct c_value c_truth(struct c_machine *machine, struct c_value value) {
    static const struct isa_type truth = {"bool", ISA_TYPE_BOOL, .bytes = 1};
    value = c_convert(machine, value, &truth);
    value.part.type = &c_int;
    return value;
}

static const struct isa_type *promoted(const struct c_value *value) {
    const struct isa_type *type = value->part.type;
    if (c_is_real(type))
        return type->kind == ISA_TYPE_FLOAT && type->bytes < 8 ? &c_float : &c_double;
    if (type->bytes < 4 || (value->part.bits && value->part.bits < 32))
        return &c_int;
    if (type->bytes == 8)
        return c_is_signed(type) ? &c_long : &c_unsigned_long;
    return c_is_signed(type) ? &c_int : &c_unsigned;
}

static const struct isa_type *common_type(const struct c_value *a, const struct c_value *b) {
    static const struct isa_type *const ranks[] = {&c_double, &c_float, &c_unsigned_long, &c_long,
                                                   &c_unsigned};
    for (size_t i = 0; i < ISA_COUNT(ranks); i++)
        if (promoted(a) == ranks[i] || promoted(b) == ranks[i])
            return ranks[i];
    return &c_int;
}

// ---- One lane

static bool compares(enum c_operator operation) {
    return operation >= C_LESS && operation <= C_UNEQUAL;
}

static bool holds(enum c_operator operation, bool is_less, bool is_equal, bool is_greater) {
    const bool results[] = {is_less,  is_greater, is_less || is_equal, is_greater || is_equal,
                            is_equal, !is_equal};
    return results[operation - C_LESS];
}

static uint64_t operate_on_reals(enum c_operator operation, const struct isa_type *type, double a,
                                 double b) {
    if (compares(operation))
        return holds(operation, a<b, a == b, a> b);
    return bits_of_real(type, operation == C_ADD        ? a + b
                              : operation == C_SUBTRACT ? a - b
                              : operation == C_MULTIPLY ? a * b
                                                        : a / b);
}

static uint64_t operate_on_integers(enum c_operator operation, const struct isa_type *type,
                                    uint64_t a, uint64_t b) {
    __int128 x = c_is_signed(type) ? (__int128)(int64_t)a : a,
             y = c_is_signed(type) ? (__int128)(int64_t)b : b;
    uint64_t shift = b % (8 * (uint64_t)type->bytes);
    if (compares(operation))
        return holds(operation, x<y, x == y, x> y);
    const uint64_t results[] = {a * b,
                                y ? (uint64_t)(x / y) : 0,
                                y ? (uint64_t)(x % y) : 0,
                                a + b,
                                a - b,
                                a << shift,
                                (uint64_t)(x >> shift),
                                a & b,
                                a ^ b,
                                a | b};
    return c_extend(type, results[operation], 0);
}

static struct c_lane operate(enum c_operator operation, const struct isa_type *type,
                             struct c_lane a, struct c_lane b) {
    if (operation >= C_BOTH)
        return a.state || a.each == (operation == C_EITHER) ? a : b;
    if (a.state || b.state)
        return a.state ? a : b;
    if (c_is_real(type))
        return (struct c_lane){operate_on_reals(operation, type, c_real_value(type, a.each),
                                                c_real_value(type, b.each)),
                               VALUE_KNOWN};
    bool is_undefined = (operation == C_DIVIDE || operation == C_REMAINDER) && !b.each;
    return (struct c_lane){operate_on_integers(operation, type, a.each, b.each),
                           is_undefined ? VALUE_DIVIDED_BY_ZERO : VALUE_KNOWN};
}

// ---- All lanes

static struct c_value combine(struct c_machine *machine, enum c_operator operation,
                              struct c_value a, struct c_value b, const struct isa_type *type) {
    bool needs_integers =
        operation == C_REMAINDER || (operation >= C_SHIFT_LEFT && operation <= C_OR);
    if (needs_integers && c_is_real(common_type(&a, &b)))
        c_fail(machine, "this operator needs integers");
    a = c_convert(machine, a, type);
    b = c_convert(machine, b, type);
    struct c_value result =
        c_new_number(machine, compares(operation) ? &c_int : type, a.is_per_pe || b.is_per_pe);
    for (uint32_t pe = 0; pe < c_lane_count(machine, &result); pe++)
        result.lanes[pe] = operate(operation, type, c_lane_of(&a, pe), c_lane_of(&b, pe));
    return result;
}

static bool is_address(const struct c_value *value) {
    return c_is_pointer(value->part.type) || value->part.type->kind == ISA_TYPE_ARRAY;
}

static struct c_value add_to_pointer(struct c_machine *machine, enum c_operator operation,
                                     struct c_value pointer, struct c_value b) {
    if (!is_address(&b))
        return c_address_of(
            machine, c_index(machine, pointer, operation == C_ADD ? b : c_unary(machine, '-', b)));
    if (operation == C_ADD)
        c_fail(machine, "two pointers cannot be added");
    uint32_t size = c_dereference(machine, pointer).part.type->bytes;
    return combine(machine, C_DIVIDE, combine(machine, C_SUBTRACT, pointer, b, &c_int),
                   c_constant(machine, &c_int, size), &c_int);
}

struct c_value c_binary(struct c_machine *machine, enum c_operator operation, struct c_value a,
                        struct c_value b) {
    if (operation >= C_BOTH)
        return combine(machine, operation, c_truth(machine, a), c_truth(machine, b), &c_int);
    if ((operation == C_ADD || operation == C_SUBTRACT) && is_address(&a))
        return add_to_pointer(machine, operation, a, b);
    if (operation == C_ADD && is_address(&b))
        return add_to_pointer(machine, operation, b, a);
    if (is_address(&a) || is_address(&b))
        return combine(machine, operation, a, b, &c_unsigned);
    bool shifts = operation == C_SHIFT_LEFT || operation == C_SHIFT_RIGHT;
    return combine(machine, operation, a, b, shifts ? promoted(&a) : common_type(&a, &b));
}

struct c_value c_unary(struct c_machine *machine, char sign, struct c_value value) {
    if (sign == '!')
        return c_binary(machine, C_EQUAL, value, c_constant(machine, &c_int, 0));
    if (sign == '+')
        return c_convert(machine, value, promoted(&value));
    return c_binary(machine, sign == '-' ? C_MULTIPLY : C_XOR, value,
                    c_constant(machine, &c_int, UINT64_MAX));
}

struct c_value c_choose(struct c_machine *machine, struct c_value condition, struct c_value a,
                        struct c_value b) {
    const struct isa_type *type = is_address(&a) || is_address(&b)
                                      ? c_load(machine, is_address(&a) ? a : b).part.type
                                      : common_type(&a, &b);
    condition = c_truth(machine, condition);
    a = c_convert(machine, a, type);
    b = c_convert(machine, b, type);
    struct c_value result =
        c_new_number(machine, type, condition.is_per_pe || a.is_per_pe || b.is_per_pe);
    for (uint32_t pe = 0; pe < c_lane_count(machine, &result); pe++) {
        struct c_lane choice = c_lane_of(&condition, pe);
        result.lanes[pe] = choice.state ? choice : c_lane_of(choice.each ? &a : &b, pe);
    }
    return result;
}

// ---- Reductions

struct tally {
    struct c_lane sum;        // as a double or a long long
    uint64_t least, greatest; // in the elements' type
    uint64_t seen, set;
    int32_t first_set; // its PE
};

// A NaN wins, so that it is seen.
static bool beats(enum c_operator operation, const struct isa_type *type, uint64_t a, uint64_t b) {
    if (!c_is_real(type))
        return operate_on_integers(operation, type, a, b);
    return isnan(c_real_value(type, a)) ||
           operate_on_reals(operation, type, c_real_value(type, a), c_real_value(type, b));
}

static void add_to_tally(struct tally *tally, const struct isa_type *type, struct c_lane lane,
                         uint32_t pe) {
    const struct isa_type *wide = c_is_real(type) ? &c_double : &c_long;
    tally->sum = operate(C_ADD, wide, tally->sum,
                         (struct c_lane){convert(type, wide, lane.each), lane.state});
    if (!tally->seen || beats(C_LESS, type, lane.each, tally->least))
        tally->least = lane.each;
    if (!tally->seen || beats(C_GREATER, type, lane.each, tally->greatest))
        tally->greatest = lane.each;
    tally->seen += !lane.state;
    if (!lane.state && c_real_value(type, lane.each) != 0 && !tally->set++)
        tally->first_set = (int32_t)pe;
}

// An array that all PEs share is counted once.
static bool is_shared_array(const struct scope *scope, const struct c_value *value) {
    bool is_shared = value->part.type->kind == ISA_TYPE_ARRAY && value->form == C_MEMORY;
    for (uint32_t pe = 0; is_shared && pe < scope->core->pes; pe++)
        is_shared = c_lane_of(value, pe).each == value->lanes->each &&
                    c_place_at(value->lanes->each, 0, 0).kind != PLACE_LRM;
    return is_shared;
}

struct c_value c_reduce(struct c_machine *machine, enum reduction reduction, struct c_value value) {
    const struct scope *scope = machine->scope;
    struct c_part element = value.part;
    while (element.type->kind == ISA_TYPE_ARRAY)
        element = c_element(element, 0);
    if (!c_is_scalar(element.type) || !value.part.type->bytes)
        c_fail(machine, "a reduction takes a number, or an array of numbers whose length is known");
    bool is_once = value.pe != PLACE_ANY_PE || is_shared_array(scope, &value);
    struct tally tally = {0};
    for (uint32_t pe = 0; pe < (is_once ? 1 : scope->core->pes); pe++)
        for (element.offset = 0;
             (is_once || pe_is_on(scope->core, pe)) && element.offset < value.part.type->bytes &&
             tally.sum.state != VALUE_BAD_ADDRESS;
             element.offset += element.type->bytes)
            add_to_tally(&tally, element.type, c_read(scope, &value, element, pe), pe);
    if (reduction == REDUCTION_ANY && tally.set && !is_once)
        machine->witness = tally.first_set;
    const uint64_t results[] = {tally.set > 0, tally.set == tally.seen, !tally.set,
                                tally.set,     tally.sum.each,          tally.least,
                                tally.greatest};
    bool is_settled = reduction == REDUCTION_ALL ? tally.set < tally.seen
                                                 : reduction < REDUCTION_COUNT && tally.set;
    if (reduction >= REDUCTION_MIN && !tally.seen && !tally.sum.state)
        c_fail(machine, "no PE is on, so there is no value to choose");
    const struct isa_type *type =
        reduction == REDUCTION_SUM && c_is_real(element.type) ? &c_double : &c_long;
    struct c_value result =
        c_constant(machine, reduction >= REDUCTION_MIN ? element.type : type, results[reduction]);
    result.lanes->state = is_settled ? VALUE_KNOWN : tally.sum.state;
    return result;
}
