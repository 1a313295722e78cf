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

// The last of AVX-512's vectors is kept free, for predicates on their way to and from memory.
static const struct x86_target
    x86_avx2 = {8, 32, ZYDIS_REGISTER_YMM0, ZYDIS_REGISTER_XMM0, 16, false},
    x86_avx512 = {16, 64, ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_YMM0, MOST_VECTORS - 1, true};

#endif
