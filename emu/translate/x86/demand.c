// Notes in the trail the demands that depend on scalar registers. Working one out takes longer than
// most instructions do, but the same few come up again and again. So they are kept in a table, by
// the instruction and the values of those registers.
#include "emu/machine/device.h"
#include "emu/translate/x86/translation.h"

#define KNOWN(field)                                                                               \
    x86_memory(sizeof(((struct known_demand *)0)->field), ZYDIS_REGISTER_RDX,                      \
               (int64_t)offsetof(struct known_demand, field))

x86_operand x86_note(const struct translation *translation, uint32_t index) {
    int64_t words = 1;
    for (uint32_t before = translation->first; before < index; before++)
        words += !translation->ops[before].fixed_demand;
    return x86_memory(8, TRAIL, words * (int64_t)sizeof(union emu_trail_word));
}

static struct known_demand *learn(const struct emu_core *core, const struct emu_op *op,
                                  struct known_demand *known) {
    uint8_t registers[ISA_MAX_OPERANDS];
    for (unsigned i = isa_demand_registers(&op->instruction, registers); i-- > 0;)
        known->values[i] = core->state.scalars[registers[i]];
    known->address = emu_code_address((uint32_t)(op - core->code->ops));
    known->demand = isa_demand(&core->device->machine, &op->instruction, core->state.scalars);
    return known;
}

// Points RDX at the one entry that could be it.
static void find_entry(struct x86_emitter *out, uint32_t index, const uint8_t *registers,
                       unsigned count) {
    const uint32_t odd_mixer = 0x9e3779b1;
    EMIT(out, MOV, REG(EDX), IMM32(index * odd_mixer));
    for (unsigned i = 0, factor = odd_mixer; i < count; i++) {
        EMIT(out, IMUL, REG(EAX), scalar_home(registers[i]), IMM32(factor *= odd_mixer));
        EMIT(out, ADD, REG(EDX), REG(EAX));
    }
    EMIT(out, SHR, REG(EDX), IMM(32 - KNOWN_DEMAND_BITS));
    EMIT(out, SHL, REG(EDX), IMM(__builtin_ctz(sizeof(struct known_demand))));
    EMIT(out, LEA, REG(RDX),
         x86_indexed(8, TABLES, ZYDIS_REGISTER_RDX, 1, offsetof(struct x86_tables, demands)));
}

void x86_note_demand(struct translation *translation, uint32_t index) {
    struct x86_emitter *out = &translation->emitter;
    uint8_t registers[ISA_MAX_OPERANDS];
    unsigned count = isa_demand_registers(&translation->ops[index].instruction, registers);
    if (count == 0)
        return;
    find_entry(out, index, registers, count);
    EMIT(out, MOV, REG(ECX), KNOWN(address));
    EMIT(out, XOR, REG(ECX), IMM(emu_code_address(index)));
    for (unsigned i = 0; i < count; i++) {
        EMIT(out, MOV, REG(EAX), scalar_home(registers[i]));
        EMIT(out, XOR, REG(EAX), KNOWN(values[i]));
        EMIT(out, OR, REG(ECX), REG(EAX));
    }
    size_t is_known = x86_jump(out, ZYDIS_MNEMONIC_JZ);
    x86_call_unchecked(translation, (uintptr_t)learn, index);
    EMIT(out, MOV, REG(RDX), REG(RAX));
    x86_aim_here(out, is_known);
    EMIT(out, MOV, REG(RAX), KNOWN(demand));
    EMIT(out, MOV, x86_note(translation, index), REG(RAX));
}
