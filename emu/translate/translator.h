// Translates hot blocks to x86-64 with AVX2 or AVX-512. Translated code does what the interpreter
// would, trail included, and jumps straight to other translated blocks while the budget lasts.
#ifndef EMU_TRANSLATE_TRANSLATOR_H
#define EMU_TRANSLATE_TRANSLATOR_H

#include "emu/fast/block.h"

struct emu_translator;

// For one core and its current code. NULL if this build or host cannot translate.
struct emu_translator *emu_translator_new(struct emu_core *core);
void emu_translator_free(struct emu_translator *translator);

// NULL when there is no more room or the host refuses; nothing translated may run after that.
// The code may set the block's `native` back to NULL, and then wants to be translated again.
const void *emu_translate(struct emu_translator *translator, uint32_t first,
                          struct emu_block *block);

// Must be called when anything but translated code may have written LRM. Takes NULL too.
void emu_translator_doubt_lrm(struct emu_translator *translator);

void emu_run_native(const struct emu_translator *translator, const void *native,
                    struct emu_batch *batch);

#endif
