// Branches, calls and hardware loops.
#include "emu/machine/step.h"
#include "isa/lanes.h"

bool emu_vote(const struct emu_core *core, enum isa_vote vote, unsigned predicate) {
    const uint32_t *lanes = emu_lanes(core, predicate);
    // "All true" is "none false".
    uint32_t flip = emu_negation(predicate) ^ (vote == ISA_VOTE_ALL ? UINT32_MAX : 0), any = 0;
    for (uint32_t first = 0; first < core->pes && !any; first += EMU_FEWEST_PES)
        for (size_t lane = 0; lane < EMU_FEWEST_PES; lane++)
            any |= (lanes + first)[lane] ^ flip;
    return (any != 0) == (vote == ISA_VOTE_ANY);
}

static bool holds(const struct emu_loop *loop, uint32_t index) {
    return index >= loop->start && index < loop->exit;
}

// Ends the loops that hold `from` but not `to`. A loop that does not enclose the one just ended
// belongs to an outer call of a recursive function, and stays.
static void leave_loops(struct emu_state *state, uint32_t from, uint32_t to) {
    uint32_t ended_start = UINT32_MAX;
    for (; state->loop_depth > 0; state->loop_depth--) {
        const struct emu_loop *loop = &state->loops[state->loop_depth];
        if (!holds(loop, from) || holds(loop, to) || loop->start >= ended_start)
            return;
        ended_start = loop->start;
    }
}

static bool go_to(struct emu_core *core, uint32_t address) {
    uint32_t index = emu_code_index(address);
    if (index >= core->code->count)
        return emu_trap_at(core, EPU_TRAP_ILLEGAL_JUMP, EMU_SCALAR_UNIT, address,
                           "jumps to an address that holds no instruction");
    core->state.pc = index;
    return true;
}

static bool branch(struct emu_core *core, uint32_t from, bool taken, uint32_t address) {
    if (!taken) {
        core->state.pc = from + 1;
        return true;
    }
    if (!go_to(core, address))
        return false;
    leave_loops(&core->state, from, core->state.pc);
    return true;
}

static bool open_loop(struct emu_core *core, uint32_t from, int32_t turns, uint32_t exit_address) {
    struct emu_state *state = &core->state;
    if (turns <= 0)
        return go_to(core, exit_address);
    if (state->loop_depth == ISA_LOOP_DEPTH)
        return emu_trap(core, EPU_TRAP_LOOP_DEPTH, EMU_SCALAR_UNIT,
                        "loops nest more than %d deep, counting those of callers", ISA_LOOP_DEPTH);
    state->loops[++state->loop_depth] =
        (struct emu_loop){from + 1, emu_code_index(exit_address), (uint32_t)turns};
    state->pc = from + 1;
    return true;
}

static bool end_turn(struct emu_core *core, uint32_t from) {
    struct emu_state *state = &core->state;
    struct emu_loop *loop = &state->loops[state->loop_depth];
    if (loop->exit != from + 1)
        return emu_trap_at(
            core, EPU_TRAP_ILLEGAL_JUMP, EMU_SCALAR_UNIT, emu_code_address(from),
            "reached an endloop whose loop is not open; a jump out of a loop ends it");
    state->pc = --loop->turns_left ? loop->start : loop->exit;
    state->loop_depth -= loop->turns_left == 0;
    return true;
}

bool emu_control(struct emu_core *core, const struct emu_op *op) {
    const struct isa_instruction *instruction = &op->instruction;
    uint32_t *scalars = core->state.scalars, from = (uint32_t)(op - core->code->ops);
    uint32_t a = isa_scalar(scalars, instruction->operands[0].part[0]);
    uint32_t b = isa_scalar(scalars, instruction->operands[1].part[0]);
    switch (instruction->form->action) {
    case ISA_ACTION_JUMP:
        return branch(core, from, true, a);
    case ISA_ACTION_BRANCH:
        return branch(core, from, isa_lane_functions[instruction->form->function](a, b, 0),
                      instruction->operands[2].part[0].constant);
    case ISA_ACTION_BRANCH_VOTE:
        return branch(
            core, from,
            emu_vote(core, isa_suffix_of(instruction)->first, instruction->operands[0].part[0].reg),
            b);
    case ISA_ACTION_CALL:
        if (!go_to(core, a))
            return false;
        scalars[ISA_LR] = emu_code_address(from + 1);
        return true;
    case ISA_ACTION_RETURN:
        if (!go_to(core, scalars[ISA_LR]))
            return false;
        leave_loops(&core->state, from, UINT32_MAX);
        return true;
    case ISA_ACTION_LOOP:
        return open_loop(core, from, (int32_t)a, b);
    default:
        return end_turn(core, from);
    }
}
