// The commands that print a script's own text, at once or at a breakpoint.
#include "isa/format.h"
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/core/run/points.h"
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/expression.h"
#include "tools/debug/core/values/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_quoted(const char *text) {
    return *text == '"' && text[1] && !text[text_piece_length(text)];
}

// Takes off the quotes, if there are any, and replaces \n, \t and the like.
static char *unescape(char *text) {
    if (is_quoted(text))
        text = text_take_word(&text);
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool is_escape = *from == '\\' && from[1];
        from += is_escape;
        *to++ = (char)(is_escape && *from == 'n' ? '\n' : is_escape && *from == 't' ? '\t' : *from);
    }
    *to = '\0';
    return text;
}

// gdb's `echo` ends no line by itself. This one does, unless the text ends in one.
bool command_echo(struct debugger *debugger, char *arguments) {
    (void)debugger;
    const char *text = unescape(arguments);
    printf("%s%s", text, *text && text[strlen(text) - 1] == '\n' ? "" : "\n");
    return true;
}

// A floating-point value of C has its own type, which the format need not give.
static bool take_real(struct debugger *debugger, const struct scope *scope, char **expressions,
                      const struct isa_conversion *conversion, struct isa_buffer *text) {
    struct values values;
    int64_t bits;
    char expression[256];
    snprintf(expression, sizeof expression, "%s", *expressions ? *expressions : "");
    text_split(expression, ",");
    if (!expression_values(scope, expression, &values, &debugger->error) ||
        !value_type_is_float(values.type) ||
        !values_agree(scope, &values, "", &bits, &debugger->error))
        return false;
    struct format format = format_for((struct format){0}, values.type);
    int width = conversion->left_aligned ? -conversion->width : conversion->width;
    isa_buffer_printf(text, conversion->letter == 'q' ? "%*.*f" : "%*.*g", width,
                      conversion->precision, format_magnitude(&format, bits));
    *expressions = text_split(*expressions, ",");
    return true;
}

static bool take_value(struct debugger *debugger, const struct scope *scope, char **values,
                       int64_t *value) {
    const char *expression = *values;
    if (!expression)
        return debug_fail(debugger, "the format needs more values");
    *values = text_split(*values, ",");
    return !scope ||
           (expression_scalar(scope, expression, value, &debugger->error) &&
            ((*value >= INT32_MIN && *value <= UINT32_MAX) ||
             debug_fail(debugger, "%" PRId64 " does not fit in 32 bits; use `print`", *value)));
}

// With no scope, it only counts the values.
static bool fill_in(struct debugger *debugger, const struct scope *scope, const char *format,
                    char *values, struct isa_buffer *text) {
    while (*format) {
        struct isa_conversion conversion;
        int64_t value = 0;
        if (*format != '%') {
            isa_buffer_append(text, format++, 1);
            continue;
        }
        if (!isa_conversion_parse(&format, &conversion, &debugger->error))
            return false;
        if (scope && strchr("qgh", conversion.letter) &&
            take_real(debugger, scope, &values, &conversion, text))
            continue;
        if (conversion.letter != '%' && !take_value(debugger, scope, &values, &value))
            return false;
        isa_conversion_print(&conversion, (uint32_t)value, text);
    }
    return !values || debug_fail(debugger, "the format has no place for `%s`", values);
}

// `message` is "FORMAT", EXPRESSION...
static bool write_message(struct debugger *debugger, const struct scope *scope,
                          const char *message) {
    char *format = strdup(message);
    if (!format)
        return debug_fail_for_memory(debugger);
    char *values = text_split(format, ",");
    struct isa_buffer text = {0};
    bool is_sound = is_quoted(format)
                        ? fill_in(debugger, scope, unescape(format), values, &text)
                        : debug_fail(debugger, "the format must come first, in double quotes");
    if (is_sound && scope)
        fputs(text_in(&text), stdout);
    isa_buffer_free(&text);
    free(format);
    return is_sound;
}

bool command_printf(struct debugger *debugger, char *arguments) {
    return write_message(debugger, &debugger->scope, arguments);
}

static bool log_hit(struct debugger *debugger, const struct point *point,
                    const struct scope *scope) {
    if (write_message(debugger, scope, point->message))
        return true;
    epu_error cause = debugger->error;
    return debug_fail(debugger, "in dprintf %d: %.900s", point->number, cause.message);
}

bool command_dprintf(struct debugger *debugger, char *arguments) {
    const char *condition = text_split_at_word(arguments, "if");
    const char *message = text_split(arguments, ",");
    if (!message)
        return debug_fail(debugger, "usage: dprintf LOCATION, \"FORMAT\", EXPRESSION...");
    struct point *point = write_message(debugger, NULL, message)
                              ? points_add_break(debugger, arguments, condition)
                              : NULL;
    if (!point)
        return false;
    point->log = log_hit;
    if (!(point->message = strdup(message))) {
        points_delete(debugger, point);
        return debug_fail_for_memory(debugger);
    }
    command_announce_point(debugger, "Dprintf", point);
    return true;
}
