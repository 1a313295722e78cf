// The machine keeps no stack, so calls are found in the history: going back, each `ret` cancels a
// `call`, and a `call` that is left over is a frame. The search ends in code that no call reaches.
#include "tools/debug/core/run/search.h"

#include <stdlib.h>
#include <string.h>

struct unwinding {
    const struct emu_code *code;
    bool *is_called;  // by pc: whether it may run inside a call
    uint64_t returns; // that are still to be matched with their calls
    struct isa_buffer *calls;
};

static void reach(const struct unwinding *unwinding, uint32_t pc, struct isa_buffer *pending) {
    if (pc < unwinding->code->count && !unwinding->is_called[pc]) {
        unwinding->is_called[pc] = true;
        isa_buffer_append(pending, &pc, sizeof pc);
    }
}

// A target in a register could be anywhere.
static void reach_target(const struct unwinding *unwinding, uint32_t pc,
                         struct isa_buffer *pending) {
    uint32_t target = map_target(unwinding->code, pc);
    if (target != MAP_ANY_TARGET)
        reach(unwinding, target, pending);
    else
        memset(unwinding->is_called, true, unwinding->code->count);
}

static bool find_called_code(const struct unwinding *unwinding) {
    const struct emu_code *code = unwinding->code;
    struct isa_buffer pending = {0};
    for (uint32_t pc = 0; pc < code->count; pc++)
        if (map_action(code, pc) == ISA_ACTION_CALL)
            reach_target(unwinding, pc, &pending);
    while (pending.size && !pending.failed) {
        pending.size -= sizeof(uint32_t);
        uint32_t pc = ((const uint32_t *)pending.data)[pending.size / sizeof pc];
        enum isa_action action = map_action(code, pc);
        reach_target(unwinding, pc, &pending);
        if (action != ISA_ACTION_JUMP && action != ISA_ACTION_RETURN && action != ISA_ACTION_HALT)
            reach(unwinding, pc + 1, &pending);
    }
    bool is_complete = !pending.failed;
    isa_buffer_free(&pending);
    return is_complete;
}

static bool unwind(void *context, const struct note *note) {
    struct unwinding *unwinding = context;
    int change = note->is_selected ? map_call_depth_change(unwinding->code, note->at.pc) : 0;
    if (change <= 0 || unwinding->returns) {
        unwinding->returns -= (uint64_t)change;
        return false;
    }
    isa_buffer_append(unwinding->calls, &note->at, sizeof note->at);
    return !unwinding->is_called[note->at.pc];
}

static bool search_for_calls(struct debugger *debugger, struct unwinding *unwinding) {
    uint64_t position = debugger->history.position;
    struct search search = {NULL, search_position(debugger), 0, unwind, unwinding};
    struct note found;
    enum outcome outcome =
        search_back(debugger, &(struct goal){.follows_calls = true}, &search, &found);
    emu_history_seek(&debugger->history, position);
    if (outcome == OUTCOME_INTERRUPTED)
        return debug_fail(debugger, "interrupted");
    return outcome != OUTCOME_FAILED &&
           (!unwinding->calls->failed || debug_fail_for_memory(debugger));
}

bool travel_find_calls(struct debugger *debugger, struct isa_buffer *calls) {
    const struct emu_code *code = debugger->code;
    uint32_t entry = emu_code_index(debugger->kernel->declared->entry);
    struct unwinding unwinding = {code, calloc(code->count + 1, sizeof(bool)), 0, calls};
    bool is_sound =
        (unwinding.is_called && find_called_code(&unwinding)) || debug_fail_for_memory(debugger);
    if (is_sound && map_is_compiled(code, entry)) // C cannot call a kernel
        memset(unwinding.is_called + entry, false, map_routine_range(code, entry).end - entry);
    if (is_sound &&
        unwinding.is_called[current_pc(debugger) - (current_pc(debugger) == code->count)])
        is_sound = search_for_calls(debugger, &unwinding);
    free(unwinding.is_called);
    return is_sound;
}
