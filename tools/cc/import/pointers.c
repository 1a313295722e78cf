// Works out which memory a pointer is into, and which object, by following it back to its sources.
// Where that fails, the access tests the pointer's tag when it runs.
#include "tools/cc/import/import.h"

enum space stack_space(const struct compiler *compiler) {
    return compiler->serial ? SPACE_OCM : SPACE_LRM;
}

enum space global_space(const struct compiler *compiler, LLVMValueRef global) {
    return LLVMIsAGlobalVariable(global) && LLVMIsThreadLocal(global) ? stack_space(compiler)
                                                                      : SPACE_OCM;
}

// Whether the result is the first operand, perhaps moved within its object.
static bool derives(LLVMValueRef pointer) {
    const char *callee = callee_name(pointer);
    return opcode_of(pointer) == LLVMGetElementPtr || opcode_of(pointer) == LLVMFreeze ||
           has_prefix(callee, "llvm.threadlocal") || has_prefix(callee, "llvm.ptrmask") ||
           has_prefix(callee, "llvm.launder");
}

struct search {
    struct importer *importer;
    struct map seen;
    unsigned spaces, sources;
    LLVMValueRef object;
};

static enum space parameter_space(struct importer *importer, LLVMValueRef parameter) {
    const struct variant *variant = importer->f->variant;
    if (variant->kernel)
        return SPACE_OCM;
    unsigned word = 0;
    for (unsigned i = 0; LLVMGetParam(variant->function, i) != parameter; i++)
        word += words_in(importer, LLVMTypeOf(LLVMGetParam(variant->function, i)));
    return word < MOST_REGISTER_WORDS ? variant->signature.spaces[word] : 0;
}

// Such a function cannot hand back a local, as escapes_by_call assumes too.
static bool comes_from_assembly(LLVMValueRef source) {
    LLVMValueRef callee =
        LLVMIsACallInst(source) ? LLVMIsAFunction(LLVMGetCalledValue(source)) : NULL;
    return callee && LLVMIsDeclaration(callee) && assembly_registers(callee);
}

static void add_source(struct search *search, LLVMValueRef source) {
    struct compiler *compiler = search->importer->compiler;
    enum space space = LLVMIsAAllocaInst(source)     ? stack_space(compiler)
                       : LLVMIsAGlobalValue(source)  ? global_space(compiler, source)
                       : LLVMIsAArgument(source)     ? parameter_space(search->importer, source)
                       : comes_from_assembly(source) ? SPACE_OCM
                                                     : 0;
    search->spaces |= space ? space : compiler->locals_escape ? SPACE_EITHER : SPACE_OCM;
    search->sources++;
    bool is_tensor = LLVMIsAArgument(source) && search->importer->f->variant->kernel;
    // Not by the malloc attribute, with which LLVM would take the block for one PE's own.
    bool is_block = comes_from_assembly(source) && has_prefix(callee_name(source), "epu_alloc@");
    if (LLVMIsAAllocaInst(source) || is_tensor || is_block ||
        (LLVMIsAGlobalVariable(source) && !LLVMIsDeclaration(source)))
        search->object = source;
}

static void search_back(struct search *search, LLVMValueRef pointer) {
    while (derives(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    void **seen = map_slot(search->importer->compiler, &search->seen, (uintptr_t)pointer, 0);
    if (*seen || LLVMIsAUndefValue(pointer) || LLVMIsAConstantPointerNull(pointer))
        return;
    *seen = pointer;
    if (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer))
        add_source(search, pointer);
    else
        for (int i = LLVMIsASelectInst(pointer) != NULL; i < LLVMGetNumOperands(pointer); i++)
            search_back(search, LLVMGetOperand(pointer, (unsigned)i));
}

struct region region_of(struct importer *importer, LLVMValueRef pointer) {
    struct search search = {.importer = importer};
    search_back(&search, pointer);
    map_clear(importer->compiler, &search.seen);
    struct region region = {.space = search.spaces ? search.spaces : SPACE_OCM};
    if (search.sources != 1 || !search.object)
        return region;
    region.object = search.object;
    if (LLVMIsAAllocaInst(search.object)) {
        region.start = map_find(&importer->objects, (uintptr_t)search.object, 0);
        region.size = size_of(importer->compiler, LLVMGetAllocatedType(search.object)) *
                      (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(search.object, 0));
    } else if (LLVMIsAGlobalVariable(search.object)) {
        region.start = value_of(importer, search.object).word[0];
        region.size = region.start->symbol->size;
    }
    return region;
}

static bool escapes(struct compiler *compiler, struct map *seen, LLVMValueRef pointer);

static bool escapes_by_call(struct compiler *compiler, struct map *seen, LLVMValueRef call,
                            LLVMValueRef pointer) {
    if (assembly_text(call) || has_prefix(callee_name(call), "llvm."))
        return is_pointer(call) && assembly_text(call);
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    if (!callee || LLVMIsDeclaration(callee))
        return !callee || !assembly_registers(callee);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetOperand(call, i) == pointer &&
            (2 * i >= MOST_REGISTER_WORDS || i >= LLVMCountParams(callee) ||
             escapes(compiler, seen, LLVMGetParam(callee, i))))
            return true;
    return false;
}

static bool result_is_used(LLVMValueRef function) {
    EACH_USER (use, function)
        if (!LLVMIsACallInst(LLVMGetUser(use)) || LLVMGetFirstUse(LLVMGetUser(use)))
            return true;
    return false;
}

// Whether the pointer may come back by a way that search_back does not follow.
static bool escapes(struct compiler *compiler, struct map *seen, LLVMValueRef pointer) {
    void **visited = map_slot(compiler, seen, (uintptr_t)pointer, 0);
    if (*visited)
        return false;
    *visited = pointer;
    EACH_USER (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        bool lost = !LLVMIsALoadInst(user) && !LLVMIsAICmpInst(user);
        if (derives(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user))
            lost = escapes(compiler, seen, user);
        else if (LLVMIsAStoreInst(user))
            lost = LLVMGetOperand(user, 0) == pointer;
        else if (LLVMIsACallInst(user))
            lost = escapes_by_call(compiler, seen, user, pointer);
        else if (LLVMIsAReturnInst(user))
            lost = result_is_used(LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)));
        if (lost)
            return true;
    }
    return false;
}

bool any_local_escapes(struct compiler *compiler) {
    if (compiler->serial)
        return false;
    struct map seen = {0};
    bool found = compiler->options.part || LLVMGetNamedGlobal(compiler->module, "__epu_lrm_taken");
    EACH_GLOBAL (global, compiler->module)
        found = found || (LLVMIsThreadLocal(global) && escapes(compiler, &seen, global));
    EACH_FUNCTION (function, compiler->module)
        EACH_INSTRUCTION (instruction, function)
            found = found || has_prefix(callee_name(instruction), "llvm.va_start") ||
                    (LLVMIsAAllocaInst(instruction) && escapes(compiler, &seen, instruction));
    map_clear(compiler, &seen);
    return found;
}
