// Votes, neighbour reads, reductions and spreads. The last three take rows of whole vectors.
#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/operands.h"
#include "emu/machine/step.h"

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

// A neighbour read. Each vector is read before it is written, so the source may be the destination.
struct shift {
    const uint32_t *from;
    uint32_t *to;
    bool fills;
    struct source at_edge; // if it fills
    struct guard guard;
    size_t n;
};

INLINE struct shift shift_of(struct emu_core *core, const struct emu_op *op,
                             uint32_t shared[WIDTH]) {
    return (struct shift){operand_lanes(core, op, 1),
                          operand_lanes(core, op, 0),
                          op->instruction.form->operands[2],
                          source_of(core, op->instruction.operands[2].part[0], shared),
                          guard_of(core, op),
                          core->n};
}

// Hands the vectors of each column on, starting at the edge.
INLINE void shift_columns(struct shift shift, bool is_north) {
    size_t n = shift.n, last_row = n * n - n, step = is_north ? n : -n;
    for (size_t column = 0; column < n; column += WIDTH) {
        size_t pe = column + (is_north ? 0 : last_row),
               far_end = column + (is_north ? last_row : 0);
        vector carried = shift.fills ? read_source(shift.at_edge, pe) : load(shift.from + far_end);
        for (size_t row = 0; row < n; row++, pe += step) {
            vector own = load(shift.from + pe);
            store_where_on(shift.to + pe, carried, shift.guard, pe);
            carried = own;
        }
    }
}

INLINE vector rotated(vector a, bool is_west) {
    return permute(a, (is_west ? LANE_NUMBERS - 1 : LANE_NUMBERS + 1) % WIDTH);
}

// Rotates each vector of a row, and hands the lane that came round on to the next.
INLINE void shift_rows(struct shift shift, bool is_west) {
    const vector outermost = (vector)(LANE_NUMBERS == (is_west ? 0 : WIDTH - 1));
    size_t n = shift.n, last = n - WIDTH, step = is_west ? WIDTH : -(size_t)WIDTH;
    for (size_t row = 0; row < n * n; row += n) {
        size_t pe = row + (is_west ? 0 : last), far_end = row + (is_west ? last : 0);
        vector carried = shift.fills ? read_source(shift.at_edge, pe)
                                     : rotated(load(shift.from + far_end), is_west);
        for (size_t column = 0; column < n; column += WIDTH, pe += step) {
            vector own = rotated(load(shift.from + pe), is_west);
            store_where_on(shift.to + pe, blend(outermost, carried, own), shift.guard, pe);
            carried = own;
        }
    }
}

INLINE void shift_towards(struct shift shift, enum isa_direction direction, size_t n) {
    shift.n = n;
    if (direction == ISA_NORTH || direction == ISA_SOUTH)
        shift_columns(shift, direction == ISA_NORTH);
    else if (direction == ISA_WEST)
        shift_rows(shift, true);
    else
        shift_rows(shift, false);
}

static bool neighbour(struct emu_core *core, const struct emu_op *op) {
    uint32_t shared[WIDTH];
    enum isa_direction direction = isa_suffix_of(&op->instruction)->first;
    if (core->n == WIDTH)
        shift_towards(shift_of(core, op, shared), direction, WIDTH);
    else
        shift_towards(shift_of(core, op, shared), direction, core->n);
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

// The narrowest array has its own copy, without loops.
static bool spread(struct emu_core *core, const struct emu_op *op) {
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

// Works through the array in squares as wide as a vector, transposed first when the reduction is
// along rows.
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
