#include "tools/debug/core/source/spelling.h"

#include "tools/debug/core/text.h"

#include <stdlib.h>
#include <string.h>

static bool name_label(void *context, uint32_t address, struct isa_buffer *text) {
    names_print_address(context, ISA_SPACE_CODE, address, text);
    return true;
}

static bool name_string(void *context, uint32_t offset, struct isa_buffer *text) {
    const struct scope *scope = context;
    isa_buffer_printf(text, "\"");
    for (const char *next = scope->core->code->program->strings + offset; *next; next++) {
        if (*next == '\n')
            isa_buffer_printf(text, "\\n");
        else if ((unsigned char)*next < ' ')
            isa_buffer_printf(text, "\\x%02x", *next);
        else
            isa_buffer_printf(text, "%s%c", strchr("\"\\", *next) ? "\\" : "", *next);
    }
    isa_buffer_printf(text, "\"");
    return true;
}

static bool follows(const struct isa_buffer *text, const char *ending) {
    size_t length = strlen(ending);
    return text->size >= length && strcmp(text->data + text->size - length, ending) == 0;
}

// A number that is added to a register may be any kind of offset, so it keeps its digits.
static void name_number(const struct scope *scope, const char *raw, size_t length,
                        struct isa_buffer *text) {
    uint32_t number = (uint32_t)strtoul(raw, NULL, 0);
    const struct emu_binding *bindings = scope->core->device->bindings;
    if (raw[length] == '[' && number < ISA_MAX_BUFFERS && bindings[number].name)
        isa_buffer_printf(text, "%s", bindings[number].name);
    else if (follows(text, "ocm[") || follows(text, "lrm["))
        names_print_address(scope, follows(text, "ocm[") ? ISA_SPACE_OCM : ISA_SPACE_LRM, number,
                            text);
    else
        isa_buffer_append(text, raw, length);
}

static void put_in_names(const struct scope *scope, const char *raw, struct isa_buffer *text) {
    for (size_t length; *raw; raw += length) {
        length = text_name_length(raw);
        int code = isa_register_parse(raw, length);
        if (!length)
            length = *raw == '"' ? text_piece_length(raw) : 1;
        if (code == ISA_ZERO)
            name_number(scope, "0", 1, text);
        else if (code >= 0)
            names_print_register(scope, (unsigned)code, text);
        else if (*raw >= '0' && *raw <= '9')
            name_number(scope, raw, length, text);
        else
            isa_buffer_append(text, raw, length);
    }
}

void spell_instruction(const struct debugger *debugger, uint32_t pc, bool is_raw,
                       struct isa_buffer *text) {
    const struct emu_code *code = debugger->code;
    const struct isa_instruction *instruction = &code->ops[pc].instruction;
    if (!instruction->form) {
        if (pc < code->count)
            isa_buffer_printf(text, ".inst 0x%016llx", (unsigned long long)code->program->code[pc]);
        return;
    }
    struct scope scope =
        scope_at(&debugger->scope, debugger->scope.core, pc, map_expansion(code, pc));
    struct isa_buffer raw = {0};
    isa_print(instruction, &(struct isa_namer){name_label, name_string, &scope},
              is_raw ? text : &raw);
    put_in_names(&scope, text_in(&raw), text);
    isa_buffer_free(&raw);
}
