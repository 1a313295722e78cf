// The text of files, unsaved if the client has them open, and positions in it. The assembler counts
// lines and bytes from 1, and the protocol counts lines and UTF-16 units from 0.
#ifndef TOOLS_LSP_FILES_H
#define TOOLS_LSP_FILES_H

#include "asm/asm.h"
#include "tools/protocol/messages.h"

enum { LARGEST_FILE_BYTES = 64 << 20 };

struct file {
    struct file *next;
    char *key;  // the same for every path to it
    char *path; // as the user would give it
    char *uri;
    struct isa_buffer text, line_starts;
    bool is_open, is_loaded;

    // While it is open
    json_int_t version;
    char *root;                      // the path of the source that it is assembled as part of
    bool is_edited, has_sought_root; // since diagnostics were published; since it was saved
    struct isa_buffer draft;         // if it holds anything, the assembler reads this instead
};

// Start from {0}.
struct files {
    struct file *list;
    json_t *by_path; // of those paths that have been asked for
};

// The file need not exist. NULL when memory runs out.
struct file *files_at(struct files *files, const char *path);
// NULL for no URI at all.
struct file *files_at_uri(struct files *files, const char *uri);
// Forgets those that are not open, which may change on disk.
void files_sweep(struct files *files);
void files_free(struct files *files);

struct asm_provider files_provider(struct files *files);
// False for a pipe or a device, which could take for ever, or take the client's messages.
bool path_can_be_read(const char *path, epu_error *error);
// NULL unless the URI is a file's. The caller frees it.
char *path_of_uri(const char *uri);

// Replaces a Range of the text, or all of it for NULL.
void file_edit(struct file *file, const json_t *range, const json_t *text);

// A line without its ending. One past the end is empty.
struct line {
    const char *text;
    size_t length;
};

uint32_t file_line_count(struct file *file);
struct line file_line(struct file *file, uint32_t number);

struct position {
    uint32_t line, column;
};

struct position file_position(struct file *file, const json_t *position);
json_t *file_json_position(struct file *file, struct position position);
// Column 0 stands for all the line's text.
json_t *file_range(struct file *file, struct position start, uint32_t length);
json_t *files_location(struct files *files, const struct asm_span *span);

static inline struct position span_start(const struct asm_span *span) {
    return (struct position){span->line, span->column};
}

bool span_is_in_library(const struct asm_span *span);

#endif
