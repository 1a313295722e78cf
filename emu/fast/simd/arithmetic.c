// Arithmetic: the lane functions of isa/lanes.h, in loops that the compiler vectorises.
#include "emu/fast/simd/arithmetic.h"

#include "emu/machine/step.h"
#include "isa/lanes.h"

// The commonest shapes have handlers with the function inlined: unguarded, a in a PE register, and
// c shared by all PEs.
INLINE bool run_directly(struct emu_core *core, const struct emu_op *op,
                         isa_lane_function *function, bool shares_b) {
    const struct isa_operand *operands = op->instruction.operands;
    uint32_t *results = operand_lanes(core, op, 0);
    const uint32_t *a = operand_lanes(core, op, 1), *b = shares_b ? a : operand_lanes(core, op, 2);
    uint32_t shared_b = isa_scalar(core->state.scalars, operands[2].part[0]);
    uint32_t c = isa_scalar(core->state.scalars, operands[3].part[0]);
    const uint32_t *end = a + core->pes;
    do {
        FOR_GROUP(lane) results[lane] = function(a[lane], shares_b ? shared_b : b[lane], c);
        results += EMU_GROUP;
        b += EMU_GROUP;
    } while ((a += EMU_GROUP) < end);
    return true;
}

#define FUNCTION(name)                                                                             \
    static void group_##name(uint32_t *results, const uint32_t *a, const uint32_t *b,              \
                             const uint32_t *c) {                                                  \
        FOR_GROUP(lane) results[lane] = lane_##name(a[lane], b[lane], c[lane]);                    \
    }                                                                                              \
    static bool own_b_##name(struct emu_core *core, const struct emu_op *op) {                     \
        return run_directly(core, op, lane_##name, false);                                         \
    }                                                                                              \
    static bool shared_b_##name(struct emu_core *core, const struct emu_op *op) {                  \
        return run_directly(core, op, lane_##name, true);                                          \
    }                                                                                              \
    static bool scalar_##name(struct emu_core *core, const struct emu_op *op) {                    \
        uint32_t *scalars = core->state.scalars;                                                   \
        const struct isa_operand *operands = op->instruction.operands;                             \
        scalars[operands[0].part[0].reg] = lane_##name(isa_scalar(scalars, operands[1].part[0]),   \
                                                       isa_scalar(scalars, operands[2].part[0]),   \
                                                       isa_scalar(scalars, operands[3].part[0]));  \
        return true;                                                                               \
    }
#include "isa/functions.def"

static const struct {
    group_function *group;
    emu_handler *own_b, *shared_b, *scalar;
} versions[ISA_FUNCTIONS] = {
#define FUNCTION(name) {group_##name, own_b_##name, shared_b_##name, scalar_##name},
#include "isa/functions.def"
};

// One group of a source's values. Those of a scalar are made once, for the first group.
INLINE const uint32_t *group_of(const struct emu_core *core, const struct emu_op *op,
                                unsigned operand, uint32_t pe, uint32_t room[EMU_GROUP]) {
    struct isa_value value = op->instruction.operands[operand].part[0];
    if (!isa_is_per_pe(value.reg)) {
        vector shared = splat(isa_scalar(core->state.scalars, value));
        for (size_t lane = 0; pe == 0 && lane < EMU_GROUP; lane += WIDTH)
            store(room + lane, shared);
        return room;
    }
    const uint32_t *lanes = operand_lanes(core, op, operand) + pe;
    if (!emu_negation(value.reg))
        return lanes;
    FOR_GROUP(lane) room[lane] = ~lanes[lane];
    return room;
}

INLINE void run_groups(struct emu_core *core, const struct emu_op *op, group_function *function,
                       bool is_plain) {
    const struct isa_operand *operands = op->instruction.operands;
    bool has_third = op->instruction.form->operands[3];
    bool to_predicate = isa_is_predicate(operands[0].part[0].reg);
    uint32_t *destination = operand_lanes(core, op, 0);
    _Alignas(vector) uint32_t rooms[3][EMU_GROUP], results[EMU_GROUP];
    uint32_t pe = 0;
    do {
        const uint32_t *a = group_of(core, op, 1, pe, rooms[0]);
        const uint32_t *b = group_of(core, op, 2, pe, rooms[1]);
        const uint32_t *c = has_third ? group_of(core, op, 3, pe, rooms[2]) : b;
        function(is_plain ? destination + pe : results, a, b, c);
        if (is_plain)
            continue;
        struct guard guard = guard_of(core, op);
        for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH) {
            vector result = load(results + lane);
            store_where_on(destination + pe + lane, to_predicate ? (vector)(result != 0) : result,
                           guard, pe + lane);
        }
    } while ((pe += EMU_GROUP) < core->pes);
}

static bool plain(struct emu_core *core, const struct emu_op *op) {
    run_groups(core, op, versions[op->instruction.form->function].group, true);
    return true;
}

static bool general(struct emu_core *core, const struct emu_op *op) {
    enum isa_function function = op->instruction.form->function;
    group_function *divider = VARIANT(dividers)[function];
    run_groups(core, op, divider ? divider : versions[function].group, false);
    return true;
}

// Only one that fails goes PE by PE.
bool VARIANT(assertion)(struct emu_core *core, const struct emu_op *op) {
    _Alignas(vector) uint32_t rooms[2][EMU_GROUP], results[EMU_GROUP];
    struct guard guard = guard_of(core, op);
    vector failed = {0};
    for (uint32_t group = 0; group < core->pes; group += EMU_GROUP) {
        const uint32_t *a = group_of(core, op, 0, group, rooms[0]);
        versions[op->instruction.form->function].group(results, a,
                                                       group_of(core, op, 1, group, rooms[1]), a);
        for (size_t lane = 0; lane < EMU_GROUP && lane < core->pes; lane += WIDTH)
            failed |= (vector)(load(results + lane) == 0) & on_mask(guard, group + lane);
    }
    return !any_bit(failed) || emu_assert(core, op);
}

emu_handler *VARIANT(choose_arithmetic)(const struct isa_instruction *instruction) {
    const struct isa_form *form = instruction->form;
    if (!form->simd)
        return versions[form->function].scalar;
    bool is_plain = instruction->guard == ISA_ALWAYS && form->operands[0] == ISA_OPERAND_VD &&
                    form->cost != ISA_COST_DIVIDE;
    if (!is_plain)
        return general;
    unsigned a = instruction->operands[1].part[0].reg, b = instruction->operands[2].part[0].reg;
    if (!isa_is_per_pe(a) || isa_is_predicate(a) ||
        isa_is_per_pe(instruction->operands[3].part[0].reg))
        return plain;
    return isa_is_per_pe(b) ? versions[form->function].own_b : versions[form->function].shared_b;
}
