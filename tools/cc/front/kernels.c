// Finds the kernels: the functions that EPU_KERNEL marks, or else `main`.
#include "tools/cc/front/front.h"

#include <stdlib.h>
#include <string.h>

static void add_kernel(struct compiler *compiler, LLVMValueRef function, bool is_main) {
    struct kernel *kernel = NEW(compiler, struct kernel, 1);
    kernel->function = function;
    kernel->is_main = kernel->single_core = is_main;
    PUSH(compiler, &compiler->kernels, kernel);
    if (is_main)
        return;
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    if (LLVMGetTypeKind(LLVMGetReturnType(type)) != LLVMVoidTypeKind || LLVMIsFunctionVarArg(type))
        fail(compiler, function_place(compiler, function),
             "a kernel returns void and has fixed arguments; give results in an EPU_OUT tensor");
    read_arguments(compiler, kernel);
}

// Takes a list that Clang keeps in a global of that name out of the module.
static llvm_values take_list(struct compiler *compiler, const char *name) {
    llvm_values entries = {0};
    LLVMValueRef global = LLVMGetNamedGlobal(compiler->module, name);
    if (!global)
        return entries;
    LLVMValueRef list = LLVMGetInitializer(global);
    for (int i = 0; i < LLVMGetNumOperands(list); i++)
        PUSH(compiler, &entries, LLVMGetOperand(list, (unsigned)i));
    LLVMDeleteGlobal(global);
    return entries;
}

bool is_kernel(const struct compiler *compiler, LLVMValueRef function) {
    ISA_EACH (kernel, &compiler->kernels)
        if ((*kernel)->function == function)
            return true;
    return false;
}

static int by_line(const void *a, const void *b) {
    LLVMMetadataRef first = LLVMGetSubprogram((*(struct kernel *const *)a)->function),
                    second = LLVMGetSubprogram((*(struct kernel *const *)b)->function);
    return first && second
               ? (int)LLVMDISubprogramGetLine(first) - (int)LLVMDISubprogramGetLine(second)
               : 0;
}

void find_kernels(struct compiler *compiler) {
    llvm_values annotations = take_list(compiler, "llvm.global.annotations");
    ISA_EACH (entry, &annotations) {
        LLVMValueRef function = LLVMGetOperand(*entry, 0);
        if (strcmp(global_text(LLVMGetOperand(*entry, 1)), "epu kernel") == 0 &&
            LLVMIsAFunction(function) && !LLVMIsDeclaration(function))
            add_kernel(compiler, function, false);
    }
    LLVMValueRef main = LLVMGetNamedFunction(compiler->module, "main");
    if (!compiler->kernels.count && main && !LLVMIsDeclaration(main))
        add_kernel(compiler, main, true);
    if (!compiler->kernels.count && !compiler->options.part)
        fail(compiler, NULL, "%s has no EPU_KERNEL function and no main; -c compiles a part",
             compiler->options.sources.items[0]);
    if (compiler->kernels.count > 1)
        qsort(compiler->kernels.items, compiler->kernels.count, sizeof(struct kernel *), by_line);
    ISA_EACH (kernel, &compiler->kernels)
        LLVMSetLinkage((*kernel)->function, LLVMExternalLinkage);
}

static void position_at_start(struct compiler *compiler, LLVMValueRef function) {
    LLVMValueRef start = first_instruction(function);
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    position_before(compiler, start);
}

// A launch clears LRM, but zeros are written too, since the checker takes such bytes for unwritten.
static void write_thread_locals(struct compiler *compiler) {
    EACH_GLOBAL (global, compiler->module) {
        LLVMValueRef value = LLVMGetInitializer(global);
        if (!LLVMIsThreadLocal(global) || !value)
            continue;
        LLVMTypeRef type = LLVMTypeOf(value);
        LLVMValueRef size =
            LLVMConstInt(LLVMInt32TypeInContext(compiler->context), size_of(compiler, type), false);
        if (LLVMIsNull(value)) {
            LLVMValueRef zero = LLVMConstNull(LLVMInt8TypeInContext(compiler->context));
            LLVMBuildMemSet(compiler->builder, global, zero, size, LLVMGetAlignment(global));
            continue;
        }
        LLVMValueRef image = LLVMAddGlobal(compiler->module, type, "initial");
        LLVMSetInitializer(image, value);
        LLVMSetGlobalConstant(image, true);
        LLVMSetLinkage(image, LLVMPrivateLinkage);
        LLVMSetAlignment(image, 4);
        LLVMBuildMemCpy(compiler->builder, global, 1, image, 4, size);
    }
}

void initialise_thread_locals(struct compiler *compiler) {
    ISA_EACH (kernel, &compiler->kernels) {
        position_at_start(compiler, (*kernel)->function);
        write_thread_locals(compiler);
    }
}

static int by_priority(const void *a, const void *b) {
    return (int)LLVMConstIntGetZExtValue(LLVMGetOperand(*(const LLVMValueRef *)a, 0)) -
           (int)LLVMConstIntGetZExtValue(LLVMGetOperand(*(const LLVMValueRef *)b, 0));
}

static void refuse_initialisers(struct compiler *compiler, const llvm_values *constructors) {
    const char *what = constructors->count ? "a static constructor" : NULL;
    EACH_GLOBAL (global, compiler->module)
        if (LLVMIsThreadLocal(global) && LLVMGetInitializer(global) &&
            !LLVMIsNull(LLVMGetInitializer(global)))
            what = "a thread_local variable that does not start at zero";
    if (what)
        fail(compiler, NULL, "%s has %s, which a kernel must set up; compile it with the kernel",
             compiler->options.sources.items[0], what);
}

// `exit` runs the handlers of atexit and the destructors of statics.
static void end_through_exit(struct compiler *compiler, LLVMValueRef main) {
    LLVMModuleRef module = compiler->module;
    if (!LLVMGetNamedFunction(module, "atexit") && !LLVMGetNamedFunction(module, "__cxa_atexit"))
        return;
    LLVMTypeRef word = LLVMInt32TypeInContext(compiler->context);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(compiler->context), &word, 1, false);
    LLVMValueRef exit = LLVMGetNamedFunction(module, "exit");
    exit = exit ? exit : LLVMAddFunction(module, "exit", type);
    EACH_INSTRUCTION (end, main)
        if (LLVMIsAReturnInst(end)) {
            LLVMValueRef status =
                LLVMGetNumOperands(end) ? LLVMGetOperand(end, 0) : LLVMConstNull(word);
            position_before(compiler, end);
            LLVMBuildCall2(compiler->builder, type, exit, &status, 1, "");
        }
}

void add_initialisers(struct compiler *compiler) {
    llvm_values constructors = take_list(compiler, "llvm.global_ctors");
    take_list(compiler, "llvm.global_dtors");
    if (!compiler->kernels.count)
        refuse_initialisers(compiler, &constructors);
    if (constructors.count > 1)
        qsort(constructors.items, constructors.count, sizeof(LLVMValueRef), by_priority);
    ISA_EACH (kernel, &compiler->kernels) {
        if ((*kernel)->is_main)
            end_through_exit(compiler, (*kernel)->function);
        position_at_start(compiler, (*kernel)->function);
        ISA_EACH (entry, &constructors) {
            LLVMValueRef constructor = LLVMGetOperand(*entry, 1);
            LLVMBuildCall2(compiler->builder, LLVMGlobalGetValueType(constructor), constructor,
                           NULL, 0, "");
        }
    }
}
