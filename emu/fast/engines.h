// What each engine of epu.h comes to on this host.
#ifndef EMU_FAST_ENGINES_H
#define EMU_FAST_ENGINES_H

#include "emu/machine/core.h"

enum { EMU_ENGINES = EPU_ENGINE_INTERPRETER_AVX2 + 1 };

enum emu_vectors {
    EMU_PORTABLE_VECTORS,
    EMU_AVX2,   // with FMA, F16C, BMI2 and POPCNT
    EMU_AVX512, // those, and AVX-512 F, BW, DQ, VL, CD and VNNI
};

// The widest that both the engine and the host allow.
enum emu_vectors emu_engine_vectors(epu_engine engine);

// Whether hot blocks should become host code.
bool emu_engine_translates(epu_engine engine);

emu_engine_chooser *emu_engine_handlers(epu_engine engine);

#endif
