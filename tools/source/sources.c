#include "tools/source/sources.h"

#include "asm/asm.h"
#include "isa/instruction.h"
#include "isa/support/text.h"
#include "tools/base/style.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SOURCE_BYTES = 256 << 20, MAX_CALL_NOTES = 16 };

struct source_file {
    struct source_file *next;
    struct isa_buffer text;  // with a zero byte in place of each line's ending
    struct isa_buffer lines; // a size_t offset for each
    char name[];
};

// A binary can name anything, and opening a pipe or a terminal would hang.
static bool is_regular_file(const struct isa_buffer *path) {
    struct stat status;
    return path->data && stat(path->data, &status) == 0 && S_ISREG(status.st_mode);
}

// libc-epu's functions, and the kernels that are built into programs, are named from the checkout's
// root.
bool sources_locate(const char *file, struct isa_buffer *path) {
    static const char *const roots[] = {"share/epu", ".."};
    asm_source_path(file, path);
    for (size_t i = 0; i < ISA_COUNT(roots) && !is_regular_file(path); i++) {
        path->size = 0;
        asm_default_prefix(path);
        isa_buffer_printf(path, "/%s/%s", roots[i], file);
    }
    return is_regular_file(path);
}

// As for the assembler, a line ends in LF, CRLF or CR.
static void split_lines(struct source_file *file) {
    char *text = file->text.data;
    size_t start = 0;
    while (start < file->text.size) {
        size_t end = start;
        while (end < file->text.size && text[end] != '\n' && text[end] != '\r')
            end++;
        isa_buffer_append(&file->lines, &start, sizeof start);
        start = end + (text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
        text[end] = '\0';
    }
}

static struct source_file *find_file(struct sources *sources, const char *name) {
    for (struct source_file *file = sources->files; file; file = file->next)
        if (strcmp(file->name, name) == 0)
            return file;
    size_t name_bytes = strlen(name) + 1;
    struct source_file *file = calloc(1, sizeof *file + name_bytes);
    if (!file)
        return NULL;
    memcpy(file->name, name, name_bytes);
    file->next = sources->files;
    sources->files = file;

    struct isa_buffer path = {0};
    if (sources_locate(name, &path) &&
        isa_text_read(&file->text, path.data, MAX_SOURCE_BYTES, NULL))
        split_lines(file);
    isa_buffer_free(&path);
    return file;
}

void sources_free(struct sources *sources) {
    while (sources->files) {
        struct source_file *file = sources->files;
        sources->files = file->next;
        isa_buffer_free(&file->text);
        isa_buffer_free(&file->lines);
        free(file);
    }
}

static uint32_t line_count(const struct source_file *file) {
    return file ? (uint32_t)(file->lines.size / sizeof(size_t)) : 0;
}

uint32_t sources_line_count(struct sources *sources, const char *file) {
    return line_count(find_file(sources, file));
}

const char *sources_line(struct sources *sources, const char *file, uint32_t line) {
    const struct source_file *found = find_file(sources, file);
    if (line < 1 || line > line_count(found))
        return NULL;
    return found->text.data + ((const size_t *)found->lines.data)[line - 1];
}

const char *sources_newer_than(const struct isa_program *program, const char *path) {
    struct stat binary, source;
    if (stat(path, &binary) != 0)
        return NULL;
    for (size_t i = 0; i < program->line_count; i++) {
        const char *file = program->lines[i].file;
        if ((i == 0 || file != program->lines[i - 1].file) && stat(file, &source) == 0 &&
            source.st_mtime > binary.st_mtime)
            return file;
    }
    return NULL;
}

bool sources_is_library(const char *file) {
    return file[0] == '<' || strstr(file, "/lib/clang/") || strstr(file, "/include/c++/");
}

static void print_excerpt(struct sources *sources, FILE *stream, const char *file, uint32_t line) {
    const char *text = sources_line(sources, file, line);
    if (!text)
        return;
    struct isa_buffer shown = {0};
    asm_append_excerpt(&shown, &(struct asm_excerpt){text, strlen(text), line, 0, 0}, false);
    fputs(shown.data ? shown.data : "", stream);
    isa_buffer_free(&shown);
}

static void print_row(struct sources *sources, FILE *stream, const struct isa_program *program,
                      const struct isa_line *row) {
    print_excerpt(sources, stream, row->file, row->line);
    int32_t index = row->expansion;
    for (int notes = 0; index != ISA_NO_INDEX && notes < MAX_CALL_NOTES; notes++) {
        const struct isa_expansion *call = &program->expansions[index];
        style_print(stream, STYLE_BOLD, "%s:%u: ", call->file, call->line);
        style_print(stream, STYLE_CYAN, "note: ");
        fprintf(stream,
                call->is_inlined ? "in '%s', inlined here\n" : "in the macro '%s', called here\n",
                call->macro);
        print_excerpt(sources, stream, call->file, call->line);
        index = call->parent;
    }
}

void sources_report(struct sources *sources, FILE *stream, const struct isa_program *program,
                    uint32_t code_address, const char *kind, const char *message) {
    const struct isa_line *row = isa_program_line(program, code_address);
    if (row)
        style_print(stream, STYLE_BOLD, "%s:%u: ", row->file, row->line);
    else
        style_print(stream, STYLE_BOLD, "0x%08x: ", code_address);
    style_print(stream, STYLE_RED, "%s: ", kind);
    fprintf(stream, "%s\n", message);
    if (row)
        print_row(sources, stream, program, row);
}

static const struct isa_symbol *function_at(const struct isa_program *program, uint32_t address) {
    for (const struct isa_symbol *each = program->symbols;
         each < program->symbols + program->symbol_count; each++)
        if (each->space == ISA_SPACE_CODE && address - each->address < each->size)
            return each;
    return NULL;
}

// After a function has made a call of its own, `lr` is that call's, whose target is elsewhere.
void sources_report_caller(struct sources *sources, FILE *stream, const struct isa_program *program,
                           uint32_t code_address, uint32_t lr) {
    uint32_t site = lr - ISA_WORD_BYTES, index = (site - ISA_CODE_BASE) / ISA_WORD_BYTES;
    const struct isa_symbol *function = function_at(program, code_address);
    struct isa_instruction call;
    if (!function || index >= program->code_words || !program->is_compiled[index] ||
        !isa_decode(program->code[index], site, &call) || call.form->action != ISA_ACTION_CALL ||
        call.operands[0].part[0].constant != function->address)
        return;
    const struct isa_line *row = isa_program_line(program, site);
    if (!row)
        return;
    style_print(stream, STYLE_BOLD, "%s:%u: ", row->file, row->line);
    style_print(stream, STYLE_CYAN, "note: ");
    // The compiler numbers its variants of a function after a dot.
    fprintf(stream, "in '%.*s', called here\n", (int)strcspn(function->name, "."), function->name);
    print_row(sources, stream, program, row);
}
