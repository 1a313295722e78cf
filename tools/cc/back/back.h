// From selected instructions to text. The function leaves SSA form here: each value belongs to a
// variable, which several instructions may write, and each variable gets a register.
#ifndef TOOLS_CC_BACK_BACK_H
#define TOOLS_CC_BACK_BACK_H

#include "isa/timing.h"
#include "tools/cc/program.h"

// Instructions are numbered in twos. Each reads at its own position, and writes at the next.
struct range {
    unsigned start, end;      // the second is not included
    const struct inst *value; // that the variable holds there, looking through copies
};

enum { NO_REGISTER = -1 };

struct variable {
    enum class class;
    ISA_VECTOR(struct range) ranges; // in order
    struct inst *origin;             // the value that it was made for
    struct variable *merged;         // into another, which takes its place
    const char *name;                // in the source, and then in the assembly
    bool is_shared;                  // by several values
    unsigned index;

    double weight;     // what spilling it would cost
    bool is_temporary; // made by a spill, and so never spilled
    bool is_spilled;
    int reg, hint;
    register_set avoided;                   // what the calls that it lives through change
    ISA_VECTOR(struct variable *) partners; // that it is copied to or from
};

// ---- liveness.c

struct variable *new_variable(struct function *f, struct inst *origin);
// NULL for a constant or special register.
struct variable *variable_of(const struct inst *value);
// Numbers the instructions, and works out every variable's ranges.
void find_ranges(struct function *f);
bool is_live_at(const struct variable *variable, unsigned position);
// With `by_value`, ranges that hold the same value do not count.
bool ranges_meet(const struct variable *a, const struct variable *b, bool by_value);
unsigned registers_in(enum class class);

// ---- the passes, in order

// Replaces phis and kept values with copies, and merges variables to remove most of those.
void leave_ssa(struct function *f);
void schedule(struct function *f);
void allocate_registers(struct function *f);
void emit_function(struct function *f);

// ---- timing.c

struct cost {
    struct isa_schedule schedule;
    struct isa_demand demand;
};

// Gives a kernel's LRM buffers their own banks, as far as there is room.
void lay_out_lrm(struct function *f);
struct cost cost_of(struct function *f, const struct inst *inst);
// Issues it no sooner than `earliest`, and gives the cycle in which its result is ready.
uint64_t issue(struct isa_timing *timing, const struct cost *cost, uint64_t earliest);

// ---- spill.c

// Rewrites each variable with `is_spilled`, so that it needs a register only where it is used.
void spill(struct function *f);
bool is_cheap_to_remake(const struct variable *variable);

// ---- operands.c

// The register that holds the value, or NO_REGISTER for a constant.
int register_of(const struct inst *value);
const char *register_text(struct function *f, int code);
// A register by the name that it has for this value, or a constant.
const char *value_text(struct function *f, const struct inst *value);
const char *address_text(struct function *f, const char *memory, const struct inst *first,
                         const struct inst *second);
const char *quoted(struct compiler *compiler, const char *text, size_t length);
void emit_instruction(struct function *f, const char *guard, const char *mnemonic,
                      const char *operands, ...) __attribute__((format(printf, 4, 5)));
// Copies between any two classes that can be.
void emit_move(struct function *f, int to, const char *to_text, int from, const char *from_text);

// ---- calls.c

// The register in which a result of an entry or call arrives, or an argument leaves.
int result_register(const struct function *f, const struct inst *result);
int argument_register(const struct function *f, const struct inst *user, struct inst *const *use);
// What the calls that the variable lives through may change.
register_set changed_during(const struct function *f, const struct variable *variable);
// Gives each call the registers that it must save, and the frame a place for them.
void plan_saves(struct function *f);
void emit_entry(struct function *f, const struct inst *entry);
void emit_call(struct function *f, const struct inst *call);
void emit_return(struct function *f, const struct inst *end);

// ---- data.c

void emit_preamble(struct compiler *compiler);
void emit_global(struct compiler *compiler, const struct symbol *symbol);
void emit_visibility(struct compiler *compiler, const struct symbol *symbol);

#endif
