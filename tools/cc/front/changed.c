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

// ---- x + y becomes x if y lies wholly above the bits that are used, and x takes over the notes

enum { DEEPEST_SEARCH = 4, MOST_USERS = 8, WORD_BITS = 64 };

static bool is_sum(LLVMValueRef value) {
    return opcode_of(value) == LLVMAdd || opcode_of(value) == LLVMSub ||
           opcode_of(value) == LLVMOr || opcode_of(value) == LLVMXor;
}

static uint64_t number_in(LLVMValueRef value) {
    bool is_number =
        LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= WORD_BITS;
    return is_number ? LLVMConstIntGetZExtValue(value) : 0;
}

// As far as a glance shows.
static unsigned low_zeros(LLVMValueRef value, int depth) {
    if (number_in(value))
        return (unsigned)__builtin_ctzll(number_in(value));
    if (depth == DEEPEST_SEARCH || !LLVMIsABinaryOperator(value))
        return 0;
    LLVMValueRef second = LLVMGetOperand(value, 1);
    unsigned a = low_zeros(LLVMGetOperand(value, 0), depth + 1), b = low_zeros(second, depth + 1);
    if (opcode_of(value) == LLVMShl)
        return a + (unsigned)(number_in(second) % WORD_BITS);
    return opcode_of(value) == LLVMMul ? a + b : is_sum(value) ? (a < b ? a : b) : 0;
}

// Whether some user keeps only bits below that one. The others may yet turn out to be dead.
static bool has_use_below(LLVMValueRef value, unsigned bit, int depth) {
    unsigned users = 0;
    EACH_USER (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        uint64_t mask = opcode_of(user) == LLVMAnd ? number_in(LLVMGetOperand(user, 1)) : 0;
        if (++users > MOST_USERS)
            return false;
        if ((mask && (bit >= WORD_BITS || !(mask >> bit))) ||
            (opcode_of(user) == LLVMTrunc && LLVMIsAInstruction(user) &&
             LLVMGetTypeKind(LLVMTypeOf(user)) == LLVMIntegerTypeKind &&
             LLVMGetIntTypeWidth(LLVMTypeOf(user)) <= bit) ||
            (depth < DEEPEST_SEARCH && (is_sum(user) || opcode_of(user) == LLVMMul) &&
             has_use_below(user, bit, depth + 1)))
            return true;
    }
    return false;
}

static bool may_lose_a_term(LLVMValueRef value, unsigned kind) {
    (void)kind;
    if (!LLVMIsABinaryOperator(value) || !is_sum(value))
        return false;
    unsigned a = low_zeros(LLVMGetOperand(value, 0), 0), b = low_zeros(LLVMGetOperand(value, 1), 0);
    return (a || b) && has_use_below(value, a > b ? a : b, 0);
}

// ---- An operation is folded into phis, or a shift is pushed up through phis, logic and shifts
//
// The first makes a new phi, which takes over the notes. The second changes constants in place. So
// each such instruction is tagged with the constants that it had.

enum { MOST_CONSTANTS = 16 };

static unsigned tag_kind(const struct compiler *compiler) {
    static const char name[] = "epu.old";
    return LLVMGetMDKindIDInContext(compiler->context, name, sizeof name - 1);
}

static bool takes_shifts(LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return false;
    LLVMOpcode opcode = opcode_of(value);
    return opcode == LLVMPHI || opcode == LLVMShl || opcode == LLVMLShr || is_logic(value);
}

static unsigned list_constants(LLVMValueRef instruction, LLVMValueRef list[MOST_CONSTANTS]) {
    unsigned count = 0;
    for (int i = 0; i < LLVMGetNumOperands(instruction) && count < MOST_CONSTANTS; i++)
        if (LLVMIsAConstantInt(LLVMGetOperand(instruction, (unsigned)i)))
            list[count++] = LLVMGetOperand(instruction, (unsigned)i);
    return count;
}

static bool lacks_any(const LLVMValueRef *list, unsigned count, const LLVMValueRef *wanted,
                      unsigned wanted_count) {
    for (unsigned k = 0; k < wanted_count; k++) {
        unsigned i = 0;
        while (i < count && list[i] != wanted[k])
            i++;
        if (i == count)
            return true;
    }
    return false;
}

// What takes its only operand from such an instruction has changed with it.
static bool has_other_constants(LLVMValueRef value, unsigned kind, int depth) {
    LLVMValueRef tag = takes_shifts(value) ? LLVMGetMetadata(value, kind) : NULL;
    if (!tag)
        return false;
    LLVMValueRef old[MOST_CONSTANTS], now[MOST_CONSTANTS];
    unsigned old_count = LLVMGetMDNodeNumOperands(tag), count = list_constants(value, now);
    LLVMGetMDNodeOperands(tag, old);
    if (lacks_any(now, count, old, old_count) && lacks_any(old, old_count, now, count))
        return true;
    for (int i = 0; depth < DEEPEST_SEARCH && i < LLVMGetNumOperands(value) && i < MOST_USERS;
         i++) {
        LLVMValueRef operand = LLVMGetOperand(value, (unsigned)i);
        if (takes_shifts(operand) && !LLVMGetNextUse(LLVMGetFirstUse(operand)) &&
            has_other_constants(operand, kind, depth + 1))
            return true;
    }
    return false;
}

static bool may_be_folded(LLVMValueRef value, unsigned kind) {
    if (!LLVMIsAPHINode(value) || LLVMGetMetadata(value, kind))
        return has_other_constants(value, kind, 0);
    for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
        if (LLVMIsAConstant(LLVMGetIncomingValue(value, i)))
            return true;
    return false;
}

static void blank_notes_if(struct compiler *compiler,
                           bool (*is_suspect)(LLVMValueRef value, unsigned kind)) {
    unsigned kind = tag_kind(compiler);
    LLVMSetIsNewDbgInfoFormat(compiler->module, false);
    EACH_FUNCTION (function, compiler->module) {
        EACH_INSTRUCTION (note, function) {
            LLVMValueRef wrapped = is_note(note) ? LLVMGetOperand(note, NOTED_VALUE) : NULL;
            if (LLVMIsAValueAsMetadata(wrapped) && is_suspect(LLVMGetOperand(wrapped, 0), kind))
                blank_note(compiler, note);
        }
    }
    LLVMSetIsNewDbgInfoFormat(compiler->module, true);
}

static void tag(struct compiler *compiler, LLVMValueRef instruction, unsigned kind) {
    LLVMValueRef constants[MOST_CONSTANTS];
    LLVMMetadataRef operands[MOST_CONSTANTS];
    unsigned count = list_constants(instruction, constants);
    for (unsigned i = 0; i < count; i++)
        operands[i] = LLVMValueAsMetadata(constants[i]);
    LLVMMetadataRef node = LLVMMDNodeInContext2(compiler->context, operands, count);
    LLVMSetMetadata(instruction, kind, LLVMMetadataAsValue(compiler->context, node));
}

void tag_phis(struct compiler *compiler) {
    unsigned kind = tag_kind(compiler);
    if (compiler->options.optimise)
        blank_notes_if(compiler, may_lose_a_term);
    EACH_FUNCTION (function, compiler->module)
        EACH_INSTRUCTION (instruction, function)
            if (takes_shifts(instruction))
                tag(compiler, instruction, kind);
}

void distrust_new_phis(struct compiler *compiler) {
    blank_notes_if(compiler, may_be_folded);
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
