// Runs a source file as it is parsed. Its trees are thrown away line by line, except from a .macro
// or .rept to its end, which are stored and then run as one.
#include "asm/assemble/assembler.h"

#include <string.h>

struct file_run {
    struct assembler *as;
    struct isa_arena mark;
    uint32_t macros_defined;
    struct asm_statement *first, *last;        // being stored
    ISA_VECTOR(struct asm_statement *) blocks; // that are open in it
};

static void close_block(struct file_run *file, struct asm_statement *closer, enum block_role role) {
    struct assembler *as = file->as;
    struct asm_statement *opener = file->blocks.items[--file->blocks.count];
    opener->block_end = closer;
    if (as->skipping)
        return;
    if (role != as_role_of(as, opener) + 1) {
        asm_error(as->session, closer->location, "%s cannot close a %s", closer->head->text,
                  opener->head->text);
        asm_note(as->session, opener->location, "it begins here");
    } else if (closer->operands) {
        asm_error(as->session, closer->operands->location, "%s takes no operands",
                  closer->head->text);
    }
}

static void on_statement(struct asm_parser *parser, struct asm_statement *statement) {
    struct file_run *file = parser->context;
    struct assembler *as = file->as;
    enum block_role role = as_role_of(as, statement);
    bool opens = role == OPENS_MACRO || role == OPENS_REPEAT;
    if (!file->first && !opens) {
        if (!as->exiting)
            as_run(as, statement);
        return;
    }
    *(file->first ? &file->last->next : &file->first) = statement;
    file->last = statement;
    if (opens)
        isa_push(as->pool, &file->blocks, statement);
    if (role == CLOSES_MACRO || role == CLOSES_REPEAT)
        close_block(file, statement, role);
    if (!file->blocks.count) {
        if (!as->exiting)
            as_run(as, file->first);
        file->first = NULL;
    }
}

static void on_error(struct asm_parser *parser) {
    struct assembler *as = ((struct file_run *)parser->context)->as;
    as->session->order++;
    if (!as->skipping)
        asm_error(as->session, parser->fault_location, "%s", parser->fault.message);
}

static void on_line_end(struct asm_parser *parser) {
    struct file_run *file = parser->context;
    struct assembler *as = file->as;
    if (file->first)
        return;
    if (file->macros_defined == as->macros_defined)
        isa_arena_rewind(as->pool, &as->trees, file->mark);
    file->mark = as->trees;
    file->macros_defined = as->macros_defined;
}

static bool is_text(struct assembler *as, const struct asm_parser *parser) {
    char head[64] = "";
    size_t size = parser->left < sizeof head ? parser->left : sizeof head;
    struct asm_location whole = {.source = parser->source};
    if (parser->file) {
        size = fread(head, 1, sizeof head, parser->file);
        fseek(parser->file, 0, SEEK_SET);
    } else if (parser->text) {
        memcpy(head, parser->text, size);
    }
    const char *zero = memchr(head, 0, size);
    size_t before = zero ? (size_t)(zero - head) : 0;
    return !zero || memchr(head, ';', before) || memchr(head, '/', before) ||
           memchr(head, '\n', before) ||
           asm_fail(as->session, whole, "this is a binary file, not source text");
}

void as_run_file(struct assembler *as, uint16_t index) {
    struct asm_source *source = as->session->sources.items[index];
    struct file_run file = {as, as->trees, as->macros_defined, NULL, NULL, {0}};
    epu_error error;
    // A file that is streamed is read again only if a message needs its text.
    FILE **stream = source->text ? NULL : asm_stream_text(as->session, source->path);
    if (!source->text && !stream && !asm_load_source(as->session, source, NULL, 0, &error)) {
        asm_error(as->session, ASM_NOWHERE, "%s", error.message);
        return;
    }
    struct asm_parser parser = {as->session,     &as->trees,   index,
                                source->text,    source->size, stream ? *stream : NULL,
                                on_statement,    on_error,     on_line_end,
                                .context = &file};
    size_t outer = as_enter_text(as);
    if (is_text(as, &parser))
        asm_parse(&parser);
    if (file.blocks.count) {
        const struct asm_statement *opener = file.blocks.items[file.blocks.count - 1];
        asm_fatal(as->session, opener->location, "this %s has no %s", opener->head->text,
                  as_role_of(as, opener) == OPENS_MACRO ? ".endm" : ".endr");
    }
    as_leave_text(as, outer);
    isa_clear(as->pool, &file.blocks);
    if (stream)
        asm_close_stream(stream);
}
