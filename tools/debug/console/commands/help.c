// `help`, and completion.
#include "tools/base/style.h"
#include "tools/debug/console/commands/commands.h"
#include "tools/debug/core/c/variables.h"
#include "tools/debug/core/text.h"

#include <string.h>

static const struct {
    const char *name, *text;
} topics[] = {
    {"expressions",
     "Expressions are the assembler's, with C's operators. 1.5 is 16.16 fixed point.\n"
     "  count, s3, v0, %row   registers; acc[2] for one of an array\n"
     "  x[29], x[3, 5]        a PE register in one PE, by index or by row and column\n"
     "  tile, again, LIMIT    the address of a buffer or label, or a constant\n"
     "  ocm.u8[tile + 4]      memory, by byte address; without a type, i32\n"
     "  lrm.i16[w + 2, 29]    LRM, in every PE or in one\n"
     "  tile[4], tile.fx16[4] a named buffer, by byte offset; without a type, u8\n"
     "  image[2, 7, 0]        a tensor argument, by its indices\n"
     "  image[2..5, *, 0]     a slice: FIRST..LAST, START:END[:STEP], or * for all\n"
     "  any(x < 0)            also all, none, count, sum, min and max, over PEs or elements\n"
     "  $name                 your own, from `set $name = EXPRESSION`\n"
     "  $pc $cycle $steps     of the selected core; $on is 1 where the next instruction acts\n"
     "In compiled code, one that names a variable is C: p->x, a[i].y, *p@4, (float)n, x[29].\n"
     "A PLACE is a register, an element, a buffer, a tensor or a slice of one, or ELEMENT@COUNT.\n"
     "A condition with a value in each PE holds if it does in any of those selected."},
    {"formats", "  /d /u        signed and unsigned decimal\n"
                "  /x /o /t     hexadecimal, octal and binary\n"
                "  /f /q24      16.16 fixed point, or with that many fraction bits\n"
                "  /g /gh       FP32 and FP16\n"
                "  /c /a        a character, and an address with its name\n"
                "  /s /i        a string, and instructions, at an address\n"
                "  /m           a heat map, alone or with another letter\n"
                "  b h w        after any of them: 1, 2 or 4 bytes"},
};

static void list_table(const struct command *table, const char *prefix, bool with_usage) {
    for (const struct command *command = table; command->name; command++) {
        if (!command->run) {
            style_print(stdout, STYLE_BOLD, "%s:\n", command->help);
            continue;
        }
        char name[64];
        if (with_usage)
            snprintf(name, sizeof name, "%s %s %s", prefix, command->name, command->usage);
        else
            snprintf(name, sizeof name, "%s%s%.*s", command->name, *command->aliases ? ", " : "",
                     (int)strcspn(command->aliases, " "), command->aliases);
        printf("  %-*s %.*s\n", with_usage ? 30 : 20, name, (int)strcspn(command->help, "\n"),
               command->help);
    }
}

static void explain(const struct command *command) {
    size_t summary = strcspn(command->help, "\n");
    style_print(stdout, STYLE_BOLD, "%s%s%s", command->name, *command->usage ? " " : "",
                command->usage);
    printf("\n%.*s.%s\n", (int)summary, command->help, command->help + summary);
    if (command->run == command_info || command->run == command_set)
        list_table(command->run == command_info ? info_commands : setting_commands, command->name,
                   true);
    if (*command->aliases)
        printf("Also: %s\n", command->aliases);
}

static void list_definitions(const struct definition *definitions) {
    if (definitions)
        style_print(stdout, STYLE_BOLD, "Your own:\n");
    for (; definitions; definitions = definitions->next)
        printf("  %s\n", definitions->name);
}

bool command_help(struct debugger *debugger, char *arguments) {
    if (!*arguments) {
        list_table(debugger_commands, "", false);
        list_definitions(console_of(debugger)->definitions);
        printf("A name may be shortened. Tab completes, and an empty line repeats a step.\n");
        return true;
    }
    const struct definition *own = definition_find(debugger, arguments);
    if (own)
        return printf("define %s\n%send\n", own->name, text_in(&own->body)), true;
    for (size_t i = 0; i < ISA_COUNT(topics); i++)
        if (strlen(arguments) > 2 && text_abbreviates(arguments, topics[i].name))
            return puts(topics[i].text), true;
    const struct command *command =
        command_find(debugger, debugger_commands, "command", &arguments);
    if (command)
        explain(command);
    return command;
}

static void offer(struct isa_buffer *words, const char *word) {
    isa_buffer_append(words, &word, sizeof word);
}

static void offer_table(struct isa_buffer *words, const struct command *table) {
    for (const struct command *command = table; command->name; command++)
        if (command->run)
            offer(words, command->name);
}

static void offer_values(const struct debugger *debugger, struct isa_buffer *words) {
    const struct isa_program *program = debugger->code->program;
    const struct isa_kernel *kernel = debugger->kernel->declared;
    struct isa_buffer variables = {0};
    c_list_variables(&debugger->scope, &variables);
    EACH_ITEM (const struct isa_variable *, variable, &variables)
        offer(words, (*variable)->name);
    isa_buffer_free(&variables);
    for (size_t i = 0; i < program->register_name_count; i++)
        if (names_can_see(&debugger->scope, &program->register_names[i]))
            offer(words, program->register_names[i].name);
    for (size_t i = 0; i < kernel->argument_count; i++)
        offer(words, kernel->arguments[i].name);
    for (size_t i = 0; i < program->symbol_count; i++)
        if (program->symbols[i].space != ISA_SPACE_CODE &&
            names_is_own(&debugger->scope, &program->symbols[i]))
            offer(words, program->symbols[i].name);
}

static void offer_locations(const struct isa_program *program, struct isa_buffer *words) {
    for (size_t i = 0; i < program->symbol_count; i++)
        if (program->symbols[i].space == ISA_SPACE_CODE)
            offer(words, program->symbols[i].name);
    for (size_t i = 0; i < program->expansion_count; i++)
        offer(words, program->expansions[i].macro);
}

void command_complete(void *context, char *before, struct isa_buffer *words) {
    struct debugger *debugger = context;
    before = text_trim(before);
    const struct command *command =
        *before ? command_find(debugger, debugger_commands, "command", &before) : NULL;
    if (!command || command->run == command_help) {
        offer_table(words, debugger_commands);
        for (const struct definition *own = console_of(debugger)->definitions; own; own = own->next)
            offer(words, own->name);
        for (size_t i = 0; command && i < ISA_COUNT(topics); i++)
            offer(words, topics[i].name);
    } else if (command->run == command_info && !*before) {
        offer_table(words, info_commands);
    } else if (strstr(command->usage, "LOCATION") && !text_split_at_word(before, "if")) {
        offer_locations(debugger->code->program, words);
    } else {
        offer_values(debugger, words);
        if (command->run == command_set && !*before)
            offer_table(words, setting_commands);
    }
}
