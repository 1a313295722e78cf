// A function is compiled once for each way in which it is called. `clamp(x, 0, limit)` with a
// varying x keeps its limits in scalar registers, and with a uniform x runs wholly on the scalar
// unit.
#include "tools/cc/back/back.h"
#include "tools/cc/debug/debug.h"
#include "tools/cc/import/import.h"
#include "tools/cc/passes/passes.h"

#include <string.h>

// Past this many, further calls share the variant in which everything varies.
enum { MOST_VARIANTS = 12 };

static bool same_signature(const struct signature *a, const struct signature *b) {
    return a->varying == b->varying && a->masked == b->masked && a->single_core == b->single_core &&
           a->is_public == b->is_public && memcmp(a->spaces, b->spaces, sizeof a->spaces) == 0;
}

static struct variant *find_variant(struct compiler *compiler, LLVMValueRef function,
                                    struct signature signature, unsigned most) {
    void **first = map_slot(compiler, &compiler->variants, (uintptr_t)function, 0);
    unsigned count = 0;
    for (struct variant *variant = *first; variant; variant = variant->next, count++)
        if (same_signature(&variant->signature, &signature))
            return variant;
    if (count >= most)
        return NULL;
    struct variant *variant = NEW(compiler, struct variant, 1);
    *variant = (struct variant){.function = function,
                                .signature = signature,
                                .next = *first,
                                .changed = {UINT64_MAX, UINT64_MAX}};
    return *first = variant;
}

static struct signature public_signature(const struct compiler *compiler, const char *registers) {
    struct signature signature = {.is_public = !compiler->serial,
                                  .single_core = !compiler->options.part};
    ISA_EACH (kernel, &compiler->kernels)
        signature.single_core &= (*kernel)->single_core;
    if (registers && strchr(registers, ':')) {
        signature.varying = varying_letters(strchr(registers, ':') + 1);
        for (unsigned word = 0; word <= MOST_REGISTER_WORDS; word++)
            signature.spaces[word] =
                assembly_letter(registers, word) == 'l' ? SPACE_LRM : SPACE_OCM;
    } else if (!compiler->serial) {
        signature.varying = UINT16_MAX;
        signature.masked = true;
    }
    return signature;
}

static struct variant *public_variant(struct compiler *compiler, LLVMValueRef function) {
    struct variant *variant = find_variant(
        compiler, function, public_signature(compiler, assembly_registers(function)), UINT32_MAX);
    variant->symbol = symbol_of(compiler, function);
    return variant;
}

struct variant *variant_for(struct function *caller, const struct call *call) {
    struct compiler *compiler = caller->compiler;
    if (!call->callee || LLVMIsDeclaration(call->callee) ||
        LLVMGetLinkage(call->callee) == LLVMWeakAnyLinkage)
        return NULL;
    if (compiler->serial || call->registers)
        return public_variant(compiler, call->callee);
    struct signature signature = {.varying = call->varying,
                                  .single_core = caller->variant->signature.single_core};
    memcpy(signature.spaces, call->spaces, sizeof signature.spaces);
    struct variant *variant = find_variant(compiler, call->callee, signature, MOST_VARIANTS);
    signature = (struct signature){.varying = UINT16_MAX, .single_core = signature.single_core};
    return variant ? variant : find_variant(compiler, call->callee, signature, UINT32_MAX);
}

// The mask makes no difference to this.
bool returns_varying(struct compiler *compiler, struct variant *variant) {
    if (compiler->serial || variant->signature.is_public)
        return !compiler->serial;
    struct signature unmasked = variant->signature;
    unmasked.masked = false;
    variant = find_variant(compiler, variant->function, unmasked, UINT32_MAX);
    if (variant->is_analysed)
        return variant->returns_varying;
    variant->is_analysed = variant->returns_varying = true; // which is safe for a call to itself
    if (LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(variant->function))) ==
        LLVMVoidTypeKind)
        return true;
    struct function *f = import_function(compiler, variant);
    find_divergence(f);
    variant->returns_varying = false;
    EACH_BLOCK (block, f)
        if (block->last->op == OP_RETURN)
            EACH_USE (use, block->last)
                variant->returns_varying |= (*use)->varying;
    map_clear(compiler, &f->floating);
    return variant->returns_varying;
}

static void compile_once(struct compiler *compiler, struct variant *variant) {
    if (variant->is_started)
        return;
    variant->is_started = true;
    if (!variant->symbol) {
        variant->symbol = NEW(compiler, struct symbol, 1);
        variant->symbol->name = private_name(compiler, variant->function);
    }
    compile_variant(compiler, variant);
}

static void add_convention(register_set *set, const struct convention *convention) {
    for (unsigned i = 0; i < convention->argument_count; i++)
        add_register(set, convention->arguments[i]);
    for (unsigned i = 0; i < convention->result_count; i++)
        add_register(set, convention->results[i]);
    if (convention->masked)
        add_register(set, MASK_ARGUMENT);
    add_register(set, PREDICATE_CARRIER);
}

static void bind_call(struct function *f, struct inst *inst) {
    struct compiler *compiler = f->compiler;
    struct call *call = inst->call;
    struct variant *variant = call->variant;
    struct signature signature =
        variant ? variant->signature : public_signature(compiler, call->registers);
    if (variant && GUARD(inst) && !signature.is_public) {
        signature.masked = true;
        variant = find_variant(compiler, variant->function, signature, UINT32_MAX);
    }
    if (variant)
        compile_once(compiler, variant);
    if (call->callee)
        inst->args[0] =
            address_of(f, variant ? variant->symbol : symbol_of(compiler, call->callee), 0);
    assign_registers(compiler, &call->convention, call->registers, signature,
                     variant ? returns_varying(compiler, variant) : !compiler->serial, inst->place);
    GUARD(inst) = !call->convention.masked ? NULL : GUARD(inst) ? GUARD(inst) : truth(f, true);
    call->changed = variant ? variant->changed : (register_set){UINT64_MAX, UINT64_MAX};
    add_convention(&call->changed, &call->convention);
}

// A function that calls another holds its own return address like any other value.
static void keep_link(struct function *f) {
    struct inst *entry = f->blocks.items[0]->first;
    build_before(f, entry->next);
    struct inst *link = build_result(f, entry, LINK_RESULT, false);
    EACH_BLOCK (block, f)
        if (block->last->op == OP_RETURN) {
            set_arg_count(f, block->last, block->last->arg_count + 1);
            block->last->args[block->last->arg_count - 1] = link;
        }
}

void bind_calls(struct function *f) {
    EACH_BLOCK (block, f)
        EACH_INST (inst, block)
            if (inst->op == OP_CALL) {
                bind_call(f, inst);
                f->makes_calls = true;
            }
    if (f->makes_calls && !f->variant->kernel)
        keep_link(f);
}

static void compile_kernel(struct compiler *compiler, struct kernel *kernel) {
    struct variant *variant = NEW(compiler, struct variant, 1);
    *variant = (struct variant){.function = kernel->function,
                                .kernel = kernel,
                                .signature.single_core = kernel->single_core};
    variant->symbol = NEW(compiler, struct symbol, 1);
    variant->symbol->name = name_of(kernel->function);
    compile_variant(compiler, variant);
}

static void define_symbol(struct compiler *compiler, const struct symbol *symbol) {
    if (LLVMIsDeclaration(symbol->global) ||
        LLVMGetLinkage(symbol->global) == LLVMAvailableExternallyLinkage)
        return;
    if (is_kernel(compiler, symbol->global))
        fail(compiler, function_place(compiler, symbol->global),
             "the address of a kernel cannot be taken");
    if (LLVMIsAFunction(symbol->global))
        compile_once(compiler, public_variant(compiler, symbol->global));
    else
        emit_global(compiler, symbol);
}

void compile_program(struct compiler *compiler) {
    compiler->locals_escape = any_local_escapes(compiler);
    reserve_public_names(compiler);
    emit_preamble(compiler);
    ISA_EACH (kernel, &compiler->kernels)
        compile_kernel(compiler, *kernel);
    EACH_FUNCTION (function, compiler->module)
        if (is_public(function) && !is_kernel(compiler, function))
            symbol_of(compiler, function);
    EACH_GLOBAL (global, compiler->module)
        if (is_public(global) && LLVMGetLinkage(global) != LLVMAppendingLinkage)
            symbol_of(compiler, global);
    for (size_t i = 0; i < compiler->globals.count; i++) // the list grows on the way
        define_symbol(compiler, compiler->globals.items[i]);
    debug_finish(compiler);
}
