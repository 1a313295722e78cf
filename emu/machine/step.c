#include "emu/machine/step.h"

#include "emu/machine/device.h"

#include <inttypes.h>

void emu_check_cycle_limit(struct emu_core *core) {
    uint64_t limit = core->device->config.max_cycles;
    if (limit && core->state.timing.cycle > limit)
        core->state.status = EMU_OVER_CYCLE_LIMIT;
}

static bool trap_illegal(struct emu_core *core) {
    if (core->state.pc == core->code->count)
        return emu_trap(core, EPU_TRAP_ILLEGAL_JUMP, EMU_SCALAR_UNIT,
                        "ran off the end of the code; is a halt missing?");
    return emu_trap(core, EPU_TRAP_ILLEGAL_INSTRUCTION, EMU_SCALAR_UNIT,
                    "the word 0x%016" PRIx64 " is not an instruction",
                    core->code->program->code[core->state.pc]);
}

static void wait_for_dma(struct emu_core *core, const struct emu_op *op) {
    struct isa_timing *timing = &core->state.timing;
    enum isa_action action = op->instruction.form->action;
    uint32_t keep = isa_operand_scalar(&op->instruction, 0, core->state.scalars);
    if (action != ISA_ACTION_DMA_WAIT_OUT)
        emu_dma_wait(core, EMU_DMA_IN, keep);
    if (action != ISA_ACTION_DMA_WAIT_IN)
        emu_dma_wait(core, EMU_DMA_OUT, keep);
    isa_timing_issue(timing, &op->schedule, op->demand);
}

// The core's own work is waited for first, so DMA is blamed only for what outlasts it.
static void finish_everything(struct emu_core *core, const struct emu_op *op) {
    struct isa_timing *timing = &core->state.timing;
    struct isa_wait wait = isa_timing_wait(timing, &op->schedule, op->demand);
    isa_timing_stall_until(timing, isa_moment_at(timing->cycle + wait.cycles, wait.cause));
    wait_for_dma(core, op);
    core->state.status = op->schedule.cost == ISA_COST_HALT ? EMU_HALTED : EMU_AT_BARRIER;
    emu_check_cycle_limit(core);
}

static bool step_system(struct emu_core *core, const struct emu_op *op) {
    if (!op->instruction.form)
        return trap_illegal(core);
    switch (op->instruction.form->action) {
    case ISA_ACTION_HALT:
    case ISA_ACTION_BARRIER:
        finish_everything(core, op); // pc stays here
        return true;
    case ISA_ACTION_DMA_IN:
    case ISA_ACTION_DMA_OUT:
        if (!emu_dma_start(core, op))
            return false;
        break;
    case ISA_ACTION_REGION:
        emu_region_open(core, op);
        break;
    case ISA_ACTION_END_REGION:
        emu_region_close(core, op);
        break;
    default:
        wait_for_dma(core, op);
    }
    core->state.pc++;
    return true;
}

static bool step_timed(struct emu_core *core, const struct emu_op *op) {
    struct emu_state *state = &core->state;
    struct isa_demand demand =
        op->fixed_demand ? op->demand
                         : isa_demand(&core->device->machine, &op->instruction, state->scalars);
    if (!(op->kind == EMU_OP_DATA ? op->handler(core, op) : emu_control(core, op)))
        return false;
    isa_timing_issue(&state->timing, &op->schedule, demand);
    state->traffic.simd_instructions += op->counts_as_simd;
    if (op->kind == EMU_OP_DATA)
        state->pc++;
    else
        emu_check_cycle_limit(core);
    if (op->is_region_edge)
        emu_regions_follow(core, op);
    return true;
}

void emu_step(struct emu_core *core) {
    const struct emu_op *op = &core->code->ops[core->state.pc];
    EMU_NOTIFY(core->device, before, core, op);
    if (!(op->kind == EMU_OP_SYSTEM ? step_system(core, op) : step_timed(core, op)))
        return;
    core->state.steps++;
    EMU_NOTIFY(core->device, after, core, op);
}
