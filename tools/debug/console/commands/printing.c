// The commands that show values.
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/console/show.h"
#include "tools/debug/console/show_c.h"
#include "tools/debug/core/c/evaluate.h"
#include "tools/debug/core/source/location.h"
#include "tools/debug/core/text.h"
#include "tools/debug/core/values/convenience.h"
#include "tools/debug/core/values/expression.h"
#include "tools/debug/core/values/slices.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_OF_A_WHOLE = 256, ELEMENTS_OF_A_SLICE = 4096, LONGEST_STRING = 1024 };

static const struct value_type word_type = {.type = EPU_I32};

static void print_label(int number, const char *text) {
    if (number)
        printf("%d: ", number);
    printf("%s =", text);
}

// ---- print

static void print_one(const struct scope *scope, const struct format *format,
                      const struct values *values) {
    uint32_t pe = selection_pe(scope->pes, scope->core->n, 0);
    printf(" %s", format_value(format, values->each[pe], false).text);
    if (format->letter == 'a') {
        struct isa_buffer name = {0};
        uint32_t address = (uint32_t)values->each[pe];
        names_print_address(scope,
                            address >= ISA_CODE_BASE         ? ISA_SPACE_CODE
                            : values->space == ISA_SPACE_LRM ? ISA_SPACE_LRM
                                                             : ISA_SPACE_OCM,
                            address, &name);
        printf(" <%s>", text_in(&name));
        isa_buffer_free(&name);
    }
    if (values->is_per_pe)
        printf(" in PE %u%s", pe, pe_is_on(scope->core, pe) ? "" : ", which is off");
    putchar('\n');
}

static void show_values(const struct debugger *debugger, const struct format *format,
                        const struct values *values) {
    const struct scope *scope = &debugger->scope;
    if (!values->is_per_pe || selection_count(scope->pes) == 1) {
        print_one(scope, format, values);
        return;
    }
    putchar('\n');
    if (format->is_heat_map)
        show_heat_map(scope, format, values);
    else
        show_grid(scope, format, values, console_of(debugger)->shows_heat);
}

static bool print_values(struct debugger *debugger, int number, const char *text,
                         struct format format, struct value_type type) {
    const struct scope *scope = &debugger->scope;
    struct values values = {0};
    if (!expression_values(scope, text, &values, &debugger->error))
        return false;
    bool is_code_address =
        values.space == ISA_SPACE_CODE && !values.is_per_pe &&
        values.each[selection_pe(scope->pes, scope->core->n, 0)] >= ISA_CODE_BASE;
    if (!format.letter && is_code_address)
        format.letter = 'a';
    format = format_for(format, values.type.type == EPU_I32 ? type : values.type);
    print_label(number, text);
    show_values(debugger, &format, &values);
    return true;
}

// A whole buffer may be large, so only a count that was asked for is shown in full.
static void print_run(const struct debugger *debugger, int number, const char *text,
                      struct place place, struct format format) {
    struct scope scope = debugger->scope;
    uint64_t count = place.count;
    uint32_t pes = selection_count(place_pes(&scope, &place));
    if (!strchr(text, '@')) {
        uint64_t room = place.rank ? ELEMENTS_OF_A_SLICE : ELEMENTS_OF_A_WHOLE;
        if (count * pes > room)
            scope.pes.rows.end = scope.pes.rows.first + 1;
        uint64_t most = room / selection_count(place_pes(&scope, &place));
        place.count = count < most ? count : most;
    }
    format = format_for(format, place.element);
    print_label(number, text);
    putchar('\n');
    show_memory(&scope, &place, &format);
    if (selection_count(place_pes(&scope, &place)) < pes)
        printf("... row %u of the PEs only\n", scope.pes.rows.first);
    if (place.count < count)
        printf("... the first %" PRIu64 " of %" PRIu64 " elements\n", place.count, count);
}

// False if the text is not the name of one.
static bool print_register_array(struct debugger *debugger, int number, const char *text,
                                 struct format format) {
    for (unsigned i = 0; !names_find_register(&debugger->scope, text); i++) {
        char element[256];
        snprintf(element, sizeof element, "%s[%u]", text, i);
        if (!names_find_register(&debugger->scope, element))
            return i > 0;
        print_values(debugger, number, element, format, word_type);
    }
    return false;
}

static bool examine(struct debugger *debugger, const char *text, struct format format);

static bool print(struct debugger *debugger, int number, char *arguments, bool is_heat_map) {
    struct format format;
    if (!format_parse(&arguments, &format, &debugger->error))
        return false;
    format.is_heat_map |= is_heat_map;
    if (format.count || format.letter == 'i' || format.letter == 's')
        return examine(debugger, arguments, format);
    if (c_applies(&debugger->scope, arguments) && !slice_is_all_of(arguments))
        return show_c_value(debugger, number, arguments, format);
    if (print_register_array(debugger, number, arguments, format))
        return true;
    struct place place;
    if (!expression_is_place(&debugger->scope, arguments))
        return print_values(debugger, number, arguments, format, word_type);
    if (!expression_place(&debugger->scope, arguments, &place, &debugger->error))
        return false;
    bool is_whole = place.kind != PLACE_REGISTER && !strchr(arguments, '[');
    if (place.count == 1 && !place.rank && !is_whole && !strchr(arguments, '@'))
        return print_values(debugger, number, arguments, format, place.element);
    print_run(debugger, number, arguments, place, format);
    return true;
}

bool command_print(struct debugger *debugger, char *arguments) {
    return print(debugger, 0, arguments, false);
}

bool command_heatmap(struct debugger *debugger, char *arguments) {
    return print(debugger, 0, arguments, true);
}

bool command_ptype(struct debugger *debugger, char *arguments) {
    if (!text_take(&arguments, "struct") && !text_take(&arguments, "union"))
        text_take(&arguments, "enum");
    if (c_scope_of(&debugger->scope) == ISA_NO_INDEX)
        return debug_fail(debugger, "only C has types, and this frame is not in a line of C");
    return show_c_type(debugger, arguments);
}

bool command_info_values(struct debugger *debugger, char *arguments) {
    struct scope everywhere = debugger->scope;
    everywhere.pes = selection_of_all(everywhere.core->n);
    if (!debugger->conveniences)
        printf("No convenience variable has been set.\n");
    for (const struct convenience *each = debugger->conveniences; each; each = each->next) {
        struct format format = format_for((struct format){0}, each->values.type);
        printf("%s = ", each->name);
        if (each->values.is_per_pe)
            show_range(&everywhere, &format, &each->values);
        else if (each->values.states[0])
            printf("<%s>\n", value_state_text(each->values.states[0]));
        else
            puts(format_value(&format, each->values.each[0], false).text);
    }
    return command_takes_nothing(debugger, arguments);
}

// ---- x

static bool find_c_memory(struct debugger *debugger, const char *pointer, struct place *place) {
    struct isa_buffer text = {0};
    isa_buffer_printf(&text, "*(uint8_t *)(%s)", pointer);
    bool found = expression_place(&debugger->scope, text_in(&text), place, &debugger->error);
    isa_buffer_free(&text);
    return found;
}

// A place in memory stands for its own address. Any other value is an address in OCM, unless it
// was computed from an LRM buffer's.
static bool find_memory(struct debugger *debugger, const char *text, struct place *place) {
    const struct scope *scope = &debugger->scope;
    if (c_applies(scope, text))
        return find_c_memory(debugger, text, place);
    if (expression_is_place(scope, text)) {
        if (!expression_place(scope, text, place, &debugger->error))
            return false;
        if (place->kind != PLACE_REGISTER)
            return true;
    }
    struct values values;
    int64_t address;
    if (!expression_values(scope, text, &values, &debugger->error) ||
        !expression_scalar(scope, text, &address, &debugger->error))
        return false;
    *place = (struct place){values.space == ISA_SPACE_LRM ? PLACE_LRM : PLACE_OCM, word_type,
                            .address = (uint32_t)address, .count = 1, .pe = PLACE_ANY_PE};
    return address == place->address ||
           debug_fail(debugger, "%" PRId64 " is not an address", address);
}

static bool examine_code(struct debugger *debugger, const char *text, uint64_t count) {
    struct isa_buffer location = {0};
    struct site site;
    isa_buffer_printf(&location, "*%s", text);
    bool found = location_find_one(debugger, text_in(&location), &site);
    isa_buffer_free(&location);
    if (!found)
        return false;
    uint64_t end =
        site.pc + count < debugger->code->count ? site.pc + count : debugger->code->count;
    command_list_instructions(debugger, (struct range){site.pc, (uint32_t)end}, false, false);
    return true;
}

static void print_string(const struct scope *scope, struct place place) {
    uint32_t pe = selection_pe(place_pes(scope, &place), scope->core->n, 0);
    putchar('"');
    for (uint64_t i = 0; i < LONGEST_STRING && place_room(scope->core, &place);
         i++, place.address++) {
        int byte = (int)place_read(scope->core, &place, pe);
        if (!byte)
            break;
        printf(byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    puts("\"");
}

static void show_word_grid(const struct debugger *debugger, const struct place *place,
                           const struct format *format) {
    struct values values = {.is_per_pe = true};
    struct isa_buffer name = {0};
    for (uint32_t pe = 0; pe < debugger->scope.core->pes; pe++)
        values.each[pe] = place_read(debugger->scope.core, place, pe);
    place_print(&debugger->scope, place, &name);
    print_label(0, text_in(&name));
    show_values(debugger, format, &values);
    isa_buffer_free(&name);
}

static bool examine(struct debugger *debugger, const char *text, struct format format) {
    static const epu_type types[][2] = {
        [1] = {EPU_U8, EPU_I8}, [2] = {EPU_U16, EPU_I16}, [4] = {EPU_U32, EPU_I32}};
    const struct scope *scope = &debugger->scope;
    uint64_t count = format.count ? format.count : 1;
    if (format.letter == 'i')
        return examine_code(debugger, text, count);
    struct place place;
    if (!find_memory(debugger, text, &place))
        return false;
    // The elements of a named buffer have no type of their own.
    if (!format.bytes &&
        (c_applies(scope, text) || (place.kind != PLACE_DDR && !strpbrk(text, ".["))))
        format.bytes = sizeof(uint32_t);
    if (format.letter == 's' || format.letter == 'c')
        format.bytes = 1;
    if (format.bytes && format.bytes != place_element_bytes(&place))
        place.element = (struct value_type){.type = types[format.bytes][format.bytes == 4]};
    place.count = count;
    place.rank = 0;
    if (!place_check(scope->core, &place, &debugger->error))
        return false;
    format = format_for(format, place.element);
    if (format.letter == 's')
        print_string(scope, place);
    else if (place_is_grid(&place) && count == 1)
        show_word_grid(debugger, &place, &format);
    else
        show_memory(scope, &place, &format);
    return true;
}

bool command_x(struct debugger *debugger, char *arguments) {
    struct format format;
    return format_parse(&arguments, &format, &debugger->error) &&
           examine(debugger, arguments, format);
}

// ---- display

static bool show_display(struct debugger *debugger, int number, const char *arguments) {
    char *copy = strdup(arguments);
    bool shown = copy ? print(debugger, number, copy, false) : debug_fail_for_memory(debugger);
    free(copy);
    return shown;
}

void command_show_displays(struct debugger *debugger) {
    epu_error earlier = debugger->error;
    for (const struct display *display = console_of(debugger)->displays; display;
         display = display->next)
        show_display(debugger, display->number, display->arguments);
    debugger->error = earlier;
}

bool command_display(struct debugger *debugger, char *arguments) {
    if (!*arguments) {
        command_show_displays(debugger);
        return true;
    }
    if (!show_display(debugger, console_of(debugger)->last_display + 1, arguments))
        return false;
    size_t bytes = strlen(arguments) + 1;
    struct display **end = &console_of(debugger)->displays;
    while (*end)
        end = &(*end)->next;
    if (!(*end = calloc(1, sizeof **end + bytes)))
        return debug_fail_for_memory(debugger);
    (*end)->number = ++console_of(debugger)->last_display;
    memcpy((*end)->arguments, arguments, bytes);
    return true;
}

static void remove_display(struct display **link) {
    struct display *display = *link;
    *link = display->next;
    free(display);
}

bool command_undisplay(struct debugger *debugger, char *arguments) {
    while (!*arguments && console_of(debugger)->displays)
        remove_display(&console_of(debugger)->displays);
    while (*arguments) {
        char *word = text_take_word(&arguments), *end;
        long number = strtol(word, &end, 10);
        struct display **link = &console_of(debugger)->displays;
        while (*link && (*link)->number != number)
            link = &(*link)->next;
        if (!*link || *end)
            return debug_fail(debugger, "there is no display %s", word);
        remove_display(link);
    }
    return true;
}

bool command_info_display(struct debugger *debugger, char *arguments) {
    if (!console_of(debugger)->displays)
        printf("Nothing is displayed.\n");
    for (const struct display *display = console_of(debugger)->displays; display;
         display = display->next)
        printf("%d: %s\n", display->number, display->arguments);
    return command_takes_nothing(debugger, arguments);
}
