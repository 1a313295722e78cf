// Stands in for the translator on other processors, and in builds without Zydis.
#include "emu/translate/translator.h"

struct emu_translator *emu_translator_new(struct emu_core *core) {
    (void)core;
    return NULL;
}

void emu_translator_free(struct emu_translator *translator) {
    (void)translator;
}

const void *emu_translate(struct emu_translator *translator, uint32_t first,
                          struct emu_block *block) {
    (void)translator, (void)first, (void)block;
    return NULL;
}

void emu_translator_doubt_lrm(struct emu_translator *translator) {
    (void)translator;
}

void emu_run_native(const struct emu_translator *translator, const void *native,
                    struct emu_batch *batch) {
    (void)translator, (void)native, (void)batch;
}
