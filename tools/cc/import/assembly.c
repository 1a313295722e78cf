// Reads an `asm` statement's operands. passes/snippets.c assembles its text later, when it is known
// which of them are uniform.
#include "tools/cc/import/import.h"
#include "tools/cc/passes/snippet.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// The letter with which the text mentions an operand, as the v of %v0, or 0.
static char letter_of(struct compiler *compiler, const char *text, unsigned index) {
    const char *mention = strstr(text, format(compiler, "${%u:", index));
    return mention ? strchr(mention, ':')[1] : '\0';
}

static struct inst *input_word(struct importer *importer, LLVMValueRef call, unsigned index,
                               struct snippet_operand *operand) {
    struct function *f = importer->f;
    struct value value = extended_operand(importer, call, index, false);
    if (value.count != 1)
        fail(f->compiler, f->place, "an operand of asm has at most 32 bits; pass this one as two");
    operand->region = (struct region){.space = SPACE_EITHER};
    if (is_pointer(LLVMGetOperand(call, index)))
        operand->region = region_of(importer, LLVMGetOperand(call, index));
    if (operand->letter == 'a' && operand->region.space == SPACE_EITHER) {
        operand->region = (struct region){.space = SPACE_OCM};
        build_assert(
            f, OPN(f, ltu, value.word[0], LRM_TAG),
            "this points to a local, but the compiler could not tell; name the array itself");
    }
    if (operand->letter == 'l' && operand->region.space == SPACE_OCM)
        fail(f->compiler, f->place,
             "this needs a local array, which is in LRM, but it is given OCM");
    if (operand->letter == 'l')
        operand->region.space = SPACE_LRM;
    bool is_local =
        operand->region.space == SPACE_LRM && (operand->letter == 'l' || operand->letter == 'a');
    return is_local ? OPN(f, sub, value.word[0], LRM_TAG) : value.word[0];
}

static struct snippet_operand read_constraint(struct importer *importer, const char *constraint) {
    struct snippet_operand operand = {.is_output = *constraint == '=', .tied = -1};
    constraint += strspn(constraint, "=&");
    if (isdigit((unsigned char)*constraint))
        operand.tied = (int)strtol(constraint, NULL, 10);
    else if (*constraint == 'n' || *constraint == 'i')
        operand.is_constant = true;
    else if (*constraint != 'r')
        fail(importer->compiler, importer->f->place,
             "an operand of asm takes the constraint \"r\", \"=r\", \"+r\" or \"n\"");
    return operand;
}

struct value import_assembly(struct importer *importer, LLVMValueRef call) {
    struct function *f = importer->f;
    struct compiler *compiler = importer->compiler;
    struct inst *inst = new_inst(f, OP_SNIPPET, LLVMGetNumArgOperands(call));
    struct snippet *snippet = inst->snippet = NEW(compiler, struct snippet, 1);
    size_t length;
    const char *at = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(call), &length);
    snippet->text = assembly_text(call);
    snippet->touches_memory = strstr(at, "~{memory}");
    snippet->operands = NEW(compiler, struct snippet_operand, length);
    for (; *at && *at != '~'; at += strcspn(at, ","), at += *at == ',') {
        struct snippet_operand *operand = &snippet->operands[snippet->count];
        *operand = read_constraint(importer, at);
        operand->letter = letter_of(compiler, snippet->text, snippet->count);
        unsigned input = snippet->count++ - snippet->outputs;
        if (operand->is_output)
            snippet->outputs++;
        else
            inst->args[input] = input_word(importer, call, input, operand);
    }
    if (words_in(importer, LLVMTypeOf(call)) != snippet->outputs)
        fail(compiler, f->place, "an operand of asm has at most 32 bits; pass this one as two");
    insert(f, inst);
    struct value results = new_value(importer, snippet->outputs);
    for (unsigned i = 0; i < results.count; i++)
        results.word[i] = build_result(f, inst, i, false);
    return results;
}
