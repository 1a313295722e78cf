// Walks an expression's tree. An error is reported where it arises, and whatever depends on it
// fails without another word.
#include "asm/expression/value.h"
#include "isa/elf/object.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *asm_describe(const struct asm_value *value) {
    if (value->kind == ASM_VALUE_STRING)
        return "a string";
    if (value->kind == ASM_VALUE_LIST)
        return "a list";
    if (value->kind == ASM_VALUE_ADDRESS)
        return value->role == ISA_ROLE_LRM   ? "an LRM address"
               : value->role == ISA_ROLE_OCM ? "an OCM address"
               : value->role == ISA_ROLE_DDR ? "a DDR address"
                                             : "a string";
    if (!value->register_count)
        return "a constant";
    if (!asm_is_register(value))
        return "a sum with a register";
    unsigned code = value->registers[0].code;
    if (isa_is_predicate(code))
        return "a predicate";
    if (code >= ISA_PE)
        return isa_is_per_pe(code) ? "a special register that differs in each PE"
                                   : "a special register";
    return code >= ISA_V0 ? "a PE register" : "a scalar register";
}

bool asm_need_number(struct asm_evaluator *evaluator, const struct asm_expression *where,
                     const struct asm_value *value) {
    if (value->kind == ASM_VALUE_ERROR)
        return false;
    if (asm_is_number(value))
        return true;
    asm_error(evaluator->session, where->location, "expected a constant, but this is %s%s",
              asm_describe(value),
              value->register_count ? ", whose value is only known at run time" : "");
    return false;
}

static bool has_value(const struct asm_name *name) {
    return name->value || name->label;
}

bool asm_need_known(struct asm_evaluator *evaluator, const struct asm_expression *where,
                    struct asm_value *value) {
    struct asm_session *session = evaluator->session;
    epu_error error;
    if (!asm_need_number(evaluator, where, value))
        return false;
    if (value->term.symbol && !asm_reduce(&value->term, ASM_NEEDED_NOW, &error))
        return asm_fail(session, where->location, "%s", error.message);
    const struct asm_symbol *unknown = asm_unknown_in(value->term);
    if (!unknown)
        return true;
    if (unknown->state != ASM_SYMBOL_FORWARD)
        return asm_fail(session, where->location,
                        "this value is needed now, but depends on an address that the linker sets");
    const char *name = unknown->name->text;
    return asm_fail(session, where->location, "'%s' is needed now, but has not been declared%s",
                    name, asm_hint(session, asm_nearest_name(session, name, has_value)));
}

bool asm_integer_of(struct asm_evaluator *evaluator, const struct asm_expression *expression,
                    int64_t *integer) {
    struct asm_value value = asm_value_of(evaluator, expression);
    bool known = asm_need_known(evaluator, expression, &value);
    *integer = known ? value.term.number : 0;
    return known;
}

bool asm_bounded_of(struct asm_evaluator *evaluator, const struct asm_expression *expression,
                    const char *what, int64_t least, int64_t greatest, int64_t *integer) {
    struct asm_value value = asm_value_of(evaluator, expression);
    *integer = least;
    if (!asm_need_known(evaluator, expression, &value))
        return false;
    if (value.fraction_bits)
        return asm_fail(evaluator->session, expression->location,
                        "%s must be a whole number, and this is fixed point with a fraction", what);
    *integer = value.term.number;
    if (*integer >= least && *integer <= greatest)
        return true;
    asm_error(evaluator->session, expression->location,
              "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, what, least, greatest,
              *integer);
    *integer = least;
    return false;
}

static bool is_known(const struct asm_value *value) {
    return asm_is_number(value) && !value->term.symbol;
}

static bool is_fixed(const struct asm_value *value) {
    return value->fraction_bits != 0;
}

// A fixed-point number stays one, and keeps its exact value, through the operators that preserve
// its format. That lets `.equ STEP, 0.5 / 3` be used later in a real expression.
static void keep_fraction(enum asm_operator operation, const struct asm_value *a,
                          const struct asm_value *b, struct asm_value *result) {
    const struct asm_value *fixed = is_fixed(a) ? a : b, *other = is_fixed(a) ? b : a;
    bool alike = a->fraction_bits == b->fraction_bits;
    if (operation == ASM_NEGATE)
        result->real = -a->real;
    else if (operation == ASM_MAGNITUDE)
        result->real = fabs(a->real);
    else if (operation == ASM_MINIMUM && alike)
        result->real = fmin(a->real, b->real);
    else if (operation == ASM_MAXIMUM && alike)
        result->real = fmax(a->real, b->real);
    else if (operation == ASM_ADD && alike)
        result->real = a->real + b->real;
    else if (operation == ASM_SUBTRACT && alike)
        result->real = a->real - b->real;
    else if (operation == ASM_MULTIPLY && !is_fixed(other))
        result->real = fixed->real * (double)other->term.number;
    else if (operation == ASM_DIVIDE && !is_fixed(b))
        result->real = a->real / (double)b->term.number;
    else
        return;
    result->fraction_bits = fixed->fraction_bits;
}

static bool are_identical(const struct asm_value *a, const struct asm_value *b) {
    if (a->kind == ASM_VALUE_STRING && b->kind == ASM_VALUE_STRING)
        return a->string == b->string;
    return asm_is_register(a) && asm_is_register(b) &&
           memcmp(a->registers, b->registers, sizeof a->registers[0]) == 0;
}

// The few things that can be done with registers and strings.
static struct asm_value apply_to_others(struct asm_evaluator *evaluator,
                                        const struct asm_expression *where,
                                        enum asm_operator operation, struct asm_value a,
                                        struct asm_value b) {
    bool comparable = (asm_is_register(&a) || asm_is_number(&a) || a.kind == ASM_VALUE_STRING) &&
                      (asm_is_register(&b) || asm_is_number(&b) || b.kind == ASM_VALUE_STRING);
    if ((operation == ASM_EQUAL || operation == ASM_NOT_EQUAL) && comparable &&
        !(a.register_count && asm_is_number(&b)) && !(b.register_count && asm_is_number(&a)))
        return asm_number(are_identical(&a, &b) == (operation == ASM_EQUAL));
    if (operation == ASM_NOT && asm_is_register(&a) && isa_is_predicate(a.registers[0].code)) {
        a.registers[0].code ^= ISA_NEGATED;
        a.word = NULL;
        return a;
    }
    if (a.kind != ASM_VALUE_SUM || b.kind != ASM_VALUE_SUM)
        return asm_failed(evaluator, where, "this operator needs numbers, not %s",
                          asm_describe(a.kind != ASM_VALUE_SUM ? &a : &b));
    if (operation != ASM_ADD && (operation != ASM_SUBTRACT || b.register_count))
        return asm_failed(evaluator, where,
                          "a register's value is only known at run time; compute this with an "
                          "instruction");
    if (a.register_count + b.register_count > 2)
        return asm_failed(evaluator, where, "an address holds at most two registers");
    struct asm_value sum =
        asm_apply(evaluator, where, operation, asm_term_value(a.term), asm_term_value(b.term));
    sum.has_term = a.has_term || b.has_term;
    sum.stays_constant = a.stays_constant || b.stays_constant;
    for (unsigned i = 0; i < a.register_count + b.register_count; i++)
        sum.registers[sum.register_count++] =
            i < a.register_count ? a.registers[i] : b.registers[i - a.register_count];
    return sum.kind == ASM_VALUE_ERROR ? ASM_FAILED : sum;
}

struct asm_value asm_apply(struct asm_evaluator *evaluator, const struct asm_expression *where,
                           enum asm_operator operation, struct asm_value a, struct asm_value b) {
    if (a.kind == ASM_VALUE_ERROR || b.kind == ASM_VALUE_ERROR)
        return ASM_FAILED;
    if (!asm_is_number(&a) || !asm_is_number(&b))
        return apply_to_others(evaluator, where, operation, a, b);
    struct asm_value result = asm_number(0);
    epu_error error;
    if (!asm_combine(evaluator->session, operation, a.term, b.term, &result.term, &error))
        return asm_failed(evaluator, where, "%s", error.message);
    if (!is_fixed(&a) && !is_fixed(&b))
        return result;
    if (is_known(&a) && is_known(&b))
        keep_fraction(operation, &a, &b, &result);
    if (is_fixed(&b) && (operation == ASM_DIVIDE || (operation == ASM_MULTIPLY && is_fixed(&a))) &&
        evaluator->moves_point)
        evaluator->moves_point(evaluator, where);
    return result;
}

// `sign` is -1 under a minus, since the least number of a format has no positive twin.
static struct asm_value literal(struct asm_evaluator *evaluator,
                                const struct asm_expression *number, int sign) {
    if (number->kind == ASM_EXPRESSION_FIXED)
        return asm_fixed(evaluator, number, sign * number->real, number->detail);
    if (number->kind == ASM_EXPRESSION_FLOAT)
        return asm_float(evaluator, number, sign * number->real, number->detail);
    if (sign < 0 && number->integer == INT64_MIN)
        return asm_number(INT64_MIN);
    return asm_failed(evaluator, number, "this number does not fit in a signed 64-bit integer");
}

static struct asm_value unary(struct asm_evaluator *evaluator, const struct asm_expression *node) {
    unsigned kind = node->first->kind;
    if (node->detail == ASM_NEGATE && kind >= ASM_EXPRESSION_HUGE && kind <= ASM_EXPRESSION_FLOAT)
        return literal(evaluator, node->first, -1);
    return asm_apply(evaluator, node, node->detail, asm_value_of(evaluator, node->first),
                     asm_number(0));
}

static struct asm_value binary(struct asm_evaluator *evaluator, const struct asm_expression *node) {
    struct asm_value a = asm_value_of(evaluator, node->first);
    if ((node->detail == ASM_BOTH || node->detail == ASM_EITHER) && is_known(&a) &&
        (a.term.number != 0) == (node->detail == ASM_EITHER))
        return asm_number(node->detail == ASM_EITHER);
    return asm_apply(evaluator, node, node->detail, a, asm_value_of(evaluator, node->second));
}

// While the condition is unknown, c ? a : b is !!c * a + !c * b.
static struct asm_value choice(struct asm_evaluator *evaluator, const struct asm_expression *node) {
    struct asm_value condition = asm_value_of(evaluator, node->first);
    if (!asm_need_number(evaluator, node->first, &condition))
        return ASM_FAILED;
    if (is_known(&condition))
        return asm_value_of(evaluator, condition.term.number ? node->second : node->third);
    struct asm_value sum = asm_number(0);
    for (int side = 0; side < 2; side++) {
        struct asm_value chosen =
            asm_apply(evaluator, node, side ? ASM_EQUAL : ASM_NOT_EQUAL, condition, asm_number(0));
        struct asm_value value = asm_value_of(evaluator, side ? node->third : node->second);
        sum = asm_apply(evaluator, node, ASM_ADD, sum,
                        asm_apply(evaluator, node, ASM_MULTIPLY, chosen, value));
    }
    return sum;
}

static struct asm_value ddr_address(struct asm_evaluator *evaluator,
                                    const struct asm_expression *node, struct asm_value buffer) {
    if (!asm_is_register(&buffer) && !asm_is_number(&buffer))
        return asm_failed(evaluator, node->first, "%s cannot be indexed", asm_describe(&buffer));
    if (buffer.register_count && buffer.registers[0].code >= ISA_V0)
        return asm_failed(evaluator, node->first, "this is %s, not an array or a tensor",
                          asm_describe(&buffer));
    const struct asm_symbol *place = buffer.term.symbol;
    if (place && place->state == ASM_SYMBOL_PLACED && place->section != ISA_SECTION_TEXT)
        return asm_failed(evaluator, node,
                          "only a tensor takes an offset in brackets; write %s[%s + OFFSET]",
                          place->section >= ISA_SECTION_LRM ? "lrm" : "ocm",
                          place->name ? place->name->text : ".");
    if (!buffer.register_count && !asm_need_known(evaluator, node->first, &buffer))
        return ASM_FAILED;
    struct asm_value address = asm_value_of(evaluator, node->second);
    if (address.kind == ASM_VALUE_ERROR)
        return ASM_FAILED;
    if (address.kind != ASM_VALUE_SUM)
        return asm_failed(evaluator, node->second, "an offset cannot be %s",
                          asm_describe(&address));
    address.kind = ASM_VALUE_ADDRESS;
    address.role = ISA_ROLE_DDR;
    address.word = NULL;
    address.buffer_is_register = buffer.register_count;
    if (buffer.register_count)
        address.buffer_register = buffer.registers[0];
    else
        address.buffer = buffer.term.number;
    return address;
}

static struct asm_value indexed(struct asm_evaluator *evaluator,
                                const struct asm_expression *node) {
    struct asm_value base = asm_value_of(evaluator, node->first);
    int64_t index;
    if (base.kind == ASM_VALUE_ERROR)
        return ASM_FAILED;
    if (node->second->next)
        return asm_failed(evaluator, node->second->next, "expected one index or byte offset");
    if (base.kind != ASM_VALUE_LIST)
        return ddr_address(evaluator, node, base);
    if (!asm_length(&base))
        return asm_failed(evaluator, node->first, "this list is empty");
    if (!asm_bounded_of(evaluator, node->second, "the index", 0, base.term.number - 1, &index))
        return ASM_FAILED;
    return base.items[index];
}

struct asm_value asm_values_of(struct asm_evaluator *evaluator,
                               const struct asm_expression *operands, bool flatten) {
    size_t count = 0, total = 0;
    for (const struct asm_expression *operand = operands; operand; operand = operand->next)
        count++;
    struct asm_value *parts = evaluator->allocate(evaluator, count * sizeof *parts);
    bool failed = false;
    count = 0;
    for (const struct asm_expression *operand = operands; operand; operand = operand->next) {
        bool spread = operand->kind == ASM_EXPRESSION_SPREAD;
        struct asm_value value = asm_value_of(evaluator, spread ? operand->first : operand);
        if (spread && value.kind != ASM_VALUE_LIST && value.kind != ASM_VALUE_ERROR)
            value = asm_failed(evaluator, operand, "only a list can be spread");
        failed |= value.kind == ASM_VALUE_ERROR;
        total += value.kind == ASM_VALUE_LIST && (spread || flatten) ? asm_length(&value) : 1;
        parts[count++] = value;
    }
    if (failed)
        return ASM_FAILED;
    if (operands && total > ASM_MAX_LIST_ITEMS)
        return asm_failed(evaluator, operands, "a list is longer than the limit of %d items",
                          ASM_MAX_LIST_ITEMS);
    struct asm_value *items = evaluator->allocate(evaluator, total * sizeof *items), *next = items;
    for (const struct asm_expression *operand = operands; operand; operand = operand->next, parts++)
        if (parts->kind == ASM_VALUE_LIST && (flatten || operand->kind == ASM_EXPRESSION_SPREAD))
            next = mempcpy(next, parts->items, asm_length(parts) * sizeof *items);
        else
            *next++ = *parts;
    return asm_list(items, total);
}

struct asm_value asm_value_of(struct asm_evaluator *evaluator,
                              const struct asm_expression *expression) {
    struct asm_value value;
    switch ((enum asm_expression_kind)expression->kind) {
    case ASM_EXPRESSION_INTEGER:
        return asm_number(expression->integer);
    case ASM_EXPRESSION_HUGE:
    case ASM_EXPRESSION_FIXED:
    case ASM_EXPRESSION_FLOAT:
        return literal(evaluator, expression, 1);
    case ASM_EXPRESSION_STRING:
        return (struct asm_value){.kind = ASM_VALUE_STRING, .string = expression->name};
    case ASM_EXPRESSION_NAME:
    case ASM_EXPRESSION_LOCAL:
    case ASM_EXPRESSION_HERE:
        return evaluator->name(evaluator, expression);
    case ASM_EXPRESSION_UNARY:
        return unary(evaluator, expression);
    case ASM_EXPRESSION_BINARY:
        return binary(evaluator, expression);
    case ASM_EXPRESSION_CHOICE:
        return choice(evaluator, expression);
    case ASM_EXPRESSION_INDEX:
        return evaluator->special(evaluator, expression, &value) ? value
                                                                 : indexed(evaluator, expression);
    case ASM_EXPRESSION_CALL:
        return evaluator->special(evaluator, expression, &value) ? value
                                                                 : asm_call(evaluator, expression);
    case ASM_EXPRESSION_LIST:
        return asm_values_of(evaluator, expression->first, true);
    case ASM_EXPRESSION_ASSIGN:
        return asm_failed(evaluator, expression, "'=' has no meaning here; '==' compares");
    case ASM_EXPRESSION_SPREAD:
        break;
    }
    return asm_failed(evaluator, expression, "a list cannot be spread here");
}
