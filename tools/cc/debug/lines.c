// Gives each instruction its place in the source, and quotes each line where it is first reached.
#include "asm/asm.h"
#include "isa/support/text.h"
#include "tools/cc/debug/debug.h"

#include <string.h>

enum { LONGEST_QUOTE = 96, LARGEST_QUOTED_FILE = 64 << 20 };

struct source_file {
    unsigned number;
    words lines;
};

struct debug_tables {
    struct map files, quoted;
    unsigned file_count;
    const struct source_file *file;
    unsigned line;
};

static void read_lines(struct compiler *compiler, struct source_file *file, const char *path) {
    struct isa_buffer text = {0};
    epu_error error;
    if (path[0] != '<' && isa_text_read(&text, path, LARGEST_QUOTED_FILE, &error) && text.size)
        for (char *rest = format(compiler, "%s", text.data); rest;)
            PUSH(compiler, &file->lines, strsep(&rest, "\n"));
    isa_buffer_free(&text);
}

static const struct source_file *file_of(struct compiler *compiler, const char *path) {
    void **known = map_text_slot(compiler, &compiler->debug->files, path);
    if (!*known) {
        struct source_file *file = *known = NEW(compiler, struct source_file, 1);
        file->number = ++compiler->debug->file_count;
        read_lines(compiler, file, path);
        emit(compiler, "        .file   %u %s\n", file->number,
             quoted(compiler, path, strlen(path)));
    }
    return *known;
}

static void emit_place(struct compiler *compiler, source_place place) {
    struct debug_tables *debug = compiler->debug;
    unsigned line = place ? LLVMDILocationGetLine(place) : 0;
    const struct source_file *file = line ? file_of(compiler, place_file(compiler, place)) : NULL;
    if (!file || (file == debug->file && line == debug->line))
        return;
    debug->file = file;
    debug->line = line;
    emit(compiler, "        .loc    %u %u", file->number, line);
    void **was_quoted = map_slot(compiler, &debug->quoted, (uintptr_t)file, line);
    if (line <= file->lines.count && !*was_quoted) {
        const char *text = file->lines.items[line - 1];
        text += strspn(text, " \t");
        int length = (int)strcspn(text, "\r\\");
        emit(compiler, "\t\t; %.*s", length < LONGEST_QUOTE ? length : LONGEST_QUOTE, text);
    }
    *was_quoted = debug;
    emit(compiler, "\n");
}

void debug_begin_function(struct function *f) {
    struct compiler *compiler = f->compiler;
    compiler->debug = compiler->debug ? compiler->debug : NEW(compiler, struct debug_tables, 1);
    compiler->debug->file = NULL;
    map_clear(compiler, &compiler->debug->quoted);
    emit_place(compiler, f->blocks.items[0]->first->place);
}

void debug_instruction(struct function *f, const struct inst *inst) {
    emit_place(f->compiler, inst->place);
}

void debug_note(struct function *f, const struct inst *note) {
    (void)f, (void)note;
}

void debug_global(struct compiler *compiler, const struct symbol *symbol) {
    (void)compiler, (void)symbol;
}

void debug_finish(struct compiler *compiler) {
    (void)compiler;
}
