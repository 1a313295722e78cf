// The fast engine.
#ifndef EMU_FAST_FAST_H
#define EMU_FAST_FAST_H

#include "emu/fast/engines.h"

// As emu_core_run. `code` is the core's.
void emu_fast_run(struct emu_core *core, struct emu_code *code, uint64_t steps);

enum emu_translation { EMU_NOT_TRANSLATING, EMU_TRANSLATING, EMU_TRANSLATOR_GAVE_UP };

// Whether a core's hot blocks have become host code. Only tests can tell the difference.
enum emu_translation emu_fast_translation(const struct emu_core *core);

// Frees all that the engine has learnt about the code.
void emu_fast_forget(struct emu_code *code);

#endif
