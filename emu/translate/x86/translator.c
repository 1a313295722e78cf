// The pages that translated code lives in, and the way into and out of it. A page is writable only
// while code is copied in, and executable only after. Each core has its own, so no thread is
// running in them meanwhile.
#include "emu/translate/translator.h"

#include "emu/fast/engines.h"
#include "emu/machine/device.h"
#include "emu/translate/x86/translation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CODE_BYTES = 64 << 20, BLOCK_BYTES = 512 << 10, PAGE_BYTES = 4096, BLOCK_ALIGNMENT = 32 };

struct emu_translator {
    struct emu_core *core;
    const struct x86_target *target;
    uint8_t *code; // starts with the gate
    size_t used;
    size_t leave; // the place of the gate's way out
    struct x86_tables *tables;
    size_t table_bytes;
    uint32_t constant_count;
    uint8_t *scratch; // BLOCK_BYTES
};

typedef void gate(struct emu_batch *batch, const void *native);

static const void *install(struct emu_translator *translator, const struct x86_emitter *emitter) {
    if (emitter->failed || translator->used + emitter->size > CODE_BYTES)
        return NULL;
    uint8_t *start = translator->code + translator->used;
    size_t skipped = translator->used % PAGE_BYTES;
    if (mprotect(start - skipped, skipped + emitter->size, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    memcpy(start, emitter->bytes, emitter->size);
    if (mprotect(start - skipped, skipped + emitter->size, PROT_READ | PROT_EXEC) != 0)
        return NULL;
    translator->used += (emitter->size + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
    return start;
}

// Seven pushes, the batch last, keep the stack aligned for calls.
static void emit_gate(struct emu_translator *translator, struct x86_emitter *out) {
    static const unsigned saved[] = {CORE, LANES, TRAIL, BUDGET, OCM, TABLES, ZYDIS_REGISTER_RDI};
    const x86_operand trail = x86_memory(8, ZYDIS_REGISTER_RDI, offsetof(struct emu_batch, end));
    const x86_operand budget =
        x86_memory(8, ZYDIS_REGISTER_RDI, offsetof(struct emu_batch, budget));
    for (size_t i = 0; i < ISA_COUNT(saved); i++)
        EMIT(out, PUSH, x86_register(saved[i]));
    EMIT(out, MOV, x86_register(CORE), IMM((uintptr_t)translator->core));
    EMIT(out, MOV, x86_register(TABLES), IMM((uintptr_t)translator->tables));
    EMIT(out, MOV, x86_register(LANES), CORE_FIELD(lanes));
    EMIT(out, MOV, x86_register(OCM), CORE_FIELD(ocm));
    EMIT(out, MOV, x86_register(TRAIL), trail);
    EMIT(out, MOV, x86_register(BUDGET), budget);
    EMIT(out, MOV, REG(EAX), CORE_FIELD(state.pc));
    EMIT(out, JMP, REG(RSI));

    translator->leave = out->size;
    EMIT_BARE(out, VZEROUPPER);
    EMIT(out, MOV, CORE_FIELD(state.pc), REG(EAX));
    EMIT(out, POP, REG(RDI));
    EMIT(out, MOV, trail, x86_register(TRAIL));
    EMIT(out, MOV, budget, x86_register(BUDGET));
    for (size_t i = ISA_COUNT(saved) - 1; i-- > 0;)
        EMIT(out, POP, x86_register(saved[i]));
    EMIT_BARE(out, RET);
}

static bool install_gate(struct emu_translator *translator) {
    translator->scratch = (uint8_t *)translator->tables + translator->table_bytes;
    struct x86_emitter emitter = {.bytes = translator->scratch, .capacity = BLOCK_BYTES};
    emit_gate(translator, &emitter);
    return install(translator, &emitter);
}

// Most of these pages are never touched.
static void *map(size_t bytes, int protection) {
    void *pages = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

struct emu_translator *emu_translator_new(struct emu_core *core) {
    size_t entries = (size_t)core->code->count + 1;
    struct emu_translator *translator = calloc(1, sizeof *translator);
    if (!translator)
        return NULL;
    translator->core = core;
    translator->target =
        emu_engine_vectors(core->device->config.engine) == EMU_AVX512 ? &x86_avx512 : &x86_avx2;
    translator->table_bytes = sizeof(struct x86_tables) + entries * sizeof(const void *);
    translator->tables = map(translator->table_bytes + BLOCK_BYTES, PROT_READ | PROT_WRITE);
    translator->code = map(CODE_BYTES, PROT_NONE);
    if (!translator->tables || !translator->code || !install_gate(translator)) {
        emu_translator_free(translator);
        return NULL;
    }
    for (size_t index = 0; index < entries; index++)
        translator->tables->entries[index] = translator->code + translator->leave;
    return translator;
}

void emu_translator_free(struct emu_translator *translator) {
    if (!translator)
        return;
    if (translator->code)
        munmap(translator->code, CODE_BYTES);
    if (translator->tables)
        munmap(translator->tables, translator->table_bytes + BLOCK_BYTES);
    free(translator);
}

const void *emu_translate(struct emu_translator *translator, uint32_t first,
                          struct emu_block *block) {
    struct translation translation = {
        .emitter = {.bytes = translator->scratch, .capacity = BLOCK_BYTES},
        .target = translator->target,
        .core = translator->core,
        .ops = translator->core->code->ops,
        .block = block,
        .first = first,
        .end = first + block->length,
        .trail_words = 1u + block->demands,
        .leave = (int64_t)translator->leave - (int64_t)translator->used,
        .tables = translator->tables,
        .constant_count = &translator->constant_count};
    x86_translate_block(&translation);
    const void *native = install(translator, &translation.emitter);
    // Other blocks must come to a breakpoint by way of the dispatcher.
    if (native && !translation.ops[first].breakpoint)
        translator->tables->entries[first] = native;
    return native;
}

void emu_translator_doubt_lrm(struct emu_translator *translator) {
    if (translator)
        translator->tables->doubts |= ALL_BANKS;
}

// The gate has no type signature in front of it for clang's sanitizer to find.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
void emu_run_native(const struct emu_translator *translator, const void *native,
                    struct emu_batch *batch) {
    struct emu_foresight *foresight = &translator->core->foresight;
    foresight->is_allowed = true;
    foresight->known = EMU_FORESEEN_NOTHING;
    ((gate *)translator->code)(batch, native);
    foresight->is_allowed = false;
}
