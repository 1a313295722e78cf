// Numbers that are not known yet. A term is a symbol plus a constant. Any other arithmetic on an
// unknown makes a nameless symbol that holds the operation, to be folded once more is known or left
// to the linker.
#ifndef ASM_EXPRESSION_SYMBOL_H
#define ASM_EXPRESSION_SYMBOL_H

#include "asm/common/session.h"
#include "asm/expression/operators.h"

struct asm_term {
    struct asm_symbol *symbol; // NULL for a constant
    int64_t number;
};

enum asm_symbol_state {
    ASM_SYMBOL_FORWARD,   // used and not yet declared; at the end of the file, another file's
    ASM_SYMBOL_SAME,      // equals `term`
    ASM_SYMBOL_PLACED,    // at term.number in `section`
    ASM_SYMBOL_OPERATION, // `term` and `*second`, combined
    ASM_SYMBOL_SIZE,      // the size of term.symbol
};

struct asm_symbol {
    struct asm_name *name;
    struct asm_term term;
    union {
        struct asm_term *second;
        struct asm_symbol *hidden; // the label of the same name further out
    };
    struct asm_symbol *next; // in its scope
    uint32_t size;           // in bytes; for an operation, the operations in it
    uint32_t index;          // in the object's table, or 0
    uint32_t indexed;        // its number in the index of names, or 0
    struct asm_location location;
    int16_t section;
    uint16_t depth; // of its scope
    uint8_t state;  // asm_symbol_state
    uint8_t operation;
    bool growing; // a data label whose size is not final
    bool visiting;
    bool weak; // known at the end of the file
};

struct asm_symbol *asm_symbol_new(struct asm_session *session, struct asm_name *name);

// Makes a forward symbol equal to a term. False if the term leads back to it.
bool asm_equate(struct asm_symbol *symbol, struct asm_term term);

bool asm_combine(struct asm_session *session, enum asm_operator operation, struct asm_term a,
                 struct asm_term b, struct asm_term *result, epu_error *error);
struct asm_term asm_size_term(struct asm_session *session, struct asm_symbol *symbol);

enum asm_urgency {
    // The distance between two buffers is left to the linker, which tells the checker of it.
    ASM_KEEP_DISTANCES,
    ASM_FOLD_ALL,
    // Also, a label that its scope has not declared so far is taken to be the one further out, and
    // a data label stops growing.
    ASM_NEEDED_NOW,
};

// Folds what has become known.
bool asm_reduce(struct asm_term *term, enum asm_urgency urgency, epu_error *error);

// A named symbol that keeps a reduced term from being a constant; an undeclared one if possible.
const struct asm_symbol *asm_unknown_in(struct asm_term term);

#endif
