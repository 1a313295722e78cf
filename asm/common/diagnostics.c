// Records diagnostics, each with a note for every macro call and include that led to it. Some
// faults only show at the end of a file, so each carries its place in the order of the source.
#include "asm/common/session.h"

#include <stdarg.h>
#include <string.h>

enum { LONGEST_MESSAGE = 1024, FRAMES_AT_EACH_END = 2 };

static void add_note(struct asm_session *session, enum asm_note_kind kind,
                     struct asm_location location, const char *text) {
    if (session->dropping)
        return;
    isa_push(&session->pool, &session->notes,
             {asm_intern_text(session, text)->text, location, .kind = (uint8_t)kind});
    session->messages.items[session->messages.count - 1].note_count++;
}

static void note_frames(struct asm_session *session, uint32_t innermost, bool shorten) {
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
            add_note(
                session, ASM_NOTE_CALL, frame->location,
                asm_intern_format(session, "in the macro '%.900s', called here", frame->macro->text)
                    ->text);
        } else {
            add_note(session, ASM_NOTE_INCLUDE, frame->location, "in the file included here");
        }
    }
}

// A line in a macro may run many times. One warning is enough, and one error for each way to it.
static bool is_repeat(struct asm_session *session, enum asm_severity severity, struct asm_site site,
                      const char *text) {
    struct asm_location at = site.location;
    uint64_t way = 0;
    for (uint32_t i = severity == ASM_ERROR ? site.frame : 0; i;
         i = session->frames.items[i].parent) {
        struct asm_location call = session->frames.items[i].location;
        way = (way * 1000003 + call.line) * 65537 + call.source;
    }
    struct asm_name *key = asm_intern_format(session, "%u:%u:%u:%jx:%s", at.source, at.line,
                                             at.column, (uintmax_t)way, text);
    return (*asm_map_at(session, &session->reported, key))++;
}

static void begin(struct asm_session *session, enum asm_severity severity, struct asm_site site,
                  const char *text, bool shorten) {
    session->dropping = false;
    isa_push(&session->pool, &session->messages,
             {asm_intern_text(session, text)->text, site.location, site.order,
              (uint32_t)session->messages.count, (uint32_t)session->notes.count, 0,
              (uint8_t)severity});
    note_frames(session, site.frame, shorten);
    if (site.origin)
        add_note(session, ASM_NOTE_ORIGIN, session->origins.items[site.origin],
                 "generated from here");
}

static void report(struct asm_session *session, enum asm_severity severity, struct asm_site site,
                   const char *text, bool fatal) {
    struct asm_output *output = session->output;
    session->dropping = true;
    if (severity == ASM_WARNING && session->options.no_warnings)
        return;
    if (session->options.warnings_are_errors)
        severity = ASM_ERROR;
    session->faults += severity == ASM_ERROR;
    if (session->plain) {
        if (!output->errors++)
            isa_error_set(session->plain, "%s", text);
        return;
    }
    if (severity == ASM_WARNING && output->warnings == ASM_MAX_WARNINGS)
        return;
    if (severity == ASM_ERROR &&
        (output->errors == ASM_MAX_ERRORS || session->faults > ASM_MAX_FAULTS)) {
        begin(session, ASM_ERROR, (struct asm_site){.order = UINT32_MAX},
              "too many errors; stopping here", false);
        isa_pool_abandon(&session->pool);
    }
    if (is_repeat(session, severity, site, text))
        return;
    ++*(severity == ASM_ERROR ? &output->errors : &output->warnings);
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
    report(session, ASM_ERROR, asm_here(session, location), text, false);
}

void asm_error_at(struct asm_session *session, struct asm_site site, const char *format, ...) {
    FORMAT_INTO(text);
    report(session, ASM_ERROR, site, text, false);
}

void asm_warning_at(struct asm_session *session, struct asm_site site, const char *format, ...) {
    FORMAT_INTO(text);
    report(session, ASM_WARNING, site, text, false);
}

void asm_fatal(struct asm_session *session, struct asm_location location, const char *format, ...) {
    FORMAT_INTO(text);
    report(session, ASM_ERROR, asm_here(session, location), text, true);
    isa_pool_abandon(&session->pool);
}

void asm_remark(struct asm_session *session, struct asm_location location, const char *text) {
    location.column = 0;
    begin(session, ASM_REMARK, (struct asm_site){location, .order = session->order}, text, false);
}

void asm_note(struct asm_session *session, struct asm_location location, const char *format, ...) {
    FORMAT_INTO(text);
    add_note(session, ASM_NOTE_PLAIN, location, text);
}

void asm_detail(struct asm_session *session, const char *format, ...) {
    FORMAT_INTO(text);
    add_note(session, ASM_NOTE_DETAIL, ASM_NOWHERE, text);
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
