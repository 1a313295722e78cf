// What LLVM knows of the source's variables becomes notes for the debugger, and names for values.
#include "tools/cc/import/import.h"

#include <stdlib.h>
#include <string.h>

enum { VARIABLE_NAME = 1 };

// What a DIExpression does to the value. Anything else that it may compute leaves the variable
// gone.
struct expression {
    struct note part;
    bool is_known, is_in_memory;
};

static bool take(char **text, const char *start) {
    bool is_there = has_prefix(*text, start);
    *text += is_there ? strlen(start) + strspn(*text + strlen(start), ", ") : 0;
    return is_there;
}

static uint32_t take_number(char **text) {
    uint32_t number = (uint32_t)strtoull(*text, text, 10);
    *text += strspn(*text, ", ");
    return number;
}

// The C API has no view of an expression but its text.
static struct expression read_expression(char *text) {
    struct expression expression = {0};
    take(&text, "!DIExpression(");
    expression.is_in_memory = take(&text, "DW_OP_deref,") ||
                              (has_prefix(text, "DW_OP_deref)") && take(&text, "DW_OP_deref"));
    expression.is_known = *text == ')' || has_prefix(text, "DW_OP_LLVM_fragment");
    if ((text = strstr(text, "DW_OP_LLVM_fragment")) && take(&text, "DW_OP_LLVM_fragment")) {
        expression.part.offset = take_number(&text) / 8;
        expression.part.bytes = (take_number(&text) + 7) / 8;
    }
    return expression;
}

// There are few different expressions.
static struct expression expression_of(struct compiler *compiler, LLVMValueRef node) {
    void **known = map_slot(compiler, &compiler->files, (uintptr_t)node, 1);
    if (!*known) {
        // In a list that no instruction mentions, LLVM prints it without walking the module.
        LLVMMetadataRef item = LLVMValueAsMetadata(node);
        char *text = LLVMPrintValueToString(LLVMMetadataAsValue(
            compiler->context, LLVMMDNodeInContext2(compiler->context, &item, 1)));
        struct expression expression = read_expression(strstr(text, "!DIExpression("));
        LLVMDisposeMessage(text);
        *known = memcpy(NEW(compiler, struct expression, 1), &expression, sizeof expression);
    }
    return *(struct expression *)*known;
}

static void add_note(struct importer *importer, struct note note) {
    struct function *f = importer->f;
    // Without optimisation a note counts as a use, so that every variable has its value.
    bool holds = !f->compiler->options.optimise && note.value && !is_floating(note.value);
    struct inst *inst = insert(f, new_inst(f, OP_NOTE, holds));
    inst->note = NEW(f->compiler, struct note, 1);
    *inst->note = note;
    if (holds)
        inst->args[0] = note.value;
}

// NULL unless the address is a symbol or a stack pointer, plus a constant.
static const char *home_at(struct compiler *compiler, const struct inst *address) {
    uint32_t offset = 0;
    for (; IS(address, add) && is_number(address->args[1]); address = address->args[0])
        offset += address->args[1]->number;
    bool is_buffer = address->op == OP_CONSTANT && address->symbol;
    if (!is_buffer && address->op != OP_REGISTER)
        return NULL;
    bool is_local =
        is_buffer ? address->symbol->space == SPACE_LRM : address->number == LRM_STACK_POINTER;
    offset += (is_buffer ? address->number : 0) - (is_local ? LRM_TAG : 0);
    return format(
        compiler, "%s[%s%s]", is_local ? "lrm" : "ocm",
        is_buffer  ? address->symbol->name
        : is_local ? "s55"
                   : "sp",
        offset ? format(compiler, " %c %d", (int32_t)offset < 0 ? '-' : '+', abs((int32_t)offset))
               : "");
}

// A tensor that stays in DDR has no address, and pointers into it are only offsets.
static const struct argument *tensor_in_ddr(const struct importer *importer, LLVMValueRef value) {
    const struct kernel *kernel = importer->f->variant->kernel;
    for (unsigned i = 0; kernel && i < kernel->arguments.count; i++)
        if (map_find(&kernel->pointers, (uintptr_t)value, (uintptr_t)&kernel->arguments.items[i]) &&
            kernel->arguments.items[i].direction && !kernel->arguments.items[i].is_indexed)
            return &kernel->arguments.items[i];
    return NULL;
}

static LLVMValueRef noted_value(struct importer *importer, LLVMValueRef call) {
    LLVMValueRef wrapped = LLVMGetOperand(call, 0);
    LLVMValueRef value = LLVMIsAValueAsMetadata(wrapped) ? LLVMGetOperand(wrapped, 0) : NULL;
    if (!value || LLVMIsAUndefValue(value) || !bits_in(LLVMTypeOf(value)))
        return NULL;
    // A mention of a function or global here must not bring it into the program.
    if (LLVMIsAConstant(value) && !LLVMIsAConstantInt(value) && !LLVMIsAConstantFP(value) &&
        !LLVMIsAConstantPointerNull(value) && importer->compiler->options.optimise)
        return NULL;
    return LLVMIsAConstant(value) || map_find(&importer->values, (uintptr_t)value, 0) ? value
                                                                                      : NULL;
}

void find_inlined_code(struct importer *importer) {
    count_numbered_notes(importer->compiler, importer->f->variant->function,
                         &importer->numbered_notes);
    EACH_INSTRUCTION (instruction, importer->f->variant->function) {
        source_place place = LLVMInstructionGetDebugLoc(instruction);
        if (has_prefix(callee_name(instruction), "llvm.dbg."))
            continue;
        while (place && (place = LLVMDILocationGetInlinedAt(place)) &&
               !map_find(&importer->inlined, (uintptr_t)place, 0))
            *map_slot(importer->compiler, &importer->inlined, (uintptr_t)place, 0) = place;
    }
}

// A variable whose address is not fixed, such as an array of variable length, is known by a
// pointer. One of which only a part is in memory lacks that part.
static void note_address(struct importer *importer, struct note note, LLVMValueRef source,
                         bool is_declared) {
    struct inst *address = value_of(importer, source).word[0];
    note.home =
        note.bytes || !LLVMIsAAllocaInst(source) ? NULL : home_at(importer->compiler, address);
    note.is_address = is_declared && !note.bytes && !note.home;
    note.value = note.is_address ? address : NULL;
    add_note(importer, note);
}

static void note_value(struct importer *importer, struct note note, LLVMValueRef source) {
    const char *name = metadata_text(importer->compiler, note.variable, VARIABLE_NAME);
    const struct argument *tensor = tensor_in_ddr(importer, source);
    if (tensor) {
        bool is_parameter = LLVMIsAArgument(source) && strcmp(name, tensor->name) == 0 &&
                            !LLVMDILocationGetInlinedAt(importer->f->place);
        note.home = is_parameter ? "tensor" : NULL;
        add_note(importer, note);
        return;
    }
    struct value value = value_of(importer, source);
    uint32_t bytes = (bits_in(LLVMTypeOf(source)) + 7) / 8;
    bytes = note.bytes && note.bytes < bytes ? note.bytes : bytes;
    for (unsigned i = 0; i < value.count && 4 * i < bytes; i++, note.offset += 4) {
        note.value = value.word[i];
        note.bytes = bytes - 4 * i < 4 ? bytes - 4 * i : 4;
        add_note(importer, note);
        // Names that start with epu_ belong to the macros of the headers.
        if (!is_floating(note.value) && !note.value->name && !has_prefix(name, "epu_"))
            note.value->name = name;
    }
}

void import_note(struct importer *importer, LLVMValueRef call) {
    // The debugger never stops in an inlined call of which nothing is left.
    source_place site = LLVMDILocationGetInlinedAt(importer->f->place);
    if (LLVMGetNumArgOperands(call) < 3 ||
        (site && !map_find(&importer->inlined, (uintptr_t)site, 0)))
        return;
    struct compiler *compiler = importer->compiler;
    struct expression expression = expression_of(compiler, LLVMGetOperand(call, 2));
    struct note note = expression.part;
    bool is_declared = strcmp(callee_name(call), "llvm.dbg.declare") == 0;
    LLVMValueRef source = expression.is_known ? noted_value(importer, call) : NULL;
    note.restates = LLVMIsAPHINode(source) &&
                    LLVMGetInstructionParent(source) == LLVMGetInstructionParent(call);
    note.variable = LLVMValueAsMetadata(LLVMGetOperand(call, 1));
    if (!source || !can_trust_note(compiler, &importer->numbered_notes, call, source) ||
        (is_declared && expression.is_in_memory))
        add_note(importer, note);
    else if (is_declared || expression.is_in_memory)
        note_address(importer, note, source, is_declared);
    else
        note_value(importer, note, source);
}
