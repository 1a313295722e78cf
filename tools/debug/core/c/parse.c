// Reads a C expression and evaluates it on the way. Nothing in it has a side effect, so both sides
// of &&, || and ?: are evaluated, and each PE keeps the one that counts for it.
#include "isa/support/locale.h"
#include "tools/debug/core/c/value.h"
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/slices.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 64, MAX_OPERANDS = 1024 };

struct parser {
    struct c_machine *machine;
    const char *next; // never a space
    unsigned nesting, operands;
};

// A spelling comes before those that it starts with.
static const struct binary {
    const char *spelling;
    enum c_operator operation;
    int precedence;
} binaries[] = {
    {"||", C_EITHER, 1},   {"&&", C_BOTH, 2},       {"|", C_OR, 3},
    {"^", C_XOR, 4},       {"&", C_AND, 5},         {"==", C_EQUAL, 6},
    {"!=", C_UNEQUAL, 6},  {"<<", C_SHIFT_LEFT, 8}, {">>", C_SHIFT_RIGHT, 8},
    {"<=", C_AT_MOST, 7},  {">=", C_AT_LEAST, 7},   {"<", C_LESS, 7},
    {">", C_GREATER, 7},   {"+", C_ADD, 9},         {"-", C_SUBTRACT, 9},
    {"*", C_MULTIPLY, 10}, {"/", C_DIVIDE, 10},     {"%", C_REMAINDER, 10},
};

// ---- Tokens

static void skip(struct parser *parser, size_t length) {
    parser->next += length;
    parser->next += strspn(parser->next, " \t");
}

static bool comes_next(const struct parser *parser, const char *token) {
    return strncmp(parser->next, token, strlen(token)) == 0;
}

static bool take(struct parser *parser, const char *token) {
    bool is_next = comes_next(parser, token);
    skip(parser, is_next ? strlen(token) : 0);
    return is_next;
}

static _Noreturn void fail_to_find(struct parser *parser, const char *what) {
    if (*parser->next)
        c_fail(parser->machine, "expected %s before `%.40s`", what, parser->next);
    c_fail(parser->machine, "expected %s at the end", what);
}

static void expect(struct parser *parser, const char *token) {
    if (!take(parser, token))
        fail_to_find(parser, token);
}

static size_t name_length(const char *text) {
    size_t length = *text == '$' || *text == '%';
    while (text[length] == '_' || text[length] & 0x80 ||
           ((text[length] | 0x20) >= 'a' && (text[length] | 0x20) <= 'z') ||
           (length && text[length] >= '0' && text[length] <= '9'))
        length++;
    return length;
}

static bool take_name(struct parser *parser, char name[C_LONGEST_NAME]) {
    size_t length = name_length(parser->next);
    snprintf(name, C_LONGEST_NAME, "%.*s", (int)length, parser->next);
    skip(parser, length);
    return length;
}

const char *c_next_word(const char *text, char name[C_LONGEST_NAME]) {
    for (const char *at = text; *at;) {
        bool is_number = *at >= '0' && *at <= '9';
        size_t length = is_number ? text_name_length(at) : name_length(at);
        bool is_member =
            at > text && (at[-1] == '.' || (at[-1] == '>' && at > text + 1 && at[-2] == '-'));
        snprintf(name, C_LONGEST_NAME, "%.*s", (int)length, at);
        if (*at == '%' && names_parse_register(name) < 0) // it is the remainder
            length = 0;
        at += length ? length : 1;
        if (length && !is_number && !is_member)
            return at;
    }
    return NULL;
}

// ---- Literals

static double read_real(const char *text, char **end) {
    ISA_USE_C_LOCALE;
    return strtod(text, end);
}

static struct c_value parse_real(struct parser *parser) {
    char *end;
    double real = read_real(parser->next, &end);
    bool is_float = *end == 'f' || *end == 'F';
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    skip(parser, (size_t)(end - parser->next) + is_float);
    return c_convert(parser->machine, c_constant(parser->machine, &c_double, bits),
                     is_float ? &c_float : &c_double);
}

static struct c_value parse_number(struct parser *parser) {
    const char *start = parser->next;
    bool is_binary = *start == '0' && (start[1] | 0x20) == 'b';
    char *end;
    errno = 0;
    uint64_t number = strtoull(start + (is_binary ? 2 : 0), &end, is_binary ? 2 : 0);
    if (*end && strchr(".eEpP", *end))
        return parse_real(parser);
    if (errno)
        c_fail(parser->machine, "the number does not fit in 64 bits");
    size_t suffix = strspn(end, "uUlL");
    bool is_unsigned = memchr(end, 'u', suffix) || memchr(end, 'U', suffix),
         is_long = suffix - is_unsigned == 2;
    const struct isa_type *type = is_unsigned || number > INT64_MAX ? &c_unsigned_long : &c_long;
    if (!is_long && !is_unsigned && number <= INT32_MAX)
        type = &c_int;
    else if (!is_long && (is_unsigned || *start == '0') && number <= UINT32_MAX)
        type = &c_unsigned;
    skip(parser, (size_t)(end - start) + suffix);
    return c_constant(parser->machine, type, number);
}

static struct c_value parse_character(struct parser *parser) {
    static const char letters[] = "ntr0", meanings[] = "\n\t\r";
    const char *at = parser->next + 1;
    bool is_escape = *at == '\\';
    at += is_escape;
    if (!*at || at[1] != '\'')
        fail_to_find(parser, "one character in quotes");
    const char *letter = is_escape ? strchr(letters, *at) : NULL;
    skip(parser, (size_t)(at + 2 - parser->next));
    return c_constant(parser->machine, &c_int,
                      (uint8_t)(letter ? meanings[letter - letters] : *at));
}

// ---- Types

// Reads TYPE and the closing parenthesis, or else reads nothing and returns NULL.
static const struct isa_type *take_type(struct parser *parser) {
    static const char ignored[] = " const volatile struct union enum class ";
    const struct scope *scope = parser->machine->scope;
    const char *start = parser->next;
    char word[C_LONGEST_NAME], spaced[C_LONGEST_NAME + 2], name[2 * C_LONGEST_NAME] = "";
    bool has_keyword = false;
    while (strlen(name) < C_LONGEST_NAME && take_name(parser, word)) {
        snprintf(spaced, sizeof spaced, " %s ", word);
        has_keyword |= strstr(ignored, spaced) != NULL;
        if (!strstr(ignored, spaced))
            snprintf(name + strlen(name), C_LONGEST_NAME + 1, "%s%s", *name ? " " : "", word);
    }
    const struct isa_type *type = *name && (has_keyword || !c_knows_name(scope, name))
                                      ? c_find_type(scope->core->code->program, name)
                                      : NULL;
    while (type && take(parser, "*"))
        type = c_pointer_to(parser->machine, type);
    if (type && take(parser, ")"))
        return type;
    parser->next = start;
    return NULL;
}

// ---- Expressions

static struct c_value parse_expression(struct parser *parser);

static bool holds_slice(const char *text, size_t length) {
    for (size_t at = 0; at < length; at += name_length(text + at) ? name_length(text + at) : 1)
        if (slice_length(text + at))
            return true;
    return false;
}

// C has no slices, so the machine's evaluator reduces those.
static struct c_value reduce_slice(struct parser *parser, const char *name) {
    int length = (int)text_piece_length(parser->next);
    size_t bytes = strlen(name) + (size_t)length + 1;
    char *text = isa_pool_array(parser->machine->pool, char, bytes);
    snprintf(text, bytes, "%s%.*s", name, length, parser->next);
    skip(parser, (size_t)length);
    return c_machine_value(parser->machine, text);
}

static struct c_value parse_call(struct parser *parser, const char *name) {
    struct c_machine *machine = parser->machine;
    enum reduction reduction = reduction_named(name, strlen(name));
    if (reduction == NO_REDUCTION && strcmp(name, "pe_pick") != 0)
        c_fail(machine,
               "`%s` cannot be called; only any, all, none, count, sum, min, max and pe_pick can",
               name);
    if (reduction != NO_REDUCTION && holds_slice(parser->next, text_piece_length(parser->next)))
        return reduce_slice(parser, name);
    expect(parser, "(");
    struct c_value value = parse_expression(parser);
    if (reduction == NO_REDUCTION) {
        expect(parser, ",");
        value = c_pick(machine, value, c_one_integer(machine, parse_expression(parser)));
    } else if (reduction >= REDUCTION_MIN && take(parser, ",")) {
        struct c_value other = parse_expression(parser);
        enum c_operator beats = reduction == REDUCTION_MIN ? C_LESS : C_GREATER;
        value = c_choose(machine, c_binary(machine, beats, other, value), other, value);
    } else {
        value = c_reduce(machine, reduction, value);
    }
    expect(parser, ")");
    return value;
}

static struct c_value parse_primary(struct parser *parser) {
    char name[C_LONGEST_NAME], first = parser->next[*parser->next == '.'];
    if (first >= '0' && first <= '9')
        return parse_number(parser);
    if (*parser->next == '\'')
        return parse_character(parser);
    if (take(parser, "(")) {
        struct c_value value = parse_expression(parser);
        expect(parser, ")");
        return value;
    }
    if (!take_name(parser, name))
        fail_to_find(parser, "a value");
    return comes_next(parser, "(") ? parse_call(parser, name)
                                   : c_value_of_name(parser->machine, name);
}

// a[i, j] is a[i][j], as for a tensor in assembly, and x[row, column] is a number in one PE.
static struct c_value parse_indices(struct parser *parser, struct c_value value) {
    struct c_machine *machine = parser->machine;
    do {
        struct c_value index = parse_expression(parser);
        if (value.part.type->kind != ISA_TYPE_ARRAY && !c_is_pointer(value.part.type) &&
            take(parser, ",")) {
            int64_t n = machine->scope->core->n, row = c_one_integer(machine, index);
            int64_t column = c_one_integer(machine, parse_expression(parser));
            if (row < 0 || row >= n || column < 0 || column >= n)
                c_fail(machine, "that row and column are outside the %d x %d array", (int)n,
                       (int)n);
            index = c_constant(machine, &c_int, (uint64_t)(row * n + column));
        }
        value = c_index(machine, value, index);
    } while (take(parser, ","));
    expect(parser, "]");
    return value;
}

// As in gdb, a dot also goes through a pointer.
static struct c_value parse_member(struct parser *parser, struct c_value value) {
    char name[C_LONGEST_NAME];
    if (!take_name(parser, name))
        fail_to_find(parser, "a member's name");
    if (c_is_pointer(value.part.type) || value.part.type->kind == ISA_TYPE_ARRAY)
        value = c_dereference(parser->machine, value);
    struct c_part part = value.part;
    if (!c_find_member(&part, name))
        c_fail(parser->machine, "there is no member `%s`", name);
    return c_narrow(parser->machine, value, part);
}

static struct c_value parse_postfix(struct parser *parser) {
    struct c_value value = parse_primary(parser);
    for (;;) {
        if (++parser->operands > MAX_OPERANDS)
            c_fail(parser->machine, "the expression has more than %d parts", MAX_OPERANDS);
        if (take(parser, "["))
            value = parse_indices(parser, value);
        else if (take(parser, ".") || take(parser, "->"))
            value = parse_member(parser, value);
        else
            return value;
    }
}

static struct c_value parse_unary(struct parser *parser);

static const struct isa_type *take_cast(struct parser *parser) {
    const char *start = parser->next;
    const struct isa_type *type = take(parser, "(") ? take_type(parser) : NULL;
    parser->next = type ? parser->next : start;
    return type;
}

static struct c_value parse_prefix(struct parser *parser) {
    struct c_machine *machine = parser->machine;
    const struct isa_type *type = take_cast(parser);
    char sign = *parser->next;
    if (type)
        return c_convert(machine, parse_unary(parser), type);
    if (name_length(parser->next) == strlen("sizeof") && take(parser, "sizeof")) {
        type = take_cast(parser);
        return c_constant(machine, &c_unsigned,
                          (type ? type : parse_unary(parser).part.type)->bytes);
    }
    if (!sign || !strchr("+-~!*&", sign))
        return parse_postfix(parser);
    skip(parser, 1);
    struct c_value value = parse_unary(parser);
    return sign == '*'   ? c_dereference(machine, value)
           : sign == '&' ? c_address_of(machine, value)
                         : c_unary(machine, sign, value);
}

static struct c_value parse_unary(struct parser *parser) {
    if (++parser->nesting > MAX_NESTING)
        c_fail(parser->machine, "the expression nests more than %d deep", MAX_NESTING);
    struct c_value value = parse_prefix(parser);
    parser->nesting--;
    return value;
}

static const struct binary *next_binary(const struct parser *parser) {
    for (size_t i = 0; i < ISA_COUNT(binaries); i++)
        if (comes_next(parser, binaries[i].spelling))
            return &binaries[i];
    return NULL;
}

static struct c_value parse_binary(struct parser *parser, int precedence) {
    struct c_value value = parse_unary(parser);
    for (const struct binary *binary;
         (binary = next_binary(parser)) && binary->precedence >= precedence;) {
        take(parser, binary->spelling);
        value = c_binary(parser->machine, binary->operation, value,
                         parse_binary(parser, binary->precedence + 1));
    }
    return value;
}

// ELEMENT@COUNT is the array that starts there.
static struct c_value parse_run(struct parser *parser, struct c_value first) {
    int64_t count = c_one_integer(parser->machine, parse_binary(parser, 0));
    if (first.form == C_NUMBER || first.part.bits || count < 1)
        c_fail(parser->machine, "@ needs a value in memory, and a count of 1 or more");
    first.part.type = c_array_of(parser->machine, first.part.type, (uint64_t)count);
    return first;
}

static struct c_value parse_expression(struct parser *parser) {
    struct c_value value = parse_binary(parser, 0);
    if (take(parser, "@"))
        return parse_run(parser, value);
    if (!take(parser, "?"))
        return value;
    struct c_value chosen = parse_expression(parser);
    expect(parser, ":");
    return c_choose(parser->machine, value, chosen, parse_expression(parser));
}

struct c_value c_parse(struct c_machine *machine, const char *text) {
    struct parser parser = {machine, .next = text};
    skip(&parser, 0);
    struct c_value value = parse_expression(&parser);
    if (*parser.next)
        fail_to_find(&parser, "an operator");
    return value;
}
