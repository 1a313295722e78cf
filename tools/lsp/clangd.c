// Settings for clangd. compile_flags.txt would not do: C and C++ need different flags, and a
// kernel often lies beside its host program.
#include "asm/asm.h"
#include "tools/base/dialect.h"
#include "tools/lsp/lsp.h"

#include <string.h>

// In YAML's single quotes.
static void append_quoted(struct isa_buffer *text, const char *part, const char *to_escape) {
    for (; *part; part++)
        isa_buffer_printf(text, "%s%c",
                          *part == '\''              ? "'"
                          : strchr(to_escape, *part) ? "\\"
                                                     : "",
                          *part);
}

static void append_flag(struct isa_buffer *text, const char *start, const char *folder,
                        const char *end) {
    isa_buffer_printf(text, "    - '%s", start);
    append_quoted(text, folder, "");
    isa_buffer_printf(text, "%s'\n", end);
}

// Headers are read as C, unless they are named as C++'s.
static bool is_cpp(const char *path) {
    const char *dot = strrchr(path, '.');
    return !dot || (strcmp(dot, ".c") != 0 && strcmp(dot, ".h") != 0);
}

// False if none of the paths is in that language.
static bool append_condition(struct isa_buffer *text, const char *const *paths, bool for_cpp) {
    bool has_any = !*paths;
    for (size_t i = 0; paths[i]; i++)
        has_any |= is_cpp(paths[i]) == for_cpp;
    if (!has_any)
        return false;
    isa_buffer_printf(text, "---\nIf:\n  PathMatch:\n");
    if (!*paths)
        isa_buffer_printf(text, "    - '.*\\.%s'\n", for_cpp ? "(cpp|cc|cxx|hpp|hh)" : "[ch]");
    for (; *paths; paths++) {
        if (is_cpp(*paths) != for_cpp)
            continue;
        isa_buffer_printf(text, "    - '");
        append_quoted(text, *paths + (strncmp(*paths, "./", 2) == 0 ? 2 : 0), "\\.^$|()[]{}*+?");
        isa_buffer_printf(text, "'\n");
    }
    return true;
}

static void append_flags(struct isa_buffer *text, const char *prefix, bool for_cpp) {
    static const char *const flags[2][32] = {{DIALECT_FLAGS, DIALECT_C_FLAGS},
                                             {DIALECT_FLAGS, DIALECT_CPP_FLAGS}};
    isa_buffer_printf(text, "CompileFlags:\n  Add:\n");
    for (const char *const *flag = flags[for_cpp]; *flag; flag++)
        append_flag(text, *flag, "", "");
    append_flag(text, "-Wno-unknown-warning-option", "", "");
    if (for_cpp) {
        append_flag(text, "-isystem", prefix, "/share/epu/c/include/c++");
        append_flag(text, "-isystem", EPU_LLVM_PREFIX, "/include/c++/v1");
    }
    append_flag(text, "-isystem", prefix, "/share/epu/c/include");
}

void lsp_append_clangd_settings(const char *const *paths, struct isa_buffer *text) {
    struct isa_buffer prefix = {0};
    asm_default_prefix(&prefix);
    isa_buffer_printf(text, "# Written by `epu lsp --clangd`.\n");
    for (int for_cpp = 0; for_cpp <= 1 && prefix.data; for_cpp++)
        if (append_condition(text, paths, for_cpp))
            append_flags(text, prefix.data, for_cpp);
    text->failed |= prefix.failed;
    isa_buffer_free(&prefix);
}
