// Where instructions lie in the source. A `pc` is an index into the code.
//
// An instruction belongs to a chain of macro expansions, and each link of the chain sees it as part
// of another statement: the innermost as its own line, and the others as a call of a macro. The
// expansion ISA_NO_INDEX stands for the text of the kernel or function itself.
#ifndef TOOLS_DEBUG_CORE_SOURCE_MAP_H
#define TOOLS_DEBUG_CORE_SOURCE_MAP_H

#include "emu/inspect.h"

// From `first` up to but not including `end`.
struct range {
    uint32_t first, end;
};

static inline bool range_holds(struct range range, uint32_t pc) {
    return pc >= range.first && pc < range.end;
}

struct statement {
    const char *file; // NULL if the binary has no line for it
    uint32_t line;
    int32_t callee; // the expansion that it makes, or ISA_NO_INDEX for an instruction
};

// The innermost.
int32_t map_expansion(const struct emu_code *code, uint32_t pc);
// Whether `inner` is `outer` or lies inside it.
bool map_is_within(const struct emu_code *code, int32_t inner, int32_t outer);
// The innermost expansion that holds both.
int32_t map_common_expansion(const struct emu_code *code, int32_t a, int32_t b);

// `expansion` is one of the instruction's chain.
struct statement map_statement(const struct emu_code *code, uint32_t pc, int32_t expansion);
bool map_starts_statement(const struct emu_code *code, uint32_t pc, int32_t expansion);
struct range map_statement_range(const struct emu_code *code, uint32_t pc, int32_t expansion);

// The expansion in which to show a stop at `pc` to someone who comes from the expansion `from`.
// Macros that begin there are shown as calls that are yet to be entered.
int32_t map_arrival(const struct emu_code *code, uint32_t pc, int32_t from);

// The kernel or function that holds the instruction, or NULL.
const struct isa_symbol *map_routine(const struct emu_code *code, uint32_t pc);
// All the code, if there is none.
struct range map_routine_range(const struct emu_code *code, uint32_t pc);
// The name of the macro, or else of the routine.
const char *map_frame_name(const struct emu_code *code, uint32_t pc, int32_t expansion);

// What the compiler has said about the instruction.
const struct isa_span *map_span(const struct emu_code *code, uint32_t pc);

static inline bool map_is_compiled(const struct emu_code *code, uint32_t pc) {
    return pc < code->count && code->program->is_compiled[pc];
}

// Whether it is compiled from a line of C, and is not part of a prologue or the like.
bool map_is_c(const struct emu_code *code, uint32_t pc);
// The first such instruction of the routine at `pc`, or UINT32_MAX.
uint32_t map_c_body(const struct emu_code *code, uint32_t pc);
// Whether the expansion sees the instruction as part of that line.
bool map_is_on_line(const struct emu_code *code, uint32_t pc, int32_t expansion,
                    struct statement line);

// The action of an instruction. An illegal word does nothing.
static inline enum isa_action map_action(const struct emu_code *code, uint32_t pc) {
    const struct isa_form *form = code->ops[pc].instruction.form;
    return form ? form->action : ISA_ACTION_NOP;
}

#define MAP_NO_TARGET UINT32_MAX
#define MAP_ANY_TARGET (UINT32_MAX - 1) // one in a register

// Where a branch, call or `loop` may go other than to the next instruction.
uint32_t map_target(const struct emu_code *code, uint32_t pc);

// 1 for a call, -1 for a return, and otherwise 0.
static inline int map_call_depth_change(const struct emu_code *code, uint32_t pc) {
    return (map_action(code, pc) == ISA_ACTION_CALL) - (map_action(code, pc) == ISA_ACTION_RETURN);
}

#endif
