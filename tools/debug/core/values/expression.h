// Expressions: the assembler's evaluator, with the machine's state behind the names.
//
// One that reads a PE's register or LRM has a value in each PE, and is evaluated once for each.
// any(), all(), none(), count(), sum(), min() and max() turn such a value into one for the whole
// array. They do the same for the elements of a tensor or buffer.
//
// In compiled code, an expression that names something of the source is C instead (c/evaluate.h).
#ifndef TOOLS_DEBUG_CORE_VALUES_EXPRESSION_H
#define TOOLS_DEBUG_CORE_VALUES_EXPRESSION_H

#include "tools/debug/core/values/place.h"

enum reduction {
    REDUCTION_ANY,
    REDUCTION_ALL,
    REDUCTION_NONE,
    REDUCTION_COUNT,
    REDUCTION_SUM,
    REDUCTION_MIN,
    REDUCTION_MAX,
    NO_REDUCTION
};

enum reduction reduction_named(const char *text, size_t length);

// C has values that the machine cannot supply.
enum value_state { VALUE_KNOWN, VALUE_LOST, VALUE_BAD_ADDRESS, VALUE_DIVIDED_BY_ZERO };

// "optimised out" and the like.
const char *value_state_text(enum value_state state);

struct values {
    bool is_per_pe;
    enum isa_space space;        // of the last label or buffer whose address was used
    struct value_type type;      // i32, unless it is a reduction or variable of another type
    int64_t each[EMU_MAX_PES];   // by PE, for those selected
    uint8_t states[EMU_MAX_PES]; // the same
};

bool expression_values(const struct scope *scope, const char *text, struct values *values,
                       epu_error *error);

// The same with the assembler's language, even in compiled code.
bool expression_machine_values(const struct scope *scope, const char *text, struct values *values,
                               epu_error *error);

// The one value of the selected PEs. In compiled code, those that are off do not count unless all
// are. `what` is for the message.
bool values_agree(const struct scope *scope, const struct values *values, const char *what,
                  int64_t *value, epu_error *error);

// Fails for a value that differs between the selected PEs.
bool expression_scalar(const struct scope *scope, const char *text, int64_t *value,
                       epu_error *error);

// Whether the text has the form of a place: NAME or NAME[...], perhaps followed by @COUNT, or a
// slice.
bool expression_is_place(const struct scope *scope, const char *text);
bool expression_place(const struct scope *scope, const char *text, struct place *place,
                      epu_error *error);

// The same, but refuses %pe and the other registers that never change, and takes a
// PLACE_VARIABLE.
bool expression_writable_place(const struct scope *scope, const char *text, struct place *place,
                               epu_error *error);

// What a watchpoint's condition knows as $old and $new.
struct change {
    int64_t old, new;
    const struct isa_type *type; // in C, or NULL
};

struct verdict {
    bool holds;
    int32_t pe; // the first that made it true, or PLACE_ANY_PE
};

// A condition with a value in each PE holds if it does in one of those selected. `change` may be
// NULL.
bool expression_test(const struct scope *scope, const char *text, const struct change *change,
                     struct verdict *verdict, epu_error *error);

// Finds the faults of a condition that do not depend on the machine's state.
bool expression_check(const struct scope *scope, const char *text, const struct change *change,
                      epu_error *error);

#endif
