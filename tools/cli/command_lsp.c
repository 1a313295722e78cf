// `epu lsp`: the language server, and the settings with which clangd serves C and C++.
#include "tools/base/words.h"
#include "tools/cli/commands.h"
#include "tools/lsp/lsp.h"

#include <unistd.h>

static const char help[] =
    "Usage: epu lsp [--clangd [FILE]...]\n"
    "Speaks the Language Server Protocol on standard input and output, for an editor of "
    "assembly.\n\n"
    "  --clangd  instead, print a .clangd file for these C and C++ kernels, or for all C and C++\n"
    "  --stdio   has no effect; some editors pass it\n\n"
    "Examples:\n"
    "  epu lsp\n"
    "  epu lsp --clangd blur.c attention.cpp > .clangd\n";

static int print_clangd_settings(char **paths) {
    struct isa_buffer text = {0};
    for (char **path = paths; *path; path++)
        if (**path == '/' || **path == '-')
            return usage_error("lsp", "`%s` is not a path from the folder of the .clangd file",
                               *path);
    lsp_append_clangd_settings((const char *const *)paths, &text);
    int status = text.failed ? input_error("lsp", "out of memory") : fputs(text.data, stdout) < 0;
    isa_buffer_free(&text);
    return status;
}

int command_lsp(int argc, char **argv) {
    (void)argc;
    epu_error error;
    struct words words = {.next = argv + 1, .error = &error};
    while (words_left(&words)) {
        if (words_help(&words))
            return fputs(help, stdout) < 0;
        if (words_flag(&words, "--clangd"))
            return print_clangd_settings(words.next);
        if (!words_flag(&words, "--stdio"))
            words_fail(&words, "did not expect `%s`", *words.next);
    }
    if (words.failed)
        return usage_error("lsp", "%s", error.message);
    return lsp_serve(STDIN_FILENO, STDOUT_FILENO, NULL, &error) ? EPU_EXIT_OK
                                                                : input_error("lsp", error.message);
}
