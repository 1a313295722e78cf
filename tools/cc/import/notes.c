// What LLVM knows of the source's variables becomes notes for the debugger, and names for values.
#include "tools/cc/import/import.h"

#include <stdlib.h>
#include <string.h>

enum { VARIABLE_NAME = 1 };

// The C API has no view of an expression but its text. False if it computes anything.
static bool read_fragment(LLVMValueRef expression, uint32_t *offset, uint32_t *bytes) {
    static const char plain[] = "!DIExpression(", fragment[] = "DW_OP_LLVM_fragment, ";
    char *text = LLVMPrintValueToString(expression);
    char *part = strstr(text, fragment);
    bool is_plain = text[strlen(plain)] == ')' || part == text + strlen(plain);
    if (part) {
        *offset = (uint32_t)strtoul(part + strlen(fragment), &part, 10) / 8;
        *bytes = (uint32_t)strtoul(part + 1, NULL, 10) / 8;
    }
    LLVMDisposeMessage(text);
    return is_plain;
}

// Printing is slow, and there are few different expressions.
static struct note part_of(struct importer *importer, LLVMValueRef expression) {
    void **known =
        map_slot(importer->compiler, &importer->compiler->files, (uintptr_t)expression, 1);
    if (!*known) {
        struct note *part = *known = NEW(importer->compiler, struct note, 1);
        part->is_home = read_fragment(expression, &part->offset, &part->bytes);
    }
    return *(struct note *)*known;
}

static void add_note(struct importer *importer, struct note note) {
    struct function *f = importer->f;
    // Without optimisation a note counts as a use, so that every variable has its value.
    bool holds =
        !f->compiler->options.optimise && note.value && !is_floating(note.value) && !note.is_home;
    struct inst *inst = insert(f, new_inst(f, OP_NOTE, holds));
    inst->note = NEW(f->compiler, struct note, 1);
    *inst->note = note;
    if (holds)
        inst->args[0] = note.value;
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
    EACH_INSTRUCTION (instruction, importer->f->variant->function) {
        source_place place = LLVMInstructionGetDebugLoc(instruction);
        if (has_prefix(callee_name(instruction), "llvm.dbg."))
            continue;
        while (place && (place = LLVMDILocationGetInlinedAt(place)) &&
               !map_find(&importer->inlined, (uintptr_t)place, 0))
            *map_slot(importer->compiler, &importer->inlined, (uintptr_t)place, 0) = place;
    }
}

void import_note(struct importer *importer, LLVMValueRef call) {
    // The debugger never stops in an inlined call of which nothing is left.
    source_place site = LLVMDILocationGetInlinedAt(importer->f->place);
    if (LLVMGetNumArgOperands(call) < 3 ||
        (site && !map_find(&importer->inlined, (uintptr_t)site, 0)))
        return;
    struct note note = part_of(importer, LLVMGetOperand(call, 2));
    LLVMValueRef source = note.is_home ? noted_value(importer, call) : NULL;
    note.variable = LLVMValueAsMetadata(LLVMGetOperand(call, 1));
    note.is_home = strcmp(callee_name(call), "llvm.dbg.declare") == 0;
    if (!source) {
        add_note(importer, note);
        return;
    }
    struct value value = value_of(importer, source);
    uint32_t bytes = (bits_in(LLVMTypeOf(source)) + 7) / 8;
    for (unsigned i = 0; i < value.count; i++, note.offset += 4) {
        note.value = value.word[i];
        if (!note.is_home)
            note.bytes = bytes - 4 * i < 4 ? bytes - 4 * i : 4;
        add_note(importer, note);
        if (!note.is_home && !is_floating(note.value) && !note.value->name)
            note.value->name = metadata_text(importer->compiler, note.variable, VARIABLE_NAME);
    }
}
