// What the device has no instructions for becomes a call to the C library, which is kept as LLVM
// bitcode. So its functions are inlined and specialised like the program's own.
#include "tools/cc/front/front.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

// The back end writes out shorter copies and fills itself.
enum { LONGEST_INLINE_COPY = 16 };

static LLVMValueRef call(struct compiler *compiler, const char *name, LLVMTypeRef result,
                         LLVMValueRef *arguments, unsigned count) {
    LLVMTypeRef types[4];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef callee = LLVMGetNamedFunction(compiler->module, name);
    LLVMValueRef namesake = callee ? callee : LLVMGetNamedGlobal(compiler->module, name);
    if (namesake && !has_prefix(name, "__") && LLVMGetLinkage(namesake) == LLVMInternalLinkage &&
        (!callee || LLVMGlobalGetValueType(callee) != type)) {
        const char *other = format(compiler, "%s.own", name);
        LLVMSetValueName2(namesake, other, strlen(other));
        callee = NULL;
    }
    callee = callee ? callee : LLVMAddFunction(compiler->module, name, type);
    return LLVMBuildCall2(compiler->builder, type, callee, arguments, count, "");
}

static LLVMTypeRef integer(struct compiler *compiler, unsigned bits) {
    return LLVMIntTypeInContext(compiler->context, bits);
}

static bool is_kind(LLVMTypeRef type, LLVMTypeKind kind) {
    return LLVMGetTypeKind(type) == kind;
}

static const char *mode(LLVMTypeRef type) {
    return is_kind(type, LLVMIntegerTypeKind)  ? (LLVMGetIntTypeWidth(type) > 32 ? "di" : "si")
           : is_kind(type, LLVMDoubleTypeKind) ? "df"
                                               : "sf";
}

// FP16 is computed as float, and the ISA converts between the two.
static LLVMValueRef operand(struct compiler *compiler, LLVMValueRef instruction, unsigned index) {
    LLVMValueRef value = LLVMGetOperand(instruction, index);
    return is_kind(LLVMTypeOf(value), LLVMHalfTypeKind)
               ? LLVMBuildFPExt(compiler->builder, value, LLVMFloatTypeInContext(compiler->context),
                                "")
               : value;
}

static LLVMTypeRef computed_type(struct compiler *compiler, LLVMValueRef instruction) {
    LLVMTypeRef type = LLVMTypeOf(instruction);
    return is_kind(type, LLVMHalfTypeKind) ? LLVMFloatTypeInContext(compiler->context)
           : is_kind(type, LLVMIntegerTypeKind)
               ? integer(compiler, LLVMGetIntTypeWidth(type) > 32 ? 64 : 32)
               : type;
}

static LLVMValueRef lower_arithmetic(struct compiler *compiler, LLVMValueRef instruction,
                                     const char *operation) {
    LLVMValueRef both[] = {operand(compiler, instruction, 0), operand(compiler, instruction, 1)};
    LLVMTypeRef type = LLVMTypeOf(both[0]);
    const char *name = operation ? format(compiler, "__%s%s3", operation, mode(type))
                       : is_kind(type, LLVMDoubleTypeKind) ? "fmod"
                                                           : "fmodf";
    return call(compiler, name, type, both, 2);
}

static LLVMValueRef lower_division(struct compiler *compiler, LLVMValueRef instruction,
                                   const char *name, bool is_signed) {
    if (LLVMGetIntTypeWidth(LLVMTypeOf(instruction)) <= 32)
        return NULL;
    LLVMValueRef both[2];
    for (unsigned i = 0; i < 2; i++)
        both[i] = LLVMBuildIntCast2(compiler->builder, LLVMGetOperand(instruction, i),
                                    integer(compiler, 64), is_signed, "");
    return call(compiler, name, integer(compiler, 64), both, 2);
}

static LLVMValueRef lower_conversion(struct compiler *compiler, LLVMValueRef instruction,
                                     const char *operation, bool is_signed) {
    LLVMValueRef value = operand(compiler, instruction, 0);
    if (is_kind(LLVMTypeOf(value), LLVMIntegerTypeKind))
        value = LLVMBuildIntCast2(compiler->builder, value, computed_type(compiler, value),
                                  is_signed, "");
    LLVMTypeRef to = computed_type(compiler, instruction);
    const char *name = format(compiler, "__%s%s%s%s", operation, mode(LLVMTypeOf(value)), mode(to),
                              operation[0] == 'f' ? "" : "2");
    return call(compiler, name, to, &value, 1);
}

static LLVMValueRef relation(struct compiler *compiler, const char *name, LLVMValueRef a,
                             LLVMValueRef b) {
    bool is_double = is_kind(LLVMTypeOf(a), LLVMDoubleTypeKind);
    return call(compiler, format(compiler, "__epu_%s_f%d", name, is_double ? 64 : 32),
                integer(compiler, 1), (LLVMValueRef[]){a, b}, 2);
}

// A predicate that holds for NaN is the opposite of one that does not: LLVM numbers them 15 - p.
static LLVMValueRef lower_comparison(struct compiler *compiler, unsigned predicate, LLVMValueRef a,
                                     LLVMValueRef b) {
    switch (predicate) {
    case LLVMRealPredicateFalse:
        return LLVMConstNull(integer(compiler, 1));
    case LLVMRealOEQ:
        return relation(compiler, "eq", a, b);
    case LLVMRealOGT:
    case LLVMRealOGE:
        return relation(compiler, predicate == LLVMRealOGT ? "lt" : "le", b, a);
    case LLVMRealOLT:
    case LLVMRealOLE:
        return relation(compiler, predicate == LLVMRealOLT ? "lt" : "le", a, b);
    case LLVMRealONE: {
        LLVMValueRef below = relation(compiler, "lt", a, b);
        return LLVMBuildOr(compiler->builder, below, relation(compiler, "lt", b, a), "");
    }
    case LLVMRealUNO:
        return relation(compiler, "unordered", a, b);
    default:
        return LLVMBuildNot(compiler->builder,
                            lower_comparison(compiler, LLVMRealPredicateTrue - predicate, a, b),
                            "");
    }
}

static LLVMValueRef lower_copy(struct compiler *compiler, LLVMValueRef instruction,
                               const char *name) {
    LLVMValueRef length = LLVMGetOperand(instruction, 2);
    if (LLVMIsAConstantInt(length) && LLVMConstIntGetZExtValue(length) <= LONGEST_INLINE_COPY)
        return NULL;
    LLVMValueRef arguments[3] = {LLVMGetOperand(instruction, 0)};
    for (unsigned i = 1; i < 3; i++) {
        arguments[i] = LLVMGetOperand(instruction, i);
        if (!is_pointer(arguments[i]))
            arguments[i] = LLVMBuildIntCast2(compiler->builder, arguments[i], integer(compiler, 32),
                                             false, "");
    }
    return call(compiler, name, LLVMTypeOf(arguments[0]), arguments, 3);
}

static LLVMValueRef lower_function(struct compiler *compiler, LLVMValueRef instruction,
                                   const char *name, bool is_mathematics) {
    LLVMValueRef arguments[3] = {0};
    unsigned count = LLVMGetNumArgOperands(instruction);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = operand(compiler, instruction, i);
    if (is_mathematics && !is_kind(LLVMTypeOf(arguments[0]), LLVMDoubleTypeKind))
        name = format(compiler, "%sf", name);
    return call(compiler, name, computed_type(compiler, instruction), arguments, count);
}

static LLVMValueRef lower_intrinsic(struct compiler *compiler, LLVMValueRef instruction) {
    static const char *const mathematics[] = {
        "sqrt",  "floor",   "ceil",   "trunc", "rint", "nearbyint", "round", "lround",
        "lrint", "llround", "llrint", "fma",   "sin",  "cos",       "tan",   "asin",
        "acos",  "atan",    "sinh",   "cosh",  "tanh", "exp",       "exp2",  "log",
        "log2",  "log10",   "pow",    "ldexp", NULL};
    const char *name = callee_name(instruction);
    if (!has_prefix(name, "llvm."))
        return NULL;
    name += strlen("llvm.");
    name = format(compiler, "%.*s", (int)strcspn(name, "."), name);
    if (!strcmp(name, "memcpy") || !strcmp(name, "memmove") || !strcmp(name, "memset"))
        return lower_copy(compiler, instruction, name);
    if (!strcmp(name, "stacksave") || !strcmp(name, "stackrestore"))
        return lower_function(compiler, instruction, format(compiler, "__epu_%s", name), false);
    if (!strcmp(name, "minnum") || !strcmp(name, "maxnum"))
        return lower_function(compiler, instruction, format(compiler, "f%.3s", name), true);
    for (const char *const *known = mathematics; *known; known++)
        if (strcmp(*known, name) == 0)
            return lower_function(compiler, instruction, name, true);
    return NULL;
}

// alloca() frees its memory when the function returns.
static void free_on_return(struct compiler *compiler, LLVMValueRef function) {
    LLVMValueRef start = first_instruction(function);
    if (strcmp(callee_name(start), "__epu_stacksave") == 0)
        return;
    position_before(compiler, start);
    LLVMValueRef mark =
        call(compiler, "__epu_stacksave", LLVMPointerTypeInContext(compiler->context, 0), NULL, 0);
    EACH_INSTRUCTION (instruction, function)
        if (LLVMIsAReturnInst(instruction)) {
            position_before(compiler, instruction);
            call(compiler, "__epu_stackrestore", LLVMVoidTypeInContext(compiler->context), &mark,
                 1);
        }
}

static uint64_t fixed_bytes(struct compiler *compiler, LLVMValueRef instruction) {
    if (!LLVMIsAAllocaInst(instruction) || !LLVMIsAConstantInt(LLVMGetOperand(instruction, 0)))
        return 0;
    return LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0)) *
           size_of(compiler, LLVMGetAllocatedType(instruction));
}

// A frame must lie within the reach of a constant address. On a machine with more LRM than that,
// the large arrays of a frame that would not fit are taken as those of variable length are.
static bool overflows_frame(struct compiler *compiler, LLVMValueRef alloca, LLVMValueRef function) {
    if (compiler->options.machine->lrm_bytes <= ISA_LRM_BYTES || compiler->serial ||
        fixed_bytes(compiler, alloca) < ISA_LRM_BANK_BYTES ||
        LLVMGetInstructionParent(alloca) != LLVMGetEntryBasicBlock(function))
        return false;
    uint64_t frame = 0;
    EACH_INSTRUCTION (instruction, function)
        frame += fixed_bytes(compiler, instruction);
    return frame > ISA_LRM_BYTES;
}

static LLVMValueRef lower_alloca(struct compiler *compiler, LLVMValueRef instruction) {
    LLVMValueRef count = LLVMGetOperand(instruction, 0);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMValueRef function = LLVMGetBasicBlockParent(block);
    if (LLVMIsAConstantInt(count) && !overflows_frame(compiler, instruction, function) &&
        (block == LLVMGetEntryBasicBlock(function) || LLVMConstIntGetZExtValue(count) == 1))
        return NULL;
    free_on_return(compiler, function);
    position_before(compiler, instruction);
    LLVMTypeRef word = integer(compiler, 32);
    LLVMValueRef arguments[] = {
        LLVMBuildIntCast2(compiler->builder, count, word, false, ""),
        LLVMConstInt(word, size_of(compiler, LLVMGetAllocatedType(instruction)), false),
        LLVMConstInt(word, LLVMGetAlignment(instruction), false)};
    return call(compiler, "__epu_alloca", LLVMTypeOf(instruction), arguments, 3);
}

static LLVMValueRef lower(struct compiler *compiler, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    switch (opcode) {
    case LLVMFAdd:
    case LLVMFSub:
        return lower_arithmetic(compiler, instruction, opcode == LLVMFAdd ? "add" : "sub");
    case LLVMFMul:
    case LLVMFDiv:
        return lower_arithmetic(compiler, instruction, opcode == LLVMFMul ? "mul" : "div");
    case LLVMFRem:
        return lower_arithmetic(compiler, instruction, NULL);
    case LLVMSDiv:
    case LLVMSRem:
        return lower_division(compiler, instruction, opcode == LLVMSDiv ? "__divdi3" : "__moddi3",
                              true);
    case LLVMUDiv:
    case LLVMURem:
        return lower_division(compiler, instruction, opcode == LLVMUDiv ? "__udivdi3" : "__umoddi3",
                              false);
    case LLVMFPToSI:
    case LLVMFPToUI:
        return lower_conversion(compiler, instruction, opcode == LLVMFPToSI ? "fix" : "fixuns",
                                false);
    case LLVMSIToFP:
        return lower_conversion(compiler, instruction, "float", true);
    case LLVMUIToFP:
        return lower_conversion(compiler, instruction, "floatun", false);
    case LLVMFPExt:
        return is_kind(LLVMTypeOf(instruction), LLVMDoubleTypeKind)
                   ? lower_conversion(compiler, instruction, "extend", false)
                   : NULL;
    case LLVMFPTrunc:
        return is_kind(LLVMTypeOf(LLVMGetOperand(instruction, 0)), LLVMDoubleTypeKind)
                   ? lower_conversion(compiler, instruction, "trunc", false)
                   : NULL;
    case LLVMFCmp: {
        LLVMValueRef a = operand(compiler, instruction, 0), b = operand(compiler, instruction, 1);
        return lower_comparison(compiler, LLVMGetFCmpPredicate(instruction), a, b);
    }
    case LLVMAlloca:
        return lower_alloca(compiler, instruction);
    default:
        return lower_intrinsic(compiler, instruction);
    }
}

static bool is_too_wide(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return is_kind(type, LLVMVectorTypeKind) || is_kind(type, LLVMFP128TypeKind) ||
           (is_kind(type, LLVMIntegerTypeKind) && LLVMGetIntTypeWidth(type) > 64);
}

static void lower_in_place(struct compiler *compiler, LLVMValueRef instruction) {
    // The importer refuses what is left of these.
    if (is_too_wide(instruction) ||
        (LLVMGetNumOperands(instruction) && is_too_wide(LLVMGetOperand(instruction, 0))))
        return;
    position_before(compiler, instruction);
    LLVMValueRef value = lower(compiler, instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (!value)
        return;
    source_place place = LLVMInstructionGetDebugLoc(instruction);
    if (place && LLVMIsABinaryOperator(instruction))
        *map_slot(compiler, &compiler->in_software, (uintptr_t)LLVMDILocationGetScope(place),
                  place_key(place)) = place;
    if (is_kind(type, LLVMIntegerTypeKind))
        value = LLVMBuildIntCast2(compiler->builder, value, type, false, "");
    else if (is_kind(type, LLVMHalfTypeKind))
        value = LLVMBuildFPTrunc(compiler->builder, value, type, "");
    if (!is_kind(type, LLVMVoidTypeKind))
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

void call_library(struct compiler *compiler) {
    EACH_FUNCTION (function, compiler->module)
        EACH_INSTRUCTION (instruction, function)
            lower_in_place(compiler, instruction);
}

static bool is_wanted(LLVMValueRef global) {
    const char *name = name_of(global);
    static const char *const intrinsics[] = {"llvm.",        "__epu_active", "__epu_first",
                                             "__epu_some",   "__epu_leave",  "__epu_passes_doubles",
                                             "__epu_serial", "__epu_buffer", "__epu_offset"};
    for (size_t i = 0; i < ISA_COUNT(intrinsics); i++)
        if (has_prefix(name, intrinsics[i]))
            return false;
    return LLVMIsDeclaration(global) && LLVMGetFirstUse(global) && !strchr(name, '@');
}

// LLVM sees a piece of inline assembly as one instruction, but these are hundreds.
static void keep_long_functions_whole(struct compiler *compiler) {
    static const char *const names[] = {"__adddf3",  "__subdf3", "__muldf3", "__divdf3",
                                        "sqrt",      "__divdi3", "__moddi3", "__udivdi3",
                                        "__umoddi3", "__divsf3"};
    for (size_t i = 0; i < ISA_COUNT(names); i++) {
        LLVMValueRef function = LLVMGetNamedFunction(compiler->module, names[i]);
        if (function)
            add_attribute(compiler, function, "noinline");
    }
}

// A function in another part may call malloc, and only the kernel can start the heap.
void offer_heap_to_other_parts(struct compiler *compiler) {
    bool calls_out = false;
    EACH_FUNCTION (function, compiler->module)
        calls_out |= is_wanted(function);
    if (!calls_out || !compiler->kernels.count ||
        LLVMGetNamedGlobal(compiler->module, "__epu_free_blocks"))
        return;
    LLVMTypeRef type = LLVMPointerTypeInContext(compiler->context, 0);
    LLVMValueRef list = LLVMAddGlobal(compiler->module, type, "__epu_free_blocks");
    LLVMSetInitializer(list, LLVMConstNull(type));
    LLVMSetAlignment(list, 4);
    LLVMSetLinkage(list, LLVMWeakAnyLinkage);
}

bool link_library(struct compiler *compiler) {
    bool wanted = false;
    EACH_FUNCTION (function, compiler->module)
        wanted |= is_wanted(function);
    EACH_GLOBAL (global, compiler->module)
        wanted |= is_wanted(global);
    if (!wanted)
        return false;
    const char *path = format(compiler, "%s/lib/libc-epu.bc", compiler->options.prefix);
    LLVMMemoryBufferRef bytes;
    LLVMModuleRef library;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &message))
        fail(compiler, NULL, "cannot read the C library %s: %s", path, message);
    if (LLVMGetBitcodeModuleInContext2(compiler->context, bytes, &library) ||
        LLVMLinkModules2(compiler->module, library))
        fail(compiler, NULL, "cannot link the C library %s", path);
    keep_long_functions_whole(compiler);
    return true;
}
