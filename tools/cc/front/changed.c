// LLVM sometimes changes or moves a value, and leaves the debugger's notes about it as they were.
// This finds the notes to which that may have happened.
#include "tools/cc/front/front.h"

// ---- An instruction is changed in place if its one user ignores some of its bits

static bool is_logic(LLVMValueRef value) {
    return opcode_of(value) == LLVMAnd || opcode_of(value) == LLVMOr ||
           opcode_of(value) == LLVMXor || opcode_of(value) == LLVMSelect;
}

// Only logic can be changed for the sake of low bits.
bool may_have_changed(LLVMValueRef value) {
    enum { DEEPEST_CHANGE = 6 };
    bool is_all_logic = true;
    for (int depth = 0;
         depth < DEEPEST_CHANGE &&
         (LLVMIsABinaryOperator(value) || LLVMIsASelectInst(value) || LLVMIsACastInst(value));
         depth++) {
        LLVMUseRef use = LLVMGetFirstUse(value);
        if (!use || LLVMGetNextUse(use))
            return false;
        is_all_logic &= is_logic(value);
        value = LLVMGetUser(use);
        LLVMOpcode opcode = opcode_of(value);
        bool is_by_number =
            LLVMGetNumOperands(value) == 2 && LLVMIsAConstantInt(LLVMGetOperand(value, 1));
        if (opcode == LLVMTrunc || (is_by_number && (opcode == LLVMAnd || opcode == LLVMShl)) ||
            (is_by_number && is_all_logic &&
             (opcode == LLVMOr || opcode == LLVMLShr || opcode == LLVMAShr)))
            return true;
    }
    return false;
}

// ---- op(phi(constant, x)) becomes a new phi(op(constant), op(x)), which takes over the notes

static unsigned tag_kind(const struct compiler *compiler) {
    static const char name[] = "epu.old";
    return LLVMGetMDKindIDInContext(compiler->context, name, sizeof name - 1);
}

void tag_phis(struct compiler *compiler) {
    LLVMValueRef tag =
        LLVMMetadataAsValue(compiler->context, LLVMMDNodeInContext2(compiler->context, NULL, 0));
    unsigned kind = tag_kind(compiler);
    EACH_FUNCTION (function, compiler->module)
        EACH_INSTRUCTION (instruction, function)
            if (LLVMIsAPHINode(instruction))
                LLVMSetMetadata(instruction, kind, tag);
}

static bool may_be_folded(LLVMValueRef value, unsigned kind) {
    if (!LLVMIsAPHINode(value) || LLVMGetMetadata(value, kind))
        return false;
    for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
        if (LLVMIsAConstant(LLVMGetIncomingValue(value, i)))
            return true;
    return false;
}

void distrust_new_phis(struct compiler *compiler) {
    unsigned kind = tag_kind(compiler);
    LLVMSetIsNewDbgInfoFormat(compiler->module, false);
    EACH_FUNCTION (function, compiler->module) {
        EACH_INSTRUCTION (note, function) {
            LLVMValueRef wrapped = is_note(note) ? LLVMGetOperand(note, NOTED_VALUE) : NULL;
            if (LLVMIsAValueAsMetadata(wrapped) && may_be_folded(LLVMGetOperand(wrapped, 0), kind))
                blank_note(compiler, note);
        }
    }
    LLVMSetIsNewDbgInfoFormat(compiler->module, true);
}

// ---- Loop rotation moves a short body in front of the loop's test, together with its notes

bool may_run_once_too_often(struct compiler *compiler, LLVMValueRef note) {
    enum { LONGEST_BODY = 64 };
    static const char name[] = "llvm.loop";
    LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(note)), at = end;
    if (!LLVMIsABranchInst(end) || !LLVMIsConditional(end) ||
        !LLVMGetMetadata(end, LLVMGetMDKindIDInContext(compiler->context, name, sizeof name - 1)))
        return false;
    for (int i = 0; i < LONGEST_BODY && at && at != note && at != LLVMGetCondition(end); i++)
        at = LLVMGetPreviousInstruction(at);
    return at == note;
}
