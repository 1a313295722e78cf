// epu cc: compiles C and C++, and assembles and links it with whatever else is given.
#include "tools/cli/build.h"
#include "tools/cli/commands.h"

static const char help[] =
    "Usage: epu cc FILE.c|FILE.cpp|FILE.s|FILE.o|LIB.a... [OPTION]...\n"
    "\n"
    "Compiles C17 and C++20, and links it with the other files and libc-epu. The C files of one\n"
    "command are optimised together. Debug information is always made.\n"
    "\n"
    "  -o FILE          the output; FILE.epu by default, or FILE.o with -c, or FILE.s with -S\n"
    "  -c               make an object from each file, and do not link\n"
    "  -S               write the assembly of the C files, as one file\n"
    "  --part           with -S, keep the functions that only other code calls\n"
    "  -O0, -O2         keep every variable for the debugger, or optimise (the default)\n"
    "  -I DIR           look there for included files\n"
    "  -D NAME[=VALUE]  define a macro; the default is 1\n"
    "  -w, -Werror      hide warnings, or make them errors\n"
    "  -Wall            more warnings; Clang's other -W, -f and -std= options work "
    "too\n" BUILD_OPTIONS_HELP "\n"
    "Example:\n"
    "  epu cc kernels/grayscale/grayscale.c -o gray.epu\n";

int command_cc(int argc, char **argv) {
    return build_command(argc, argv, help, BUILD_C);
}
