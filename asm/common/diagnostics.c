// Formats diagnostics as clang does: a heading, the source line with a caret, and a note for each
// macro call and include that led there. Some faults only show at the end of a file, so messages
// are kept apart and sorted into source order last.
#include "asm/common/excerpt.h"
#include "asm/common/session.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum severity { ERROR, WARNING, NOTE };
enum { LONGEST_MESSAGE = 1024, FRAMES_AT_EACH_END = 2 };

static void paint(struct asm_session *session, const char *code) {
    if (session->options.colour)
        isa_buffer_printf(&session->message_text, "\033[%sm", code);
}

static void show_source(struct asm_session *session, struct asm_location location) {
    struct asm_excerpt excerpt = {
        .line = location.line, .column = location.column, .marked = location.length};
    excerpt.text = asm_source_line(session, location.source, location.line, &excerpt.length);
    if (excerpt.text)
        asm_append_excerpt(&session->message_text, &excerpt, session->options.colour);
}

static void show(struct asm_session *session, enum severity severity, struct asm_location location,
                 const char *text) {
    static const char *const words[] = {"error", "warning", "note"};
    static const char *const colours[] = {"1;31", "1;35", "1;36"};
    struct isa_buffer *out = &session->message_text;
    if (location.source) {
        const char *name = session->sources.items[location.source]->name;
        paint(session, "1");
        asm_append_visible(out, name, strlen(name), 0);
        if (location.line)
            isa_buffer_printf(out, ":%u", location.line);
        if (location.column)
            isa_buffer_printf(out, ":%u", location.column);
        isa_buffer_printf(out, ": ");
    }
    paint(session, colours[severity]);
    isa_buffer_printf(out, "%s: ", words[severity]);
    paint(session, severity == NOTE ? "0" : "0;1");
    asm_append_visible(out, text, strlen(text), 0);
    paint(session, "0");
    isa_buffer_append(out, "\n", 1);
    show_source(session, location);
    session->messages.items[session->messages.count - 1].end = out->size;
}

static void show_frames(struct asm_session *session, uint32_t innermost, bool shorten) {
    size_t count = 0, shown = 0;
    for (uint32_t i = innermost; i; i = session->frames.items[i].parent)
        count++;
    for (uint32_t i = innermost; i; i = session->frames.items[i].parent, shown++) {
        const struct asm_frame *frame = &session->frames.items[i];
        if (shorten && count > 4 * FRAMES_AT_EACH_END && shown >= FRAMES_AT_EACH_END &&
            shown < count - FRAMES_AT_EACH_END) {
            if (shown == FRAMES_AT_EACH_END)
                asm_note(session, ASM_NOWHERE, "%zu more calls are not shown",
                         count - 2 * FRAMES_AT_EACH_END);
        } else if (frame->macro) {
            asm_note(session, frame->location, "in the macro '%s', called here",
                     frame->macro->text);
        } else {
            asm_note(session, frame->location, "in the file included here");
        }
    }
}

// A line in a macro may run many times. One warning is enough, and one error for each way to it.
static bool is_repeat(struct asm_session *session, enum severity severity, struct asm_site site,
                      const char *text) {
    struct asm_location at = site.location;
    uint64_t way = 0;
    for (uint32_t i = severity == ERROR ? site.frame : 0; i; i = session->frames.items[i].parent) {
        struct asm_location call = session->frames.items[i].location;
        way = (way * 1000003 + call.line) * 65537 + call.source;
    }
    struct asm_name *key = asm_intern_format(session, "%u:%u:%u:%jx:%s", at.source, at.line,
                                             at.column, (uintmax_t)way, text);
    return (*asm_map_at(session, &session->reported, key))++;
}

static void begin(struct asm_session *session, enum severity severity, struct asm_site site,
                  const char *text, bool shorten) {
    size_t start = session->message_text.size;
    session->dropping = false;
    isa_push(&session->pool, &session->messages, {site.order, start, start});
    show(session, severity, site.location, text);
    show_frames(session, site.frame, shorten);
    if (site.origin)
        asm_note(session, session->origins.items[site.origin], "generated from here");
}

static void report(struct asm_session *session, enum severity severity, struct asm_site site,
                   const char *text, bool fatal) {
    struct asm_output *output = session->output;
    session->dropping = true;
    if (severity == WARNING && session->options.no_warnings)
        return;
    if (session->options.warnings_are_errors)
        severity = ERROR;
    session->faults += severity == ERROR;
    if (session->plain) {
        if (!output->errors++)
            isa_error_set(session->plain, "%s", text);
        return;
    }
    if (severity == WARNING && output->warnings == ASM_MAX_WARNINGS)
        return;
    if (severity == ERROR &&
        (output->errors == ASM_MAX_ERRORS || session->faults > ASM_MAX_FAULTS)) {
        begin(session, ERROR, (struct asm_site){.order = UINT32_MAX},
              "too many errors; stopping here", false);
        isa_pool_abandon(&session->pool);
    }
    if (is_repeat(session, severity, site, text))
        return;
    ++*(severity == ERROR ? &output->errors : &output->warnings);
    begin(session, severity, site, text, fatal);
}

#define FORMAT_INTO(text)                                                                          \
    char(text)[LONGEST_MESSAGE];                                                                   \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof(text), format, arguments);                                              \
    va_end(arguments)

void asm_error(struct asm_session *session, struct asm_location location, const char *format, ...) {
    FORMAT_INTO(text);
    report(session, ERROR, asm_here(session, location), text, false);
}

void asm_error_at(struct asm_session *session, struct asm_site site, const char *format, ...) {
    FORMAT_INTO(text);
    report(session, ERROR, site, text, false);
}

void asm_warning_at(struct asm_session *session, struct asm_site site, const char *format, ...) {
    FORMAT_INTO(text);
    report(session, WARNING, site, text, false);
}

void asm_fatal(struct asm_session *session, struct asm_location location, const char *format, ...) {
    FORMAT_INTO(text);
    report(session, ERROR, asm_here(session, location), text, true);
    isa_pool_abandon(&session->pool);
}

void asm_remark(struct asm_session *session, struct asm_location location, const char *text) {
    location.column = 0;
    begin(session, NOTE, (struct asm_site){location, .order = session->order}, text, false);
}

void asm_note(struct asm_session *session, struct asm_location location, const char *format, ...) {
    FORMAT_INTO(text);
    if (!session->dropping)
        show(session, NOTE, location, text);
}

void asm_detail(struct asm_session *session, const char *format, ...) {
    FORMAT_INTO(text);
    if (session->dropping)
        return;
    isa_buffer_printf(&session->message_text, "    %s\n", text);
    session->messages.items[session->messages.count - 1].end = session->message_text.size;
}

const char *asm_hint(struct asm_session *session, const struct asm_name *nearest) {
    return nearest ? asm_intern_format(session, "; did you mean '%s'?", nearest->text)->text : "";
}

void asm_report_undefined(struct asm_session *session, struct asm_site site,
                          const struct asm_name *name,
                          bool (*is_candidate)(const struct asm_name *)) {
    const char *text = name->text;
    if (text[0] >= '0' && text[0] <= '9') {
        asm_error_at(session, site, "there is no label '%.*s:' after this", (int)name->length - 1,
                     text);
    } else if (name->declared.source) {
        asm_error_at(session, site, "'%s' is not declared here", text);
        asm_note(
            session, name->declared,
            "this one is out of reach: in another scope, in another file and not .global, or a "
            "register or variable declared later");
    } else if (strchr("svp", text[0]) && text[1] &&
               strspn(text + 1, "0123456789") == name->length - 1) {
        asm_error_at(session, site,
                     "there is no register '%s'; they are s0 to s63, v0 to v31 and p0 to p6", text);
    } else {
        const struct asm_name *special = asm_intern_format(session, "%%%s", text);
        asm_error_at(session, site, "undefined name '%s'%s", text,
                     asm_hint(session, special->reg >= 0
                                           ? special
                                           : asm_nearest_name(session, text, is_candidate)));
    }
}

static int compare_messages(const void *left, const void *right) {
    const struct asm_message *a = left, *b = right;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

void asm_collect_messages(struct asm_session *session) {
    if (!session->messages.count || session->message_text.failed)
        return;
    qsort(session->messages.items, session->messages.count, sizeof(struct asm_message),
          compare_messages);
    ISA_EACH (message, &session->messages)
        isa_buffer_append(&session->output->messages, session->message_text.data + message->start,
                          message->end - message->start);
}
