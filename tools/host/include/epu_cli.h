// epu_cli.h: a host program's own command line, and its progress. Once epu_cli_host_new has taken
// out the common options, the line is:
//
//     PROGRAM COMMAND [OPERAND] [OPTION]...
//
// Options are written as `epu` takes them: in full, with a value after a space or `=`, and none
// after `--`.
#ifndef EPU_CLI_H
#define EPU_CLI_H

#include <epu_host.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// As epu_host_new, and also takes --side, --lrm-size, --dma-port and --cost, and --machine with a
// file of any name. That function leaves those to the program, which may have its own.
epu_host *epu_cli_host_new(const char *program_name, int *argc, char **argv, epu_error *error);

enum { EPU_CLI_MAX_OPTIONS = 32 };

struct epu_cli_command {
    const char *name;
    const char *operand; // for the message when it is missing; NULL if the command has none
};

struct epu_cli_option {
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
struct epu_cli_syntax {
    const char *program;
    const char *help, *examples; // before and after the common options
    const struct epu_cli_command *commands;
    const struct epu_cli_option *options;
    void *settings; // for `parse`
};

struct epu_cli_line {
    bool is_answered; // it asked for the help or the version, which has been printed
    unsigned command;
    const char *operand;
};

// `argv` ends in NULL. Any failure is wrong usage.
bool epu_cli_parse(const struct epu_cli_syntax *syntax, char **argv, struct epu_cli_line *line,
                   epu_error *error);

bool epu_cli_flush_output(epu_error *error);

// Reports a failure, frees the host, and returns the exit status. `host` may be NULL.
int epu_cli_finish(const char *program, epu_host *host, bool succeeded, epu_error *error);

// Says how far a task has got. After the first second a terminal shows a bar, which goes when
// `done` reaches `total`, or the program finishes. `label` must last until then.
void epu_cli_show_progress(epu_host *host, const char *label, uint64_t done, uint64_t total);
// The same, but where standard error is not a terminal it gets a line for each quarter.
void epu_cli_log_progress(epu_host *host, const char *label, uint64_t done, uint64_t total);

// By CLOCK_MONOTONIC.
double epu_cli_wall_seconds(void);
// That all of this process's threads have used.
double epu_cli_cpu_seconds(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
