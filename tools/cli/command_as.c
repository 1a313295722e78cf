// epu as: assembles source files, and links them unless -c is given.
#include "tools/cli/build.h"
#include "tools/cli/commands.h"

static const char help[] =
    "Usage: epu as FILE.s... [OPTION]...\n"
    "\n"
    "Assembles each file and links them with libc-epu. Objects and archives may be listed too,\n"
    "and - is standard input.\n"
    "\n"
    "  -o FILE          the output; FILE.epu by default, or FILE.o with -c\n"
    "  -c               make an object from each file, and do not link\n"
    "  -I DIR           look there for included files\n"
    "  -D NAME[=VALUE]  define a constant; the default is 1\n"
    "  -w, -Werror      hide warnings, or make them errors\n" BUILD_OPTIONS_HELP "\n"
    "Example:\n"
    "  epu as kernels/grayscale/grayscale.s -o gray.epu --listing gray.lst\n";

int command_as(int argc, char **argv) {
    return build_command(argc, argv, help, BUILD_ASSEMBLY);
}
