// Votes, neighbour reads, reductions and spreads. The last two take rows of whole vectors, and
// leave a narrower array to the reference engine.
#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/vectors.h"
#include "emu/machine/step.h"
#include "emu/reference/reference.h"

static bool vote(struct emu_core *core, const struct emu_op *op) {
    const struct isa_operand *operands = op->instruction.operands;
    core->state.scalars[operands[0].part[0].reg] =
        emu_vote(core, isa_suffix_of(&op->instruction)->first, operands[1].part[0].reg);
    return true;
}

static bool pick(struct emu_core *core, const struct emu_op *op) {
    core->state.scalars[op->instruction.operands[0].part[0].reg] =
        operand_lanes(core, op, 1)[scalar_operand(core, op, 2) & (core->pes - 1)];
    return true;
}

static bool neighbour(struct emu_core *core, const struct emu_op *op) {
    enum isa_direction direction = isa_suffix_of(&op->instruction)->first;
    bool vertical = direction == ISA_NORTH || direction == ISA_SOUTH;
    bool backwards = direction == ISA_NORTH || direction == ISA_WEST;
    bool fills = op->instruction.form->operands[2];
    ptrdiff_t n = core->n, offset = (vertical ? n : 1) * (backwards ? -1 : 1);

    // The source between two copies of itself, so that neighbours and far ends are plain loads.
    uint32_t copies[3 * EMU_MAX_PES], shared[WIDTH], *middle = copies + core->pes;
    const uint32_t *source = operand_lanes(core, op, 1);
    for (size_t copy = 0; copy < 3; copy++)
        memcpy(copies + copy * core->pes, source, core->pes * sizeof *source);
    const uint32_t *positions = emu_lanes(core, vertical ? ISA_ROW : ISA_COL);
    struct source at_edge = fills ? source_of(core, op->instruction.operands[2].part[0], shared)
                                  : (struct source){middle - offset * (n - 1), UINT32_MAX};
    uint32_t *destination = operand_lanes(core, op, 0), edge = backwards ? 0 : core->n - 1;
    struct guard guard = guard_of(core, op);
    for (size_t pe = 0; pe < core->pes; pe += WIDTH) {
        vector is_edge = (vector)(load(positions + pe) == edge);
        store_where_on(destination + pe,
                       blend(is_edge, read_source(at_edge, pe), load(middle + offset + pe)), guard,
                       pe);
    }
    return true;
}

// Gives each PE the value for its row or column.
INLINE void write_lines(struct emu_core *core, const struct emu_op *op, const uint32_t *values,
                        size_t n) {
    bool along_row = isa_suffix_of(&op->instruction)->first == ISA_ALONG_ROW;
    uint32_t *destination = operand_lanes(core, op, 0);
    struct guard guard = guard_of(core, op);
    for (size_t row = 0, pe = 0; row < n; row++)
        for (size_t column = 0; column < n; column += WIDTH, pe += WIDTH)
            store_where_on(destination + pe, along_row ? splat(values[row]) : load(values + column),
                           guard, pe);
}

INLINE void spread_lines(struct emu_core *core, const struct emu_op *op, uint32_t n) {
    bool along_row = isa_suffix_of(&op->instruction)->first == ISA_ALONG_ROW;
    uint32_t index = scalar_operand(core, op, 2) & (n - 1), values[ISA_MAX_SIDE];
    const uint32_t *source = operand_lanes(core, op, 1);
    for (uint32_t line = 0; along_row && line < n; line++)
        values[line] = source[line * n + index];
    for (uint32_t line = 0; !along_row && line < n; line += WIDTH)
        store(values + line, load(source + index * n + line));
    write_lines(core, op, values, n);
}

// The smallest array has its own copy, without loops.
static bool spread(struct emu_core *core, const struct emu_op *op) {
    if (core->n < WIDTH)
        return emu_reference_handler(&op->instruction)(core, op);
    if (core->n == WIDTH)
        spread_lines(core, op, WIDTH);
    else
        spread_lines(core, op, core->n);
    return true;
}

INLINE vector combine(enum isa_function function, vector a, vector b) {
    const uint32_t sign = 1u << 31;
    switch (function) {
    case ISA_FUNCTION_add:
        return a + b;
    case ISA_FUNCTION_min:
        return least(a ^ sign, b ^ sign) ^ sign;
    case ISA_FUNCTION_max:
        return greatest(a ^ sign, b ^ sign) ^ sign;
    case ISA_FUNCTION_minu:
        return least(a, b);
    case ISA_FUNCTION_maxu:
        return greatest(a, b);
    case ISA_FUNCTION_and:
        return a & b;
    case ISA_FUNCTION_or:
        return a | b;
    default:
        return a ^ b;
    }
}

static uint32_t identity_of(enum isa_function function) {
    if (function == ISA_FUNCTION_min || function == ISA_FUNCTION_max)
        return (uint32_t)INT32_MAX + (function == ISA_FUNCTION_max);
    return function == ISA_FUNCTION_minu || function == ISA_FUNCTION_and ? UINT32_MAX : 0;
}

// Works through the array in 8 x 8 squares, transposed first when the reduction is along rows.
INLINE void reduce_lines(struct emu_core *core, const struct emu_op *op, enum isa_function function,
                         size_t n) {
    bool along_row = isa_suffix_of(&op->instruction)->first == ISA_ALONG_ROW;
    const uint32_t *source = operand_lanes(core, op, 1);
    struct guard guard = guard_of(core, op);
    vector identity = splat(identity_of(function));
    uint32_t values[ISA_MAX_SIDE];
    for (size_t line = 0; line < n; line += WIDTH) {
        vector total = identity;
        for (size_t along = 0; along < n; along += WIDTH) {
            vector square[WIDTH];
            for (size_t i = 0; i < WIDTH; i++) {
                size_t pe = along_row ? (line + i) * n + along : (along + i) * n + line;
                square[i] = blend(on_mask(guard, pe), load(source + pe), identity);
            }
            if (along_row)
                transpose(square);
            for (size_t i = 0; i < WIDTH; i++)
                total = combine(function, total, square[i]);
        }
        store(values + line, total);
    }
    write_lines(core, op, values, n);
}

#define REDUCTIONS(X) X(add) X(min) X(max) X(minu) X(maxu) X(and) X(or) X(xor)

#define X(name)                                                                                    \
    static bool reduce_##name(struct emu_core *core, const struct emu_op *op) {                    \
        if (core->n < WIDTH)                                                                       \
            return emu_reference_handler(&op->instruction)(core, op);                              \
        if (core->n == WIDTH)                                                                      \
            reduce_lines(core, op, ISA_FUNCTION_##name, WIDTH);                                    \
        else                                                                                       \
            reduce_lines(core, op, ISA_FUNCTION_##name, core->n);                                  \
        return true;                                                                               \
    }
REDUCTIONS(X)
#undef X

static emu_handler *const reductions[ISA_FUNCTIONS] = {
#define X(name) [ISA_FUNCTION_##name] = reduce_##name,
    REDUCTIONS(X)
#undef X
};

emu_handler *VARIANT(choose_exchange)(const struct isa_instruction *instruction) {
    static emu_handler *const handlers[] = {[ISA_ACTION_VOTE] = vote,
                                            [ISA_ACTION_PICK] = pick,
                                            [ISA_ACTION_NEIGHBOUR] = neighbour,
                                            [ISA_ACTION_SPREAD] = spread};
    enum isa_action action = instruction->form->action;
    return action == ISA_ACTION_REDUCE ? reductions[isa_suffix_of(instruction)->second]
                                       : handlers[action];
}
