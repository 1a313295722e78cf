// LLVM optimises the program as one PE sees it. Its pipeline leaves out passes that would copy
// convergent code or make uniform values vary, such as jump threading and GVN, and those that take
// a global for one thread's own.
#include "tools/cc/front/front.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Error.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#define TIDY "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>"
#define COROUTINES "coro-early,cgscc(coro-split),coro-cleanup"
#define INLINE "always-inline,cgscc(function-attrs,inline,function(" TIDY ")),globaldce"
#define LOOPS                                                                                      \
    "reassociate,loop-mssa(licm<no-allowspeculation>,loop-rotate,licm),"                           \
    "loop-unroll<O2;no-runtime;no-partial;no-peeling>"

static const char OPTIMISE_WITH_LIBRARY[] =
    "function(simplifycfg),globaldce," INLINE ",function(loop-mssa(licm),adce)";
static const char ONLY_INLINE[] =
    "always-inline,globaldce,function(lower-expect,sroa,lower-constant-intrinsics)";
// Afterwards every loop has one entry and one latch, and its values leave it through phis.
static const char NORMALISE[] = "globaldce,function(lower-switch,"
                                "fix-irreducible,loop-simplify,lcssa)";
// LLVM 19's fix-irreducible can crash on a loop that critical edges lead into.
static const char SPLIT_EDGES[] = "function(lower-switch,break-crit-edges)";

static void dump_module(struct compiler *compiler, const char *step) {
    if (!wants_dump(compiler, step))
        return;
    char *text = LLVMPrintModuleToString(compiler->module);
    fprintf(stderr, "==== LLVM IR after %s\n%s", step, text);
    LLVMDisposeMessage(text);
}

static void run_passes(struct compiler *compiler, const char *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(compiler->module, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (error)
        fail(compiler, NULL, "LLVM refused its passes: %s", LLVMGetErrorMessage(error));
}

// For passes that include InstCombine.
static void run_combining_passes(struct compiler *compiler, const char *passes) {
    tag_phis(compiler);
    run_passes(compiler, passes);
    distrust_new_phis(compiler);
}

static void optimise(struct compiler *compiler) {
    run_passes(compiler, "function(sroa)");
    guard_notes(compiler);
    run_combining_passes(compiler, "function(lower-expect," TIDY ")");
    run_combining_passes(compiler, INLINE);
    run_passes(compiler, "function(" LOOPS ",lower-constant-intrinsics)");
    run_combining_passes(compiler, "function(" TIDY ",adce)");
}

static void read_sources(struct compiler *compiler) {
    ISA_EACH (source, &compiler->options.sources) {
        LLVMModuleRef module = run_clang(compiler, *source, NULL);
        if (!compiler->module)
            compiler->module = module;
        else if (module && LLVMLinkModules2(compiler->module, module))
            compiler->failed = true;
        compiler->failed |= !module;
    }
    if (compiler->failed)
        isa_pool_abandon(&compiler->pool);
    compiler->layout = LLVMGetModuleDataLayout(compiler->module);
    dump_module(compiler, "clang");
    size_t length;
    if (*LLVMGetModuleInlineAsm(compiler->module, &length))
        fail(compiler, NULL, "assembly outside a function belongs in a .s file");
    if (LLVMGetNamedFunction(compiler->module, "llvm.coro.id"))
        run_passes(compiler, COROUTINES);
    prepare_convergence(compiler);
}

// What no other file can name may be inlined, specialised and dropped.
static void hide(struct compiler *compiler, LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    bool is_copy = linkage == LLVMLinkOnceODRLinkage && LLVMIsAFunction(global);
    if (LLVMIsDeclaration(global) || linkage == LLVMAppendingLinkage ||
        linkage == LLVMAvailableExternallyLinkage || is_kernel(compiler, global) ||
        (compiler->options.part && !is_copy))
        return;
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetComdat(global, NULL);
}

static void hide_all(struct compiler *compiler) {
    EACH_FUNCTION (function, compiler->module)
        hide(compiler, function);
    EACH_GLOBAL (global, compiler->module)
        hide(compiler, global);
}

static bool uses_pes(LLVMValueRef function) {
    const char *registers = assembly_registers(function);
    if (registers && strpbrk(registers, "vl"))
        return true;
    EACH_INSTRUCTION (instruction, function) {
        const char *text = assembly_text(instruction);
        if (text && (strstr(text, ":v}") || strstr(text, ":l}")))
            return true;
    }
    return false;
}

static bool is_serial(struct compiler *compiler) {
    if (compiler->options.part || compiler->kernels.count != 1 ||
        !compiler->kernels.items[0]->is_main)
        return false;
    EACH_FUNCTION (function, compiler->module)
        if (uses_pes(function))
            return false;
    return true;
}

// The library leaves out its code for %f unless some call could need it.
static bool passes_doubles(struct compiler *compiler) {
    EACH_FUNCTION (function, compiler->module)
        EACH_INSTRUCTION (call, function)
            if (LLVMIsACallInst(call))
                for (unsigned i = LLVMCountParamTypes(LLVMGetCalledFunctionType(call));
                     i < LLVMGetNumArgOperands(call); i++)
                    if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, i))) == LLVMDoubleTypeKind)
                        return true;
    return compiler->options.part;
}

static void settle(struct compiler *compiler, const char *name, bool answer) {
    LLVMValueRef question = LLVMGetNamedFunction(compiler->module, name);
    while (question && LLVMGetFirstUse(question)) {
        LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(question));
        LLVMReplaceAllUsesWith(call, LLVMConstInt(LLVMTypeOf(call), answer, false));
        LLVMInstructionEraseFromParent(call);
    }
}

static bool take_from_library(struct compiler *compiler, bool with_doubles) {
    call_library(compiler);
    bool linked = link_library(compiler);
    settle(compiler, "__epu_serial", compiler->serial);
    settle(compiler, "__epu_passes_doubles", with_doubles);
    hide_all(compiler);
    return linked;
}

// Optimising what was linked may bring new calls to light, hence the second round.
static void add_library(struct compiler *compiler) {
    bool with_doubles = passes_doubles(compiler);
    if (take_from_library(compiler, with_doubles))
        run_combining_passes(compiler,
                             compiler->options.optimise ? OPTIMISE_WITH_LIBRARY : "always-inline");
    initialise_thread_locals(compiler);
    take_from_library(compiler, with_doubles);
}

// An inlined function is scheduled with its caller, and leaves its loop free to be a hardware loop.
// A program on the scalar unit gains less from that, and compiles much sooner without it.
static void set_inlining(const struct compiler *compiler) {
    const char *threshold = compiler->serial ? "-inline-threshold=45" : "-inline-threshold=400";
    LLVMParseCommandLineOptions(2, (const char *[]){"epu-cc", threshold}, NULL);
}

void build_module(struct compiler *compiler) {
    read_sources(compiler);
    find_kernels(compiler);
    add_initialisers(compiler);
    hide_all(compiler);
    run_passes(compiler, "globaldce");
    compiler->serial = is_serial(compiler);
    if (allow_packed_pointers(compiler))
        run_passes(compiler, "function(infer-alignment)");
    set_inlining(compiler);
    if (compiler->options.optimise)
        optimise(compiler);
    else
        run_passes(compiler, ONLY_INLINE);
    trace_tensors(compiler);
    add_library(compiler);
    if (has_irreducible_loop(compiler))
        run_passes(compiler, SPLIT_EDGES);
    run_passes(compiler, NORMALISE);
    offer_heap_to_other_parts(compiler);
    share_locals(compiler);
    dump_module(compiler, "llvm");
    LLVMSetIsNewDbgInfoFormat(compiler->module, false);
}

// A definition of this linkage is linked only if it is used, and gives way to the program's own.
static void offer(LLVMValueRef global) {
    if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage)
        LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
}

void write_library(struct compiler *compiler) {
    read_sources(compiler);
    optimise(compiler);
    call_library(compiler);
    EACH_FUNCTION (function, compiler->module)
        offer(function);
    EACH_GLOBAL (global, compiler->module)
        offer(global);
    if (LLVMWriteBitcodeToFile(compiler->module, compiler->options.output))
        fail(compiler, NULL, "cannot write %s", compiler->options.output);
}
