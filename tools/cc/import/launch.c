// What a kernel does around its own code. Indexed tensors are placed after the program's buffers
// and copied in, the stack and heap get what is left of OCM, and outputs are copied back at the
// end.
#include "tools/cc/import/import.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPCODE_DMA_IN = 0x0b0,
    OPCODE_DMA_OUT = 0x0b2,
    OPCODE_HALT = 0x089,
    OPCODE_ASSERT_EQUAL = 0x170
};
// With a heap, the stack gets this share of free OCM. Only a plain program keeps its locals there.
enum { SERIAL_STACK_SHIFT = 2, STACK_SHIFT = 6 };

static struct inst *link_symbol(struct importer *importer, const char *name) {
    struct symbol *symbol = NEW(importer->compiler, struct symbol, 1);
    *symbol = (struct symbol){.name = name, .space = SPACE_OCM, .alignment = 4};
    return address_of(importer->f, symbol, 0);
}

static struct inst *parameter(struct importer *importer, const struct argument *argument) {
    const struct kernel *kernel = importer->f->variant->kernel;
    unsigned index = (unsigned)(argument - kernel->arguments.items);
    return value_of(importer, LLVMGetParam(kernel->function, index)).word[0];
}

static struct inst *tensor_bytes(struct importer *importer, const struct argument *tensor) {
    struct function *f = importer->f;
    struct inst *bytes = constant(f, tensor->element_bytes);
    ISA_EACH (size, &tensor->shape) {
        struct inst *count =
            **size == '%' ? special(f, ISA_CORES) : constant(f, (uint32_t)strtoul(*size, NULL, 10));
        ISA_EACH (scalar, &f->variant->kernel->arguments)
            if (strcmp(scalar->name, *size) == 0)
                count = parameter(importer, scalar);
        bytes = OP2(f, mul, bytes, count);
    }
    return bytes;
}

// False if there was nothing to copy.
static bool transfer_tensors(struct importer *importer, bool inward) {
    struct function *f = importer->f;
    bool any = false;
    ISA_EACH (tensor, &f->variant->kernel->arguments) {
        if (!tensor->is_indexed || !strstr(tensor->direction, inward ? "in" : "out"))
            continue;
        struct inst *transfer = new_machine(f, form_at(inward ? OPCODE_DMA_IN : OPCODE_DMA_OUT), 0);
        OPERAND(transfer, !inward) = parameter(importer, tensor);
        OPERAND(transfer, inward) = constant(f, tensor->slot);
        SECOND_PART(transfer, inward) = constant(f, 0);
        OPERAND(transfer, 2) = tensor_bytes(importer, tensor);
        insert(f, transfer);
        any = true;
    }
    return any;
}

static void receive_scalars(struct importer *importer, struct kernel *kernel) {
    struct function *f = importer->f;
    struct inst *entry = insert(f, new_inst(f, OP_ENTRY, 0));
    for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++) {
        const struct argument *argument = kernel->is_main ? NULL : &kernel->arguments.items[i];
        struct inst *word = argument && !argument->direction
                                ? build_result(f, entry, argument->slot, false)
                                : constant(f, 0);
        define(importer, LLVMGetParam(kernel->function, i), one_word(importer, word));
    }
    for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++) {
        LLVMValueRef parameter = LLVMGetParam(kernel->function, i);
        if (bits_in(LLVMTypeOf(parameter)) == 1)
            define(importer, parameter,
                   one_word(importer, to_boolean(f, value_of(importer, parameter).word[0])));
    }
}

static void idle_other_cores(struct function *f) {
    struct block *idle = new_block(f, "other.cores"), *work = new_block(f, "first.core");
    build_branch(f, OPN(f, ne, special(f, ISA_CORE), 0), idle, work);
    build_at_end(f, idle);
    insert(f, new_machine(f, form_at(OPCODE_HALT), 0));
    build_jump(f, work);
    build_at_end(f, work);
}

// Gives the first free address after them.
static struct inst *place_tensors(struct importer *importer, struct kernel *kernel,
                                  struct inst *start) {
    struct function *f = importer->f;
    struct inst *end = start;
    for (unsigned i = 0; i < kernel->arguments.count; i++) {
        if (!kernel->arguments.items[i].is_indexed)
            continue;
        define(importer, LLVMGetParam(kernel->function, i), one_word(importer, end));
        struct inst *bytes = tensor_bytes(importer, &kernel->arguments.items[i]);
        end = OP2(f, addu_sat, end,
                  trailing_zeros(bytes) >= 2 ? bytes : OPN(f, and, OPN(f, addu_sat, bytes, 3), -4));
    }
    if (end != start)
        build_assert(f, OP2(f, leu, end, special(f, ISA_OCM_SIZE)),
                     "the tensors that this kernel indexes do not fit in OCM together; move them a "
                     "piece at a time with the streams of <epu/stream.h>");
    return end;
}

static bool uses_heap(struct compiler *compiler) {
    EACH_FUNCTION (function, compiler->module)
        if (has_prefix(name_of(function), "epu_alloc@") ||
            has_prefix(name_of(function), "epu_available@"))
            return true;
    return LLVMGetNamedGlobal(compiler->module, "__epu_free_blocks");
}

static bool has_stack(struct compiler *compiler) {
    EACH_FUNCTION (function, compiler->module)
        if (LLVMGetFirstUse(function) && !has_prefix(name_of(function), "llvm.") &&
            (!has_prefix(name_of(function), "__epu_") || !LLVMIsDeclaration(function)))
            return true;
    return LLVMGetNamedGlobal(compiler->module, "__epu_stack_limit");
}

static void share_rest_of_ocm(struct importer *importer, struct inst *start, struct inst *end) {
    struct function *f = importer->f;
    struct inst *limit = end, *size = special(f, ISA_OCM_SIZE);
    if (uses_heap(f->compiler)) {
        unsigned shift = f->compiler->serial ? SERIAL_STACK_SHIFT : STACK_SHIFT;
        struct inst *stack = OPN(f, and, OPN(f, shr, OP2(f, sub, size, end), shift), -8);
        call_assembly(importer, "epu_start", ":s", one_word(importer, stack));
        struct inst *request[] = {OP2(f, sub, end, start), constant(f, 4)};
        call_assembly(importer, "epu_alloc", ":ss", (struct value){2, request});
        limit = OP2(f, sub, size, stack);
        LLVMValueRef free_blocks = LLVMGetNamedGlobal(f->compiler->module, "__epu_free_blocks");
        if (free_blocks)
            store_word(f, region_of(importer, free_blocks), value_of(importer, free_blocks).word[0],
                       ISA_I32, constant(f, 0));
    }
    if (has_stack(f->compiler))
        store_word(f, (struct region){.space = SPACE_OCM},
                   link_symbol(importer, "__epu_stack_limit"), ISA_I32, limit);
}

void begin_kernel(struct importer *importer) {
    struct function *f = importer->f;
    struct kernel *kernel = f->variant->kernel;
    receive_scalars(importer, kernel);
    if (kernel->single_core)
        idle_other_cores(f);
    struct inst *start = link_symbol(importer, "__ocm_end");
    struct inst *end = place_tensors(importer, kernel, start);
    bool waits = transfer_tensors(importer, true);
    share_rest_of_ocm(importer, start, end);
    if (waits)
        insert(f, new_machine(f, form_at(OPCODE_DMA_WAIT), 0));
}

void end_kernel(struct importer *importer, struct value returned) {
    struct function *f = importer->f;
    transfer_tensors(importer, false);
    if (!returned.count)
        return;
    struct inst *check = new_machine(f, form_at(OPCODE_ASSERT_EQUAL), 0);
    OPERAND(check, 0) = returned.word[0];
    OPERAND(check, 1) = constant(f, 0);
    check->text = "main returned a status other than 0";
    insert(f, check);
}
