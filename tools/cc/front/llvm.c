#include "tools/cc/front/front.h"

#include <string.h>

LLVMValueRef first_instruction(LLVMValueRef function) {
    LLVMBasicBlockRef entry = LLVMGetFirstBasicBlock(function);
    return entry ? LLVMGetFirstInstruction(entry) : NULL;
}

LLVMValueRef next_instruction(LLVMValueRef instruction) {
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    if (next)
        return next;
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

const char *name_of(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *callee_name(LLVMValueRef instruction) {
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return LLVMIsAFunction(callee) ? name_of(callee) : "";
}

bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *assembly_text(LLVMValueRef instruction) {
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    size_t length;
    return LLVMIsAInlineAsm(callee) ? LLVMGetInlineAsmAsmString(callee, &length) : NULL;
}

LLVMOpcode opcode_of(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool is_pointer(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

uint32_t size_of(const struct compiler *compiler, LLVMTypeRef type) {
    return (uint32_t)LLVMABISizeOfType(compiler->layout, type);
}

unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void add_attribute(struct compiler *compiler, LLVMValueRef function, const char *name) {
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(compiler->context, attribute_kind(name), 0));
}

source_place function_place(struct compiler *compiler, LLVMValueRef function) {
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    return subprogram ? LLVMDIBuilderCreateDebugLocation(compiler->context,
                                                         LLVMDISubprogramGetLine(subprogram), 0,
                                                         subprogram, NULL)
                      : NULL;
}

void position_before(struct compiler *compiler, LLVMValueRef instruction) {
    source_place place = LLVMInstructionGetDebugLoc(instruction);
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
    LLVMPositionBuilderBefore(compiler->builder, instruction);
    LLVMSetCurrentDebugLocation2(compiler->builder,
                                 place ? place : function_place(compiler, function));
}

static LLVMValueRef node_operand(struct compiler *compiler, LLVMMetadataRef node, unsigned index) {
    LLVMValueRef value = node ? LLVMMetadataAsValue(compiler->context, node) : NULL;
    return value && index < LLVMGetMDNodeNumOperands(value) ? LLVMGetOperand(value, index) : NULL;
}

LLVMMetadataRef metadata_operand(struct compiler *compiler, LLVMMetadataRef node, unsigned index) {
    LLVMValueRef operand = node_operand(compiler, node, index);
    return operand ? LLVMValueAsMetadata(operand) : NULL;
}

const char *metadata_text(struct compiler *compiler, LLVMMetadataRef node, unsigned index) {
    LLVMValueRef operand = node_operand(compiler, node, index);
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return length ? format(compiler, "%.*s", (int)length, text) : "";
}

const char *global_text(LLVMValueRef global) {
    LLVMValueRef contents = LLVMGetInitializer(global);
    size_t length;
    return LLVMIsAConstantDataArray(contents) ? LLVMGetAsString(contents, &length) : "";
}
