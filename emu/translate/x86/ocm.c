// Quick checks of OCM addresses, and a slice's dense tiles and gathers. Whatever lies in a guarded
// window goes to its handler, which looks at the transfers one by one.
#include "emu/translate/x86/slice.h"

static x86_operand window_field(enum emu_channel_name channel, size_t field) {
    return x86_memory(4, CORE,
                      (int64_t)(offsetof(struct emu_core, guarded) +
                                channel * sizeof(struct emu_window) + field));
}

#define WINDOW(channel, field) window_field(channel, offsetof(struct emu_window, field))

static x86_operand traffic_of(const struct emu_op *op) {
    return op->schedule.writes_ocm ? CORE_FIELD(state.traffic.ocm_write)
                                   : CORE_FIELD(state.traffic.ocm_read);
}

// The bytes from EDX on meet the window if the last of them lies in it, or less than their length
// past its end. One aligned element lies wholly in it or out of it.
static void check_window(struct translation *translation, struct detour *detour,
                         enum emu_channel_name channel, uint32_t bytes) {
    struct x86_emitter *out = &translation->emitter;
    x86_operand limit = WINDOW(channel, bytes);
    if (bytes > 4) {
        EMIT(out, MOV, REG(EAX), limit);
        EMIT(out, ADD, REG(EAX), IMM(bytes - 1));
        limit = REG(EAX);
    }
    EMIT(out, LEA, REG(ECX), x86_memory(8, ZYDIS_REGISTER_RDX, bytes - 1));
    EMIT(out, SUB, REG(ECX), WINDOW(channel, start));
    EMIT(out, CMP, REG(ECX), limit);
    x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JB);
}

void x86_check_ocm_run(struct translation *translation, struct detour *detour,
                       const struct emu_op *op, uint32_t bytes) {
    struct x86_emitter *out = &translation->emitter;
    const struct isa_operand *address = &op->instruction.operands[!op->schedule.writes_ocm];
    x86_operand base = x86_scalar(translation, address->part[0]);
    x86_operand offset = x86_scalar(translation, address->part[1]);
    EMIT(out, MOV, REG(EDX), base);
    if (offset.type == ZYDIS_OPERAND_TYPE_REGISTER || offset.imm.s != 0)
        EMIT(out, ADD, REG(EDX), offset);
    if (size_of(op) > 1) {
        EMIT(out, TEST, REG(DL), IMM(size_of(op) - 1));
        x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JNZ);
    }
    EMIT(out, CMP, REG(RDX), IMM((int64_t)translation->core->ocm_bytes - bytes));
    x86_detour_if(translation, detour, ZYDIS_MNEMONIC_JNLE);
    check_window(translation, detour, EMU_DMA_IN, bytes);
    if (op->schedule.writes_ocm)
        check_window(translation, detour, EMU_DMA_OUT, bytes);
    EMIT(out, ADD, traffic_of(op), IMM(bytes));
}

static x86_operand xmm(unsigned host) {
    return x86_register(ZYDIS_REGISTER_XMM0 + host);
}

static x86_operand tile_slice(const struct emu_op *op) {
    return x86_indexed((uint16_t)(SLICE_PES * size_of(op)), OCM, ZYDIS_REGISTER_RDX, 1, 0);
}

unsigned x86_tile_load(struct slice *slice, const struct emu_op *op) {
    static const ZydisMnemonic widenings[][2] = {
        [1] = {ZYDIS_MNEMONIC_VPMOVZXBD, ZYDIS_MNEMONIC_VPMOVSXBD},
        [2] = {ZYDIS_MNEMONIC_VPMOVZXWD, ZYDIS_MNEMONIC_VPMOVSXWD},
        [4] = {ZYDIS_MNEMONIC_VMOVDQU, ZYDIS_MNEMONIC_VMOVDQU}};
    struct x86_emitter *out = &slice->translation->emitter;
    unsigned result = slice_scratch(slice);
    EMIT_AS(out, widenings[size_of(op)][has_signed_element(op)], ymm(result), tile_slice(op));
    EMIT(out, ADD, REG(RDX), IMM(SLICE_PES * size_of(op)));
    return result;
}

// The host's packing saturates, so the high bits go first.
void x86_tile_store(struct slice *slice, const struct emu_op *op) {
    struct x86_emitter *out = &slice->translation->emitter;
    unsigned value = slice_read(slice, op->instruction.operands[1].part[0]);
    if (size_of(op) == 4) {
        EMIT(out, VMOVDQU, tile_slice(op), ymm(value));
    } else {
        unsigned low = slice_extract(slice, value, 0, 8u * size_of(op), false);
        x86_operand packed = xmm(slice_scratch(slice));
        EMIT(out, VEXTRACTI128, packed, ymm(low), IMM(1));
        EMIT(out, VPACKUSDW, packed, xmm(low), packed);
        if (size_of(op) == 1)
            EMIT(out, VPACKUSWB, packed, packed, packed);
        EMIT_AS(out, size_of(op) == 1 ? ZYDIS_MNEMONIC_VMOVQ : ZYDIS_MNEMONIC_VMOVDQU,
                tile_slice(op), packed);
    }
    EMIT(out, ADD, REG(RDX), IMM(SLICE_PES * size_of(op)));
}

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
void x86_check_gather(struct translation *translation, struct detour *detour,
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
    if (op->instruction.guard == ISA_ALWAYS)
        EMIT(out, ADD, traffic_of(op), IMM(translation->core->pes * size_of(op)));
}

static void count_guarded_bytes(struct slice *slice, const struct emu_op *op) {
    struct x86_emitter *out = &slice->translation->emitter;
    unsigned count = spare_register(RUN_CHECKS);
    unsigned on = slice_read(slice, (struct isa_value){.reg = op->instruction.guard});
    EMIT(out, VMOVMSKPS, x86_register(count), ymm(on));
    EMIT(out, POPCNT, x86_register(count), x86_register(count));
    if (size_of(op) > 1)
        EMIT(out, SHL, x86_register(count), IMM(size_of(op) / 2));
    EMIT(out, ADD, traffic_of(op), x86_register(x86_wide(count)));
}

// A PE that is off reads address 0. OCM is padded, so the last byte can be read as a word.
unsigned x86_gather(struct slice *slice, const struct emu_op *op, unsigned check) {
    if (op->instruction.guard != ISA_ALWAYS)
        count_guarded_bytes(slice, op);
    return slice_gather(slice, check, OCM, 0, 0);
}
