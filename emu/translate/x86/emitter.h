// Appends x86-64 instructions to a buffer, through Zydis's encoder.
#ifndef EMU_TRANSLATE_X86_EMITTER_H
#define EMU_TRANSLATE_X86_EMITTER_H

#include "isa/support/error.h"

#include <Zydis/Encoder.h>

typedef ZydisEncoderOperand x86_operand;

struct x86_emitter {
    uint8_t *bytes;
    size_t size, capacity;
    bool failed; // out of room, or an instruction that does not exist
};

static inline x86_operand x86_register(unsigned name) {
    return (x86_operand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

static inline x86_operand x86_immediate(int64_t value) {
    return (x86_operand){.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value};
}

// `bytes` at base + index x scale + displacement. A scale of 0 means no index.
static inline x86_operand x86_indexed(uint16_t bytes, unsigned base, unsigned index, uint8_t scale,
                                      int64_t displacement) {
    return (x86_operand){
        .type = ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {base, scale ? index : ZYDIS_REGISTER_NONE, scale, displacement, bytes}};
}

static inline x86_operand x86_memory(uint16_t bytes, unsigned base, int64_t displacement) {
    return x86_indexed(bytes, base, ZYDIS_REGISTER_NONE, 0, displacement);
}

// The 64-bit register that holds a 32-bit one.
static inline unsigned x86_wide(unsigned name) {
    return name - ZYDIS_REGISTER_EAX + ZYDIS_REGISTER_RAX;
}

// A register in the place of a fourth operand, which is encoded as an immediate.
static inline x86_operand x86_fourth(x86_operand operand) {
    operand.reg.is4 = true;
    return operand;
}

#define HOST(name) ZYDIS_MNEMONIC_##name
#define REG(name) x86_register(ZYDIS_REGISTER_##name)
#define IMM(value) x86_immediate((int64_t)(value))
#define IMM32(value) x86_immediate((int32_t)(value))

// An instruction may go by its AVX2 name at either width. In AVX-512, a mask register straight
// after the destination says which lanes to write, and a word of memory stands for a vector of
// copies.
void x86_emit(struct x86_emitter *emitter, ZydisMnemonic mnemonic, const x86_operand *operands,
              size_t count);

#define EMIT_AS(emitter, mnemonic, ...)                                                            \
    x86_emit(emitter, mnemonic, (const x86_operand[]){__VA_ARGS__},                                \
             ISA_COUNT(((const x86_operand[]){__VA_ARGS__})))
#define EMIT(emitter, name, ...) EMIT_AS(emitter, ZYDIS_MNEMONIC_##name, __VA_ARGS__)
#define EMIT_BARE(emitter, name) x86_emit(emitter, ZYDIS_MNEMONIC_##name, NULL, 0)

// Emits a jump whose target comes later, and returns the place just after it.
size_t x86_jump(struct x86_emitter *emitter, ZydisMnemonic mnemonic);

// The same, with the opposite of a conditional jump.
size_t x86_jump_unless(struct x86_emitter *emitter, ZydisMnemonic mnemonic);

// Aims such a jump at a place, which may lie before the buffer's start.
void x86_aim(struct x86_emitter *emitter, size_t jump, int64_t place);

static inline void x86_aim_here(struct x86_emitter *emitter, size_t jump) {
    x86_aim(emitter, jump, (int64_t)emitter->size);
}

#endif
