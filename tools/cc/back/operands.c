// The text of registers, constants and addresses.
#include "tools/cc/back/back.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int register_of(const struct inst *value) {
    if (value->op == OP_REGISTER)
        return (int)value->number;
    const struct variable *variable = variable_of(value);
    return !variable ? NO_REGISTER : variable->reg + (value->op == OP_NEGATED ? ISA_NEGATED : 0);
}

const char *register_text(struct function *f, int code) {
    return isa_register_name((unsigned)code, allocate(f->compiler, ISA_REGISTER_NAME_BYTES, 1));
}

static const char *constant_text(struct function *f, const struct inst *value) {
    enum { LARGEST_DECIMAL = 1 << 24 };
    int32_t number = (int32_t)value->number;
    bool is_small = number > -LARGEST_DECIMAL && number < LARGEST_DECIMAL;
    if (!value->symbol)
        return format(f->compiler, is_small ? "%d" : "%#x", number);
    if (!number)
        return value->symbol->name;
    return format(f->compiler, is_small ? "%s %c %u" : "%s %c %#x", value->symbol->name,
                  number < 0 ? '-' : '+', number < 0 ? -value->number : value->number);
}

const char *value_text(struct function *f, const struct inst *value) {
    const struct variable *variable = variable_of(value);
    if (variable && variable->name)
        return value->op == OP_NEGATED ? format(f->compiler, "!%s", variable->name)
                                       : variable->name;
    return register_of(value) == NO_REGISTER ? constant_text(f, value)
                                             : register_text(f, register_of(value));
}

const char *address_text(struct function *f, const char *memory, const struct inst *first,
                         const struct inst *second) {
    if (!first || !second || equals(second, 0))
        return format(f->compiler, "%s[%s]", memory, value_text(f, first ? first : second));
    const char *offset = value_text(f, second);
    return format(f->compiler, "%s[%s %c %s]", memory, value_text(f, first),
                  *offset == '-' ? '-' : '+', offset + (*offset == '-'));
}

const char *quoted(struct compiler *compiler, const char *text, size_t length) {
    char *result = allocate(compiler, 4 * length + 3, 1), *at = result;
    *at++ = '"';
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte == '"' || byte == '\\' || byte == '\n')
            at += sprintf(at, "\\%c", byte == '\n' ? 'n' : byte);
        else
            at += sprintf(at, byte >= ' ' && byte <= '~' ? "%c" : "\\%03o", byte);
    }
    *at = '"';
    return result;
}

void emit_instruction(struct function *f, const char *guard, const char *mnemonic,
                      const char *operands, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, operands);
    int length = vasprintf(&text, operands, arguments);
    va_end(arguments);
    if (length < 0)
        isa_pool_exhausted(&f->compiler->pool);
    emit(f->compiler, length ? "%7s %-7s %s\n" : "%7s %s%s\n",
         guard ? format(f->compiler, "@%s", guard) : "", mnemonic, text);
    free(text);
}

void emit_move(struct function *f, int to, const char *to_text, int from, const char *from_text) {
    bool from_predicate = from != NO_REGISTER && isa_is_predicate((unsigned)from);
    if (to == from)
        return;
    if (isa_is_predicate((unsigned)to) && !from_predicate && from != NO_REGISTER)
        emit_instruction(f, NULL, "cmp.ne", "%s, %s, 0", to_text, from_text);
    else if (!isa_is_predicate((unsigned)to) && from_predicate)
        emit_instruction(f, NULL, "sel", "%s, %s, 1, 0", to_text, from_text);
    else
        emit_instruction(f, NULL, "mov", "%s, %s", to_text, from_text);
}
