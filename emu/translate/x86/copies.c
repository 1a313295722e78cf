// Compact copies of look-up tables.
//
// Each PE looks up in its own LRM, which on the host means a cache line for each lane, of a table
// too large for the first cache. But nearly every table was broadcast, and is the same in all PEs.
// One copy of it is then enough, and AVX-512 can look up in that by permutes. AVX2 would
// still load lane by lane, which was measured to gain nothing, so it makes no copies.
//
// A copy is only a guess, which `doubts` keeps honest. Translated code notes there the banks of LRM
// that it writes, and all of them are noted when anything else has run. A look-up that finds its
// table in doubt has it compared and copied again. If that fails, or is needed too often to pay,
// the run takes its detour, and in the end the block is translated without copies.
//
// Where a register has the table's address, the copy follows that register.
#include "emu/machine/device.h"
#include "emu/translate/x86/translation.h"

#include <string.h>

// To compare this many words takes as long as a look-up saves.
enum { WORDS_FOR_A_USE = 16, FIRST_CREDIT = 1024 };

static uint64_t doubt_of(size_t slot) {
    return UINT64_C(1) << (ISA_LRM_BANKS + slot);
}

static x86_operand doubts(void) {
    return x86_memory(8, TABLES, offsetof(struct x86_tables, doubts));
}

static bool is_same_in_all_pes(const struct emu_core *core, uint32_t address, uint32_t words) {
    const uint32_t *first = emu_lrm_row(core, 0, address);
    uint32_t in_group = core->pes < EMU_GROUP ? core->pes : EMU_GROUP;
    for (size_t word = 0; word < words; word++)
        if (memcmp(first + word * EMU_GROUP, first + word * EMU_GROUP + 1,
                   (in_group - 1) * sizeof *first) != 0)
            return false;
    for (uint32_t pe = EMU_GROUP; pe < core->pes; pe += EMU_GROUP)
        if (memcmp(first, emu_lrm_row(core, pe, address), words * EMU_GROUP * sizeof *first) != 0)
            return false;
    return true;
}

// Turns the banks that have been written into the copies that are stale.
static void sort_doubts(struct x86_tables *tables) {
    for (size_t slot = 0; slot < tables->copy_count; slot++)
        if (tables->doubts & tables->copies[slot].doubts)
            tables->doubts |= doubt_of(slot);
    tables->doubts &= ~(uint64_t)ALL_BANKS;
}

static bool renew(const struct emu_core *core, const struct emu_op *op, struct x86_tables *tables,
                  uint32_t slot) {
    struct table_copy *copy = &tables->copies[slot];
    uint32_t address = copy->base == ISA_ZERO ? copy->address : core->state.scalars[copy->base];
    if (copy->credit < 0 || address % 4 || address > core->lrm_bytes - 4 * copy->count)
        return false;
    copy->credit -= 1 + copy->count / WORDS_FOR_A_USE;
    if (!is_same_in_all_pes(core, address, copy->count))
        return false;
    for (uint32_t word = 0; word < copy->count; word++)
        copy->words[word] = *emu_lrm_row(core, 0, address + 4 * word);
    copy->address = address;
    copy->doubts =
        doubt_of(slot) |
        isa_demand(&core->device->machine, &op->instruction, core->state.scalars).banks_read;
    sort_doubts(tables);
    tables->doubts &= ~doubt_of(slot);
    return true;
}

const struct table_copy *x86_find_copy(const struct translation *translation,
                                       const struct emu_op *op, uint32_t address, uint32_t words) {
    struct x86_tables *tables = translation->tables;
    uint8_t base = op->fixed_demand ? ISA_ZERO : op->instruction.operands[1].part[0].reg;
    if (!translation->target->is_avx512 || translation->block->patience <= 0 ||
        words > MOST_COPIED_WORDS || !is_same_in_all_pes(translation->core, address, words))
        return NULL;
    struct table_copy *copy = tables->copies;
    for (; copy < tables->copies + tables->copy_count; copy++)
        if (copy->base == base && copy->count == words &&
            (base != ISA_ZERO || copy->address == address))
            return copy;
    if (tables->copy_count == MOST_COPIES)
        return NULL;
    *copy = (struct table_copy){.base = base,
                                .address = address,
                                .count = words,
                                .doubts = doubt_of(tables->copy_count++),
                                .credit = FIRST_CREDIT};
    tables->doubts |= copy->doubts;
    return copy;
}

#define COPY_FIELD(field)                                                                          \
    x86_memory(sizeof copy->field, TABLES, x86_in_tables(translation, &copy->field))

void x86_check_copy(struct translation *translation, struct detour *detour, uint32_t index,
                    const struct table_copy *copy) {
    struct x86_emitter *out = &translation->emitter;
    size_t slot = (size_t)(copy - translation->tables->copies);
    EMIT(out, ADD, COPY_FIELD(credit), IMM(1));
    EMIT(out, MOV, REG(RAX), COPY_FIELD(doubts));
    EMIT(out, AND, REG(RAX), doubts());
    if (copy->base != ISA_ZERO) {
        EMIT(out, MOV, REG(ECX), scalar_home(copy->base));
        EMIT(out, XOR, REG(ECX), COPY_FIELD(address));
        EMIT(out, OR, REG(RAX), REG(RCX));
    }
    size_t is_sure = x86_jump(out, HOST(JZ));
    EMIT(out, MOV, REG(RDX), x86_register(TABLES));
    EMIT(out, MOV, REG(ECX), IMM(slot));
    x86_call_unchecked(translation, (uintptr_t)renew, index);
    EMIT(out, TEST, REG(AL), REG(AL));
    x86_detour_if(translation, detour, HOST(JZ));
    x86_aim_here(out, is_sure);
    detour->rests_on_guess = true;
}

void x86_note_lrm_writes(struct translation *translation, uint32_t first, uint32_t end) {
    struct x86_emitter *out = &translation->emitter;
    for (uint32_t index = first; index < end; index++) {
        const struct emu_op *op = &translation->ops[index];
        if (!writes_lrm(op) || !translation->target->is_avx512)
            continue;
        x86_operand banks = IMM(op->demand.banks_written);
        if (!op->fixed_demand) {
            int64_t note = x86_note(translation, index).mem.displacement;
            EMIT(out, MOVZX, REG(EAX),
                 x86_memory(2, TRAIL, note + (int64_t)offsetof(struct isa_demand, banks_written)));
            banks = REG(RAX);
        }
        EMIT(out, OR, doubts(), banks);
        EMIT(out, MOV, CORE_FIELD(foresight.known), IMM(EMU_FORESEEN_NOTHING));
    }
}
