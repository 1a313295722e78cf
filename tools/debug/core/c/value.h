// The value of a C expression, in every PE at once.
#ifndef TOOLS_DEBUG_CORE_C_VALUE_H
#define TOOLS_DEBUG_CORE_C_VALUE_H

#include "tools/debug/core/c/variables.h"
#include "tools/debug/core/run/tracker.h"
#include "tools/debug/core/values/expression.h"

// An address is as a pointer has it. One in a tensor has the buffer's number plus 1 above that.
enum { C_LRM_TAG = 0x20000000, C_BUFFER_SHIFT = 32 };

enum c_form {
    C_NUMBER,   // `each` is its bits, extended to 64
    C_MEMORY,   // its address
    C_VARIABLE, // its offset in a variable that has no home
};

struct c_lane {
    uint64_t each;
    enum value_state state;
};

struct c_value {
    struct c_part part; // its type and any bit-field; the offset is 0
    enum c_form form;
    bool is_per_pe; // or else only the first lane counts
    int32_t pe;     // whose copy of it all PEs mean, or PLACE_ANY_PE
    struct c_lane *lanes;
    int32_t variable;
    const tracked_byte *bytes; // all of that variable's, or NULL if none is known
};

static inline struct c_lane c_lane_of(const struct c_value *value, uint32_t pe) {
    return value->lanes[value->is_per_pe ? pe : 0];
}

// Whether two PEs could read it differently.
bool c_varies(const struct c_value *value);

// The bytes that begin at an address, as a place in a PE.
struct place c_place_at(uint64_t address, uint32_t bytes, int32_t pe);

// A scalar part of the value, in one PE.
struct c_lane c_read(const struct scope *scope, const struct c_value *value, struct c_part part,
                     uint32_t pe);
// The same in all PEs.
void c_read_all(const struct scope *scope, const struct c_value *value, struct c_part part,
                struct values *values);

// ---- Evaluation. Everything is allocated from the pool, and a failure abandons its job.

struct c_machine {
    struct isa_pool *pool;
    const struct scope *scope;
    const struct change *change; // or NULL
    epu_error *error;
    int32_t witness; // the PE that satisfied an any()
};

#define c_fail(machine, ...)                                                                       \
    (isa_error_set((machine)->error, __VA_ARGS__), isa_pool_abandon((machine)->pool))

// value.c
struct c_value c_new_number(struct c_machine *machine, const struct isa_type *type, bool is_per_pe);
struct c_value c_constant(struct c_machine *machine, const struct isa_type *type, uint64_t bits);
uint32_t c_lane_count(const struct c_machine *machine, const struct c_value *value);
const struct isa_type *c_pointer_to(struct c_machine *machine, const struct isa_type *type);
const struct isa_type *c_array_of(struct c_machine *machine, const struct isa_type *type,
                                  uint64_t length);
// The same bytes from an offset on, as that part.
struct c_value c_narrow(struct c_machine *machine, struct c_value value, struct c_part part);
// As a C_NUMBER. An array becomes a pointer.
struct c_value c_load(struct c_machine *machine, struct c_value value);
struct c_value c_address_of(struct c_machine *machine, struct c_value value);
struct c_value c_dereference(struct c_machine *machine, struct c_value pointer);
// An element of an array, what a pointer leads to, or a number in one PE.
struct c_value c_index(struct c_machine *machine, struct c_value base, struct c_value index);
struct c_value c_pick(struct c_machine *machine, struct c_value value, int64_t pe);
// An integer that is the same in the selected PEs.
int64_t c_one_integer(struct c_machine *machine, struct c_value value);

// names.c
// Whether the name is the program's, and not only the machine's.
bool c_knows_name(const struct scope *scope, const char *name);
struct c_value c_value_of_name(struct c_machine *machine, const char *name);
// Of an expression in the assembler's language.
struct c_value c_machine_value(struct c_machine *machine, const char *text);
struct c_value c_value_of_variable(struct c_machine *machine, const struct isa_variable *variable);
// The running kernel's tensor that the variable is the parameter for, or NULL.
const struct isa_argument *c_tensor_of(const struct scope *scope,
                                       const struct isa_variable *variable);

// operators.c
enum c_operator {
    C_MULTIPLY,
    C_DIVIDE,
    C_REMAINDER,
    C_ADD,
    C_SUBTRACT,
    C_SHIFT_LEFT,
    C_SHIFT_RIGHT,
    C_AND,
    C_XOR,
    C_OR,
    C_LESS,
    C_GREATER,
    C_AT_MOST,
    C_AT_LEAST,
    C_EQUAL,
    C_UNEQUAL,
    C_BOTH,
    C_EITHER
};

struct c_value c_convert(struct c_machine *machine, struct c_value value,
                         const struct isa_type *type);
// 1 or 0.
struct c_value c_truth(struct c_machine *machine, struct c_value value);
struct c_value c_unary(struct c_machine *machine, char sign, struct c_value value);
struct c_value c_binary(struct c_machine *machine, enum c_operator operation, struct c_value a,
                        struct c_value b);
struct c_value c_choose(struct c_machine *machine, struct c_value condition, struct c_value a,
                        struct c_value b);
// Over the PEs that are on, or over all the elements of an array.
struct c_value c_reduce(struct c_machine *machine, enum reduction reduction, struct c_value value);

// parse.c
enum { C_LONGEST_NAME = 256 };

// Copies out the text's next name that is not a member's, and returns what follows it, or NULL.
const char *c_next_word(const char *text, char name[C_LONGEST_NAME]);
struct c_value c_parse(struct c_machine *machine, const char *text);

#endif
