// Quick checks of OCM addresses, and a slice's tiles and gathers. Whatever lies in a guarded
// window goes to its handler, which looks at the transfers one by one.
#include "emu/translate/x86/slice.h"

static x86_operand window_field(enum emu_channel_name channel, size_t field) {
    return x86_memory(4, CORE,
                      (int64_t)(offsetof(struct emu_core, guarded) +
                                channel * sizeof(struct emu_window) + field));
}

#define WINDOW(channel, field) window_field(channel, offsetof(struct emu_window, field))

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
    x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JB);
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
        x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JNZ);
    }
    if (reach.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        EMIT(out, CMP, REG(RDX), IMM(translation->core->ocm_bytes - reach.imm.s));
    } else {
        EMIT(out, LEA, REG(RCX), past_rdx(reach));
        EMIT(out, CMP, REG(RCX), IMM(translation->core->ocm_bytes));
    }
    x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JNL);
    check_window(translation, detour, EMU_DMA_IN, reach);
    if (op->schedule.writes_ocm)
        check_window(translation, detour, EMU_DMA_OUT, reach);
}

// ---- Tiles. A check leaves the address in its spare register, which the loop moves on.

static bool has_row_stride(const struct emu_op *op) {
    return op->instruction.form->operands[2];
}

static x86_operand row_stride(struct translation *translation, const struct emu_op *op) {
    return x86_scalar_in_memory(translation, op->instruction.operands[2].part[0]);
}

// A column stride in a register will probably stay as it is now. The check makes sure.
bool x86_has_adjacent_rows(const struct translation *translation, const struct emu_op *op) {
    const struct isa_instruction *instruction = &op->instruction;
    if (isa_operand_role(instruction->form, op->schedule.writes_ocm) == ISA_ROLE_LRM ||
        (has_row_stride(op) && translation->core->n < SLICE_PES))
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
        x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JNZ);
    }
    if (has_row_stride(op)) {
        EMIT(out, MOV, own, row_stride(translation, op));
        EMIT(out, TEST, own, IMM(size_of(op) - 1));
        x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JNZ);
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

static x86_operand tile_slice(const struct slice *slice, const struct emu_op *op, unsigned check) {
    return x86_indexed((uint16_t)(SLICE_PES * size_of(op)), OCM, x86_wide(spare_register(check)), 1,
                       pes_before(slice, op) * size_of(op));
}

void x86_advance_tile(struct slice *slice, const struct emu_op *op, unsigned check,
                      bool ends_turn) {
    struct translation *translation = slice->translation;
    int64_t pes = pes_before(slice, op) + SLICE_PES;
    if (has_row_stride(op) ? pes == translation->core->n : ends_turn)
        EMIT(&translation->emitter, ADD, x86_register(spare_register(check)),
             has_row_stride(op) ? row_stride(translation, op) : IMM(pes * size_of(op)));
}

unsigned x86_tile_load(struct slice *slice, const struct emu_op *op, unsigned check) {
    static const ZydisMnemonic widenings[][2] = {
        [1] = {ZYDIS_MNEMONIC_VPMOVZXBD, ZYDIS_MNEMONIC_VPMOVSXBD},
        [2] = {ZYDIS_MNEMONIC_VPMOVZXWD, ZYDIS_MNEMONIC_VPMOVSXWD},
        [4] = {ZYDIS_MNEMONIC_VMOVDQU, ZYDIS_MNEMONIC_VMOVDQU}};
    return slice_convert(slice, widenings[size_of(op)][has_signed_element(op)],
                         tile_slice(slice, op, check));
}

// The host's packing saturates, so the high bits go first.
void x86_tile_store(struct slice *slice, const struct emu_op *op, unsigned check) {
    struct x86_emitter *out = &slice->translation->emitter;
    unsigned value = slice_read(slice, op->instruction.operands[1].part[0]);
    if (op->instruction.guard != ISA_ALWAYS)
        value = slice_select(slice, op->instruction.guard, value, x86_tile_load(slice, op, check));
    if (size_of(op) == 4) {
        EMIT(out, VMOVDQU, tile_slice(slice, op, check), ymm(value));
        return;
    }
    unsigned low = slice_extract(slice, value, 0, 8u * size_of(op), false);
    x86_operand packed = xmm(slice_scratch(slice));
    EMIT(out, VEXTRACTI128, packed, ymm(low), IMM(1));
    EMIT(out, VPACKUSDW, packed, xmm(low), packed);
    if (size_of(op) == 1)
        EMIT(out, VPACKUSWB, packed, packed, packed);
    EMIT_AS(out, size_of(op) == 1 ? ZYDIS_MNEMONIC_VMOVQ : ZYDIS_MNEMONIC_VMOVDQU,
            tile_slice(slice, op, check), packed);
}

// ---- Gathers. A check leaves the addresses in its scratch row.

// The host registers of a gather's check. NEAREST is the least distance past the window's start.
enum { BASE, WINDOW_START, ONES, HIGHEST, NEAREST, ALL_BITS, ADDRESS, OFF, LIMIT };

static void note_addresses(struct translation *translation, const struct emu_op *op, unsigned check,
                           int64_t offset) {
    struct x86_emitter *out = &translation->emitter;
    unsigned guard = op->instruction.guard;
    EMIT(out, VPADDD, ymm(ADDRESS), ymm(BASE),
         lanes_at(translation, op->instruction.operands[1].part[0].reg, offset));
    if (guard != ISA_ALWAYS) {
        if (emu_negation(guard))
            EMIT(out, VMOVDQA, ymm(OFF), lanes_at(translation, guard, offset));
        else
            EMIT(out, VPXOR, ymm(OFF), ymm(ONES), lanes_at(translation, guard, offset));
        EMIT(out, VPANDN, ymm(ADDRESS), ymm(OFF), ymm(ADDRESS));
    }
    EMIT(out, VMOVDQA, scratch_at(translation, check, SLICE_BYTES, offset), ymm(ADDRESS));
    EMIT(out, VPMAXUD, ymm(HIGHEST), ymm(HIGHEST), ymm(ADDRESS));
    if (size_of(op) > 1)
        EMIT(out, VPOR, ymm(ALL_BITS), ymm(ALL_BITS), ymm(ADDRESS));
    EMIT(out, VPSUBD, ymm(ADDRESS), ymm(ADDRESS), ymm(WINDOW_START));
    if (guard != ISA_ALWAYS)
        EMIT(out, VPOR, ymm(ADDRESS), ymm(ADDRESS), ymm(OFF));
    EMIT(out, VPMINUD, ymm(NEAREST), ymm(NEAREST), ymm(ADDRESS));
}

// HIGHEST and NEAREST start at their limits, and an address that fails moves one of them.
static void check_gather(struct translation *translation, struct detour *detour,
                         const struct emu_op *op, unsigned check) {
    struct x86_emitter *out = &translation->emitter;
    x86_operand last = x86_constant(translation, translation->core->ocm_bytes - size_of(op));
    EMIT(out, VPBROADCASTD, ymm(BASE),
         x86_scalar_in_memory(translation, op->instruction.operands[1].part[1]));
    EMIT(out, VPBROADCASTD, ymm(WINDOW_START), WINDOW(EMU_DMA_IN, start));
    EMIT(out, VPBROADCASTD, ymm(ONES), x86_constant(translation, UINT32_MAX));
    EMIT(out, VPBROADCASTD, ymm(HIGHEST), last);
    EMIT(out, VPBROADCASTD, ymm(NEAREST), WINDOW(EMU_DMA_IN, bytes));
    EMIT(out, VPXOR, ymm(ALL_BITS), ymm(ALL_BITS), ymm(ALL_BITS));
    x86_visit_slices(translation, op, check, note_addresses);

    EMIT(out, VPBROADCASTD, ymm(LIMIT), x86_constant(translation, size_of(op) - 1u));
    EMIT(out, VPAND, ymm(ALL_BITS), ymm(ALL_BITS), ymm(LIMIT));
    EMIT(out, VPBROADCASTD, ymm(LIMIT), last);
    EMIT(out, VPXOR, ymm(HIGHEST), ymm(HIGHEST), ymm(LIMIT));
    EMIT(out, VPBROADCASTD, ymm(LIMIT), WINDOW(EMU_DMA_IN, bytes));
    EMIT(out, VPXOR, ymm(NEAREST), ymm(NEAREST), ymm(LIMIT));
    EMIT(out, VPOR, ymm(ALL_BITS), ymm(ALL_BITS), ymm(HIGHEST));
    EMIT(out, VPOR, ymm(ALL_BITS), ymm(ALL_BITS), ymm(NEAREST));
    EMIT(out, VPTEST, ymm(ALL_BITS), ymm(ALL_BITS));
    x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JNZ);
}

// A PE that is off reads address 0. OCM is padded, so the last byte can be read as a word.
unsigned x86_gather(struct slice *slice, unsigned check) {
    return slice_gather(slice, check, OCM, 0, 0);
}

// ---- Broadcasts. A check leaves the word at the address in `found`.

void x86_check_ocm(struct translation *translation, struct detour *detour, const struct emu_op *op,
                   unsigned check) {
    if (op->instruction.form->cost == ISA_COST_TILE) {
        check_tile(translation, detour, op, check);
    } else if (op->instruction.form->cost == ISA_COST_RAU) {
        check_gather(translation, detour, op, check);
    } else {
        x86_check_ocm_run(translation, detour, op, IMM(size_of(op) - 1));
        EMIT(&translation->emitter, MOV, REG(EAX), x86_indexed(4, OCM, ZYDIS_REGISTER_RDX, 1, 0));
        EMIT(&translation->emitter, MOV, found_by(check, 0), REG(EAX));
    }
}
