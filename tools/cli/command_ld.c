// epu ld: links objects and archives.
#include "tools/cli/build.h"
#include "tools/cli/commands.h"

static const char help[] =
    "Usage: epu ld FILE.o|LIB.a... -o OUT [OPTION]...\n"
    "\n"
    "Links objects, with the members that they need from the archives and from libc-epu.\n"
    "\n"
    "  -o FILE          the output\n" BUILD_OPTIONS_HELP "\n"
    "Example:\n"
    "  epu ld main.o filters.a -o main.epu --map main.map\n";

int command_ld(int argc, char **argv) {
    return build_command(argc, argv, help, BUILD_OBJECTS);
}
