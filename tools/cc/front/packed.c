// Code that was written for x86 takes ordinary pointers to the members of packed structs. The
// device traps on a misaligned address, so a plain program with such structs follows every pointer
// a byte at a time. A kernel keeps its speed and the trap.
#include "tools/cc/front/front.h"

static unsigned alignment_at(unsigned alignment, unsigned long long offset) {
    unsigned both = alignment | (unsigned)offset | 4;
    return both & -both;
}

// Whether a value of the type, at an address so aligned, has a number that is not aligned.
static bool is_loose(struct compiler *compiler, LLVMTypeRef type, unsigned alignment) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        return is_loose(compiler, element, alignment_at(alignment, size_of(compiler, element)));
    }
    if (!LLVMTypeIsSized(type))
        return false;
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return alignment < 4 && alignment < LLVMABIAlignmentOfType(compiler->layout, type);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        if (is_loose(compiler, LLVMStructGetTypeAtIndex(type, i),
                     alignment_at(alignment, LLVMOffsetOfElement(compiler->layout, type, i))))
            return true;
    return false;
}

static bool shows_packing(struct compiler *compiler, LLVMValueRef value) {
    if (LLVMIsAGetElementPtrInst(value))
        return is_loose(compiler, LLVMGetGEPSourceElementType(value), 4);
    LLVMTypeRef type = LLVMIsAGlobalVariable(value) ? LLVMGlobalGetValueType(value)
                       : LLVMIsAAllocaInst(value)   ? LLVMGetAllocatedType(value)
                       : LLVMIsALoadInst(value)     ? LLVMTypeOf(value)
                       : LLVMIsAStoreInst(value)    ? LLVMTypeOf(LLVMGetOperand(value, 0))
                                                    : NULL;
    return type && LLVMGetAlignment(value) && is_loose(compiler, type, LLVMGetAlignment(value));
}

static bool uses_packing(struct compiler *compiler) {
    EACH_GLOBAL (global, compiler->module)
        if (shows_packing(compiler, global))
            return true;
    EACH_FUNCTION (function, compiler->module)
        EACH_INSTRUCTION (instruction, function)
            if (shows_packing(compiler, instruction))
                return true;
    return false;
}

// Even of an access by name, since Clang sees through a constant pointer.
static void forget_alignment(LLVMValueRef instruction) {
    if (LLVMIsAStoreInst(instruction) || LLVMIsALoadInst(instruction))
        LLVMSetAlignment(instruction, 1);
    for (unsigned i = 0; LLVMIsAMemIntrinsic(instruction) && i < 2; i++)
        LLVMRemoveCallSiteEnumAttribute(instruction, i + 1, attribute_kind("align"));
}

bool allow_packed_pointers(struct compiler *compiler) {
    if (!compiler->serial || !uses_packing(compiler))
        return false;
    EACH_FUNCTION (function, compiler->module)
        EACH_INSTRUCTION (instruction, function)
            forget_alignment(instruction);
    return true;
}
