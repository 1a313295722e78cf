// The instruction that closes a block. Whatever might end a loop early, or trap, goes to
// emu_control.
#include "emu/machine/step.h"
#include "emu/translate/x86/translation.h"

#define LOOP_FIELD(field)                                                                          \
    x86_indexed(4, CORE, ZYDIS_REGISTER_RCX, 4,                                                    \
                offsetof(struct emu_core, state.loops) + offsetof(struct emu_loop, field))

// Makes LOOP_FIELD refer to the innermost loop.
static void find_innermost_loop(struct x86_emitter *out) {
    EMIT(out, IMUL, REG(ECX), CORE_FIELD(state.loop_depth), IMM(sizeof(struct emu_loop) / 4));
}

static void call_control(struct translation *translation, uint32_t index) {
    x86_call(translation, (uintptr_t)emu_control, index);
    EMIT(&translation->emitter, MOV, REG(EAX), CORE_FIELD(state.pc));
    x86_continue_at_eax(translation);
}

// A jump ends no loop if the innermost one holds both its ends or neither. So it is enough that
// neither bound of that loop lies between them.
static void take_jump(struct translation *translation, uint32_t index, uint32_t target) {
    struct x86_emitter *out = &translation->emitter;
    if (target >= translation->first && target <= index) { // no loop starts inside a block
        x86_continue_at(translation, target);
        return;
    }
    uint32_t low = index < target ? index : target, high = index < target ? target : index;
    find_innermost_loop(out);
    EMIT(out, MOV, REG(EAX), target > index ? LOOP_FIELD(exit) : LOOP_FIELD(start));
    EMIT(out, SUB, REG(EAX), IMM(low + 1));
    EMIT(out, CMP, REG(EAX), IMM(high - low));
    size_t crosses = x86_jump(out, ZYDIS_MNEMONIC_JB);
    x86_continue_at(translation, target);
    x86_aim_here(out, crosses);
    call_control(translation, index);
}

static ZydisMnemonic test_vote(struct translation *translation, const struct emu_op *op) {
    struct x86_emitter *out = &translation->emitter;
    unsigned predicate = op->instruction.operands[0].part[0].reg;
    enum isa_vote vote = isa_suffix_of(&op->instruction)->first;
    // Look for a lane that is set, or for one that is clear.
    bool seeks_clear = (emu_negation(predicate) != 0) != (vote == ISA_VOTE_ALL);
    int64_t row = lane_offset(translation, predicate);
    EMIT(out, VMOVDQA, REG(YMM0), x86_memory(32, LANES, row));
    for (int64_t offset = 32; offset < translation->core->pes * 4; offset += 32)
        EMIT_AS(out, seeks_clear ? ZYDIS_MNEMONIC_VPAND : ZYDIS_MNEMONIC_VPOR, REG(YMM0), REG(YMM0),
                x86_memory(32, LANES, row + offset));
    EMIT(out, VMOVMSKPS, REG(EAX), REG(YMM0));
    EMIT(out, CMP, REG(EAX), IMM(seeks_clear ? 0xff : 0));
    return vote == ISA_VOTE_ANY ? ZYDIS_MNEMONIC_JNZ : ZYDIS_MNEMONIC_JZ;
}

static void branch(struct translation *translation, uint32_t index, uint32_t target) {
    const struct emu_op *op = &translation->ops[index];
    const struct isa_instruction *instruction = &op->instruction;
    ZydisMnemonic condition =
        instruction->form->action == ISA_ACTION_BRANCH_VOTE
            ? test_vote(translation, op)
            : x86_compare(translation, instruction->form->function,
                          instruction->operands[0].part[0], instruction->operands[1].part[0]);
    size_t not_taken = x86_jump_unless(&translation->emitter, condition);
    take_jump(translation, index, target);
    x86_aim_here(&translation->emitter, not_taken);
    x86_continue_at(translation, index + 1);
}

static void end_turn(struct translation *translation, uint32_t index) {
    struct x86_emitter *out = &translation->emitter;
    find_innermost_loop(out);
    EMIT(out, CMP, LOOP_FIELD(exit), IMM(index + 1));
    size_t not_open = x86_jump(out, ZYDIS_MNEMONIC_JNZ);
    EMIT(out, SUB, LOOP_FIELD(turns_left), IMM(1));
    size_t last_turn = x86_jump(out, ZYDIS_MNEMONIC_JZ);
    EMIT(out, MOV, REG(EAX), LOOP_FIELD(start));
    if (translation->carried.held[0] != ISA_REGISTER_CODES) {
        EMIT(out, CMP, REG(EAX), IMM(translation->first));
        size_t elsewhere = x86_jump(out, ZYDIS_MNEMONIC_JNZ);
        x86_continue_at(translation, translation->first);
        x86_aim_here(out, elsewhere);
    }
    x86_continue_at_eax(translation);
    x86_aim_here(out, last_turn);
    EMIT(out, SUB, CORE_FIELD(state.loop_depth), IMM(1));
    x86_continue_at(translation, index + 1);
    x86_aim_here(out, not_open);
    call_control(translation, index);
}

bool x86_may_repeat(const struct translation *translation) {
    const struct isa_instruction *last = &translation->ops[translation->end - 1].instruction;
    bool branches_back = last->form->action == ISA_ACTION_BRANCH &&
                         last->operands[2].part[0].constant == emu_code_address(translation->first);
    return (branches_back || last->form->action == ISA_ACTION_END_LOOP) &&
           !translation->ops[translation->first].breakpoint;
}

unsigned x86_jump_unless_repeating(struct translation *translation, size_t jumps[3]) {
    struct x86_emitter *out = &translation->emitter;
    const struct isa_instruction *instruction = &translation->ops[translation->end - 1].instruction;
    if (instruction->form->action == ISA_ACTION_BRANCH) {
        jumps[0] = x86_jump_unless(out, x86_compare(translation, instruction->form->function,
                                                    instruction->operands[0].part[0],
                                                    instruction->operands[1].part[0]));
        return 1;
    }
    find_innermost_loop(out);
    EMIT(out, CMP, LOOP_FIELD(start), IMM(translation->first));
    jumps[0] = x86_jump(out, ZYDIS_MNEMONIC_JNZ);
    EMIT(out, CMP, LOOP_FIELD(exit), IMM(translation->end));
    jumps[1] = x86_jump(out, ZYDIS_MNEMONIC_JNZ);
    EMIT(out, CMP, LOOP_FIELD(turns_left), IMM(1));
    jumps[2] = x86_jump(out, ZYDIS_MNEMONIC_JZ);
    EMIT(out, SUB, LOOP_FIELD(turns_left), IMM(1));
    return 3;
}

void x86_translate_control(struct translation *translation, uint32_t index) {
    const struct isa_instruction *instruction = &translation->ops[index].instruction;
    enum isa_action action = instruction->form->action;
    unsigned count = isa_operand_count(instruction->form);
    struct isa_value last = instruction->operands[count ? count - 1 : 0].part[0];
    uint32_t target = emu_code_index(last.constant);
    if (action == ISA_ACTION_END_LOOP) {
        end_turn(translation, index);
    } else if (action == ISA_ACTION_LOOP || !last.is_constant ||
               target >= translation->core->code->count) {
        call_control(translation, index);
    } else if (action == ISA_ACTION_CALL) {
        EMIT(&translation->emitter, MOV, scalar_home(ISA_LR), IMM32(emu_code_address(index + 1)));
        x86_continue_at(translation, target);
    } else if (action == ISA_ACTION_JUMP) {
        take_jump(translation, index, target);
    } else {
        branch(translation, index, target);
    }
}
