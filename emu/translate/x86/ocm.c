// Quick checks of OCM addresses, and a slice's tiles and broadcasts. Whatever lies in a guarded
// window goes to its handler, which looks at the transfers one by one.
#include "emu/translate/x86/slice.h"

static x86_operand past_rdx(x86_operand distance) {
    return distance.type == ZYDIS_OPERAND_TYPE_IMMEDIATE
               ? x86_memory(8, ZYDIS_REGISTER_RDX, distance.imm.s)
               : x86_indexed(8, ZYDIS_REGISTER_RDX, x86_wide(distance.reg.value), 1, 0);
}

// A run's checks keep the spare registers for themselves.
static x86_operand part_of_address(struct translation *translation, const struct emu_op *op,
                                   unsigned part) {
    struct isa_value value = op->instruction.operands[!op->schedule.writes_ocm].part[part];
    return op->instruction.form->simd && value.reg < ISA_SCALAR_REGISTERS
               ? scalar_home(value.reg)
               : x86_scalar(translation, value);
}

// The bytes from EDX on meet the window if the last of them lies in it, or less than their length
// past its end. One aligned element lies wholly in it or out of it.
static void check_window(struct translation *translation, struct detour *detour,
                         enum emu_channel_name channel, x86_operand reach) {
    struct x86_emitter *out = &translation->emitter;
    x86_operand limit = WINDOW(channel, bytes);
    bool is_fixed = reach.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (!is_fixed || reach.imm.s >= 4) {
        EMIT(out, MOV, REG(EAX), limit);
        EMIT(out, ADD, REG(EAX), reach);
        limit = REG(EAX);
    }
    EMIT(out, LEA, REG(ECX), past_rdx(reach));
    EMIT(out, SUB, REG(ECX), WINDOW(channel, start));
    EMIT(out, CMP, REG(ECX), limit);
    x86_detour_if(translation, detour, HOST(JB));
}

void x86_check_ocm_run(struct translation *translation, struct detour *detour,
                       const struct emu_op *op, x86_operand reach) {
    struct x86_emitter *out = &translation->emitter;
    x86_operand base = part_of_address(translation, op, 0),
                offset = part_of_address(translation, op, 1);
    EMIT(out, MOV, REG(EDX), base);
    if (offset.type != ZYDIS_OPERAND_TYPE_IMMEDIATE || offset.imm.s != 0)
        EMIT(out, ADD, REG(EDX), offset);
    if (size_of(op) > 1) {
        EMIT(out, TEST, REG(DL), IMM(size_of(op) - 1));
        x86_detour_if(translation, detour, HOST(JNZ));
    }
    if (reach.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        EMIT(out, CMP, REG(RDX), IMM(translation->core->ocm_bytes - reach.imm.s));
    } else {
        EMIT(out, LEA, REG(RCX), past_rdx(reach));
        EMIT(out, CMP, REG(RCX), IMM(translation->core->ocm_bytes));
    }
    x86_detour_if(translation, detour, HOST(JNL));
    check_window(translation, detour, EMU_DMA_IN, reach);
    if (op->schedule.writes_ocm)
        check_window(translation, detour, EMU_DMA_OUT, reach);
}

// ---- Tiles. A check leaves the address in its spare register, which the loop moves on.

// With a row stride, a slice is part of one row, or else two whole rows.
enum { SHORTEST_ROW = 8 };

static bool has_row_stride(const struct emu_op *op) {
    return op->instruction.form->operands[2];
}

static x86_operand row_stride(struct translation *translation, const struct emu_op *op) {
    return x86_scalar_in_memory(translation, op->instruction.operands[2].part[0]);
}

// A column stride in a register will probably stay as it is now. The check makes sure.
bool x86_has_adjacent_rows(const struct translation *translation, const struct emu_op *op) {
    const struct isa_instruction *instruction = &op->instruction;
    if (has_row_stride(op) && translation->core->n < SHORTEST_ROW)
        return false;
    return !instruction->form->operands[3] ||
           isa_operand_scalar(instruction, 3, translation->core->state.scalars) == size_of(op);
}

// PEs that are off are checked too, so that they can read like the others. A stride is taken to be
// unsigned, so one that goes backwards fails.
static void check_tile(struct translation *translation, struct detour *detour,
                       const struct emu_op *op, unsigned check) {
    struct x86_emitter *out = &translation->emitter;
    const uint32_t n = translation->core->n;
    x86_operand own = x86_register(spare_register(check)),
                wide = x86_register(x86_wide(own.reg.value));
    unsigned column_stride = op->instruction.operands[3].part[0].reg;
    if (column_stride < ISA_SCALAR_REGISTERS) {
        EMIT(out, CMP, scalar_home(column_stride), IMM(size_of(op)));
        x86_detour_if(translation, detour, HOST(JNZ));
        detour->rests_on_guess = true;
    }
    if (has_row_stride(op)) {
        EMIT(out, MOV, own, row_stride(translation, op));
        EMIT(out, TEST, own, IMM(size_of(op) - 1));
        x86_detour_if(translation, detour, HOST(JNZ));
        EMIT(out, IMUL, wide, wide, IMM(n - 1));
        EMIT(out, ADD, wide, IMM(n * size_of(op) - 1));
    }
    x86_check_ocm_run(translation, detour, op,
                      has_row_stride(op) ? own : IMM(n * n * size_of(op) - 1));
    EMIT(out, MOV, own, REG(EDX));
}

// How many PEs lie between the tile's address and the slice.
static int64_t pes_before(const struct slice *slice, const struct emu_op *op) {
    int64_t in_turn = slice->offset / 4;
    return has_row_stride(op) ? in_turn % slice->translation->core->n : in_turn;
}

static bool has_two_rows(const struct slice *slice, const struct emu_op *op) {
    return has_row_stride(op) && slice->translation->core->n < slice->translation->target->lanes;
}

// How many of a slice's elements lie side by side.
static uint16_t piece_pes(const struct slice *slice, const struct emu_op *op) {
    return slice->translation->target->lanes >> has_two_rows(slice, op);
}

static x86_operand tile_piece(const struct slice *slice, const struct emu_op *op, unsigned check) {
    return x86_indexed((uint16_t)(piece_pes(slice, op) * size_of(op)), OCM,
                       x86_wide(spare_register(check)), 1, pes_before(slice, op) * size_of(op));
}

void x86_advance_tile(struct slice *slice, const struct emu_op *op, unsigned check,
                      bool ends_turn) {
    struct translation *translation = slice->translation;
    int64_t pes = pes_before(slice, op) + piece_pes(slice, op);
    if (has_row_stride(op) ? pes == translation->core->n : ends_turn)
        EMIT(&translation->emitter, ADD, x86_register(spare_register(check)),
             has_row_stride(op) ? row_stride(translation, op) : IMM(pes * size_of(op)));
}

unsigned x86_tile_load(struct slice *slice, const struct emu_op *op, unsigned check) {
    static const ZydisMnemonic widenings[][2] = {[1] = {HOST(VPMOVZXBD), HOST(VPMOVSXBD)},
                                                 [2] = {HOST(VPMOVZXWD), HOST(VPMOVSXWD)},
                                                 [4] = {HOST(VMOVDQU), HOST(VMOVDQU)}};
    struct x86_emitter *out = &slice->translation->emitter;
    ZydisMnemonic widening = widenings[size_of(op)][has_signed_element(op)];
    if (!has_two_rows(slice, op))
        return slice_convert(slice, widening, tile_piece(slice, op, check));
    unsigned first = slice_scratch(slice), second = slice_scratch(slice);
    EMIT_AS(out, widening, in_low_half(slice, first), tile_piece(slice, op, check));
    x86_advance_tile(slice, op, check, false);
    EMIT_AS(out, widening, in_low_half(slice, second), tile_piece(slice, op, check));
    EMIT(out, VINSERTI64X4, in(slice, first), in(slice, first), in_low_half(slice, second), IMM(1));
    return first;
}

// AVX-512 narrows and guards as it stores.
static void store_masked(struct slice *slice, const struct emu_op *op, unsigned check,
                         unsigned value) {
    static const ZydisMnemonic narrowings[] = {
        [1] = HOST(VPMOVDB), [2] = HOST(VPMOVDW), [4] = HOST(VMOVDQU32)};
    struct x86_emitter *out = &slice->translation->emitter;
    bool is_guarded = op->instruction.guard != ISA_ALWAYS, is_split = has_two_rows(slice, op);
    x86_operand mask =
        is_guarded ? in(slice, slice_read(slice, (struct isa_value){.reg = op->instruction.guard}))
                   : REG(K0);
    EMIT_AS(out, narrowings[size_of(op)], tile_piece(slice, op, check), mask,
            is_split ? in_low_half(slice, value) : in(slice, value));
    if (!is_split)
        return;
    x86_operand rest = in_low_half(slice, slice_scratch(slice));
    x86_operand rest_of_mask = is_guarded ? in(slice, slice_scratch_mask(slice)) : mask;
    EMIT(out, VEXTRACTI64X4, rest, in(slice, value), IMM(1));
    if (is_guarded)
        EMIT(out, KSHIFTRW, rest_of_mask, mask, IMM(SHORTEST_ROW));
    x86_advance_tile(slice, op, check, false);
    EMIT_AS(out, narrowings[size_of(op)], tile_piece(slice, op, check), rest_of_mask, rest);
}

// In AVX2, PEs that are off write back what they have read.
static void store_blended(struct slice *slice, const struct emu_op *op, unsigned check,
                          unsigned value) {
    if (op->instruction.guard != ISA_ALWAYS)
        value = slice_select(slice, op->instruction.guard, value, x86_tile_load(slice, op, check));
    x86_operand packed =
        size_of(op) == 4 ? in(slice, value) : xmm(slice_narrow(slice, value, size_of(op)));
    EMIT_AS(&slice->translation->emitter, size_of(op) == 1 ? HOST(VMOVQ) : HOST(VMOVDQU),
            tile_piece(slice, op, check), packed);
}

void x86_tile_store(struct slice *slice, const struct emu_op *op, unsigned check) {
    unsigned value = slice_read(slice, op->instruction.operands[1].part[0]);
    (slice->translation->target->is_avx512 ? store_masked : store_blended)(slice, op, check, value);
}

// ---- Broadcasts. A check leaves the word at the address in `found`.

// Under a guard, its bytes count only if some PE is on. How many do is left in the spare register.
static void check_broadcast(struct translation *translation, struct detour *detour,
                            const struct emu_op *op, unsigned check) {
    struct x86_emitter *out = &translation->emitter;
    x86_check_ocm_run(translation, detour, op, IMM(size_of(op) - 1));
    EMIT(out, MOV, REG(EAX), x86_indexed(4, OCM, ZYDIS_REGISTER_RDX, 1, 0));
    EMIT(out, MOV, found_by(check, 0), REG(EAX));
    if (op->instruction.guard == ISA_ALWAYS)
        return;
    x86_operand bytes = x86_register(spare_register(check));
    EMIT(out, XOR, bytes, bytes);
    x86_vote(translation, ISA_VOTE_ANY, op->instruction.guard);
    EMIT(out, CMOVNZ, bytes, x86_constant(translation, size_of(op)));
}

void x86_check_ocm(struct translation *translation, struct detour *detour, const struct emu_op *op,
                   unsigned check) {
    (is_tile(op) ? check_tile : check_broadcast)(translation, detour, op, check);
}
