// The `epu` command: finds the subcommand and runs it.
#include "isa/support/error.h"
#include "tools/cli/commands.h"

#include <epu_host.h>

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"cc", command_cc, "compile C or C++, and link"},
    {"compile", command_compile, "compile an ONNX model to one kernel"},
    {"as", command_as, "assemble and link"},
    {"ld", command_ld, "link objects and archives"},
    {"dis", command_dis, "disassemble a binary"},
    {"run", command_run, "run, check or profile a kernel"},
    {"compare", command_compare, "show what has changed between two profiles"},
    {"sweep", command_sweep, "run a kernel on many machines, and plot its cycles"},
    {"machine", command_machine, "print a machine's sizes and costs"},
    {"debug", command_debug, "step through a kernel, forwards and backwards"},
    {"dap", command_dap, "debug for an editor, by the Debug Adapter Protocol"},
    {"lsp", command_lsp, "check assembly for an editor, by the Language Server Protocol"},
    {"test", command_test, "run golden tests"},
    {"isa", command_isa, "look up instructions"},
};

static void print_help(FILE *stream) {
    fputs("Usage: epu COMMAND [ARGUMENT]...\n"
          "The toolchain of the EPU, a general-purpose neural processor.\n\n",
          stream);
    for (size_t i = 0; i < ISA_COUNT(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`epu COMMAND --help` describes a command, and `epu --version` gives the version.\n\n"
          "Example:\n"
          "  epu run grayscale.s image=photo.png gray=gray.png --profile\n",
          stream);
}

int usage_error(const char *command, const char *format, ...) {
    const char *space = *command ? " " : "";
    fprintf(stderr, "epu%s%s: error: ", space, command);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nTry `epu%s%s --help`.\n", space, command);
    return EPU_EXIT_USAGE;
}

int input_error(const char *command, const char *message) {
    fprintf(stderr, "epu %s: error: %s\n", command, message);
    return EPU_EXIT_BAD_INPUT;
}

int command_line_error(const char *command, const epu_error *error) {
    return error->status == EPU_WRONG_USAGE ? usage_error(command, "%s", error->message)
                                            : input_error(command, error->message);
}

static bool asks_for_version(int argc, char **argv) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--version") == 0)
            return true;
    return false;
}

static int run_command(int argc, char **argv) {
    for (size_t i = 0; i < ISA_COUNT(commands); i++)
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv);
    return usage_error("", "unknown command `%s`", argv[0]);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EPU_EXIT_USAGE;
    }
    if (asks_for_version(argc, argv)) {
        puts("epu " EPU_VERSION);
        return EPU_EXIT_OK;
    }
    if (strcmp(argv[1], "help") != 0 && strcmp(argv[1], "--help") != 0 &&
        strcmp(argv[1], "-h") != 0)
        return run_command(argc - 1, argv + 1);
    if (argc > 2)
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    print_help(stdout);
    return EPU_EXIT_OK;
}

int main(int argc, char **argv) {
    // A closed pipe or a file size limit then fails the write, which is reported.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int status = dispatch(argc, argv);
    errno = 0;
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EPU_EXIT_OK) {
        fprintf(stderr, "epu: error: standard output: %s\n",
                errno ? strerror(errno) : "could not be written");
        return EPU_EXIT_BAD_INPUT;
    }
    return status;
}
