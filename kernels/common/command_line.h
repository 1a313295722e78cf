// The command lines of the host programs, once epu_host_new has taken out the common options:
//
//     PROGRAM COMMAND [OPERAND] [OPTION]...
//
// Options are written as `epu` takes them: in full, with a value after a space or `=`, and none
// after `--`.
#ifndef KERNELS_COMMON_COMMAND_LINE_H
#define KERNELS_COMMON_COMMAND_LINE_H

#include <epu_host.h>

enum { CLI_MAX_OPTIONS = 32 };

struct cli_command {
    const char *name;
    const char *operand; // for the message when it is missing; NULL if the command has none
};

struct cli_option {
    const char *name;
    unsigned commands, needed_by; // a bit for each command, by its place in the list
    const char *letter;           // such as "-o", or NULL

    // One of these takes it.
    bool *flag;
    const char **text;
    uint32_t *whole;
    double *real;
    bool (*parse)(const char *value, void *settings, epu_error *error);

    double least, greatest; // of a number
    bool may_be_empty;      // otherwise an empty value is taken for a missing one
    const char *needs;      // another option, without which this one would do nothing
};

// Both lists end in an entry with no name.
struct cli_syntax {
    const char *program;
    const char *help, *examples; // before and after the common options
    const struct cli_command *commands;
    const struct cli_option *options;
    void *settings; // for `parse`
};

struct cli_line {
    bool is_answered; // it asked for the help or the version, which has been printed
    unsigned command;
    const char *operand;
};

// `argv` ends in NULL. Any failure is wrong usage.
bool cli_parse(const struct cli_syntax *syntax, char **argv, struct cli_line *line,
               epu_error *error);

bool cli_flush_output(epu_error *error);

// Reports a failure, frees the host, and returns the exit status. `host` may be NULL.
int cli_finish(const char *program, epu_host *host, bool succeeded, epu_error *error);

#endif
