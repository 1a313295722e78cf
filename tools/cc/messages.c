// Errors and remarks, in the form that Clang gives its own.
#include "tools/cc/compiler.h"

#include <stdarg.h>
#include <string.h>

const char *place_file(struct compiler *compiler, source_place place) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(place));
    void **name = map_slot(compiler, &compiler->files, (uintptr_t)file, 0);
    if (!*name) {
        unsigned length = 0;
        const char *text = file ? LLVMDIFileGetFilename(file, &length) : "";
        *name = format(compiler, "%.*s", (int)length, text);
    }
    return *name;
}

static bool is_users(struct compiler *compiler, source_place place) {
    const char *file = place_file(compiler, place);
    return LLVMDILocationGetLine(place) && file[0] != '<' && strncmp(file, "/usr/", 5) != 0;
}

static source_place users_place(struct compiler *compiler, source_place place) {
    while (place && !is_users(compiler, place) && LLVMDILocationGetInlinedAt(place))
        place = LLVMDILocationGetInlinedAt(place);
    return place;
}

static void print_place(struct compiler *compiler, source_place place) {
    if (!place)
        fputs("epu cc: ", stderr);
    else if (LLVMDILocationGetColumn(place))
        fprintf(stderr, "%s:%u:%u: ", place_file(compiler, place), LLVMDILocationGetLine(place),
                LLVMDILocationGetColumn(place));
    else
        fprintf(stderr, "%s:%u: ", place_file(compiler, place), LLVMDILocationGetLine(place));
}

void fail(struct compiler *compiler, source_place place, const char *text, ...) {
    place = users_place(compiler, place);
    print_place(compiler, place);
    fputs("error: ", stderr);
    va_list arguments;
    va_start(arguments, text);
    vfprintf(stderr, text, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    while (place && (place = LLVMDILocationGetInlinedAt(place))) {
        print_place(compiler, place);
        fputs("note: called from here\n", stderr);
    }
    compiler->failed = true;
    isa_pool_abandon(&compiler->pool);
}

void remark(struct compiler *compiler, source_place place, const char *text) {
    place = users_place(compiler, place);
    if (!compiler->options.remarks || !place || !is_users(compiler, place))
        return;
    const char *key = format(compiler, "%s:%u:%s", place_file(compiler, place),
                             LLVMDILocationGetLine(place), text);
    void **said = map_text_slot(compiler, &compiler->remarked, key);
    if (*said)
        return;
    *said = compiler;
    print_place(compiler, place);
    fprintf(stderr, "remark: %s\n", text);
}

bool wants_dump(const struct compiler *compiler, const char *pass) {
    ISA_EACH (name, &compiler->options.dumps)
        if (strcmp(*name, pass) == 0 || strcmp(*name, "all") == 0)
            return true;
    return false;
}
