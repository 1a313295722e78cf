// The frame of a translated block: its entry, calls to handlers, detours, and the way on.
#include "emu/translate/x86/translation.h"

x86_operand x86_constant(struct translation *translation, uint32_t value) {
    uint32_t *constants = translation->tables->constants, slot = 0;
    if (value) {
        slot = value * 0x9e3779b1u >> 16;
        while (slot == 0 || (constants[slot] && constants[slot] != value))
            slot = (slot + 1) % CONSTANT_SLOTS;
    }
    if (constants[slot] != value && ++*translation->constant_count > CONSTANT_SLOTS / 2)
        translation->emitter.failed = true;
    else
        constants[slot] = value;
    return x86_memory(4, TABLES, 4 * (int64_t)slot);
}

x86_operand x86_scalar_in_memory(struct translation *translation, struct isa_value value) {
    uint32_t known;
    return is_known(translation, value, &known) ? x86_constant(translation, known)
                                                : scalar_home(value.reg);
}

int64_t x86_note_offset(const struct translation *translation, uint32_t index) {
    int64_t words = 1;
    for (uint32_t before = translation->first; before < index; before++)
        words += !translation->ops[before].fixed_demand;
    return words * (int64_t)sizeof(union emu_trail_word);
}

static void leave_if(struct translation *translation, ZydisMnemonic jump) {
    x86_aim(&translation->emitter, x86_jump(&translation->emitter, jump), translation->leave);
}

void x86_call(struct translation *translation, uintptr_t function, uint32_t index) {
    struct x86_emitter *out = &translation->emitter;
    EMIT_BARE(out, VZEROUPPER);
    EMIT(out, MOV, REG(RDI), x86_register(CORE));
    EMIT(out, MOV, REG(RSI), IMM((uintptr_t)&translation->ops[index]));
    EMIT(out, MOV, REG(RAX), IMM(function));
    EMIT(out, CALL, REG(RAX));
    EMIT(out, TEST, REG(AL), REG(AL));
    EMIT(out, MOV, REG(EAX), IMM(index));
    leave_if(translation, ZYDIS_MNEMONIC_JZ);
    x86_forget_scalars(translation);
}

static void call_handler(struct translation *translation, uint32_t index) {
    const struct emu_op *op = &translation->ops[index];
    if (!op->fixed_demand)
        EMIT(&translation->emitter, LEA, REG(RDX),
             x86_memory(8, TRAIL, x86_note_offset(translation, index)));
    x86_call(translation,
             op->fixed_demand ? (uintptr_t)op->handler : (uintptr_t)emu_run_noting_demand, index);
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

static void emit_detour(struct translation *translation, const struct detour *detour) {
    struct x86_emitter *out = &translation->emitter;
    if (detour->check_count == 0)
        return;
    for (unsigned i = 0; i < detour->check_count; i++)
        x86_aim_here(out, detour->checks[i]);
    for (uint32_t i = 0; i < detour->count; i++)
        call_handler(translation, detour->first + i);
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
        x86_continue_at_eax(translation);
    }
}

// On entry EAX holds the block's index.
void x86_translate_block(struct translation *translation) {
    struct x86_emitter *out = &translation->emitter;
    compare_budget(translation);
    leave_if(translation, ZYDIS_MNEMONIC_JB);
    x86_load_carried_scalars(translation);
    translation->next_turn = out->size;
    EMIT(out, MOV, x86_memory(8, TRAIL, 0), REG(RAX));

    uint32_t index =
        x86_translate_tight_loop(translation) ? translation->end - 1 : translation->first;
    while (index < translation->end && translation->ops[index].kind == EMU_OP_DATA) {
        uint32_t length = x86_simd_run_length(translation, index);
        if (length)
            x86_translate_simd_run(translation, index, length, 0);
        else if (!x86_translate_scalar(translation, index))
            call_handler(translation, index);
        index += length ? length : 1;
    }
    if (index < translation->end)
        x86_translate_control(translation, index);
    else
        x86_continue_at(translation, index);
    for (unsigned i = 0; i < translation->detour_count; i++)
        emit_detour(translation, &translation->detours[i]);
}
