// `epu debug`, which is `epu run` under the debugger of tools/debug/.
#include "tools/cli/commands.h"

static const char help[] =
    "Usage: epu debug PROGRAM [NAME=VALUE]... [-ex COMMAND]... [-x SCRIPT] [--batch] [OPTION]...\n"
    "Steps through a kernel, forwards and backwards, with gdb's commands. It starts stopped at "
    "the\n"
    "first instruction, and `help` at its prompt lists the commands.\n\n"
    "Examples:\n"
    "  epu debug grayscale.s image=photo.png\n"
    "  epu debug grayscale.s image=photo.png --batch -ex continue -ex 'last-write gray[3, 5]'\n";

int command_debug(int argc, char **argv) {
    return run_kernel_command(argc, argv, true, help, NULL);
}
