// What the stages of one build share: memory, names, source files and diagnostics.
#ifndef ASM_COMMON_SESSION_H
#define ASM_COMMON_SESSION_H

#include "asm/asm.h"
#include "asm/common/limits.h"
#include "isa/support/pool.h"

#define ASM_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define ASM_LIBC_FOLDER "<libc-epu>/"

struct asm_location {
    uint32_t line;   // 0 for the file as a whole
    uint32_t column; // in bytes from 1; 0 for the line as a whole
    uint16_t length;
    uint16_t source; // 0 for none
};

// A location, and how the assembler came to it.
struct asm_site {
    struct asm_location location;
    uint32_t frame;  // 0 for none
    uint32_t order;  // diagnostics are sorted by it
    uint32_t origin; // where `.loc` says that the statement came from, or 0
};

// A macro call, or an include if there is no name.
struct asm_frame {
    const struct asm_name *macro;
    struct asm_location location;
    uint32_t parent;
};

// Each spelling is stored once, so names are compared by address, and each leads straight to what
// it means at present.
struct asm_name {
    struct asm_binding *value, *macro; // the innermost, which leads to those that it hides
    struct asm_symbol *label;          // the same
    const struct asm_keyword *keyword; // a directive or mnemonic
    uint32_t hash, length;
    struct asm_location declared; // last, for hints
    int16_t reg;                  // the register that it spells, or -1
    bool pasted;                  // has a {part}
    bool exported;                // by an object, for hints
    char text[];
};

struct asm_source {
    const char *name; // in messages and binaries
    const char *path;
    const char *text; // NULL until a large file's lines are needed
    size_t size;
    const char *raw; // its bytes as they are, for .incbin
    size_t raw_size;
    bool unreadable;
    bool is_origin; // named by `.file`, so it need not be assembly
    ISA_VECTOR(uint32_t) line_starts;
};

// A diagnostic, or one of its notes.
struct asm_message {
    const char *text;
    struct asm_location location;
    uint32_t order, serial; // of a diagnostic: its statement, and its place among the reports
    uint32_t first_note;    // among the session's notes
    uint32_t note_count;
    uint8_t kind; // an asm_severity, or an asm_note_kind
};

struct asm_found_stall {
    enum asm_stall_kind kind;
    struct asm_location location;
    uint64_t cycles;
    const char *text;
};

// From names to numbers.
struct asm_map {
    struct asm_map_entry *entries;
    size_t count, capacity;
};

struct asm_session {
    struct isa_pool pool;
    struct isa_arena arena; // never rewound
    struct asm_options options;
    struct asm_output *output;
    const char *libc_includes, *libc_archive; // NULL if they are not wanted

    struct asm_name **names;
    size_t name_count, name_capacity;
    size_t hint_work;

    ISA_VECTOR(struct asm_source *) sources; // the first is NULL
    struct asm_map source_indices, dependencies;
    ISA_VECTOR(struct asm_frame) frames;     // the first is empty
    ISA_VECTOR(struct asm_site) sites;       // the same
    ISA_VECTOR(struct asm_location) origins; // the same
    uint32_t frame, order, origin;           // of the statement in hand

    struct asm_indexer *indexer; // NULL unless the index is wanted
    ISA_VECTOR(struct asm_found_stall) stalls;
    ISA_VECTOR(struct asm_message) messages, notes;
    struct asm_map reported;
    bool dropping;    // the last diagnostic was left out, and so are its notes
    unsigned faults;  // errors, counting those left out as repeats
    epu_error *plain; // if set, it gets the first error's text alone
    struct isa_buffer scratch;
};

// Runs a job in a new session, fills in the output's messages, and frees the session.
void asm_session_run(const struct asm_options *options, struct asm_output *output,
                     void (*job)(struct asm_session *, void *), void *context);

// ---- Names

struct asm_name *asm_intern(struct asm_session *session, const char *text, size_t length);
struct asm_name *asm_intern_text(struct asm_session *session, const char *text);
struct asm_name *asm_intern_format(struct asm_session *session, const char *format, ...)
    ASM_PRINTF(2);
struct asm_name *asm_intern_lower(struct asm_session *session, const struct asm_name *name);
// Interns what a buffer holds, and empties it.
struct asm_name *asm_intern_buffer(struct asm_session *session, struct isa_buffer *buffer);
// The name spelt most like `text` among those accepted, or NULL if none is close.
const struct asm_name *asm_nearest_name(struct asm_session *session, const char *text,
                                        bool (*accept)(const struct asm_name *));

// The key's value, which is 0 when it is first asked for.
uint32_t *asm_map_at(struct asm_session *session, struct asm_map *map, const struct asm_name *key);
uint32_t asm_map_get(const struct asm_map *map, const struct asm_name *key);

// ---- Source files

// The index of the source of that name, which is added if it is new.
uint16_t asm_source_add(struct asm_session *session, const char *name, const char *path);
// The source that an object's file table names.
uint16_t asm_source_of_file(struct asm_session *session, const char *file);
// Asks the provider whether there is such a file. `info` may be NULL.
bool asm_find_file(struct asm_session *session, const char *path, struct asm_file_info *info);
// A large file of plain UTF-8 text, open until `*stream` is closed or the session ends. Else NULL.
FILE **asm_stream_text(struct asm_session *session, const char *path);
void asm_close_stream(void *stream);
// Gives a source its text: these bytes, or for NULL those of its file.
bool asm_load_source(struct asm_session *session, struct asm_source *source, const char *bytes,
                     size_t size, epu_error *error);
// Reads a whole file into the pool.
bool asm_read_file(struct asm_session *session, const char *path, const char **bytes, size_t *size,
                   epu_error *error);
void asm_depend(struct asm_session *session, const char *path);
// A line without its ending, or NULL.
const char *asm_source_line(struct asm_session *session, uint16_t source, uint32_t line,
                            size_t *length);

// ---- Diagnostics

static inline struct asm_site asm_here(const struct asm_session *session,
                                       struct asm_location location) {
    return (struct asm_site){location, session->frame, session->order, session->origin};
}

uint32_t asm_save_site(struct asm_session *session, struct asm_location location);
void asm_error(struct asm_session *session, struct asm_location location, const char *format, ...)
    ASM_PRINTF(3);
void asm_error_at(struct asm_session *session, struct asm_site site, const char *format, ...)
    ASM_PRINTF(3);
void asm_warning_at(struct asm_session *session, struct asm_site site, const char *format, ...)
    ASM_PRINTF(3);
// What `.print` says.
void asm_remark(struct asm_session *session, struct asm_location location, const char *text);
// Adds to the last diagnostic. The location may be empty.
void asm_note(struct asm_session *session, struct asm_location location, const char *format, ...)
    ASM_PRINTF(3);
// Adds an indented line to the last diagnostic.
void asm_detail(struct asm_session *session, const char *format, ...) ASM_PRINTF(2);
// Ends the build. A long chain of calls is shortened.
_Noreturn void asm_fatal(struct asm_session *session, struct asm_location location,
                         const char *format, ...) ASM_PRINTF(3);
// As isa_section_limit, but for LRM what the machine in the options has, if not less than a preset.
uint32_t asm_section_limit(const struct asm_session *session, size_t section);

// "; did you mean 'x'?", or nothing for NULL.
const char *asm_hint(struct asm_session *session, const struct asm_name *nearest);
// Reports a name that nothing declares, with the likeliest cause.
void asm_report_undefined(struct asm_session *session, struct asm_site site,
                          const struct asm_name *name,
                          bool (*is_candidate)(const struct asm_name *));
// Sorts the diagnostics into the order of the source, and writes them as the output's messages.
void asm_write_messages(struct asm_session *session);

// Copies the diagnostics and the index into the output, which outlasts the session.
bool asm_publish(struct asm_session *session);

#define asm_fail(...) (asm_error(__VA_ARGS__), false)
#define ASM_NOWHERE ((struct asm_location){0})

static inline const char *asm_plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
