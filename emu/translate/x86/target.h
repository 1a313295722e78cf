// The host's vector unit. The rest of the translator learns the width from here alone.
#ifndef EMU_TRANSLATE_X86_TARGET_H
#define EMU_TRANSLATE_X86_TARGET_H

#include "emu/translate/x86/emitter.h"

struct x86_target {
    uint16_t lanes, bytes;      // of a vector
    ZydisRegister vector, half; // the first register of that size, and of half of it
    unsigned vectors;           // how many of them may hold values
    // AVX-512 has mask registers, and many instructions besides. It can also spread one word of
    // memory over the lanes of an operand.
    bool is_avx512;
};

enum { MOST_VECTORS = 32, MASK_REGISTERS = 8 };

static const struct x86_target x86_avx2 = {
    .lanes = 8,
    .bytes = 32,
    .vector = ZYDIS_REGISTER_YMM0,
    .half = ZYDIS_REGISTER_XMM0,
    .vectors = 16,
};

static const struct x86_target x86_avx512 = {
    .lanes = 16,
    .bytes = 64,
    .vector = ZYDIS_REGISTER_ZMM0,
    .half = ZYDIS_REGISTER_YMM0,
    .vectors = MOST_VECTORS - 1, // the last is for predicates on their way to and from memory
    .is_avx512 = true,
};

#endif
