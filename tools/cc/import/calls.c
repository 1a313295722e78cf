// Calls and parameters. The first MOST_REGISTER_WORDS words travel in registers. The rest, and
// those of `...`, lie in the caller's frame, and one more word points to them.
#include "tools/cc/import/import.h"

#include <string.h>

static struct region stack_region(const struct importer *importer) {
    return (struct region){.space = stack_space(importer->compiler)};
}

// Where the next argument lies in memory, as Clang's va_arg expects.
static uint32_t align_argument(struct importer *importer, uint32_t offset, LLVMTypeRef type) {
    return LLVMABIAlignmentOfType(importer->compiler->layout, type) >= 8 ? (offset + 7) & ~7u
                                                                         : offset;
}

static bool is_extended(LLVMAttributeRef sign, LLVMAttributeRef zero, bool *is_signed) {
    *is_signed = sign != NULL;
    return sign || zero;
}

static struct value argument_value(struct importer *importer, LLVMValueRef call, unsigned index) {
    bool is_signed;
    if (is_extended(LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("signext")),
                    LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("zeroext")),
                    &is_signed))
        return extended_operand(importer, call, index, is_signed);
    return operand_value(importer, call, index);
}

struct outgoing {
    insts in_registers, in_memory; // the second has NULL for padding
    struct call call;
};

static void add_argument(struct importer *importer, struct outgoing *out, LLVMValueRef call,
                         unsigned index, bool is_variadic) {
    struct compiler *compiler = importer->compiler;
    LLVMValueRef argument = LLVMGetOperand(call, index);
    struct value value = argument_value(importer, call, index);
    if (is_variadic && align_argument(importer, 4 * (uint32_t)out->in_memory.count,
                                      LLVMTypeOf(argument)) > 4 * out->in_memory.count)
        PUSH(compiler, &out->in_memory, NULL);
    for (unsigned i = 0; i < value.count; i++) {
        struct inst *word = to_word(importer->f, value.word[i]);
        unsigned at = (unsigned)out->in_registers.count;
        if (is_variadic || at >= MOST_REGISTER_WORDS) {
            PUSH(compiler, &out->in_memory, word);
            continue;
        }
        if (is_pointer(argument))
            out->call.spaces[at] = (uint8_t)region_of(importer, argument).space;
        if (assembly_letter(out->call.registers, at) == 'l') {
            if (out->call.spaces[at] == SPACE_OCM)
                fail(compiler, importer->f->place, "argument %u must point to a local array",
                     index + 1);
            word = OPN(importer->f, sub, word, LRM_TAG);
        }
        PUSH(compiler, &out->in_registers, word);
    }
}

static void pass_in_memory(struct importer *importer, struct outgoing *out) {
    struct function *f = importer->f;
    struct inst *start = outgoing_arguments(importer, 4 * (uint32_t)out->in_memory.count);
    for (size_t i = 0; i < out->in_memory.count; i++)
        if (out->in_memory.items[i])
            store_word(f, stack_region(importer), OPN(f, add, start, 4 * i), ISA_I32,
                       out->in_memory.items[i]);
    PUSH(importer->compiler, &out->in_registers, start);
}

static struct value build_call(struct importer *importer, struct outgoing *out,
                               struct inst *target) {
    struct function *f = importer->f;
    struct inst *call = new_inst(f, OP_CALL, 1 + (unsigned)out->in_registers.count);
    call->call = NEW(importer->compiler, struct call, 1);
    *call->call = out->call;
    call->call->convention.argument_count = call->arg_count - 1;
    call->args[0] = target;
    for (unsigned i = 1; i < call->arg_count; i++)
        call->args[i] = out->in_registers.items[i - 1];
    insert(f, call);
    struct value results = new_value(importer, out->call.convention.result_count);
    for (unsigned i = 0; i < results.count; i++)
        results.word[i] = build_result(f, call, i, false);
    return results;
}

// PEs may hold different pointers. Each turn calls the first PE's, for all that share it.
static struct value call_each_target(struct importer *importer, struct outgoing *out,
                                     struct inst *pointer) {
    struct function *f = importer->f;
    struct block *top = new_block(f, "next.callee"), *calling = new_block(f, "call"),
                 *bottom = new_block(f, "called"), *done = new_block(f, "all.called");
    build_jump(f, top);
    build_at_end(f, top);
    struct inst *target = build_op(f, OP_FIRST, pointer, false, false);
    struct inst *chosen = OP2(f, eq, pointer, target);
    build_branch(f, chosen, calling, bottom);
    build_at_end(f, calling);
    struct value results = build_call(importer, out, target);
    build_jump(f, bottom);
    build_at_end(f, bottom);
    build_branch(f, chosen, done, top);
    build_at_end(f, done);
    for (unsigned i = 0; i < results.count; i++) {
        struct inst *in_loop = new_phi(f, bottom, false);
        in_loop->args[0] = undefined(f, false);
        in_loop->args[1] = results.word[i];
        results.word[i] = new_phi(f, done, false);
        results.word[i]->args[0] = in_loop;
    }
    return results;
}

// Such a function is harmless in a PE that is off, so it needs no mask.
static bool is_only_arithmetic(LLVMValueRef function) {
    if (LLVMCountBasicBlocks(function) != 1)
        return false;
    EACH_INSTRUCTION (instruction, function) {
        bool harmless = !LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction) &&
                        !LLVMIsAUnreachableInst(instruction);
        if (assembly_text(instruction))
            harmless = !LLVMGetInlineAsmHasSideEffects(LLVMGetCalledValue(instruction));
        else if (LLVMIsACallInst(instruction))
            harmless = has_prefix(callee_name(instruction), "llvm.dbg.");
        if (!harmless)
            return false;
    }
    return true;
}

static LLVMValueRef direct_callee(LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    while (LLVMIsAGlobalAlias(callee))
        callee = LLVMAliasGetAliasee(callee);
    return LLVMIsAFunction(callee);
}

static void check_callee(struct importer *importer, LLVMValueRef call, LLVMValueRef callee) {
    struct compiler *compiler = importer->compiler;
    const char *name = name_of(callee);
    if (!LLVMIsDeclaration(callee)) {
        LLVMTypeRef defined = LLVMGlobalGetValueType(callee),
                    called = LLVMGetCalledFunctionType(call);
        if (LLVMCountParamTypes(defined) != LLVMCountParamTypes(called) ||
            words_in(importer, LLVMGetReturnType(defined)) !=
                words_in(importer, LLVMGetReturnType(called)))
            fail(compiler, importer->f->place, "this call does not match the definition of '%s'",
                 name);
    } else if (has_prefix(name, "__atomic_") || has_prefix(name, "__sync_")) {
        fail(compiler, importer->f->place,
             "the device has no atomics; combine values with pe_sum() and its like");
    } else if (!compiler->options.part && !assembly_registers(callee)) {
        fail(compiler, importer->f->place,
             "'%s' is not defined in these files, nor in the device's C library", name);
    }
}

struct value import_call(struct importer *importer, LLVMValueRef call) {
    struct value value =
        assembly_text(call) ? import_assembly(importer, call) : import_intrinsic(importer, call);
    if (value.word)
        return value;
    LLVMValueRef callee = direct_callee(call);
    struct outgoing out = {.call = {.callee = callee}};
    out.call.convention.result_count = words_in(importer, LLVMTypeOf(call));
    if (callee) {
        check_callee(importer, call, callee);
        out.call.registers = assembly_registers(callee);
        out.call.pure = is_only_arithmetic(callee) && importer->compiler->options.optimise;
    }
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        add_argument(importer, &out, call, i, i >= LLVMCountParamTypes(type));
    if (out.in_memory.count || LLVMIsFunctionVarArg(type))
        pass_in_memory(importer, &out);
    // A direct call gets its target when its variant is known.
    struct inst *target = callee ? undefined(importer->f, false)
                                 : value_of(importer, LLVMGetCalledValue(call)).word[0];
    value = callee || importer->compiler->serial ? build_call(importer, &out, target)
                                                 : call_each_target(importer, &out, target);
    CLEAR(importer->compiler, &out.in_registers);
    CLEAR(importer->compiler, &out.in_memory);
    return value;
}

void call_assembly(struct importer *importer, const char *name, const char *registers,
                   struct value arguments) {
    struct symbol *symbol = NEW(importer->compiler, struct symbol, 1);
    symbol->name = name;
    struct outgoing out = {.in_registers = {arguments.word, arguments.count, 0},
                           .call.registers = registers};
    build_call(importer, &out, address_of(importer->f, symbol, 0));
}

static unsigned parameter_words(struct importer *importer, LLVMValueRef function) {
    unsigned count = 0;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        count += words_in(importer, LLVMTypeOf(LLVMGetParam(function, i)));
    return count;
}

static struct value receive_registers(struct importer *importer, unsigned count) {
    struct function *f = importer->f;
    struct variant *variant = f->variant;
    struct inst *entry = insert(f, new_inst(f, OP_ENTRY, 0));
    struct value words = new_value(importer, count);
    variant->convention.argument_count = count;
    for (unsigned i = 0; i < count; i++)
        words.word[i] = build_result(f, entry, i, variant->signature.varying >> i & 1);
    for (unsigned i = 0; i < count; i++)
        if (assembly_letter(assembly_registers(variant->function), i) == 'l')
            words.word[i] = OPN(f, add, words.word[i], LRM_TAG);
    return words;
}

void import_parameters(struct importer *importer) {
    struct function *f = importer->f;
    LLVMValueRef function = f->variant->function;
    unsigned total = parameter_words(importer, function);
    unsigned in_registers = total < MOST_REGISTER_WORDS ? total : MOST_REGISTER_WORDS;
    bool uses_memory =
        total > in_registers || LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    struct value words = receive_registers(importer, in_registers + uses_memory);
    struct inst *memory = uses_memory ? words.word[in_registers] : NULL;
    for (unsigned i = 0, at = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        struct value value = undefined_value(importer, LLVMTypeOf(parameter));
        for (unsigned k = 0; k < value.count; k++, at++) {
            struct inst *word =
                at < in_registers
                    ? words.word[at]
                    : load_word(f, stack_region(importer),
                                OPN(f, add, memory, 4 * (at - in_registers)), ISA_I32);
            value.word[k] = value.word[k]->boolean ? to_boolean(f, word) : word;
        }
        define(importer, parameter, value);
    }
    if (uses_memory)
        importer->spilled_arguments = OPN(f, add, memory, 4 * (total - in_registers));
}
