// Parses the formulas in which operators are written. They are the compiler's own, never a user's.
#include "tools/graph/ir/ir.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 8, NAME_BYTES = 24 };

struct parser {
    struct graph *g;
    const char *at;
    formula_resolver *resolve;
    void *context;
    int name_count;
    char names[MAX_NAMES][NAME_BYTES];
    struct expr *values[MAX_NAMES];
};

// A spelling comes before any that it starts with.
static const struct infix {
    const char *spelling;
    int precedence;
    enum op op;
    bool swaps;
} infixes[] = {
    {"||", 1, OP_OR, false},          {"&&", 2, OP_AND, false},
    {"|", 3, OP_OR, false},           {"^", 4, OP_XOR, false},
    {"&", 5, OP_AND, false},          {"==", 6, OP_EQUAL, false},
    {"!=", 6, OP_UNEQUAL, false},     {"<<", 8, OP_SHIFT_LEFT, false},
    {">>", 8, OP_SHIFT_RIGHT, false}, {"<=", 7, OP_AT_MOST, false},
    {">=", 7, OP_AT_MOST, true},      {"<", 7, OP_LESS, false},
    {">", 7, OP_LESS, true},          {"+", 9, OP_ADD, false},
    {"-", 9, OP_SUBTRACT, false},     {"*", 10, OP_MULTIPLY, false},
    {"/", 10, OP_DIVIDE, false},      {"%", 10, OP_REMAINDER, false},
};

static const struct {
    const char *name;
    enum op op;
} named_ops[] = {{"min", OP_MIN},  {"max", OP_MAX},         {"pow", OP_POWER},
                 {"abs", OP_ABS},  {"nearest", OP_NEAREST}, {"from_bits", OP_FROM_BITS},
                 {"bits", OP_BITS}};

static struct expr *parse_choice(struct parser *parser);

static bool accept(struct parser *parser, const char *text) {
    parser->at += strspn(parser->at, " ");
    if (strncmp(parser->at, text, strlen(text)) != 0)
        return false;
    parser->at += strlen(text);
    return true;
}

static struct expr *apply_math(struct graph *g, const char *name, struct expr *x) {
    int64_t number = 0;
    while (strcmp(math_functions[number].name, name) != 0)
        number++;
    return expr_make(g, (struct expr){.op = OP_MATH,
                                      .kind = KIND_REAL,
                                      .value = {number},
                                      .count = 1,
                                      .arguments = {expr_cast(g, x, KIND_REAL)}});
}

static struct expr *parse_call(struct parser *parser, const char *name) {
    struct graph *g = parser->g;
    struct expr *a = parse_choice(parser);
    struct expr *b = accept(parser, ",") ? parse_choice(parser) : NULL;
    struct expr *c = accept(parser, ",") ? parse_choice(parser) : NULL;
    accept(parser, ")");
    if (strcmp(name, "clamp") == 0)
        return expr_binary(g, OP_MIN, expr_binary(g, OP_MAX, a, b), c);
    if (strcmp(name, "real") == 0 || strcmp(name, "int") == 0)
        return expr_cast(g, a, *name == 'r' ? KIND_REAL : KIND_INT);
    for (size_t i = 0; i < ISA_COUNT(named_ops); i++)
        if (strcmp(name, named_ops[i].name) == 0)
            return b ? expr_binary(g, named_ops[i].op, a, b) : expr_unary(g, named_ops[i].op, a);
    return apply_math(g, name, a);
}

static struct expr *parse_name(struct parser *parser) {
    char name[NAME_BYTES] = "";
    for (size_t length = 0; isalnum(*parser->at) || *parser->at == '_'; length++)
        name[length] = *parser->at++;
    if (accept(parser, "("))
        return parse_call(parser, name);
    if (strcmp(name, "inf") == 0)
        return expr_real(parser->g, INFINITY);
    for (int i = 0; i < parser->name_count; i++)
        if (strcmp(parser->names[i], name) == 0)
            return parser->values[i];
    assert(*name && parser->name_count < MAX_NAMES);
    memcpy(parser->names[parser->name_count], name, sizeof name);
    return parser->values[parser->name_count++] = parser->resolve(parser->context, name);
}

// strtod would take the decimal point from the locale.
static struct expr *parse_number(struct parser *parser) {
    char *end;
    int64_t digits = strtoll(parser->at, &end, 0);
    double scale = 1;
    bool is_real = *end == '.';
    for (end += is_real; isdigit(*end); scale *= 10)
        digits = digits * 10 + (*end++ - '0');
    parser->at = end;
    return is_real ? expr_real(parser->g, (double)digits / scale) : expr_integer(parser->g, digits);
}

static struct expr *parse_operand(struct parser *parser) {
    struct graph *g = parser->g;
    if (accept(parser, "-"))
        return expr_unary(g, OP_NEGATE, parse_operand(parser));
    if (accept(parser, "!"))
        return expr_binary(g, OP_EQUAL, parse_operand(parser), expr_integer(g, 0));
    if (!accept(parser, "("))
        return isdigit(*parser->at) ? parse_number(parser) : parse_name(parser);
    struct expr *inside = parse_choice(parser);
    accept(parser, ")");
    return inside;
}

static const struct infix *accept_infix(struct parser *parser, int weakest) {
    for (const struct infix *infix = infixes; infix < infixes + ISA_COUNT(infixes); infix++) {
        if (!accept(parser, infix->spelling))
            continue;
        if (infix->precedence >= weakest)
            return infix;
        parser->at -= strlen(infix->spelling);
        break;
    }
    return NULL;
}

static struct expr *parse_infixes(struct parser *parser, int weakest) {
    struct expr *left = parse_operand(parser);
    for (const struct infix *infix; (infix = accept_infix(parser, weakest));) {
        struct expr *right = parse_infixes(parser, infix->precedence + 1);
        left = expr_binary(parser->g, infix->op, infix->swaps ? right : left,
                           infix->swaps ? left : right);
    }
    return left;
}

static struct expr *parse_choice(struct parser *parser) {
    struct expr *condition = parse_infixes(parser, 0);
    if (!accept(parser, "?"))
        return condition;
    struct expr *chosen = parse_choice(parser);
    accept(parser, ":");
    return expr_select(parser->g, condition, chosen, parse_choice(parser));
}

struct expr *formula_with(struct graph *g, const char *text, formula_resolver *resolve,
                          void *context) {
    struct parser parser = {.g = g, .at = text, .resolve = resolve, .context = context};
    struct expr *result = parse_choice(&parser);
    assert(!*parser.at);
    return result;
}

static struct expr *next_value(void *context, const char *name) {
    struct expr *const **values = context;
    (void)name;
    assert(**values);
    return *(*values)++;
}

struct expr *formula_of(struct graph *g, const char *text, struct expr *const *values) {
    return formula_with(g, text, next_value, &values);
}
