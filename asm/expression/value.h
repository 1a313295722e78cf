// What an expression evaluates to, and the one evaluator. Its user supplies the meaning of names:
// the assembler from its scopes, the debugger from the machine.
#ifndef ASM_EXPRESSION_VALUE_H
#define ASM_EXPRESSION_VALUE_H

#include "asm/expression/symbol.h"
#include "asm/syntax/syntax.h"

// A register as it was written. A named one may move to another of its class, so it is known by
// its holder, and the serial number shows when that has been given up.
struct asm_register {
    uint8_t code;
    uint8_t holder; // from 1; 0 for a register given by number
    uint16_t serial;
};

enum asm_value_kind {
    ASM_VALUE_ERROR, // already reported
    ASM_VALUE_SUM,   // of registers and a term: a number and a register are both sums
    ASM_VALUE_ADDRESS,
    ASM_VALUE_STRING,
    ASM_VALUE_LIST,
};

struct asm_value {
    uint8_t kind; // asm_value_kind
    uint8_t role; // an address's isa_role
    uint8_t register_count;
    bool has_term;
    uint8_t fraction_bits; // of a fixed-point number, whose exact value is `real`; else 0
    bool buffer_is_register : 1;
    bool stays_constant : 1; // a 0 that must not become %zero
    uint16_t word_depth;
    struct asm_register registers[2];
    struct asm_name *word; // if it was written as a plain name: that, for a macro to paste
    struct asm_term term;  // its number is a list's length
    union {
        double real;
        struct asm_name *string;
        struct asm_value *items;
        int64_t buffer; // of a DDR address
        struct asm_register buffer_register;
    };
};

struct asm_evaluator {
    struct asm_session *session;
    // A NAME, LOCAL or HERE.
    struct asm_value (*name)(struct asm_evaluator *, const struct asm_expression *);
    // An INDEX or CALL that the user has its own meaning for. False leaves it to the evaluator.
    bool (*special)(struct asm_evaluator *, const struct asm_expression *, struct asm_value *);
    // Whether the name means something, which then hides `pi`.
    bool (*knows)(struct asm_evaluator *, struct asm_name *);
    // For a list's items.
    void *(*allocate)(struct asm_evaluator *, size_t size);
    // Told of a product or quotient that leaves its operands' fixed-point format. May be NULL.
    void (*moves_point)(struct asm_evaluator *, const struct asm_expression *);
};

#define ASM_FAILED ((struct asm_value){.kind = ASM_VALUE_ERROR})
#define asm_failed(evaluator, expression, ...)                                                     \
    (asm_error((evaluator)->session, (expression)->location, __VA_ARGS__), ASM_FAILED)

static inline struct asm_value asm_term_value(struct asm_term term) {
    return (struct asm_value){.kind = ASM_VALUE_SUM, .has_term = true, .term = term};
}

static inline struct asm_value asm_number(int64_t number) {
    return asm_term_value((struct asm_term){NULL, number});
}

static inline struct asm_value asm_register_value(struct asm_register reg) {
    return (struct asm_value){.kind = ASM_VALUE_SUM, .register_count = 1, .registers = {reg}};
}

static inline struct asm_value asm_list(struct asm_value *items, size_t count) {
    return (struct asm_value){
        .kind = ASM_VALUE_LIST, .term.number = (int64_t)count, .items = items};
}

static inline size_t asm_length(const struct asm_value *list) {
    return (size_t)list->term.number;
}

// A constant, though perhaps not known yet.
static inline bool asm_is_number(const struct asm_value *value) {
    return value->kind == ASM_VALUE_SUM && !value->register_count;
}

static inline bool asm_is_register(const struct asm_value *value) {
    return value->kind == ASM_VALUE_SUM && value->register_count == 1 && !value->has_term;
}

// "a number", "a PE register"...
const char *asm_describe(const struct asm_value *value);

struct asm_value asm_value_of(struct asm_evaluator *evaluator,
                              const struct asm_expression *expression);

// Evaluates operands into a list. `list...` gives its items, and with `flatten` so does any list.
struct asm_value asm_values_of(struct asm_evaluator *evaluator,
                               const struct asm_expression *operands, bool flatten);

// Each of these reports why not. `where` is what the value came from.
bool asm_need_number(struct asm_evaluator *evaluator, const struct asm_expression *where,
                     const struct asm_value *value);
bool asm_need_known(struct asm_evaluator *evaluator, const struct asm_expression *where,
                    struct asm_value *value);
bool asm_integer_of(struct asm_evaluator *evaluator, const struct asm_expression *expression,
                    int64_t *integer);
// `what` completes "... must be from 1 to 8".
bool asm_bounded_of(struct asm_evaluator *evaluator, const struct asm_expression *expression,
                    const char *what, int64_t least, int64_t greatest, int64_t *integer);

struct asm_value asm_apply(struct asm_evaluator *evaluator, const struct asm_expression *where,
                           enum asm_operator operation, struct asm_value a, struct asm_value b);
struct asm_value asm_call(struct asm_evaluator *evaluator, const struct asm_expression *call);
bool asm_check_arguments(struct asm_evaluator *evaluator, const struct asm_expression *call,
                         unsigned least, unsigned most);

// ---- Real numbers

bool asm_real_of(struct asm_evaluator *evaluator, const struct asm_expression *expression,
                 double *real);
bool asm_is_real_function(const char *name);
struct asm_value asm_fixed(struct asm_evaluator *evaluator, const struct asm_expression *where,
                           double real, unsigned fraction_bits);
struct asm_value asm_float(struct asm_evaluator *evaluator, const struct asm_expression *where,
                           double real, unsigned bits);

#endif
