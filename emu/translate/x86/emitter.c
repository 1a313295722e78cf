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

void x86_emit(struct x86_emitter *emitter, ZydisMnemonic mnemonic, const x86_operand *operands,
              size_t count) {
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .allowed_encodings = ZYDIS_ENCODABLE_ENCODING_LEGACY |
                                                        ZYDIS_ENCODABLE_ENCODING_VEX,
                                   .mnemonic = mnemonic,
                                   .operand_count = (ZyanU8)count};
    for (size_t i = 0; i < count; i++)
        request.operands[i] = operands[i];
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
