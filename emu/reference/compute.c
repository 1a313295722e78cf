// Arithmetic, and the instructions that work across PEs.
#include "emu/machine/step.h"
#include "emu/reference/reference.h"
#include "isa/lanes.h"

static uint32_t operand_value(const struct emu_core *core, const struct emu_op *op,
                              unsigned operand, uint32_t pe) {
    return emu_value(core, op->instruction.operands[operand].part[0], pe);
}

typedef uint32_t lane_result(const struct emu_core *core, const struct emu_op *op, uint32_t pe);

// All results are computed before any is written, so a destination may also be a source.
static bool write_results(struct emu_core *core, const struct emu_op *op, lane_result *result) {
    unsigned destination = op->instruction.operands[0].part[0].reg;
    if (!isa_is_per_pe(destination)) {
        core->state.scalars[destination] = result(core, op, 0);
        return true;
    }
    uint32_t results[EMU_MAX_PES], pes = core->pes;
    for (uint32_t pe = 0; pe < pes; pe++)
        results[pe] = result(core, op, pe);
    for (uint32_t pe = 0; pe < pes; pe++)
        if (emu_is_on(core, op, pe))
            emu_lanes(core, destination)[pe] =
                isa_is_predicate(destination) && results[pe] ? UINT32_MAX : results[pe];
    return true;
}

static uint32_t arithmetic(const struct emu_core *core, const struct emu_op *op, uint32_t pe) {
    return isa_lane_functions[op->instruction.form->function](operand_value(core, op, 1, pe),
                                                              operand_value(core, op, 2, pe),
                                                              operand_value(core, op, 3, pe));
}

static uint32_t vote(const struct emu_core *core, const struct emu_op *op, uint32_t pe) {
    (void)pe;
    return emu_vote(core, isa_suffix_of(&op->instruction)->first,
                    op->instruction.operands[1].part[0].reg);
}

static uint32_t pick(const struct emu_core *core, const struct emu_op *op, uint32_t pe) {
    return operand_value(core, op, 1, operand_value(core, op, 2, pe) % core->pes);
}

static uint32_t neighbour(const struct emu_core *core, const struct emu_op *op, uint32_t pe) {
    enum isa_direction direction = isa_suffix_of(&op->instruction)->first;
    uint32_t n = core->n;
    uint32_t row = pe / n + (direction == ISA_SOUTH) - (direction == ISA_NORTH);
    uint32_t column = pe % n + (direction == ISA_EAST) - (direction == ISA_WEST);
    bool fills = isa_operand_count(op->instruction.form) == 3;
    if (fills && (row >= n || column >= n))
        return operand_value(core, op, 2, pe);
    return operand_value(core, op, 1, row % n * n + column % n);
}

// The PE at `position` in the row or column of `pe`.
static uint32_t along(const struct emu_core *core, const struct emu_op *op, uint32_t pe,
                      uint32_t position) {
    uint32_t n = core->n;
    return isa_suffix_of(&op->instruction)->first == ISA_ALONG_ROW ? pe / n * n + position
                                                                   : position * n + pe % n;
}

static uint32_t reduce(const struct emu_core *core, const struct emu_op *op, uint32_t pe) {
    isa_lane_function *combine = isa_lane_functions[isa_suffix_of(&op->instruction)->second];
    uint32_t result = operand_value(core, op, 1, pe);
    for (uint32_t position = 0; position < core->n; position++) {
        uint32_t other = along(core, op, pe, position);
        if (other != pe && emu_is_on(core, op, other))
            result = combine(result, operand_value(core, op, 1, other), 0);
    }
    return result;
}

static uint32_t spread(const struct emu_core *core, const struct emu_op *op, uint32_t pe) {
    return operand_value(core, op, 1,
                         along(core, op, pe, operand_value(core, op, 2, pe) % core->n));
}

static bool compute(struct emu_core *core, const struct emu_op *op) {
    static lane_result *const results[] = {[ISA_ACTION_ARITHMETIC] = arithmetic,
                                           [ISA_ACTION_VOTE] = vote,
                                           [ISA_ACTION_PICK] = pick,
                                           [ISA_ACTION_NEIGHBOUR] = neighbour,
                                           [ISA_ACTION_REDUCE] = reduce,
                                           [ISA_ACTION_SPREAD] = spread};
    enum isa_action action = op->instruction.form->action;
    return action == ISA_ACTION_NOP || write_results(core, op, results[action]);
}

emu_handler *emu_reference_handler(const struct isa_instruction *instruction) {
    switch (instruction->form->action) {
    case ISA_ACTION_MAC:
    case ISA_ACTION_DOT:
        return emu_reference_mac;
    case ISA_ACTION_PRINT:
        return emu_print;
    case ISA_ACTION_PRINT_CHAR:
        return emu_print_char;
    case ISA_ACTION_ASSERT:
    case ISA_ACTION_ASSERT_RELATION:
        return emu_assert;
    default:
        return isa_is_access(instruction->form) ? emu_reference_access : compute;
    }
}
