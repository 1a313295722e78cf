// Formats diagnostics as clang does: a heading, the source line with a caret, and then the notes.
#include "asm/common/excerpt.h"
#include "asm/common/session.h"

#include <stdlib.h>
#include <string.h>

static void paint(struct asm_session *session, const char *code) {
    if (session->options.colour)
        isa_buffer_printf(&session->output->messages, "\033[%sm", code);
}

static void show_source(struct asm_session *session, struct asm_location location) {
    struct asm_excerpt excerpt = {
        .line = location.line, .column = location.column, .marked = location.length};
    excerpt.text = asm_source_line(session, location.source, location.line, &excerpt.length);
    if (excerpt.text)
        asm_append_excerpt(&session->output->messages, &excerpt, session->options.colour);
}

static void show_place(struct asm_session *session, struct asm_location location) {
    struct isa_buffer *out = &session->output->messages;
    const char *name = session->sources.items[location.source]->name;
    paint(session, "1");
    asm_append_visible(out, name, strlen(name), 0);
    if (location.line)
        isa_buffer_printf(out, ":%u", location.line);
    if (location.column)
        isa_buffer_printf(out, ":%u", location.column);
    isa_buffer_printf(out, ": ");
}

static void show(struct asm_session *session, enum asm_severity severity,
                 const struct asm_message *message) {
    static const char *const words[] = {"error", "warning", "note"};
    static const char *const colours[] = {"1;31", "1;35", "1;36"};
    struct isa_buffer *out = &session->output->messages;
    if (message->location.source)
        show_place(session, message->location);
    paint(session, colours[severity]);
    isa_buffer_printf(out, "%s: ", words[severity]);
    paint(session, severity == ASM_REMARK ? "0" : "0;1");
    asm_append_visible(out, message->text, strlen(message->text), 0);
    paint(session, "0");
    isa_buffer_append(out, "\n", 1);
    show_source(session, message->location);
}

// Those of one statement stay in the order that they were reported.
static int compare_messages(const void *left, const void *right) {
    const struct asm_message *a = left, *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

void asm_write_messages(struct asm_session *session) {
    if (session->messages.count)
        qsort(session->messages.items, session->messages.count, sizeof(struct asm_message),
              compare_messages);
    ISA_EACH (message, &session->messages) {
        show(session, message->kind, message);
        for (uint32_t i = 0; i < message->note_count; i++) {
            const struct asm_message *note = &session->notes.items[message->first_note + i];
            if (note->kind == ASM_NOTE_DETAIL)
                isa_buffer_printf(&session->output->messages, "    %s\n", note->text);
            else
                show(session, ASM_REMARK, note);
        }
    }
}
