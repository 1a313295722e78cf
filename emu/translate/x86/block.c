// The frame of a translated block: its entry, calls to handlers, detours, and the way on.
#include "emu/machine/device.h"
#include "emu/translate/x86/translation.h"

#include <string.h>

// Code that lies together shares its constants, and that is enough.
static x86_operand find_constant(struct translation *translation, uint16_t bytes,
                                 const uint32_t words[4]) {
    enum { RECENT = 256 };
    const uint32_t lanes[] = {words[0], words[1], words[2], words[3],
                              words[0], words[1], words[2], words[3]};
    uint32_t(*constants)[8] = translation->tables->constants, *count = translation->constant_count;
    uint32_t slot = *count > RECENT ? *count - RECENT : 0;
    while (slot < *count && memcmp(constants[slot], lanes, sizeof *constants) != 0)
        slot++;
    if (slot == MOST_CONSTANTS)
        translation->emitter.failed = true;
    else if (slot == *count)
        memcpy(constants[(*count)++], lanes, sizeof *constants);
    return x86_memory(bytes, TABLES,
                      (int64_t)(offsetof(struct x86_tables, constants) + slot * sizeof *constants));
}

x86_operand x86_pattern(struct translation *translation, const uint32_t words[4]) {
    return find_constant(translation, 4 * sizeof *words, words);
}

x86_operand x86_constants(struct translation *translation, uint32_t value) {
    const struct x86_target *target = translation->target;
    return find_constant(translation, target->is_avx512 ? sizeof value : target->bytes,
                         (uint32_t[]){value, value, value, value});
}

x86_operand x86_constant(struct translation *translation, uint32_t value) {
    return find_constant(translation, sizeof value, (uint32_t[]){value, value, value, value});
}

x86_operand x86_scalar_in_memory(struct translation *translation, struct isa_value value) {
    uint32_t known;
    return is_known(translation, value, &known) ? x86_constant(translation, known)
                                                : scalar_home(value.reg);
}

static x86_operand entry_of(uint32_t index) {
    return x86_memory(8, TABLES,
                      (int64_t)(offsetof(struct x86_tables, entries) + index * sizeof(void *)));
}

static void leave_if(struct translation *translation, ZydisMnemonic jump) {
    x86_aim(&translation->emitter, x86_jump(&translation->emitter, jump), translation->leave);
}

void x86_call_unchecked(struct translation *translation, uintptr_t function, uint32_t index) {
    struct x86_emitter *out = &translation->emitter;
    EMIT_BARE(out, VZEROUPPER);
    EMIT(out, MOV, REG(RDI), x86_register(CORE));
    EMIT(out, MOV, REG(RSI), IMM((uintptr_t)&translation->ops[index]));
    EMIT(out, MOV, REG(RAX), IMM(function));
    EMIT(out, CALL, REG(RAX));
    x86_forget_scalars(translation);
}

void x86_call(struct translation *translation, uintptr_t function, uint32_t index) {
    struct x86_emitter *out = &translation->emitter;
    x86_call_unchecked(translation, function, index);
    EMIT(out, TEST, REG(AL), REG(AL));
    EMIT(out, MOV, REG(EAX), IMM(index));
    leave_if(translation, ZYDIS_MNEMONIC_JZ);
}

static void call_handler(struct translation *translation, uint32_t index) {
    x86_note_demand(translation, index);
    x86_call(translation, (uintptr_t)translation->ops[index].handler, index);
}

struct detour *x86_open_detour(struct translation *translation, uint32_t first, uint32_t count) {
    struct detour *detour = &translation->detours[translation->detour_count++];
    *detour = (struct detour){.first = first, .count = count};
    return detour;
}

void x86_detour_if(struct translation *translation, struct detour *detour, ZydisMnemonic jump) {
    detour->checks[detour->check_count++] = x86_jump(&translation->emitter, jump);
}

void x86_close_detour(struct translation *translation, struct detour *detour) {
    detour->resume = translation->emitter.size;
    detour->cache = translation->cache;
}

// One failed check sends a whole run to the handlers. A block in which that keeps happening has
// itself forgotten, and is translated again with more caution.
static void lose_patience(struct translation *translation) {
    struct x86_emitter *out = &translation->emitter;
    EMIT(out, MOV, REG(RAX), IMM((uintptr_t)translation->block));
    EMIT(out, SUB, x86_memory(4, ZYDIS_REGISTER_RAX, offsetof(struct emu_block, patience)), IMM(1));
    size_t has_more = x86_jump(out, ZYDIS_MNEMONIC_JNZ);
    EMIT(out, MOV, x86_memory(8, ZYDIS_REGISTER_RAX, offsetof(struct emu_block, native)), IMM(0));
    EMIT(out, MOV, REG(RAX), entry_of(translation->core->code->count)); // which is the way out
    EMIT(out, MOV, entry_of(translation->first), REG(RAX));
    x86_aim_here(out, has_more);
}

// Returns the index of the instruction that stopped the core, or of the one after the last.
static uint32_t run_handlers(struct emu_core *core, const struct emu_op *op,
                             union emu_trail_word *note, uint32_t count) {
    for (; count; count--, op++) {
        if (!op->fixed_demand)
            note++->demand =
                isa_demand(&core->device->machine, &op->instruction, core->state.scalars);
        if (!op->handler(core, op))
            break;
    }
    return (uint32_t)(op - core->code->ops);
}

// This is rare, so short code matters more than quick code.
static void call_handlers(struct translation *translation, uint32_t first, uint32_t count) {
    struct x86_emitter *out = &translation->emitter;
    if (translation->block->patience > 0)
        lose_patience(translation);
    EMIT(out, LEA, REG(RDX), x86_note(translation, first));
    EMIT(out, MOV, REG(ECX), IMM(count));
    x86_call_unchecked(translation, (uintptr_t)run_handlers, first);
    EMIT(out, CMP, REG(EAX), IMM(first + count));
    leave_if(translation, ZYDIS_MNEMONIC_JNZ);
}

static void emit_detour(struct translation *translation, const struct detour *detour) {
    struct x86_emitter *out = &translation->emitter;
    if (detour->check_count == 0)
        return;
    for (unsigned i = 0; i < detour->check_count; i++)
        x86_aim_here(out, detour->checks[i]);
    if (detour->count > 1 || detour->rests_on_guess)
        call_handlers(translation, detour->first, detour->count);
    else
        call_handler(translation, detour->first);
    x86_reload_scalars(translation, &detour->cache);
    x86_aim(out, x86_jump(out, ZYDIS_MNEMONIC_JMP), (int64_t)detour->resume);
}

static void compare_budget(struct translation *translation) {
    EMIT(&translation->emitter, CMP, x86_register(BUDGET),
         IMM(translation->end - translation->first));
}

static void account(struct translation *translation) {
    EMIT(&translation->emitter, ADD, x86_register(TRAIL),
         IMM(translation->trail_words * sizeof(union emu_trail_word)));
    EMIT(&translation->emitter, SUB, x86_register(BUDGET),
         IMM(translation->end - translation->first));
}

void x86_continue_at_eax(struct translation *translation) {
    account(translation);
    EMIT(&translation->emitter, JMP,
         x86_indexed(8, TABLES, ZYDIS_REGISTER_RAX, 8, offsetof(struct x86_tables, entries)));
}

void x86_continue_at(struct translation *translation, uint32_t index) {
    struct x86_emitter *out = &translation->emitter;
    EMIT(out, MOV, REG(EAX), IMM(index));
    if (index == translation->first && !translation->ops[index].breakpoint) {
        x86_carry_scalars(translation);
        account(translation);
        compare_budget(translation);
        x86_aim(out, x86_jump(out, ZYDIS_MNEMONIC_JNB), (int64_t)translation->next_turn);
        leave_if(translation, ZYDIS_MNEMONIC_JMP);
    } else {
        account(translation);
        EMIT(out, JMP, entry_of(index));
    }
}

// Lets the block observer count, if it does so before this instruction. Returns its next stop.
static uint32_t pass_stop(struct translation *translation, uint32_t index) {
    const struct emu_block *block = translation->block;
    uint32_t first = translation->first;
    if (emu_is_stop(block, index - first)) {
        EMIT(&translation->emitter, MOV, REG(EDX),
             IMM(first + emu_uncounted_before(block, index - first)));
        x86_call_unchecked(translation, (uintptr_t)emu_count_through, index);
    }
    do
        index++;
    while (index < translation->end && !emu_is_stop(block, index - first));
    return index;
}

// On entry EAX holds the block's index.
void x86_translate_block(struct translation *translation) {
    struct x86_emitter *out = &translation->emitter;
    compare_budget(translation);
    leave_if(translation, ZYDIS_MNEMONIC_JB);
    x86_load_carried_scalars(translation);
    translation->next_turn = out->size;
    EMIT(out, MOV, x86_memory(8, TRAIL, 0), REG(RAX));

    uint32_t index = translation->first;
    while (index < translation->end && translation->ops[index].kind == EMU_OP_DATA) {
        uint32_t length = x86_translate_simd_run(translation, index, pass_stop(translation, index));
        if (!length && !x86_translate_scalar(translation, index))
            call_handler(translation, index);
        uint32_t next = index + (length ? length : 1);
        x86_note_lrm_writes(translation, index, next);
        index = next;
    }
    if (index < translation->end) {
        pass_stop(translation, index);
        x86_translate_control(translation, index);
    } else {
        x86_continue_at(translation, index);
    }
    for (unsigned i = 0; i < translation->detour_count; i++)
        emit_detour(translation, &translation->detours[i]);
}
