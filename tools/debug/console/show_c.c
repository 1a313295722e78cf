#include "tools/debug/console/show_c.h"

#include "tools/debug/console/show.h"
#include "tools/debug/core/c/spell.h"

#include <string.h>

enum { MOST_GRIDS = 16, LONGEST_SUMMARY = 100 };

struct printer {
    const struct debugger *debugger;
    const struct c_value *value;
    struct format format;
    int number;
    struct isa_buffer name; // of the part in hand
    unsigned parts_left;
};

static void spell(const struct printer *printer, struct c_part part, uint32_t pe,
                  struct isa_buffer *text) {
    text->size = 0;
    c_spell_value(&printer->debugger->scope, printer->value, part, pe, printer->format, text);
}

// Spells the part in the first selected PE that is on, and says whether the others agree. With
// `asks_all` even those that are off must, if they have a value.
static bool spell_common(const struct printer *printer, struct c_part part, bool asks_all,
                         struct isa_buffer *text) {
    const struct scope *scope = &printer->debugger->scope;
    uint32_t count = selection_count(scope->pes), first = 0;
    while (first + 1 < count &&
           !pe_is_on(scope->core, selection_pe(scope->pes, scope->core->n, first)))
        first++;
    spell(printer, part, selection_pe(scope->pes, scope->core->n, first), text);
    struct isa_buffer other = {0};
    bool agrees = true, is_any_on = pe_is_any_on(scope);
    for (uint32_t i = 0; i < count && agrees; i++) {
        uint32_t pe = selection_pe(scope->pes, scope->core->n, i);
        bool is_off = is_any_on && !pe_is_on(scope->core, pe);
        if (is_off &&
            (!asks_all || !c_is_scalar(part.type) || c_read(scope, printer->value, part, pe).state))
            continue;
        spell(printer, part, pe, &other);
        agrees = strcmp(text_in(&other), text_in(text)) == 0;
    }
    isa_buffer_free(&other);
    return agrees;
}

// ---- print

static void print_label(const struct printer *printer) {
    if (printer->number)
        printf("%d: ", printer->number);
    printf("%s =", text_in(&printer->name));
}

static struct format grid_format(struct format format, const struct isa_type *type) {
    if (!format.letter && c_is_pointer(type))
        format.letter = 'x';
    return format_for(format, c_machine_type(type));
}

static void print_grid(const struct printer *printer, struct c_part part) {
    const struct scope *scope = &printer->debugger->scope;
    struct format format = grid_format(printer->format, part.type);
    struct values values;
    c_read_all(scope, printer->value, part, &values);
    print_label(printer);
    putchar('\n');
    if (format.is_heat_map)
        show_heat_map(scope, &format, &values);
    else
        show_grid(scope, &format, &values, console_of(printer->debugger)->shows_heat);
}

static bool print_if_common(const struct printer *printer, struct c_part part) {
    const struct scope *scope = &printer->debugger->scope;
    struct isa_buffer text = {0};
    bool is_common = spell_common(printer, part, true, &text);
    uint32_t pe = selection_pe(scope->pes, scope->core->n, 0);
    if (is_common) {
        print_label(printer);
        printf(" %s", text_in(&text));
        if (selection_count(scope->pes) == 1 && c_varies(printer->value))
            printf(" in PE %u%s", pe, pe_is_on(scope->core, pe) ? "" : ", which is off");
        putchar('\n');
    }
    isa_buffer_free(&text);
    return is_common;
}

static void print_part(struct printer *printer, struct c_part part) {
    printer->parts_left--;
    if (print_if_common(printer, part))
        return;
    if (c_is_scalar(part.type)) {
        print_grid(printer, part);
        return;
    }
    bool is_array = part.type->kind == ISA_TYPE_ARRAY;
    uint32_t count = is_array ? c_array_length(part.type) : part.type->member_count, i = 0;
    size_t stem = printer->name.size;
    for (; i < count && printer->parts_left; i++) {
        const struct isa_member *member = is_array ? NULL : &part.type->members[i];
        printer->name.size = stem;
        if (member)
            isa_buffer_printf(&printer->name, "%s%s", *member->name ? "." : "", member->name);
        else
            isa_buffer_printf(&printer->name, "[%u]", i);
        print_part(printer, member ? c_member(part, member) : c_element(part, i));
    }
    if (i < count)
        printf("... %u more in %.*s; select one PE to see them all\n", count - i, (int)stem,
               text_in(&printer->name));
}

bool show_c_value(struct debugger *debugger, int number, const char *text, struct format format) {
    struct c_result result;
    bool is_sound = c_evaluate(&debugger->scope, text, NULL, &result, &debugger->error);
    if (is_sound) {
        struct printer printer = {debugger, &result.value, format, number,
                                  .parts_left = MOST_GRIDS + 1};
        bool needs_brackets = !c_is_scalar(result.value.part.type) &&
                              (*text == '*' || strchr(text, '@')) &&
                              !spell_common(&printer, result.value.part, true, &printer.name);
        printer.name.size = 0;
        isa_buffer_printf(&printer.name, needs_brackets ? "(%s)" : "%s", text);
        print_part(&printer, result.value.part);
        isa_buffer_free(&printer.name);
    }
    c_result_free(&result);
    return is_sound;
}

// ---- ptype

static void print_type(const struct isa_type *type) {
    struct isa_buffer text = {0};
    c_spell_type(type, &text);
    printf("%s", text_in(&text));
    isa_buffer_free(&text);
}

static void print_members(const struct isa_type *type) {
    for (uint32_t i = 0; i < type->member_count; i++) {
        const struct isa_member *member = &type->members[i];
        printf("    %s%s", member->name, *member->name ? ": " : "");
        if (type->kind == ISA_TYPE_ENUM) {
            printf("%lld\n", (long long)member->value);
            continue;
        }
        print_type(member->type);
        printf(", at byte %lld", (long long)member->value / 8);
        if (member->bits)
            printf(", %u bits from bit %d", member->bits, (int)(member->value % 8));
        putchar('\n');
    }
}

bool show_c_type(struct debugger *debugger, const char *text) {
    struct c_result result = {0};
    const struct isa_type *type =
        c_knows_name(&debugger->scope, text) ? NULL : c_find_type(debugger->code->program, text);
    if (!type && c_evaluate(&debugger->scope, text, NULL, &result, &debugger->error))
        type = result.value.part.type;
    if (type) {
        print_type(type);
        printf(", %u byte%s\n", type->bytes, type->bytes == 1 ? "" : "s");
        print_members(type);
    }
    c_result_free(&result);
    return type;
}

// ---- Lists of variables

static void print_summary(const struct debugger *debugger, const struct c_value *value) {
    struct printer printer = {debugger, .value = value};
    struct isa_buffer text = {0};
    if (spell_common(&printer, value->part, false, &text)) {
        printf("%.*s%s\n", LONGEST_SUMMARY, text_in(&text),
               text.size > LONGEST_SUMMARY ? "..." : "");
    } else if (c_is_scalar(value->part.type)) {
        struct values values;
        struct format format = grid_format(printer.format, value->part.type);
        c_read_all(&debugger->scope, value, value->part, &values);
        show_range(&debugger->scope, &format, &values);
    } else {
        printf("differs from PE to PE\n");
    }
    isa_buffer_free(&text);
}

static void print_variable(struct debugger *debugger, const struct isa_variable *variable) {
    struct c_result result;
    struct isa_buffer type = {0};
    epu_error error;
    bool is_sound = c_evaluate(&debugger->scope, variable->name, NULL, &result, &error);
    c_spell_type(is_sound ? result.value.part.type : c_type_of(&debugger->scope, variable), &type);
    printf("%-16s %-16s ", variable->name, text_in(&type));
    if (is_sound)
        print_summary(debugger, &result.value);
    else
        printf("<%s>\n", error.message);
    isa_buffer_free(&type);
    c_result_free(&result);
}

void show_c_variables(struct debugger *debugger, enum variable_class wanted) {
    static const char *const names[] = {"locals", "parameters", "globals"};
    struct isa_buffer variables = {0};
    bool has_any = false;
    c_list_variables(&debugger->scope, &variables);
    EACH_ITEM (const struct isa_variable *, variable, &variables) {
        if (wanted != ((*variable)->scope == ISA_NO_INDEX ? VARIABLES_GLOBAL
                       : (*variable)->is_parameter        ? VARIABLES_PARAMETER
                                                          : VARIABLES_LOCAL))
            continue;
        print_variable(debugger, *variable);
        has_any = true;
    }
    if (!has_any)
        printf("There are no %s.\n", names[wanted]);
    isa_buffer_free(&variables);
}

// Appends ", NAME = VALUE" if it is a number or a struct, and is not there yet.
static void add_operand(const struct scope *scope, const char *name, uint32_t pe,
                        struct isa_buffer *list) {
    char start[C_LONGEST_NAME + 8];
    struct c_result result = {0};
    size_t before = list->size;
    snprintf(start, sizeof start, ", %s = ", name);
    if (!strstr(text_in(list), start) && c_find_variable(scope, name) &&
        c_evaluate(scope, name, NULL, &result, &(epu_error){0}) &&
        result.value.part.type->kind != ISA_TYPE_ARRAY && !c_is_pointer(result.value.part.type)) {
        isa_buffer_printf(list, "%s", start);
        c_spell_value(scope, &result.value, result.value.part, pe, (struct format){0}, list);
    }
    if (list->size > before &&
        (list->size - before > LONGEST_SUMMARY || list->data[list->size - 1] == '>'))
        list->data[list->size = before] = '\0';
    c_result_free(&result);
}

void show_c_operands(struct debugger *debugger, uint32_t pe) {
    const struct scope *scope = &debugger->scope;
    struct statement line = map_statement(debugger->code, scope->pc, scope->expansion);
    const char *text = line.file ? sources_line(&debugger->sources, line.file, line.line) : NULL;
    struct isa_buffer list = {0};
    char name[C_LONGEST_NAME];
    while (text && (text = c_next_word(text, name))) {
        const char *after = text + strspn(text, " ");
        if (*after != '=' || after[1] == '=') // or else it is only assigned
            add_operand(scope, name, pe, &list);
    }
    if (list.size)
        printf("  with %s\n", list.data + strlen(", "));
    isa_buffer_free(&list);
}
