// Has the assembler expand a piece of inline assembly, with registers standing in for its operands.
#include "asm/asm.h"
#include "tools/cc/passes/snippet.h"

#include <stdlib.h>
#include <string.h>

// What an operand without a letter becomes. They are tried in turn, as a macro may insist on one.
enum spelling { ALL_VECTORS, BY_CLASS, WITH_CONSTANTS, SPELLINGS };

struct assembled {
    struct isa_program *program; // NULL after an error
    const char *message;
};

static struct inst *input_of(const struct inst *inst, unsigned operand) {
    return operand < inst->snippet->outputs ? NULL : inst->args[operand - inst->snippet->outputs];
}

static bool needs_scalar(char letter) {
    return letter == 's' || letter == 'l' || letter == 'a';
}

bool snippet_result_varies(const struct inst *inst, unsigned output) {
    const struct snippet *snippet = inst->snippet;
    if (snippet->operands[output].letter)
        return !needs_scalar(snippet->operands[output].letter);
    for (unsigned i = 0; i < snippet->count; i++) {
        char letter = snippet->operands[i].letter;
        if (letter == 'v' ||
            (!needs_scalar(letter) && input_of(inst, i) && input_of(inst, i)->varying))
            return true;
    }
    return false;
}

static bool wants_vector(const struct inst *inst, unsigned index, enum spelling spelling) {
    const struct snippet_operand *operand = &inst->snippet->operands[index];
    if (operand->letter)
        return operand->letter == 'v';
    if (spelling == ALL_VECTORS && inst->snippet->outputs && !inst->snippet->operands[0].letter)
        return true;
    return operand->is_output ? snippet_result_varies(inst, index) : input_of(inst, index)->varying;
}

static void choose_registers(struct function *f, const struct inst *inst, enum spelling spelling) {
    unsigned scalar = ISA_S0, vector = ISA_V0, predicate = ISA_P0;
    for (unsigned i = 0; i < inst->snippet->count; i++) {
        struct snippet_operand *operand = &inst->snippet->operands[i];
        struct inst *input = input_of(inst, i);
        if (operand->is_constant && !is_number(input))
            fail(f->compiler, inst->place, "operand %u of this asm must be a constant", i);
        bool as_number = operand->is_constant || (spelling == WITH_CONSTANTS && input &&
                                                  is_number(input) && !operand->letter);
        operand->code = (uint8_t)(operand->tied >= 0 ? inst->snippet->operands[operand->tied].code
                                  : as_number        ? ISA_ZERO
                                  : operand->letter == 'p'          ? predicate++
                                  : wants_vector(inst, i, spelling) ? vector++
                                                                    : scalar++);
    }
}

static void spell_operand(const struct inst *inst, unsigned index, struct isa_buffer *text) {
    const struct snippet_operand *operand = &inst->snippet->operands[index];
    char name[ISA_REGISTER_NAME_BYTES];
    isa_register_name(operand->code, name);
    if (operand->code == ISA_ZERO)
        isa_buffer_printf(text, "(%d)", (int)input_of(inst, index)->number);
    else if (operand->letter == 'a')
        isa_buffer_printf(text, "%s[%s]", operand->region.space == SPACE_LRM ? "lrm" : "ocm", name);
    else
        isa_buffer_printf(text, "%s", name);
}

static void spell(const struct inst *inst, struct isa_buffer *text) {
    text->size = 0;
    isa_buffer_printf(text, ".kernel snippet\n.compiled\n");
    for (const char *at = inst->snippet->text; *at; at++) {
        if (*at != '$' || strchr("$(|)", at[1])) { // LLVM spells { and } as $( and $)
            const char *letter = *at != '$' ? at : *++at == '(' ? "{" : *at == ')' ? "}" : at;
            isa_buffer_append(text, letter, 1);
            continue;
        }
        char *end;
        unsigned long index = strtoul(at + 1 + (at[1] == '{'), &end, 10);
        if (index < inst->snippet->count)
            spell_operand(inst, (unsigned)index, text);
        at = at[1] == '{' ? strchr(at, '}') : end - 1;
    }
    isa_buffer_printf(text, "\nhalt\n.endkernel\n");
}

static void free_program(void *program) {
    isa_program_free(program);
}

static struct assembled *assemble(struct compiler *compiler, const char *text) {
    void **known = map_text_slot(compiler, &compiler->snippets, text);
    if (*known)
        return *known;
    struct assembled *result = *known = NEW(compiler, struct assembled, 1);
    struct asm_options options = {.prefix = compiler->options.prefix,
                                  .include_folders = compiler->options.include_folders.items,
                                  .no_warnings = true};
    struct asm_output output;
    epu_error error;
    if (asm_build(&(struct asm_input){"asm", text, strlen(text)}, 1, &options, &output))
        result->program = isa_program_read(output.binary.data, output.binary.size, "asm", &error);
    result->message = format(compiler, "%s", output.messages.size ? output.messages.data : "");
    asm_output_free(&output);
    if (result->program)
        isa_pool_defer(&compiler->pool, free_program, result->program);
    return result;
}

const struct isa_program *assemble_snippet(struct function *f, const struct inst *inst) {
    struct compiler *compiler = f->compiler;
    struct assembled *result = NULL;
    for (enum spelling spelling = 0; spelling < SPELLINGS && !(result && result->program);
         spelling++) {
        choose_registers(f, inst, spelling);
        spell(inst, &compiler->scratch);
        if (compiler->scratch.failed)
            isa_pool_exhausted(&compiler->pool);
        result = assemble(compiler, format(compiler, "%s", compiler->scratch.data));
    }
    if (!result->program)
        fail(compiler, inst->place, "this asm does not assemble:\n%s", result->message);
    bool has_buffer = result->program->ocm_bytes;
    for (size_t i = 0; i < result->program->symbol_count; i++)
        has_buffer |=
            result->program->symbols[i].space == ISA_SPACE_LRM && result->program->symbols[i].size;
    if (has_buffer)
        fail(compiler, inst->place, "asm cannot declare data or buffers; pass it a C array");
    return result->program;
}
