// Gives each instruction its place in the source, and quotes each line where it is first reached.
#include "isa/support/text.h"
#include "tools/cc/debug/tables.h"

#include <string.h>

enum { LONGEST_QUOTE = 96, LARGEST_QUOTED_FILE = 64 << 20 };

struct source_file {
    unsigned number;
    words lines;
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

unsigned file_number(struct compiler *compiler, source_place place) {
    return file_of(compiler, place_file(compiler, place))->number;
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
    void **was_quoted = map_slot(compiler, &debug->quoted_lines, (uintptr_t)file, line);
    if (line <= file->lines.count && !*was_quoted) {
        const char *text = file->lines.items[line - 1];
        text += strspn(text, " \t");
        int length = (int)strcspn(text, "\r\\");
        emit(compiler, "\t\t; %.*s", length < LONGEST_QUOTE ? length : LONGEST_QUOTE, text);
    }
    *was_quoted = debug;
    emit(compiler, "\n");
}

static void emit_scope(struct compiler *compiler, unsigned scope) {
    if (scope != compiler->debug->scope)
        emit(compiler, "        .debug_scope %u\n", scope);
    compiler->debug->scope = scope;
}

int mask_at(const struct function *f, const struct inst *inst) {
    struct inst *mask = resolve(inst->mask);
    if (!mask || is_number(mask))
        return !mask || mask->number ? ISA_ALWAYS : ISA_ZERO;
    return register_before(f, mask, inst);
}

void emit_mask(struct function *f, int mask) {
    if (mask != f->compiler->debug->mask)
        emit(f->compiler, "        .debug_mask %s\n",
             mask == ISA_ALWAYS    ? "all"
             : mask == NO_REGISTER ? "unknown"
                                   : register_text(f, mask));
    f->compiler->debug->mask = mask;
}

void debug_begin_function(struct function *f) {
    struct compiler *compiler = f->compiler;
    struct debug_tables *debug = compiler->debug =
        compiler->debug ? compiler->debug : NEW(compiler, struct debug_tables, 1);
    debug->file = NULL;
    debug->scope = 0;
    debug->mask = ISA_ALWAYS;
    map_clear(compiler, &debug->quoted_lines);
    map_clear(compiler, &debug->scope_numbers);
    emit_place(compiler, f->blocks.items[0]->first->place);
    survey_notes(f);
}

// The library's inlined code counts as the line that calls it. A function of the library has no
// scope, so steps pass it, and nor has a prologue or a kernel's launch code.
void debug_instruction(struct function *f, const struct inst *inst) {
    source_place place = users_line(inst->place);
    f->compiler->debug->ends_in_marker = false;
    emit_place(f->compiler, place ? place : inst->place);
    bool opens = !f->compiler->debug->scope && inst->place == f->blocks.items[0]->first->place;
    if (!place || opens)
        return;
    if (LLVMDILocationGetLine(place))
        emit_scope(f->compiler, scope_of_place(f->compiler, place));
    emit_mask(f, mask_at(f, inst));
}

// A marker between two labels, or a call and a label, would lose its value. Without optimisation
// none may be lost, so it gets an instruction to stand before.
void debug_fall_through(struct function *f, const struct inst *end) {
    if (f->compiler->options.optimise || !f->compiler->debug->ends_in_marker)
        return;
    debug_instruction(f, end);
    emit_instruction(f, NULL, "nop", "%s", "");
}

void debug_frame_closed(struct function *f) {
    emit_scope(f->compiler, 0);
}

void debug_finish(struct compiler *compiler) {
    // To print a variable that an instruction mentions, LLVM would first walk the whole module.
    LLVMSetIsNewDbgInfoFormat(compiler->module, true);
    if (!compiler->debug)
        return;
    emit(compiler, "\n; For the debugger\n");
    write_scopes(compiler);
    write_types(compiler);
}
