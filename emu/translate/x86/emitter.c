#include "emu/translate/x86/emitter.h"

#include <string.h>

static void encode(struct x86_emitter *emitter, const ZydisEncoderRequest *request) {
    ZyanUSize length = emitter->capacity - emitter->size;
    if (ZYAN_SUCCESS(
            ZydisEncoderEncodeInstruction(request, emitter->bytes + emitter->size, &length)))
        emitter->size += length;
    else
        emitter->failed = true;
}

static bool is_among(x86_operand operand, ZydisRegister first, ZydisRegister last) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value >= first &&
           operand.reg.value <= last;
}

static bool is_mask(x86_operand operand) {
    return is_among(operand, ZYDIS_REGISTER_K0, ZYDIS_REGISTER_K7);
}

// Whether only AVX-512's encoding, EVEX, can express it.
static bool needs_evex(ZydisMnemonic mnemonic, const x86_operand *operands, size_t count) {
    bool needs = mnemonic == HOST(VPMOVDB) || mnemonic == HOST(VPMOVDW) ||
                 (count > 2 && is_mask(operands[1]) && !is_mask(operands[0]));
    for (size_t i = 0; i < count; i++)
        needs |= is_among(operands[i], ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_ZMM31) ||
                 is_among(operands[i], ZYDIS_REGISTER_YMM16, ZYDIS_REGISTER_YMM31) ||
                 is_among(operands[i], ZYDIS_REGISTER_XMM16, ZYDIS_REGISTER_XMM31);
    return needs;
}

// A mask needs to know the size of a lane, so these have it in their names.
static ZydisMnemonic name_in_evex(ZydisMnemonic mnemonic) {
    static const ZydisMnemonic names[][2] = {{HOST(VMOVDQA), HOST(VMOVDQA32)},
                                             {HOST(VMOVDQU), HOST(VMOVDQU32)},
                                             {HOST(VPAND), HOST(VPANDD)},
                                             {HOST(VPANDN), HOST(VPANDND)},
                                             {HOST(VPOR), HOST(VPORD)},
                                             {HOST(VPXOR), HOST(VPXORD)},
                                             {HOST(VBROADCASTI128), HOST(VBROADCASTI32X4)}};
    for (size_t i = 0; i < ISA_COUNT(names); i++)
        if (names[i][0] == mnemonic)
            return names[i][1];
    return mnemonic;
}

// Zydis wants a mask in every instruction, and K0 stands for none.
static void use_evex(ZydisEncoderRequest *request) {
    x86_operand *operands = request->operands;
    request->allowed_encodings = ZYDIS_ENCODABLE_ENCODING_EVEX;
    request->mnemonic = name_in_evex(request->mnemonic);
    if (!is_mask(operands[1])) {
        memmove(operands + 2, operands + 1, (request->operand_count++ - 1u) * sizeof *operands);
        operands[1] = REG(K0);
    }
    for (size_t i = 2; i < request->operand_count; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && operands[i].mem.size == 4 &&
            request->mnemonic != HOST(VPBROADCASTD))
            request->evex.broadcast = ZYDIS_BROADCAST_MODE_1_TO_16;
}

void x86_emit(struct x86_emitter *emitter, ZydisMnemonic mnemonic, const x86_operand *operands,
              size_t count) {
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .allowed_encodings = ZYDIS_ENCODABLE_ENCODING_LEGACY |
                                                        ZYDIS_ENCODABLE_ENCODING_VEX,
                                   .mnemonic = mnemonic,
                                   .operand_count = (ZyanU8)count};
    for (size_t i = 0; i < count; i++)
        request.operands[i] = operands[i];
    if (needs_evex(mnemonic, operands, count))
        use_evex(&request);
    encode(emitter, &request);
}

size_t x86_jump(struct x86_emitter *emitter, ZydisMnemonic mnemonic) {
    encode(emitter, &(ZydisEncoderRequest){.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                           .mnemonic = mnemonic,
                                           .branch_type = ZYDIS_BRANCH_TYPE_NEAR,
                                           .branch_width = ZYDIS_BRANCH_WIDTH_32,
                                           .operand_count = 1,
                                           .operands = {x86_immediate(0)}});
    return emitter->size;
}

// The lowest bit of the opcode, which stands just before the distance, negates the condition.
size_t x86_jump_unless(struct x86_emitter *emitter, ZydisMnemonic mnemonic) {
    size_t jump = x86_jump(emitter, mnemonic);
    if (!emitter->failed)
        emitter->bytes[jump - sizeof(int32_t) - 1] ^= 1;
    return jump;
}

void x86_aim(struct x86_emitter *emitter, size_t jump, int64_t place) {
    int32_t distance = (int32_t)(place - (int64_t)jump);
    if (!emitter->failed)
        memcpy(emitter->bytes + jump - sizeof distance, &distance, sizeof distance);
}
