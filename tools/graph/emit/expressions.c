// Expressions as C. A value that is used twice, or that reads memory, gets a variable.
#include "tools/graph/emit/emit.h"

#include <math.h>
#include <string.h>

enum { LONGEST_INLINE = 70 };

static const char *const c_types[] = {
    [KIND_INT] = "int", [KIND_UNSIGNED] = "unsigned", [KIND_LONG] = "int", [KIND_REAL] = "float"};

// A name is a function, and anything else an operator.
static const struct spelling {
    const char *plain, *wrapping, *checked, *real;
} spellings[] = {
    [OP_BITS] = {.plain = "float_bits"},
    [OP_FROM_BITS] = {.plain = "float_from_bits"},
    [OP_HALF] = {.plain = "round_to_half"},
    [OP_NEAREST] = {.plain = "nearest_int"},
    [OP_NEGATE] = {"-", "wrapping_negate", "checked_negate", "-"},
    [OP_ABS] = {"int_abs", NULL, "checked_abs", "fabsf"},
    [OP_ADD] = {"+", "wrapping_add", "checked_add", "+"},
    [OP_SUBTRACT] = {"-", "wrapping_subtract", "checked_subtract", "-"},
    [OP_MULTIPLY] = {"*", "wrapping_multiply", "checked_multiply", "*"},
    [OP_DIVIDE] = {"/", NULL, "checked_divide", "/"},
    [OP_REMAINDER] = {"%", NULL, NULL, "fmodf"},
    [OP_POWER] = {"int_power", NULL, "checked_power", "powf"},
    [OP_MIN] = {"LESSER", NULL, NULL, "float_min"},
    [OP_MAX] = {"GREATER", NULL, NULL, "float_max"},
    [OP_AND] = {.plain = "&"},
    [OP_OR] = {.plain = "|"},
    [OP_XOR] = {.plain = "^"},
    [OP_SHIFT_LEFT] = {"shift_left", NULL, "checked_shift_left", NULL},
    [OP_SHIFT_RIGHT] = {.plain = "shift_right"},
    [OP_EQUAL] = {.plain = "=="},
    [OP_UNEQUAL] = {.plain = "!="},
    [OP_LESS] = {.plain = "<"},
    [OP_AT_MOST] = {.plain = "<="},
};

static const char *spelling_of(const struct expr *x) {
    const struct spelling *ways = &spellings[x->op];
    bool divides = x->op == OP_DIVIDE || x->op == OP_REMAINDER;
    if (divides && x->kind == KIND_INT && x->arguments[0]->least >= 0 && x->arguments[1]->least > 0)
        return x->op == OP_DIVIDE ? "index_quotient" : "index_remainder";
    if (x->op == OP_MAX && x->kind == KIND_REAL && x->arguments[0]->least >= 0 &&
        x->arguments[1]->least >= 0)
        return "greater_magnitude";
    const char *special = x->kind == KIND_REAL                 ? ways->real
                          : x->kind == KIND_LONG               ? ways->checked
                          : x->kind == KIND_INT && may_wrap(x) ? ways->wrapping
                                                               : NULL;
    return special ? special : ways->plain;
}

static const char *number_text(struct graph *g, enum kind kind, union number value) {
    if (kind == KIND_REAL && !isfinite(value.real))
        return isnan(value.real) ? "NAN" : value.real < 0 ? "(-INFINITY)" : "INFINITY";
    if (kind == KIND_REAL) {
        const char *digits = graph_text(g, "%.9g", value.real);
        return graph_text(g, signbit(value.real) ? "(%s%sf)" : "%s%sf", digits,
                          strpbrk(digits, ".e") ? "" : ".0");
    }
    REQUIRE(g, kind == KIND_UNSIGNED || value.integer == (int32_t)value.integer,
            "the constant %" PRId64 " does not fit the 32 bits in which int64 is computed",
            value.integer);
    if (value.integer == INT32_MIN)
        return "INT32_MIN";
    return graph_text(g, value.integer < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", value.integer,
                      kind == KIND_UNSIGNED ? "u" : "");
}

// Only whole operations are put in parentheses, so the first and the last belong together.
static const char *bare(struct graph *g, const char *text) {
    return *text == '(' ? graph_text(g, "%.*s", (int)strlen(text) - 2, text + 1) : text;
}

static const char *cast_text(struct graph *g, const struct expr *x, const char *a) {
    enum kind from = x->arguments[0]->kind;
    if (from == KIND_REAL)
        return graph_text(g, "%s(%s)",
                          x->kind == KIND_LONG  ? "checked_truncate"
                          : x->kind == KIND_INT ? "truncate_to_int"
                                                : "truncate_to_unsigned",
                          bare(g, a));
    if (from == KIND_UNSIGNED && x->kind == KIND_LONG)
        return graph_text(g, "checked_signed(%s)", bare(g, a));
    return strcmp(c_types[from], c_types[x->kind]) == 0
               ? a
               : graph_text(g, "((%s)%s)", c_types[x->kind], a);
}

const char *operation_text(struct graph *g, const struct expr *form, const char *a, const char *b) {
    if (form->op == OP_CAST)
        return cast_text(g, form, a);
    if (form->op == OP_MATH)
        return graph_text(g, "%sf(%s)", math_functions[form->value.integer].name, bare(g, a));
    if (form->op == OP_ABS && form->kind == KIND_UNSIGNED)
        return a;
    if (form->op == OP_MAX && form->arguments[1] == expr_real(g, 0))
        return graph_text(g, "relu(%s)", bare(g, a));
    const char *spelling = spelling_of(form);
    if (strlen(spelling) <= 2)
        return b ? graph_text(g, "(%s %s %s)", a, spelling, b)
                 : graph_text(g, "(%s%s)", spelling, a);
    const char *call =
        graph_text(g, "%s(%s%s%s)", spelling, bare(g, a), b ? ", " : "", b ? bare(g, b) : "");
    return form->kind == KIND_UNSIGNED ? graph_text(g, "((unsigned)%s)", call) : call;
}

const char *c_type_of(const struct expr *x) {
    return c_types[x->kind];
}

void give_name(struct writer *out, const struct expr *x, const char *name) {
    isa_push(out->g->pool, &out->names, {x, name});
}

static const char *name_of(const struct writer *out, const struct expr *x) {
    for (size_t i = out->names.count; i-- > 0;)
        if (out->names.items[i].x == x)
            return out->names.items[i].name;
    return NULL;
}

static const char *declare(struct writer *out, const struct expr *x, const char *text) {
    const char *name = graph_text(out->g, "v%d", ++out->name_count);
    write_line(out, "%s %s = %s;", c_types[x->kind], name, bare(out->g, text));
    give_name(out, x, name);
    return name;
}

void find_shared(struct writer *out, expr_list roots) {
    expr_list parts = {0};
    ISA_EACH (root, &roots)
        expr_parts(out->g, *root, &parts);
    ISA_EACH (part, &parts)
        (*part)->note = NULL;
    ISA_EACH (part, &parts)
        for (int i = 0; i < (*part)->count; i++) {
            struct expr *argument = (*part)->arguments[i];
            if (argument->note)
                isa_push(out->g->pool, &out->shared, argument);
            argument->note = argument;
        }
    isa_clear(out->g->pool, &parts);
}

static bool is_shared(const struct writer *out, const struct expr *x) {
    ISA_EACH (shared, &out->shared)
        if (*shared == x)
            return true;
    return false;
}

static void hoist(struct writer *out, struct expr *x, uint64_t variables, uint64_t visit) {
    if (x->op <= OP_VARIABLE || x->visit == visit || name_of(out, x))
        return;
    x->visit = visit;
    if (!(x->variables & variables)) {
        const char *text = write_value(out, x);
        if (!name_of(out, x))
            declare(out, x, text);
        return;
    }
    variables |= x->op == OP_REDUCE ? x->arguments[0]->variables : 0;
    for (int i = 0; i < x->count; i++)
        hoist(out, x->arguments[i], variables, visit);
}

void write_invariants(struct writer *out, struct expr *x, uint64_t variables) {
    hoist(out, x, variables, ++out->g->visits);
}

// Nested reductions of one kind share a total.
static void write_loop(struct writer *out, struct expr *x, const char *total) {
    struct graph *g = out->g;
    struct expr *variable = x->arguments[0], *body = x->arguments[1];
    struct expr step = {.op = (enum op)x->value.integer,
                        .kind = x->kind,
                        .arguments = {x, x},
                        .least = INT32_MIN,
                        .greatest = INT32_MAX};
    bool continues = body->op == OP_REDUCE && body->value.integer == step.op;
    write_invariants(out, body, variable->variables);
    const char *name = graph_text(g, "k%d", ++out->name_count);
    open_block(out, "for (int %s = 0; %s < %" PRId64 "; %s++)", name, name, variable->greatest + 1,
               name);
    give_name(out, variable, name);
    if (continues && !name_of(out, body))
        write_loop(out, body, total);
    else
        write_line(out, "%s = %s;", total,
                   bare(g, operation_text(g, &step, total, write_value(out, body))));
    close_block(out);
}

static const char *write_reduction(struct writer *out, struct expr *x) {
    enum op op = (enum op)x->value.integer;
    bool is_magnitude = op == OP_MAX && x->kind == KIND_REAL && x->least >= 0;
    union number start = reduction_start(is_magnitude ? OP_ADD : op, x->kind);
    if (op == OP_ADD && x->kind == KIND_REAL) // only -0 changes nothing, so C need not add it
        start.real = -0.0f;
    const char *total = declare(out, x, number_text(out->g, x->kind, start));
    write_loop(out, x, total);
    return total;
}

const char *write_operation(struct writer *out, struct expr *x) {
    struct graph *g = out->g;
    const char *of[3] = {"", "", ""};
    for (int i = 0; i < x->count; i++)
        of[i] = write_value(out, x->arguments[i]);
    switch (x->op) {
    case OP_FETCH:
        return graph_text(g, x->tensor->type == TYPE_F16 ? "half_to_float(%s[%s])" : "%s[%s]",
                          out->window_names[x->value.integer], bare(g, of[0]));
    case OP_CHECK:
        write_line(out, "epu_assert(%s, \"%s\");", bare(g, of[1]), x->text);
        return of[0];
    case OP_SELECT:
        return graph_text(g, "(%s ? %s : %s)", of[0], of[1], of[2]);
    case OP_QUANTISE:
        return graph_text(g, "quantise%s(%s, %s)", x->least >= 0 ? "_magnitude" : "",
                          bare(g, of[0]), bare(g, of[1]));
    case OP_DEQUANTISE:
        return graph_text(g, "dequantise(%s, %s, %s)", bare(g, of[0]), bare(g, of[1]),
                          bare(g, of[2]));
    default:
        return operation_text(g, x, of[0], x->count > 1 ? of[1] : NULL);
    }
}

static bool wants_variable(const struct writer *out, const struct expr *x, const char *text) {
    return x->op == OP_FETCH || x->op == OP_CHECK || x->op == OP_MATH ||
           strlen(text) > LONGEST_INLINE || is_shared(out, x);
}

const char *write_value(struct writer *out, struct expr *x) {
    const char *name = name_of(out, x);
    if (name || x->op == OP_CONSTANT)
        return name ? name : number_text(out->g, x->kind, x->value);
    if (x->op == OP_REDUCE)
        return write_reduction(out, x);
    const char *text = write_operation(out, x);
    return wants_variable(out, x, text) ? declare(out, x, text) : text;
}

const char *write_bare_value(struct writer *out, struct expr *x) {
    return bare(out->g, write_value(out, x));
}
