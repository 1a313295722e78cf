// C expressions, for the rest of the debugger.
#ifndef TOOLS_DEBUG_CORE_C_EVALUATE_H
#define TOOLS_DEBUG_CORE_C_EVALUATE_H

#include "tools/debug/core/c/value.h"

// Whether the text is C: the frame is compiled code, and the text names something that is not the
// machine's. Any other expression is the assembler's.
bool c_applies(const struct scope *scope, const char *text);

// Free it whatever the outcome. It holds until the machine moves.
struct c_result {
    struct isa_pool pool;
    struct c_value value;
};

// `type` may be NULL, or else the value is converted to it.
bool c_evaluate(const struct scope *scope, const char *text, const struct isa_type *type,
                struct c_result *result, epu_error *error);
void c_result_free(struct c_result *result);

// These do for C what their namesakes in expression.h do.
bool c_values(const struct scope *scope, const char *text, struct values *values, epu_error *error);
bool c_place(const struct scope *scope, const char *text, struct place *place, epu_error *error);
// The dimensions of an array of numbers.
bool c_shape(const struct scope *scope, const char *text, epu_layout *layout, epu_error *error);
// A PE that is off, or in which the condition has no value, does not satisfy it. With `is_strict`
// it is an error if that leaves no PE that is on.
bool c_test(const struct scope *scope, const char *text, const struct change *change,
            bool is_strict, struct verdict *verdict, epu_error *error);

#endif
