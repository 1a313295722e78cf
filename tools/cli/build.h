// What `epu as`, `epu ld` and `epu cc` share: their options, and the build that those describe.
#ifndef TOOLS_CLI_BUILD_H
#define TOOLS_CLI_BUILD_H

#define BUILD_OPTIONS_HELP                                                                         \
    "  --listing FILE   write addresses, encodings, source and the stalls known before running\n"  \
    "  --target NAME    the machine that the listing times; a binary runs on all\n"                \
    "  --machine FILE   the same, as do --side and the rest; buffers may fill its --lrm-size\n"    \
    "  --map FILE       write where code and buffers went, and the registers that each part "      \
    "uses\n"                                                                                       \
    "  -MD, -MF FILE    write a make rule of the files read, beside the output or to FILE\n"       \
    "  --no-libc        leave out libc-epu\n"                                                      \
    "  --color WHEN     auto, always or never\n"                                                   \
    "\n"                                                                                           \
    "An output named - goes to standard output.\n"

// The inputs that a command takes. Each kind includes those before it.
enum build_kind { BUILD_OBJECTS, BUILD_ASSEMBLY, BUILD_C };

int build_command(int argc, char **argv, const char *help, enum build_kind kind);

#endif
