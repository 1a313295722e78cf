// Source text as trees. The grammar knows the shape of a line and nothing of any mnemonic or
// directive, and hands each statement over as soon as it is complete.
#ifndef ASM_SYNTAX_SYNTAX_H
#define ASM_SYNTAX_SYNTAX_H

#include "asm/common/session.h"
#include "asm/expression/operators.h"

enum asm_expression_kind {
    ASM_EXPRESSION_INTEGER,
    ASM_EXPRESSION_HUGE,  // from 2^63 up: only a bit pattern, or the magnitude of the least integer
    ASM_EXPRESSION_FIXED, // 1.5 or 1.5q24
    ASM_EXPRESSION_FLOAT, // 1.5f32 or 1.5f16
    ASM_EXPRESSION_STRING,
    ASM_EXPRESSION_NAME,
    ASM_EXPRESSION_LOCAL, // 1f or 1b
    ASM_EXPRESSION_HERE,
    ASM_EXPRESSION_UNARY,
    ASM_EXPRESSION_BINARY,
    ASM_EXPRESSION_CHOICE, // first ? second : third
    ASM_EXPRESSION_INDEX,  // first[second...]
    ASM_EXPRESSION_CALL,   // first(second...)
    ASM_EXPRESSION_LIST,   // [first...]
    ASM_EXPRESSION_ASSIGN, // first = second, as an operand
    ASM_EXPRESSION_SPREAD, // first..., as an operand
};

struct asm_expression {
    uint8_t kind;   // asm_expression_kind
    uint8_t detail; // the asm_operator, or the bits of a FIXED's fraction or of a FLOAT
    uint16_t depth;
    struct asm_location location;
    struct asm_expression *next; // in a list of operands
    union {
        int64_t integer;
        double real;
        struct asm_name *name; // also a STRING's bytes
        struct {
            struct asm_expression *first, *second, *third;
        };
    };
};

struct asm_statement {
    struct asm_name *head; // the label, mnemonic, directive or macro
    struct asm_location location;
    uint32_t operand_count;
    struct asm_expression *guard, *operands;
    bool is_label;
    bool broken; // the rest of the line has a syntax error
    // In a stored body: the next statement, and the one that closes the block that this opens.
    struct asm_statement *next, *block_end;
};

// One of these reads one file, or one expression.
struct asm_parser {
    struct asm_session *session;
    struct isa_arena *arena; // for the trees
    uint16_t source;
    const char *text; // what is left to read, unless there is a file
    size_t left;
    FILE *file;
    void (*on_statement)(struct asm_parser *, struct asm_statement *);
    void (*on_error)(struct asm_parser *);    // with `fault` and `fault_location`
    void (*on_line_end)(struct asm_parser *); // the line's trees are no longer needed
    void *context;

    bool wants_expression;
    struct asm_expression *expression;

    uint32_t line, column;
    bool started, ended;
    struct asm_name *head; // the line's first word after any labels
    struct asm_location head_location;
    bool has_fault;
    epu_error fault; // the line's first
    struct asm_location fault_location;
};

void asm_parse(struct asm_parser *parser);
// NULL after reporting an error.
struct asm_expression *asm_parse_expression(struct asm_session *session, uint16_t source,
                                            const char *text);

// ---- For the lexer and the grammar

// A location in one word, because bison copies one at every step: the line, column and length.
typedef uint64_t asm_packed_span;
enum { ASM_SPAN_LENGTH_BITS = 10, ASM_SPAN_LONGEST = (1 << ASM_SPAN_LENGTH_BITS) - 1 };
enum { ASM_SPAN_LAST_COLUMN = (1 << (32 - ASM_SPAN_LENGTH_BITS)) - 1 };

static inline asm_packed_span asm_span_of(uint32_t line, uint32_t column, uint64_t length) {
    column = column < ASM_SPAN_LAST_COLUMN ? column : ASM_SPAN_LAST_COLUMN;
    return (asm_packed_span)line << 32 | column << ASM_SPAN_LENGTH_BITS |
           (length < ASM_SPAN_LONGEST ? length : ASM_SPAN_LONGEST);
}

static inline asm_packed_span asm_span_join(asm_packed_span first, asm_packed_span last) {
    uint64_t length = (last >> ASM_SPAN_LENGTH_BITS) - (first >> ASM_SPAN_LENGTH_BITS) +
                      (last & ASM_SPAN_LONGEST);
    return (first & ~(asm_packed_span)ASM_SPAN_LONGEST) |
           (length < ASM_SPAN_LONGEST ? length : ASM_SPAN_LONGEST);
}

static inline struct asm_location asm_locate(const struct asm_parser *parser,
                                             asm_packed_span span) {
    return (struct asm_location){(uint32_t)(span >> 32), (uint32_t)span >> ASM_SPAN_LENGTH_BITS,
                                 span & ASM_SPAN_LONGEST, parser->source};
}

void asm_parser_fault(struct asm_parser *parser, struct asm_location location, const char *format,
                      ...) ASM_PRINTF(3);
size_t asm_parser_read(struct asm_parser *parser, char *buffer, size_t capacity);
void asm_parser_emit(struct asm_parser *parser, struct asm_name *head, struct asm_location location,
                     struct asm_expression *guard, struct asm_expression *operands);
void asm_parser_label(struct asm_parser *parser, struct asm_name *name,
                      struct asm_location location);
void asm_parser_end_line(struct asm_parser *parser);

static inline struct asm_expression *
asm_leaf(struct asm_parser *parser, enum asm_expression_kind kind, struct asm_location location) {
    struct asm_expression *leaf =
        isa_arena_take(&parser->session->pool, parser->arena, sizeof *leaf);
    *leaf = (struct asm_expression){.kind = (uint8_t)kind, .location = location};
    return leaf;
}

struct asm_expression *asm_node(struct asm_parser *parser, enum asm_expression_kind kind,
                                struct asm_location location, struct asm_expression *first,
                                struct asm_expression *second, struct asm_expression *third);

// Each reads one token's text, and returns NULL after a fault.
struct asm_name *asm_read_name(struct asm_parser *parser, const char *text, size_t length,
                               struct asm_location location);
struct asm_expression *asm_read_number(struct asm_parser *parser, const char *text, size_t length,
                                       struct asm_location location);
struct asm_expression *asm_read_quoted(struct asm_parser *parser, const char *text, size_t length,
                                       struct asm_location location);
void asm_reject_character(struct asm_parser *parser, const char *text, size_t length,
                          struct asm_location location);

#endif
