// The fast engine's instruction handlers. Every file in this folder is compiled for AVX-512, for
// AVX2, and for any host. A handler takes the usual case, and leaves anything that might trap to
// the reference engine.
#ifndef EMU_FAST_SIMD_HANDLERS_H
#define EMU_FAST_SIMD_HANDLERS_H

#include "emu/footprint.h"

emu_engine_chooser emu_choose_handler_avx512, emu_choose_handler_avx2, emu_choose_handler_portable;
extern const struct emu_counting emu_counting_avx512, emu_counting_avx2, emu_counting_portable;

#if defined EMU_FOR_AVX512
#define VARIANT(name) emu_##name##_avx512
#elif defined EMU_FOR_X86
#define VARIANT(name) emu_##name##_avx2
#else
#define VARIANT(name) emu_##name##_portable
#endif

emu_handler_chooser VARIANT(choose_arithmetic), VARIANT(choose_exchange), VARIANT(choose_lrm),
    VARIANT(choose_tile), VARIANT(choose_broadcast_mac), VARIANT(choose_lrm_mac),
    VARIANT(choose_float_mac);
emu_handler VARIANT(scalar_access), VARIANT(broadcast), VARIANT(gather), VARIANT(scatter),
    VARIANT(assertion);

#endif
