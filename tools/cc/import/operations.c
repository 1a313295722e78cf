// LLVM's arithmetic, comparisons, casts and aggregates.
#include "tools/cc/import/import.h"

#define F(name) ISA_FUNCTION_##name

static struct value import_sum(struct importer *importer, LLVMValueRef sum, bool is_disjoint) {
    struct value a = operand_value(importer, sum, 0), b = operand_value(importer, sum, 1);
    if (is_disjoint && (a.count > 1 || a.word[0]->boolean))
        return each_word(importer, F(or), a, b);
    if (a.word[0]->boolean)
        return each_word(importer, F(xor), a, b);
    struct value result = wide_add(importer, a, b);
    struct inst *word = result.word[0];
    if (bits_in(LLVMTypeOf(sum)) == 32 && LLVMIsAInstruction(sum) &&
        word == importer->f->block->last && IS(word, add) && word->args[0] == a.word[0] &&
        word->args[1] == b.word[0]) {
        word->no_wrap = is_disjoint || LLVMGetNSW(sum);
        word->no_unsigned_wrap = is_disjoint || LLVMGetNUW(sum);
    }
    return result;
}

static struct value import_division(struct importer *importer, LLVMValueRef division,
                                    enum isa_function function) {
    bool is_signed = function == F(div) || function == F(rem);
    struct value a = extended_operand(importer, division, 0, is_signed);
    if (a.count > 1)
        fail(importer->compiler, importer->f->place, "division has at most 64 bits on the device");
    return each_word(importer, function, a, extended_operand(importer, division, 1, is_signed));
}

static struct value import_shift(struct importer *importer, LLVMValueRef shift,
                                 enum isa_function function) {
    struct value value = function == F(shl) && bits_in(LLVMTypeOf(shift)) > 1
                             ? operand_value(importer, shift, 0)
                             : extended_operand(importer, shift, 0, function == F(sra));
    return wide_shift(importer, function, value,
                      extended_operand(importer, shift, 1, false).word[0]);
}

static bool is_sign_extended(struct importer *importer, LLVMValueRef comparison, unsigned index) {
    struct value value = operand_value(importer, comparison, index);
    unsigned bits = bits_in(LLVMTypeOf(LLVMGetOperand(comparison, index)));
    return bits > 1 && bits < 32 && sign_bits(value.word[0]) > 32 - bits;
}

static struct value import_comparison(struct importer *importer, LLVMValueRef comparison) {
    static const enum isa_function relations[] = {F(eq),  F(ne), F(gtu), F(geu), F(ltu),
                                                  F(leu), F(gt), F(ge),  F(lt),  F(le)};
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    // Extending the sign keeps the unsigned order too, so it is used where it costs nothing.
    bool is_signed = predicate >= LLVMIntSGT || (is_sign_extended(importer, comparison, 0) &&
                                                 is_sign_extended(importer, comparison, 1));
    struct value a = extended_operand(importer, comparison, 0, is_signed);
    struct value b = extended_operand(importer, comparison, 1, is_signed);
    return one_word(importer, wide_compare(importer, relations[predicate - LLVMIntEQ], a, b));
}

static struct value import_resize(struct importer *importer, LLVMValueRef cast, bool is_signed) {
    LLVMTypeRef from = LLVMTypeOf(LLVMGetOperand(cast, 0)), to = LLVMTypeOf(cast);
    struct value value = bits_in(from) < bits_in(to)
                             ? extended_operand(importer, cast, 0, is_signed)
                             : operand_value(importer, cast, 0);
    return resize(importer, value, words_in(importer, to), is_signed);
}

// The first word of the member that extractvalue or insertvalue names.
static unsigned member_offset(struct importer *importer, LLVMValueRef access) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(access, 0));
    unsigned offset = 0;
    for (unsigned level = 0; level < LLVMGetNumIndices(access); level++) {
        unsigned index = LLVMGetIndices(access)[level];
        if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
            type = LLVMGetElementType(type);
            offset += index * words_in(importer, type);
            continue;
        }
        for (unsigned i = 0; i < index; i++)
            offset += words_in(importer, LLVMStructGetTypeAtIndex(type, i));
        type = LLVMStructGetTypeAtIndex(type, index);
    }
    return offset;
}

static struct value import_insertion(struct importer *importer, LLVMValueRef insertion) {
    struct value whole = operand_value(importer, insertion, 0);
    struct value member = operand_value(importer, insertion, 1);
    whole = resize(importer, whole, whole.count, false);
    for (unsigned i = 0, at = member_offset(importer, insertion); i < member.count; i++)
        whole.word[at + i] = member.word[i];
    return whole;
}

// An undefined value becomes zero, so that all its users see the same.
static struct value import_freeze(struct importer *importer, LLVMValueRef freeze) {
    struct value value = operand_value(importer, freeze, 0);
    value = resize(importer, value, value.count, false);
    for (unsigned i = 0; i < value.count; i++)
        if (value.word[i]->op == OP_UNDEFINED)
            value.word[i] =
                value.word[i]->boolean ? truth(importer->f, false) : constant(importer->f, 0);
    return value;
}

static struct value import_negation(struct importer *importer, LLVMValueRef negation) {
    struct value value = operand_value(importer, negation, 0);
    value = resize(importer, value, value.count, false);
    struct inst **top = &value.word[value.count - 1];
    *top = OPN(importer->f, xor, *top, 1u << (bits_in(LLVMTypeOf(negation)) - 1) % 32);
    return value;
}

static struct value import_binary(struct importer *importer, LLVMValueRef operation,
                                  LLVMOpcode opcode) {
    struct value a = operand_value(importer, operation, 0),
                 b = operand_value(importer, operation, 1);
    bool boolean = a.word[0]->boolean;
    if (opcode == LLVMSub && !boolean)
        return wide_subtract(importer, a, b);
    if (opcode == LLVMMul && !boolean)
        return wide_multiply(importer, a, b);
    return each_word(importer,
                     opcode == LLVMOr                         ? F(or)
                     : opcode == LLVMAnd || opcode == LLVMMul ? F(and)
                                                              : F(xor),
                     a, b);
}

static struct value import_words(struct importer *importer, LLVMValueRef operation) {
    struct function *f = importer->f;
    LLVMOpcode opcode = opcode_of(operation);
    switch (opcode) {
    case LLVMAdd:
        return import_sum(importer, operation, false);
    case LLVMOr:
        if (LLVMIsAInstruction(operation) && LLVMGetIsDisjoint(operation))
            return import_sum(importer, operation, true);
        return import_binary(importer, operation, opcode);
    case LLVMSub:
    case LLVMMul:
    case LLVMAnd:
    case LLVMXor:
        return import_binary(importer, operation, opcode);
    case LLVMSDiv:
    case LLVMUDiv:
        return import_division(importer, operation, opcode == LLVMSDiv ? F(div) : F(divu));
    case LLVMSRem:
    case LLVMURem:
        return import_division(importer, operation, opcode == LLVMSRem ? F(rem) : F(remu));
    case LLVMShl:
        return import_shift(importer, operation, F(shl));
    case LLVMLShr:
    case LLVMAShr:
        return import_shift(importer, operation, opcode == LLVMLShr ? F(shr) : F(sra));
    case LLVMICmp:
        return import_comparison(importer, operation);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMBitCast:
    case LLVMAddrSpaceCast:
        return import_resize(importer, operation, opcode == LLVMSExt);
    case LLVMFPExt:
        return one_word(importer,
                        OP1(f, f32_from_f16, operand_value(importer, operation, 0).word[0]));
    case LLVMFPTrunc:
        return one_word(importer,
                        OP1(f, f16_from_f32, operand_value(importer, operation, 0).word[0]));
    case LLVMFNeg:
        return import_negation(importer, operation);
    case LLVMFreeze:
        return import_freeze(importer, operation);
    case LLVMSelect:
        return wide_select(importer, operand_value(importer, operation, 0).word[0],
                           operand_value(importer, operation, 1),
                           operand_value(importer, operation, 2));
    case LLVMExtractValue:
        return (struct value){words_in(importer, LLVMTypeOf(operation)),
                              operand_value(importer, operation, 0).word +
                                  member_offset(importer, operation)};
    case LLVMInsertValue:
        return import_insertion(importer, operation);
    case LLVMGetElementPtr:
        return import_address(importer, operation);
    case LLVMAlloca:
        return import_alloca(importer, operation);
    case LLVMLoad:
        return import_load(importer, operation);
    case LLVMStore:
        import_store(importer, operation);
        return (struct value){0};
    case LLVMCall:
        return import_call(importer, operation);
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
        fail(importer->compiler, f->place,
             "the device has no atomics; combine values with pe_sum() and its like");
    default:
        fail(importer->compiler, f->place, "the device cannot do this operation");
    }
}

struct value import_operation(struct importer *importer, LLVMValueRef operation) {
    words_in(importer, LLVMTypeOf(operation)); // refuses a type that the device lacks
    struct value value = import_words(importer, operation);
    if (value.count && bits_in(LLVMTypeOf(operation)) == 1 && !value.word[0]->boolean)
        return one_word(importer, to_boolean(importer->f, OPN(importer->f, and, value.word[0], 1)));
    return value;
}
