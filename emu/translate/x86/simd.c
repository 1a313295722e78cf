// Turns a run of SIMD instructions into one loop over slices of eight PEs.
//
// All that could trap is checked before the loop. So nothing in a run may change what a later
// instruction's check reads: no scalar changes, nor does a look-up's index. An instruction that
// reaches OCM, where PEs see each other's stores, is a run by itself.
#include "emu/translate/x86/slice.h"

static bool reaches_ocm(const struct emu_op *op) {
    return op->schedule.reads_ocm || op->schedule.writes_ocm;
}

static bool reaches_lrm(const struct emu_op *op) {
    const struct isa_form *form = op->instruction.form;
    return isa_operand_role(form, 0) == ISA_ROLE_LRM || isa_operand_role(form, 1) == ISA_ROLE_LRM;
}

static bool has_slice_code(const struct translation *translation, const struct emu_op *op) {
    const struct isa_form *form = op->instruction.form;
    switch (form->action) {
    case ISA_ACTION_ARITHMETIC:
        return form->simd && x86_has_lane_code(translation, &op->instruction);
    case ISA_ACTION_LRM_LOAD:
    case ISA_ACTION_LRM_STORE:
    case ISA_ACTION_GATHER:
        return !reaches_lrm(op) || x86_may_reach_lrm(translation, op);
    case ISA_ACTION_TABLE_LOAD:
        return x86_has_sound_table(translation, op);
    case ISA_ACTION_TILE_LOAD:
    case ISA_ACTION_TILE_STORE:
        return isa_operand_count(form) == 2 && op->instruction.guard == ISA_ALWAYS;
    default:
        return false;
    }
}

bool x86_needs_check(const struct emu_op *op) {
    return !op->fixed_demand || reaches_ocm(op) || isa_is_lookup(op->instruction.form);
}

// The rows of lanes that the instruction's check reads, unless it reaches OCM.
static uint64_t checked_rows(const struct emu_op *op) {
    const struct isa_instruction *instruction = &op->instruction;
    return isa_is_lookup(instruction->form)
               ? row_bit(instruction->operands[2].part[0].reg) | row_bit(instruction->guard)
               : 0;
}

uint32_t x86_simd_run_length(const struct translation *translation, uint32_t index) {
    uint32_t end = index, checks = 0;
    for (uint64_t written = 0; end < translation->end; end++) {
        const struct emu_op *op = &translation->ops[end];
        if (!has_slice_code(translation, op) || (written & checked_rows(op)) ||
            (checks += x86_needs_check(op)) > RUN_CHECKS)
            break;
        if (reaches_ocm(op))
            return end == index ? 1 : end - index;
        written |= row_bit(op->schedule.registers.written);
    }
    return end - index;
}

static unsigned result_of(struct slice *slice, const struct emu_op *op, unsigned check) {
    switch (op->instruction.form->action) {
    case ISA_ACTION_LRM_LOAD:
        return x86_lrm_load(slice, op, check);
    case ISA_ACTION_LRM_STORE:
        return slice_read(slice, op->instruction.operands[1].part[0]);
    case ISA_ACTION_TABLE_LOAD:
        return x86_look_up(slice, op, check);
    case ISA_ACTION_TILE_LOAD:
        return x86_tile_load(slice, op);
    case ISA_ACTION_GATHER:
        return reaches_lrm(op) ? x86_gather(slice, op, check)
                               : slice_element(slice, op, x86_gather(slice, op, check));
    default:
        return x86_lane_code(slice, &op->instruction);
    }
}

static void translate_one(struct slice *slice, const struct emu_op *op, unsigned check) {
    const struct isa_instruction *instruction = &op->instruction;
    slice->instruction++;
    if (op->schedule.writes_ocm) {
        x86_tile_store(slice, op);
        return;
    }
    unsigned result = result_of(slice, op, check);
    if (isa_operand_role(instruction->form, 0) == ISA_ROLE_LRM) {
        x86_lrm_store(slice, op, check, result);
        return;
    }
    struct isa_value destination = instruction->operands[0].part[0];
    if (instruction->guard != ISA_ALWAYS)
        result = slice_select(slice, instruction->guard, result, slice_read(slice, destination));
    slice_assign(slice, destination.reg, result);
}

// RCX marks the end of the lanes. In LRM, each group of PEs lies far from the last.
static void emit_loop(struct translation *translation, uint32_t first, uint32_t end, bool uses_lrm,
                      uint64_t unstored) {
    struct x86_emitter *out = &translation->emitter;
    const struct emu_core *core = translation->core;
    bool by_groups = uses_lrm && core->pes > EMU_GROUP;
    EMIT(out, MOV, REG(RAX), x86_register(LANES));
    if (uses_lrm)
        EMIT(out, MOV, REG(RDX), CORE_FIELD(lrm));
    int64_t next_group = (int64_t)out->size;
    EMIT(out, LEA, REG(RCX),
         x86_memory(8, ZYDIS_REGISTER_RAX, by_groups ? ROW_BYTES : core->pes * 4));

    int64_t next_slice = (int64_t)out->size;
    struct slice slice = {.translation = translation};
    for (uint32_t index = first, check = 0; index < end; index++) {
        translate_one(&slice, &translation->ops[index], check);
        check += x86_needs_check(&translation->ops[index]);
    }
    slice_flush(&slice, unstored);
    if (uses_lrm)
        EMIT(out, ADD, REG(RDX), IMM(SLICE_BYTES));
    EMIT(out, ADD, REG(RAX), IMM(SLICE_BYTES));
    EMIT(out, CMP, REG(RAX), REG(RCX));
    x86_aim(out, x86_jump(out, ZYDIS_MNEMONIC_JNZ), next_slice);

    if (!by_groups)
        return;
    EMIT(out, ADD, REG(RDX), IMM(core->lrm_bytes * EMU_GROUP - ROW_BYTES));
    EMIT(out, LEA, REG(RCX), x86_memory(8, LANES, core->pes * 4));
    EMIT(out, CMP, REG(RAX), REG(RCX));
    x86_aim(out, x86_jump(out, ZYDIS_MNEMONIC_JNZ), next_group);
}

static void emit_check(struct translation *translation, struct detour *detour, uint32_t index,
                       unsigned check) {
    const struct emu_op *op = &translation->ops[index];
    if (op->instruction.form->cost == ISA_COST_TILE) {
        x86_check_ocm_run(translation, detour, op, translation->core->pes * size_of(op));
        return;
    }
    x86_forget_scalars(translation); // the spare registers are the loop's now
    if (!op->fixed_demand)
        x86_check_lrm_address(translation, detour, index, check);
    if (isa_is_lookup(op->instruction.form))
        x86_check_indices(translation, detour, op, check);
    else if (reaches_ocm(op))
        x86_check_gather(translation, detour, op, check);
}

void x86_translate_simd_run(struct translation *translation, uint32_t index, uint32_t length,
                            uint64_t unstored) {
    struct detour *detour = x86_open_detour(translation, index, length);
    bool uses_lrm = false;
    for (uint32_t i = index, check = 0; i < index + length; i++) {
        const struct emu_op *op = &translation->ops[i];
        uses_lrm |= reaches_lrm(op);
        if (x86_needs_check(op))
            emit_check(translation, detour, i, check++);
    }
    emit_loop(translation, index, index + length, uses_lrm, unstored);
    x86_close_detour(translation, detour);
}
