// Turns a run of SIMD instructions into one loop over slices of the array.
// run.c chooses the instructions, and slice.c keeps their registers in the host's.
#include "emu/translate/x86/run.h"

// Such a tile's address moves on through the loop.
static bool is_adjacent_tile(const struct step *step) {
    return is_tile(step->op) && !step->goes_lane_by_lane;
}

// ---- The loop's body.

static unsigned result_of(struct slice *slice, const struct step *step) {
    const struct emu_op *op = step->op;
    unsigned check = step->check;
    switch (op->instruction.form->action) {
    case ISA_ACTION_LRM_LOAD:
        return x86_lrm_load(slice, op, check);
    case ISA_ACTION_LRM_STORE:
        return slice_read(slice, op->instruction.operands[1].part[0]);
    case ISA_ACTION_TABLE_LOAD:
        return x86_look_up(slice, step);
    case ISA_ACTION_TILE_LOAD:
        return step->goes_lane_by_lane ? slice_element(slice, op, x86_gather(slice, check))
                                       : x86_tile_load(slice, op, check);
    case ISA_ACTION_BROADCAST:
        return slice_element(slice, op,
                             slice_convert(slice, HOST(VPBROADCASTD), found_by(check, 0)));
    case ISA_ACTION_GATHER:
        return reaches_lrm(op) ? x86_gather(slice, check)
                               : slice_element(slice, op, x86_gather(slice, check));
    default:
        return x86_lane_code(slice, &op->instruction);
    }
}

static bool adds_to_total(const struct emu_op *op) {
    return is_assertion(op) ||
           (reaches_ocm(op) && !is_broadcast(op) && op->instruction.guard != ISA_ALWAYS);
}

static void add_to_total(struct slice *slice, const struct emu_op *op) {
    unsigned amount = is_assertion(op) ? x86_failures(slice, &op->instruction)
                                       : slice_constant(slice, size_of(op));
    slice_add_where(slice, op->instruction.guard, slice->total, amount);
}

static void translate_one(struct slice *slice, const struct step *step) {
    const struct emu_op *op = step->op;
    const struct isa_instruction *instruction = &op->instruction;
    slice->instruction++;
    if (adds_to_total(op))
        add_to_total(slice, op);
    if (op->schedule.writes_ocm)
        (step->goes_lane_by_lane ? x86_scatter : x86_tile_store)(slice, op, step->check);
    if (op->schedule.writes_ocm || is_assertion(op))
        return;
    unsigned result = slice_keep_only(slice, result_of(slice, step));
    if (writes_lrm(op)) {
        x86_lrm_store(slice, op, step->check, result);
        return;
    }
    struct isa_value destination = instruction->operands[0].part[0];
    if (instruction->guard != ISA_ALWAYS)
        result = slice_select(slice, instruction->guard, result, slice_read(slice, destination));
    slice_assign(slice, destination.reg, result);
}

static void translate_slice(struct slice *slice, const struct run *run, bool ends_turn) {
    uint64_t wanted[EMU_LONGEST_BLOCK + 1];
    wanted[run->count] = 0;
    for (uint32_t i = run->count; i-- > 0;)
        wanted[i] = (wanted[i + 1] & ~row_bit(run->steps[i].op->schedule.registers.written)) |
                    x86_rows_read(run->steps[i].op);
    for (uint32_t i = 0; i < run->count; i++) {
        const struct emu_op *op = run->steps[i].op;
        uint64_t replaced =
            op->instruction.guard == ISA_ALWAYS ? row_bit(op->schedule.registers.written) : 0;
        slice->rows_wanted = wanted[i + 1] & ~replaced;
        translate_one(slice, &run->steps[i]);
        if (is_adjacent_tile(&run->steps[i]))
            x86_advance_tile(slice, op, run->steps[i].check, ends_turn);
    }
    slice_finish(slice);
}

// ---- The loop.

// A short body is repeated, to spread the loop's own cost. One with a row stride takes whole rows.
static uint32_t slices_in_a_turn(const struct translation *translation, const struct run *run) {
    uint32_t lanes = translation->target->lanes, all = translation->core->pes / lanes;
    uint32_t size = 0, least = 1;
    for (uint32_t i = 0; i < run->count; i++) {
        size += is_look_up(run->steps[i].op) || run->steps[i].goes_lane_by_lane ? 16 : 1;
        if (is_adjacent_tile(&run->steps[i]) && run->steps[i].op->instruction.form->operands[2])
            least = translation->core->n / lanes;
    }
    uint32_t slices = size <= 2 ? 4 : size <= 6 ? 2 : 1;
    return slices > all ? all : slices < least ? least : slices;
}

// Sets up what stays in the host's registers: the total, which gets the first, and a few scalars.
static void start_slices(struct slice *slice, const struct run *run, bool has_total) {
    if (has_total) {
        x86_operand total = xmm(slice->total = slice_pin(slice, slice_scratch(slice)));
        EMIT(&slice->translation->emitter, VPXOR, total, total, total);
    }
    unsigned room = slice->translation->target->vectors - INSTRUCTION_REGISTERS - has_total;
    uint64_t scalars = 0;
    for (uint32_t i = 0; i < run->count; i++)
        if (run->steps[i].op->instruction.form->action == ISA_ACTION_ARITHMETIC)
            scalars |= x86_scalars_read(run->steps[i].op);
    for (; scalars && room; scalars &= scalars - 1, room--)
        slice_pin(slice,
                  slice_read(slice, (struct isa_value){.reg = (uint8_t)__builtin_ctzll(scalars)}));
}

// RCX marks the end of the lanes. In LRM, each group of PEs lies far from the last.
static void emit_loop(struct slice *slice, const struct run *run) {
    struct x86_emitter *out = &slice->translation->emitter;
    const struct emu_core *core = slice->translation->core;
    bool by_groups = run->uses_lrm && core->pes > EMU_GROUP;
    int64_t bytes = slice->translation->target->bytes;
    int64_t turn_bytes = slices_in_a_turn(slice->translation, run) * bytes;
    EMIT(out, MOV, REG(RAX), x86_register(LANES));
    if (run->uses_lrm)
        EMIT(out, MOV, REG(RDX), CORE_FIELD(lrm));
    int64_t next_group = (int64_t)out->size;
    EMIT(out, LEA, REG(RCX),
         x86_memory(8, ZYDIS_REGISTER_RAX, by_groups ? ROW_BYTES : core->pes * 4));

    int64_t next_turn = (int64_t)out->size;
    for (slice->offset = 0; slice->offset < turn_bytes; slice->offset += bytes)
        translate_slice(slice, run, slice->offset + bytes == turn_bytes);
    if (run->uses_lrm)
        EMIT(out, ADD, REG(RDX), IMM(turn_bytes));
    EMIT(out, ADD, REG(RAX), IMM(turn_bytes));
    EMIT(out, CMP, REG(RAX), REG(RCX));
    x86_aim(out, x86_jump(out, HOST(JNZ)), next_turn);

    if (!by_groups)
        return;
    EMIT(out, ADD, REG(RDX), IMM(core->lrm_bytes * EMU_GROUP - ROW_BYTES));
    EMIT(out, LEA, REG(RCX), x86_memory(8, LANES, core->pes * 4));
    EMIT(out, CMP, REG(RAX), REG(RCX));
    x86_aim(out, x86_jump(out, HOST(JNZ)), next_group);
}

// ---- Before and after it.

void x86_visit_slices(struct translation *translation, const struct step *step,
                      slice_visitor *visit) {
    struct x86_emitter *out = &translation->emitter;
    uint32_t pes = translation->core->pes;
    EMIT(out, MOV, REG(RAX), x86_register(LANES));
    int64_t next_group = (int64_t)out->size;
    for (int64_t offset = 0; offset < ROW_BYTES && offset < pes * 4;
         offset += translation->target->bytes)
        visit(translation, step, offset);
    if (pes <= EMU_GROUP)
        return;
    EMIT(out, ADD, REG(RAX), IMM(ROW_BYTES));
    EMIT(out, LEA, REG(RCX), x86_memory(8, LANES, pes * 4));
    EMIT(out, CMP, REG(RAX), REG(RCX));
    x86_aim(out, x86_jump(out, HOST(JNZ)), next_group);
}

static uint32_t index_of(const struct translation *translation, const struct step *step) {
    return (uint32_t)(step->op - translation->ops);
}

// Those that may call a function come first.
static void emit_checks(struct translation *translation, struct detour *detour,
                        const struct run *run) {
    const struct step *end = run->steps + run->count;
    for (const struct step *step = run->steps; step < end; step++)
        if (is_tile(step->op) || is_look_up(step->op))
            x86_note_demand(translation, index_of(translation, step));
    for (const struct step *step = run->steps; step < end; step++)
        if (step->copy)
            x86_check_copy(translation, detour, index_of(translation, step), step->copy);
    if (run->checks)
        x86_forget_scalars(translation); // the spare registers are the loop's now
    for (const struct step *step = run->steps; step < end; step++) {
        const struct emu_op *op = step->op;
        if (!op->fixed_demand && !is_tile(op) && !is_look_up(op))
            x86_check_lrm_address(translation, detour, index_of(translation, step), step->check);
        if (is_look_up(op))
            x86_check_indices(translation, detour, step);
        else if (step->goes_lane_by_lane)
            x86_check_scattered(translation, detour, step);
        else if (reaches_ocm(op))
            x86_check_ocm(translation, detour, op, step->check);
    }
}

// Leaves the sum of the total's lanes in RAX.
static void sum_total(struct slice *slice) {
    struct x86_emitter *out = &slice->translation->emitter;
    x86_operand total = xmm(slice->total), other = xmm(slice->total + 1);
    x86_operand wide = x86_register(ZYDIS_REGISTER_YMM0 + slice->total);
    if (slice->translation->target->is_avx512) {
        x86_operand upper = in_low_half(slice, slice->total + 1);
        EMIT(out, VEXTRACTI64X4, upper, in(slice, slice->total), IMM(1));
        EMIT(out, VPADDD, wide, wide, upper);
    }
    EMIT(out, VEXTRACTI128, other, wide, IMM(1));
    EMIT(out, VPADDD, total, total, other);
    EMIT(out, VPHADDD, total, total, total);
    EMIT(out, VPHADDD, total, total, total);
    EMIT(out, VMOVD, REG(EAX), total);
}

static void count_bytes(struct slice *slice, const struct run *run, bool has_total) {
    struct x86_emitter *out = &slice->translation->emitter;
    x86_operand traffic = x86_traffic(run->writes_ocm);
    uint32_t unguarded = 0;
    for (uint32_t i = 0; i < run->count; i++) {
        const struct emu_op *op = run->steps[i].op;
        if (reaches_ocm(op) && op->instruction.guard == ISA_ALWAYS)
            unguarded += size_of(op) * (is_broadcast(op) ? 1 : slice->translation->core->pes);
        else if (is_broadcast(op))
            EMIT(out, ADD, traffic, x86_register(x86_wide(spare_register(run->steps[i].check))));
    }
    if (unguarded)
        EMIT(out, ADD, traffic, IMM(unguarded));
    if (has_total) {
        sum_total(slice);
        EMIT(out, ADD, traffic, REG(RAX));
    }
}

uint32_t x86_translate_simd_run(struct translation *translation, uint32_t index, uint32_t end) {
    struct run run = {.count = 0};
    x86_find_run(translation, index, end, &run);
    if (run.count == 0)
        return 0;
    end = index_of(translation, &run.steps[run.count - 1]) + 1;
    bool has_total = false;
    for (uint32_t i = 0; i < run.count; i++)
        has_total |= adds_to_total(run.steps[i].op);

    struct detour *detour = x86_open_detour(translation, index, end - index);
    emit_checks(translation, detour, &run);
    struct slice slice = {.translation = translation, .instruction = 1};
    start_slices(&slice, &run, has_total);
    emit_loop(&slice, &run);
    if (is_assertion(run.steps[0].op)) {
        x86_test_vector(translation, in(&slice, slice.total));
        x86_detour_if(translation, detour, HOST(JNZ));
    } else {
        count_bytes(&slice, &run, has_total);
    }
    for (uint32_t i = index; i < end; i++)
        if (!translation->ops[i].instruction.form->simd)
            x86_translate_scalar(translation, i);
    x86_close_detour(translation, detour);
    return end - index;
}
