// Which SIMD instructions can share one loop.
//
// All that could trap is checked before the loop. So nothing in a run may change what a later
// instruction's check reads, such as a gather's address or a look-up's table. PEs see each other's
// stores to OCM, so a run that has one reaches OCM nowhere else. Scalar arithmetic among the SIMD
// instructions is put off until after the loop, unless one of them needs its result.
#include "emu/translate/x86/run.h"

uint64_t x86_rows_read(const struct emu_op *op) {
    uint64_t rows = op->instruction.guard == ISA_ALWAYS
                        ? 0
                        : row_bit(op->instruction.guard) | row_bit(op->schedule.registers.written);
    for (unsigned operand = op->instruction.form->operands[0] == ISA_OPERAND_VD ||
                            op->instruction.form->operands[0] == ISA_OPERAND_PD;
         op->instruction.form->operands[operand]; operand++)
        rows |= row_bit(op->instruction.operands[operand].part[0].reg);
    return rows;
}

uint64_t x86_scalars_read(const struct emu_op *op) {
    const struct isa_register_use *use = &op->schedule.registers;
    uint64_t scalars = 0;
    for (unsigned i = 0; i < use->read_count; i++)
        scalars |= use->reads[i] < ISA_SCALAR_REGISTERS ? UINT64_C(1) << use->reads[i] : 0;
    return scalars;
}

static bool has_slice_code(const struct translation *translation, const struct emu_op *op) {
    const struct isa_form *form = op->instruction.form;
    switch (form->action) {
    case ISA_ACTION_ARITHMETIC:
        return form->simd && x86_has_lane_code(form->function);
    case ISA_ACTION_LRM_LOAD:
    case ISA_ACTION_LRM_STORE:
    case ISA_ACTION_GATHER:
        return !reaches_lrm(op) || x86_may_reach_lrm(translation, op);
    case ISA_ACTION_TABLE_LOAD:
        return x86_has_sound_table(translation, op);
    case ISA_ACTION_TILE_LOAD:
    case ISA_ACTION_TILE_STORE:
        return !reaches_lrm(op) &&
               (x86_has_adjacent_rows(translation, op) || x86_may_scatter_tile(translation, op));
    case ISA_ACTION_SCATTER:
    case ISA_ACTION_BROADCAST:
        return !reaches_lrm(op);
    default:
        return is_assertion(op) && x86_rows_read(op);
    }
}

static struct step plan_step(const struct translation *translation, const struct emu_op *op,
                             unsigned check) {
    struct step step = {.op = op, .check = check};
    if (is_look_up(op))
        x86_plan_look_up(translation, &step);
    else if (is_tile(op))
        step.goes_lane_by_lane = !x86_has_adjacent_rows(translation, op);
    else
        step.goes_lane_by_lane = op->instruction.form->cost == ISA_COST_RAU;
    return step;
}

// Whether a check leaves something for the loop.
static bool needs_check(const struct step *step) {
    const struct emu_op *op = step->op;
    return is_look_up(op) ? step->goes_lane_by_lane : !op->fixed_demand || reaches_ocm(op);
}

// The rows of lanes that the instruction's check reads.
static uint64_t checked_rows(const struct step *step) {
    const struct emu_op *op = step->op;
    const struct isa_operand *operands = op->instruction.operands;
    uint64_t guard = row_bit(op->instruction.guard);
    if (is_look_up(op))
        return step->is_bounded ? 0 : row_bit(operands[2].part[0].reg) | guard;
    if (step->goes_lane_by_lane)
        return row_bit(operands[!op->schedule.writes_ocm].part[0].reg) | guard;
    return is_broadcast(op) ? guard : 0;
}

// An assert is checked by its loop, which must change nothing.
static bool runs_alone(const struct translation *translation, const struct emu_op *op) {
    return is_assertion(op) || (reaches_ocm(op) && translation->block->patience <= 0);
}

static bool may_join(const struct run *run, const struct step *step) {
    const struct emu_op *op = step->op;
    bool has_room = run->checks + needs_check(step) <= RUN_CHECKS &&
                    run->look_ups + is_look_up(op) <= RUN_LOOK_UPS;
    bool is_check_too_early =
        (run->rows_written & checked_rows(step)) || (run->writes_lrm && step->copy);
    return has_room && !is_check_too_early && !(run->scalars_written & x86_scalars_read(op)) &&
           !(run->writes_ocm && reaches_ocm(op)) && !(run->reads_ocm && op->schedule.writes_ocm);
}

static void join(struct run *run, const struct step *step) {
    const struct emu_op *op = step->op;
    run->steps[run->count++] = *step;
    run->checks += needs_check(step);
    run->look_ups += is_look_up(op);
    run->writes_lrm |= writes_lrm(op);
    run->uses_lrm |= reaches_lrm(op);
    run->reads_ocm |= op->schedule.reads_ocm;
    run->writes_ocm |= op->schedule.writes_ocm;
    run->rows_written |= row_bit(op->schedule.registers.written);
}

void x86_find_run(const struct translation *translation, uint32_t index, uint32_t end,
                  struct run *run) {
    for (const struct emu_op *op = translation->ops + index; op < translation->ops + end; op++) {
        if (run->count && x86_has_scalar_code(op->instruction.form)) {
            run->scalars_written |= UINT64_C(1) << op->schedule.registers.written;
            continue;
        }
        if (!has_slice_code(translation, op) || (run->count && runs_alone(translation, op)))
            return;
        struct step step = plan_step(translation, op, run->checks);
        if (!may_join(run, &step))
            return;
        join(run, &step);
        if (runs_alone(translation, op))
            return;
    }
}
