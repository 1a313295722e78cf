/* The shape of a line. Blocks such as .macro and .if are matched later, statement by statement, so
   that a syntax error never spoils more than its own line. */
%require "3.6"
%define api.pure full
%define api.prefix {asm_yy}
%define api.location.type {asm_packed_span}
%define parse.error custom
%locations
%parse-param {struct asm_parser *parser}
%param {void *scanner}
%expect 0

%code requires {
#include "asm/syntax/syntax.h"
}

%union {
    struct asm_name *name;
    struct asm_expression *expression;
}

%code {
#include <string.h>

int asm_yylex(ASM_YYSTYPE *value, asm_packed_span *span, void *scanner);

/* A stack that never grows, so that abandoning a parse leaks nothing. */
#define YYINITDEPTH 512
#define YYMAXDEPTH YYINITDEPTH

#define YYLLOC_DEFAULT(result, parts, count)                                                       \
    ((result) = (count) > 1 ? asm_span_join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count))            \
                            : YYRHSLOC(parts, count))

#define AT(span) asm_locate(parser, span)
#define WORD(name, span) word(parser, name, AT(span))
#define NODE(kind, span, ...) asm_node(parser, ASM_EXPRESSION_##kind, AT(span), __VA_ARGS__)
#define UNARY_OF(operator, span, a) with(ASM_##operator, NODE(UNARY, span, a, NULL, NULL))
#define APPLY(operator, span, a, b) with(ASM_##operator, NODE(BINARY, span, a, b, NULL))
#define EMIT(head, span, guard, operands) asm_parser_emit(parser, head, AT(span), guard, operands)

static void asm_yyerror(asm_packed_span *span, struct asm_parser *parser, void *scanner, const char *text) {
    asm_fatal(parser->session, AT(*span), "this expression is nested too deeply");
}

static inline struct asm_expression *word(struct asm_parser *parser, struct asm_name *name,
                                          struct asm_location location) {
    struct asm_expression *leaf = asm_leaf(parser, ASM_EXPRESSION_NAME, location);
    leaf->name = name;
    return leaf;
}

static struct asm_name *special_register(struct asm_parser *parser, const struct asm_name *name) {
    isa_buffer_append(&parser->session->scratch, "%", 1);
    isa_buffer_append(&parser->session->scratch, name->text, name->length);
    return asm_intern_buffer(parser->session, &parser->session->scratch);
}

static struct asm_expression *with(enum asm_operator operator, struct asm_expression *node) {
    node->detail = operator;
    return node;
}

/* A name keeps its own place, which is what an editor renames. */
static struct asm_expression *enclosed(struct asm_expression *node, struct asm_location whole) {
    if (node->kind != ASM_EXPRESSION_NAME)
        node->location = whole;
    return node;
}

static struct asm_expression *before(struct asm_expression *item, struct asm_expression *list) {
    item->next = list;
    return item;
}

/* Operands are gathered last first. */
static struct asm_expression *reverse(struct asm_expression *list) {
    struct asm_expression *reversed = NULL;
    for (struct asm_expression *next; list; list = next) {
        next = list->next;
        reversed = before(list, reversed);
    }
    return reversed;
}

static void assign(struct asm_parser *parser, struct asm_expression *name,
                   struct asm_expression *value) {
    asm_parser_emit(parser, asm_intern_text(parser->session, ".set"), name->location, NULL,
                    before(name, value));
}

/* As in GNU as, the operands of .file and .loc need no commas. */
static struct asm_expression *check_spaced(struct asm_parser *parser, struct asm_expression *second) {
    const char *head = asm_intern_lower(parser->session, parser->head)->text;
    if (strcmp(head, ".file") != 0 && strcmp(head, ".loc") != 0)
        asm_parser_fault(parser, second->location,
                         "expected ',' or the end of the line, but found a literal");
    return second;
}

static void numbered_label(struct asm_parser *parser, const struct asm_expression *number) {
    if (number->kind != ASM_EXPRESSION_INTEGER)
        asm_parser_fault(parser, number->location, "a label is a name or a whole number");
    else
        asm_parser_label(parser, asm_intern_format(parser->session, "%lld", (long long)number->integer),
                         number->location);
}
}

%token START_FILE START_EXPRESSION BAD
%token NEWLINE "the end of the line" ELLIPSIS "'...'"
%token <name> NAME "a name" MACRO "'.macro'"
%token <expression> LITERAL_TOKEN "a literal"
%token SHIFT_LEFT "'<<'" SHIFT_RIGHT "'>>'" LESS_EQUAL "'<='" GREATER_EQUAL "'>='"
%token EQUAL "'=='" NOT_EQUAL "'!='" BOTH "'&&'" EITHER "'||'"

%nterm <name> head macro
%nterm <expression> expression predicate operands gathered special parameters spaced

%precedence ':'
%precedence '?'
%left EITHER
%left BOTH
%left '|'
%left '^'
%left '&'
%left EQUAL NOT_EQUAL
%left '<' '>' LESS_EQUAL GREATER_EQUAL
%left SHIFT_LEFT SHIFT_RIGHT
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY
%precedence '['

%%

input
    : START_FILE lines
    | START_EXPRESSION expression NEWLINE   { parser->expression = $2; }
    ;

lines
    : %empty
    | lines NAME ':'                        { asm_parser_label(parser, $2, AT(@2)); }
    | lines LITERAL_TOKEN ':'               { numbered_label(parser, $2); }
    | lines statement                       { asm_parser_end_line(parser); }
    ;

statement
    : NEWLINE
    | head operands NEWLINE                 { EMIT($1, @1, NULL, $2); }
    | head spaced NEWLINE                   { EMIT($1, @1, NULL, reverse($2)); }
    | '@' predicate head operands NEWLINE   { EMIT($3, @3, $2, $4); }
    | macro NAME parameters NEWLINE         { EMIT($1, @1, NULL, before(WORD($2, @2), $3)); }
    | NAME '=' expression NEWLINE           { assign(parser, WORD($1, @1), $3); }
    | error NEWLINE                         { yyerrok; }
    ;

head  : NAME                                { $$ = parser->head = $1; parser->head_location = AT(@1); } ;
macro : MACRO                               { $$ = parser->head = $1; parser->head_location = AT(@1); } ;

predicate
    : NAME                                  { $$ = WORD($1, @1); }
    | NAME '[' expression ']'               { $$ = NODE(INDEX, @$, WORD($1, @1), $3, NULL); }
    | '!' predicate                         { $$ = UNARY_OF(NOT, @$, $2); }
    ;

parameters
    : operands
    | ',' gathered                          { $$ = reverse($2); }
    ;

operands
    : %empty                                { $$ = NULL; }
    | gathered                              { $$ = reverse($1); }
    ;

spaced
    : LITERAL_TOKEN LITERAL_TOKEN           { $$ = before(check_spaced(parser, $2), $1); }
    | spaced LITERAL_TOKEN                  { $$ = before($2, $1); }
    ;

gathered
    : expression
    | special
    | gathered ',' expression               { $$ = before($3, $1); }
    | gathered ',' special                  { $$ = before($3, $1); }
    ;

special
    : NAME '=' expression                   { $$ = NODE(ASSIGN, @$, WORD($1, @1), $3, NULL); }
    | expression ELLIPSIS                   { $$ = NODE(SPREAD, @$, $1, NULL, NULL); }
    ;

/* '%' starts a special register wherever an operand can start, and is the remainder elsewhere. */
expression
    : LITERAL_TOKEN
    | NAME                                  { $$ = WORD($1, @1); }
    | '%' NAME                              { $$ = WORD(special_register(parser, $2), @$); }
    | '.'                                   { $$ = asm_leaf(parser, ASM_EXPRESSION_HERE, AT(@1)); }
    | '(' expression ')'                    { $$ = enclosed($2, AT(@$)); }
    | '[' operands ']'                      { $$ = NODE(LIST, @$, $2, NULL, NULL); }
    | NAME '(' operands ')'                 { $$ = NODE(CALL, @$, WORD($1, @1), $3, NULL); }
    | expression '[' gathered ']'           { $$ = NODE(INDEX, @$, $1, reverse($3), NULL); }
    | '+' expression %prec UNARY            { $$ = $2; }
    | '-' expression %prec UNARY            { $$ = UNARY_OF(NEGATE, @$, $2); }
    | '~' expression %prec UNARY            { $$ = UNARY_OF(COMPLEMENT, @$, $2); }
    | '!' expression %prec UNARY            { $$ = UNARY_OF(NOT, @$, $2); }
    | expression '*' expression             { $$ = APPLY(MULTIPLY, @$, $1, $3); }
    | expression '/' expression             { $$ = APPLY(DIVIDE, @$, $1, $3); }
    | expression '%' expression             { $$ = APPLY(REMAINDER, @$, $1, $3); }
    | expression '+' expression             { $$ = APPLY(ADD, @$, $1, $3); }
    | expression '-' expression             { $$ = APPLY(SUBTRACT, @$, $1, $3); }
    | expression SHIFT_LEFT expression      { $$ = APPLY(SHIFT_LEFT, @$, $1, $3); }
    | expression SHIFT_RIGHT expression     { $$ = APPLY(SHIFT_RIGHT, @$, $1, $3); }
    | expression '<' expression             { $$ = APPLY(LESS, @$, $1, $3); }
    | expression '>' expression             { $$ = APPLY(GREATER, @$, $1, $3); }
    | expression LESS_EQUAL expression      { $$ = APPLY(LESS_EQUAL, @$, $1, $3); }
    | expression GREATER_EQUAL expression   { $$ = APPLY(GREATER_EQUAL, @$, $1, $3); }
    | expression EQUAL expression           { $$ = APPLY(EQUAL, @$, $1, $3); }
    | expression NOT_EQUAL expression       { $$ = APPLY(NOT_EQUAL, @$, $1, $3); }
    | expression '&' expression             { $$ = APPLY(AND, @$, $1, $3); }
    | expression '^' expression             { $$ = APPLY(XOR, @$, $1, $3); }
    | expression '|' expression             { $$ = APPLY(OR, @$, $1, $3); }
    | expression BOTH expression            { $$ = APPLY(BOTH, @$, $1, $3); }
    | expression EITHER expression          { $$ = APPLY(EITHER, @$, $1, $3); }
    | expression '?' expression ':' expression  { $$ = NODE(CHOICE, @$, $1, $3, $5); }
    ;

%%

static bool expects(const yysymbol_kind_t *expected, int count, yysymbol_kind_t kind) {
    for (int i = 0; i < count; i++)
        if (expected[i] == kind)
            return true;
    return false;
}

static const char *wanted(const yypcontext_t *context, const struct asm_parser *parser) {
    yysymbol_kind_t expected[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, expected, YYNTOKENS);
    for (int i = 0; i < count; i++) {
        const char *name = yysymbol_name(expected[i]);
        if (!expects(expected, count, YYSYMBOL_NAME) && name[0] == '\'' && strchr(")]:", name[1]))
            return name;
    }
    if (expects(expected, count, YYSYMBOL_MACRO))
        return "a label, instruction or directive";
    if (expects(expected, count, YYSYMBOL_LITERAL_TOKEN))
        return expects(expected, count, YYSYMBOL_NAME) ? "an operand"
                                                       : "a number or the end of the line";
    if (expects(expected, count, YYSYMBOL_NAME))
        return "a name";
    return parser->head ? "',' or the end of the line" : "an operator or the end of the line";
}

static int yyreport_syntax_error(const yypcontext_t *context, struct asm_parser *parser,
                                 void *scanner) {
    asm_parser_fault(parser, asm_locate(parser, *yypcontext_location(context)),
                     "expected %s, but found %s", wanted(context, parser),
                     yysymbol_name(yypcontext_token(context)));
    return 0;
}
