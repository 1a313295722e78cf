// Reads a host program's command line by its table of options.
#include "isa/support/locale.h"
#include "isa/support/seconds.h"
#include "tools/base/error.h"
#include "tools/base/words.h"
#include "tools/host/host.h"

#include <epu_cli.h>

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERANDS = 3 }; // the command, its operand, and the first too many

struct parser {
    const struct epu_cli_syntax *syntax;
    struct words words;
    const char *operands[MAX_OPERANDS];
    size_t operand_count;
    bool given[EPU_CLI_MAX_OPTIONS], wants_help, wants_version;
    epu_error *error;
};

static bool take_number(const struct epu_cli_option *option, const char *value, epu_error *error) {
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end || !(number >= option->least && number <= option->greatest) ||
        (option->whole && number != floor(number)))
        return epu_fail(error, "%s takes a %snumber from %.10g to %.10g, not `%s`", option->name,
                        option->whole ? "whole " : "", option->least, option->greatest, value);
    if (option->whole)
        *option->whole = (uint32_t)number;
    else
        *option->real = number;
    return true;
}

static bool store_value(const struct parser *parser, const struct epu_cli_option *option,
                        const char *value) {
    if (option->parse)
        return option->parse(value, parser->syntax->settings, parser->error);
    if (!option->text)
        return take_number(option, value, parser->error);
    *option->text = value;
    return true;
}

// Consumes the option if it comes next under that name, and says whether it did.
static bool take_option(struct parser *parser, const struct epu_cli_option *option,
                        const char *name) {
    struct words *words = &parser->words;
    if (option->flag)
        return words_switch(words, name, option->flag);
    const char *value;
    if (!(option->may_be_empty ? words_text : words_value)(words, name, &value))
        return false;
    words->failed = words->failed || !store_value(parser, option, value);
    return true;
}

static void take_word(struct parser *parser) {
    struct words *words = &parser->words;
    const struct epu_cli_option *options = parser->syntax->options;
    for (const struct epu_cli_option *option = options; option->name; option++)
        if (take_option(parser, option, option->name) ||
            (option->letter && take_option(parser, option, option->letter))) {
            parser->given[option - options] = true;
            return;
        }
    if (words_help(words)) {
        parser->wants_help = true;
    } else if (!words_switch(words, "--version", &parser->wants_version) &&
               !words_switch(words, "--", &words->options_ended)) {
        const char *operand = words_operand(words);
        if (operand && parser->operand_count < MAX_OPERANDS)
            parser->operands[parser->operand_count++] = operand;
    }
}

static bool refuse_command(const struct parser *parser) {
    char list[256] = "";
    const struct epu_cli_command *commands = parser->syntax->commands;
    for (size_t i = 0, used = 0; commands[i].name; i++, used = strlen(list)) {
        const char *last_joint = commands[i + 1].name ? ", " : " or ";
        snprintf(list + used, sizeof list - used, "%s`%s`", i ? last_joint : "", commands[i].name);
    }
    return parser->operand_count
               ? epu_fail(parser->error, "unknown command `%s`; give %s", parser->operands[0], list)
               : epu_fail(parser->error, "give a command: %s", list);
}

static bool take_operands(const struct parser *parser, struct epu_cli_line *line) {
    const struct epu_cli_command *command = parser->syntax->commands;
    while (parser->operand_count && command->name && strcmp(command->name, *parser->operands) != 0)
        command++;
    if (!parser->operand_count || !command->name)
        return refuse_command(parser);
    line->command = (unsigned)(command - parser->syntax->commands);
    line->operand = parser->operands[1];
    size_t wanted = command->operand ? 2 : 1;
    if (command->operand && (!line->operand || !*line->operand))
        return epu_fail(parser->error, "`%s` needs %s", command->name, command->operand);
    return parser->operand_count == wanted ||
           epu_fail(parser->error, "unexpected argument `%s`", parser->operands[wanted]);
}

static bool is_given(const struct parser *parser, const char *name) {
    size_t i = 0;
    while (strcmp(parser->syntax->options[i].name, name) != 0)
        i++;
    return parser->given[i];
}

static bool check_options(const struct parser *parser, unsigned command) {
    const char *name = parser->syntax->commands[command].name;
    for (const struct epu_cli_option *option = parser->syntax->options; option->name; option++) {
        bool given = is_given(parser, option->name);
        if (given && !(option->commands >> command & 1))
            return epu_fail(parser->error, "`%s` does not take %s", name, option->name);
        if (!given && option->needed_by >> command & 1)
            return epu_fail(parser->error, "`%s` needs %s", name,
                            option->letter ? option->letter : option->name);
        if (given && option->needs && !is_given(parser, option->needs))
            return epu_fail(parser->error, "%s needs %s", option->name, option->needs);
    }
    return true;
}

static bool answer(const struct parser *parser) {
    const struct epu_cli_syntax *syntax = parser->syntax;
    if (parser->wants_version)
        printf("%s %s\n", syntax->program, epu_version());
    else if (parser->wants_help || (parser->operand_count && !strcmp(*parser->operands, "help")))
        printf("%s\n%s\nExamples:\n%s", syntax->help, host_all_options_help(), syntax->examples);
    else
        return false;
    return true;
}

bool epu_cli_parse(const struct epu_cli_syntax *syntax, char **argv, struct epu_cli_line *line,
                   epu_error *error) {
    ISA_USE_C_LOCALE;
    struct parser parser = {.syntax = syntax,
                            .words = {.next = argv + (*argv != NULL), .error = error},
                            .error = error};
    while (words_left(&parser.words))
        take_word(&parser);
    *line = (struct epu_cli_line){.is_answered = answer(&parser)};
    if (line->is_answered || (!parser.words.failed && take_operands(&parser, line) &&
                              check_options(&parser, line->command)))
        return true;
    return fail_as(EPU_WRONG_USAGE, error);
}

bool epu_cli_flush_output(epu_error *error) {
    errno = 0;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           epu_fail(error, "standard output: %s", errno ? strerror(errno) : "could not be written");
}

int epu_cli_finish(const char *program, epu_host *host, bool succeeded, epu_error *error) {
    if (host)
        host_end_task(host);
    int status =
        succeeded && epu_cli_flush_output(error) ? EPU_EXIT_OK : epu_host_report(host, error);
    if (status == EPU_EXIT_USAGE)
        fprintf(stderr, "Try `%s --help`.\n", program);
    epu_host_free(host);
    return status;
}

double epu_cli_wall_seconds(void) {
    return isa_seconds(CLOCK_MONOTONIC);
}

double epu_cli_cpu_seconds(void) {
    return isa_seconds(CLOCK_PROCESS_CPUTIME_ID);
}
