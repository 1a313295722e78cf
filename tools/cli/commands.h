// The subcommands of `epu`. Each gets its own name in argv[0], answers --help with an example, and
// returns an exit status of epu_host.h. main() answers --version and checks standard output.
#ifndef TOOLS_CLI_COMMANDS_H
#define TOOLS_CLI_COMMANDS_H

#include <epu_host.h>

int command_cc(int argc, char **argv);
int command_compile(int argc, char **argv);
int command_as(int argc, char **argv);
int command_ld(int argc, char **argv);
int command_dis(int argc, char **argv);
int command_run(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_sweep(int argc, char **argv);
int command_machine(int argc, char **argv);
int command_debug(int argc, char **argv);
int command_dap(int argc, char **argv);
int command_lsp(int argc, char **argv);
int command_test(int argc, char **argv);
int command_isa(int argc, char **argv);

struct argument_words;

// Called when the kernel has been loaded, and before it gets its arguments.
struct run_hook {
    bool (*prepare)(void *context, epu_host *host, epu_kernel *kernel,
                    struct argument_words *arguments, epu_error *error);
    void *context;
};

// All of `epu run`, under the debugger if `debug`. `help` is the start of --help, without options.
// `hook` may be NULL.
int run_kernel_command(int argc, char **argv, bool debug, const char *help,
                       const struct run_hook *hook);

// Prints "epu COMMAND: error: ..." and a pointer to --help, and returns EPU_EXIT_USAGE.
int usage_error(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Prints "epu COMMAND: error: MESSAGE", and returns EPU_EXIT_BAD_INPUT.
int input_error(const char *command, const char *message);
// The first for wrong usage, and the second for a file that an option names.
int command_line_error(const char *command, const epu_error *error);

#endif
