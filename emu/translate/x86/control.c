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

static void branch(struct translation *translation, uint32_t index, uint32_t target) {
    const struct emu_op *op = &translation->ops[index];
    const struct isa_instruction *instruction = &op->instruction;
    ZydisMnemonic condition =
        instruction->form->action == ISA_ACTION_BRANCH_VOTE
            ? x86_vote(translation, isa_suffix_of(instruction)->first,
                       instruction->operands[0].part[0].reg)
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

static void open_loop(struct translation *translation, uint32_t index, uint32_t exit) {
    struct x86_emitter *out = &translation->emitter;
    x86_operand turns =
        x86_scalar(translation, translation->ops[index].instruction.operands[0].part[0]);
    EMIT(out, MOV, REG(EAX), turns);
    EMIT(out, TEST, REG(EAX), REG(EAX));
    size_t has_no_turn = x86_jump(out, ZYDIS_MNEMONIC_JLE);
    EMIT(out, CMP, CORE_FIELD(state.loop_depth), IMM(ISA_LOOP_DEPTH));
    size_t is_too_deep = x86_jump(out, ZYDIS_MNEMONIC_JZ);
    EMIT(out, ADD, CORE_FIELD(state.loop_depth), IMM(1));
    find_innermost_loop(out);
    EMIT(out, MOV, LOOP_FIELD(start), IMM(index + 1));
    EMIT(out, MOV, LOOP_FIELD(exit), IMM(exit));
    EMIT(out, MOV, LOOP_FIELD(turns_left), REG(EAX));
    x86_continue_at(translation, index + 1);
    x86_aim_here(out, has_no_turn);
    x86_continue_at(translation, exit);
    x86_aim_here(out, is_too_deep);
    call_control(translation, index);
}

// Emits the jump that is taken if the innermost loop holds the instruction, and a return ends it.
static size_t jump_if_in_loop(struct x86_emitter *out, uint32_t index) {
    find_innermost_loop(out);
    size_t is_outside[2];
    EMIT(out, TEST, REG(ECX), REG(ECX));
    is_outside[0] = x86_jump(out, ZYDIS_MNEMONIC_JZ);
    EMIT(out, CMP, LOOP_FIELD(start), IMM(index));
    is_outside[1] = x86_jump(out, ZYDIS_MNEMONIC_JNBE);
    EMIT(out, CMP, LOOP_FIELD(exit), IMM(index));
    size_t is_inside = x86_jump(out, ZYDIS_MNEMONIC_JNBE);
    x86_aim_here(out, is_outside[0]);
    x86_aim_here(out, is_outside[1]);
    return is_inside;
}

// A return, or a call through a register. Rotating makes a misaligned address a huge index.
static void go_to_register(struct translation *translation, uint32_t index, unsigned code) {
    struct x86_emitter *out = &translation->emitter;
    bool is_call = translation->ops[index].instruction.form->action == ISA_ACTION_CALL;
    size_t ends_loop = is_call ? 0 : jump_if_in_loop(out, index);
    EMIT(out, MOV, REG(EAX), scalar_home(code));
    EMIT(out, SUB, REG(EAX), IMM(ISA_CODE_BASE));
    EMIT(out, ROR, REG(EAX), IMM(__builtin_ctz(ISA_WORD_BYTES)));
    EMIT(out, CMP, REG(EAX), IMM(translation->core->code->count));
    size_t is_wild = x86_jump(out, ZYDIS_MNEMONIC_JNB);
    if (is_call)
        EMIT(out, MOV, scalar_home(ISA_LR), IMM32(emu_code_address(index + 1)));
    x86_continue_at_eax(translation);
    x86_aim_here(out, is_wild);
    if (!is_call)
        x86_aim_here(out, ends_loop);
    call_control(translation, index);
}

void x86_translate_control(struct translation *translation, uint32_t index) {
    const struct isa_instruction *instruction = &translation->ops[index].instruction;
    enum isa_action action = instruction->form->action;
    unsigned count = isa_operand_count(instruction->form);
    struct isa_value last = instruction->operands[count ? count - 1 : 0].part[0];
    uint32_t target = emu_code_index(last.constant);
    if (action == ISA_ACTION_END_LOOP) {
        end_turn(translation, index);
    } else if (action == ISA_ACTION_RETURN || (action == ISA_ACTION_CALL && !last.is_constant)) {
        go_to_register(translation, index, action == ISA_ACTION_CALL ? last.reg : ISA_LR);
    } else if (!last.is_constant || target >= translation->core->code->count) {
        call_control(translation, index);
    } else if (action == ISA_ACTION_LOOP) {
        open_loop(translation, index, target);
    } else if (action == ISA_ACTION_CALL) {
        EMIT(&translation->emitter, MOV, scalar_home(ISA_LR), IMM32(emu_code_address(index + 1)));
        x86_continue_at(translation, target);
    } else if (action == ISA_ACTION_JUMP) {
        take_jump(translation, index, target);
    } else {
        branch(translation, index, target);
    }
}
