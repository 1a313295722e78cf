// getopt_long will not do: it accepts abbreviations, and a later option would break them.
#include "kernels/common/command_line.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERANDS = 3 }; // the command, its operand, and the first too many

struct parser {
    const struct cli_syntax *syntax;
    char **next;
    const char *operands[MAX_OPERANDS];
    size_t operand_count;
    bool given[CLI_MAX_OPTIONS], wants_help, wants_version;
    epu_error *error;
};

static bool take_number(const struct cli_option *option, const char *value, epu_error *error) {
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

// `value` is what the option's own word holds, or NULL.
static bool take_value(struct parser *parser, const struct cli_option *option, const char *word,
                       const char *value) {
    parser->given[option - parser->syntax->options] = true;
    if (option->flag) {
        *option->flag = true;
        return !value || epu_fail(parser->error, "%s takes no value", option->name);
    }
    if (!value && *parser->next)
        value = *parser->next++;
    if (!value || (!*value && !option->may_be_empty))
        return epu_fail(parser->error, "%.*s needs a value", (int)strcspn(word, "="), word);
    if (option->parse)
        return option->parse(value, parser->syntax->settings, parser->error);
    if (!option->text)
        return take_number(option, value, parser->error);
    *option->text = value;
    return true;
}

static bool take_option(struct parser *parser, const char *word) {
    size_t length = strcspn(word, "=");
    for (const struct cli_option *option = parser->syntax->options; option->name; option++) {
        if (strlen(option->name) == length && strncmp(word, option->name, length) == 0)
            return take_value(parser, option, word, word[length] ? word + length + 1 : NULL);
        if (option->letter && option->letter[1] == word[1])
            return take_value(parser, option, word, word[2] ? word + 2 : NULL);
    }
    return epu_fail(parser->error, "unknown option `%s`", word);
}

static bool take_words(struct parser *parser) {
    bool options_ended = false;
    while (*parser->next) {
        const char *word = *parser->next++;
        if (options_ended || word[0] != '-' || !word[1]) {
            if (parser->operand_count < MAX_OPERANDS)
                parser->operands[parser->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            parser->wants_help = true;
        } else if (strcmp(word, "--version") == 0) {
            parser->wants_version = true;
        } else if (!take_option(parser, word)) {
            return false;
        }
    }
    return true;
}

static bool refuse_command(const struct parser *parser) {
    char list[256] = "";
    const struct cli_command *commands = parser->syntax->commands;
    for (size_t i = 0, used = 0; commands[i].name; i++, used = strlen(list)) {
        const char *last_joint = commands[i + 1].name ? ", " : " or ";
        snprintf(list + used, sizeof list - used, "%s`%s`", i ? last_joint : "", commands[i].name);
    }
    return parser->operand_count
               ? epu_fail(parser->error, "unknown command `%s`; give %s", parser->operands[0], list)
               : epu_fail(parser->error, "give a command: %s", list);
}

static bool take_operands(const struct parser *parser, struct cli_line *line) {
    const struct cli_command *command = parser->syntax->commands;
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
    for (const struct cli_option *option = parser->syntax->options; option->name; option++) {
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
    const struct cli_syntax *syntax = parser->syntax;
    if (parser->wants_version)
        printf("%s %s\n", syntax->program, epu_version());
    else if (parser->wants_help || (parser->operand_count && !strcmp(*parser->operands, "help")))
        printf("%s\n%s\nExamples:\n%s", syntax->help, epu_host_options_help(), syntax->examples);
    else
        return false;
    return true;
}

bool cli_parse(const struct cli_syntax *syntax, char **argv, struct cli_line *line,
               epu_error *error) {
    struct parser parser = {.syntax = syntax, .next = argv + (*argv != NULL), .error = error};
    bool is_sound = take_words(&parser);
    *line = (struct cli_line){.is_answered = answer(&parser)};
    if (line->is_answered ||
        (is_sound && take_operands(&parser, line) && check_options(&parser, line->command)))
        return true;
    error->status = EPU_WRONG_USAGE;
    return false;
}

bool cli_flush_output(epu_error *error) {
    errno = 0;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           epu_fail(error, "standard output: %s", errno ? strerror(errno) : "could not be written");
}

int cli_finish(const char *program, epu_host *host, bool succeeded, epu_error *error) {
    int status = succeeded && cli_flush_output(error) ? EPU_EXIT_OK : epu_host_report(host, error);
    if (status == EPU_EXIT_USAGE)
        fprintf(stderr, "Try `%s --help`.\n", program);
    epu_host_free(host);
    return status;
}
