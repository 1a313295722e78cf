#include "tools/lsp/files.h"

#include "isa/support/text.h"
#include "tools/protocol/utf8.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

// ---- Names

char *path_of_uri(const char *uri) {
    if (strncasecmp(uri, "file:", strlen("file:")) != 0)
        return NULL;
    uri += strlen("file:");
    if (strncmp(uri, "//", 2) == 0)
        uri += 2 + strcspn(uri + 2, "/");
    char *path = strdup(uri), *to = path;
    for (; path && *uri; uri++) {
        bool is_escape = *uri == '%' && isxdigit((uint8_t)uri[1]) && isxdigit((uint8_t)uri[2]);
        *to++ = (char)(is_escape ? strtol((char[]){uri[1], uri[2], 0}, NULL, 16) : *uri);
        uri += is_escape ? 2 : 0;
    }
    if (path)
        *to = '\0';
    return path;
}

static char *uri_of_path(const char *path) {
    struct isa_buffer uri = {0};
    isa_buffer_printf(&uri, "file://");
    for (; *path; path++)
        isa_buffer_printf(&uri, isalnum((uint8_t)*path) || strchr("/-._~", *path) ? "%c" : "%%%02X",
                          (uint8_t)*path);
    return uri.data;
}

// A file that has not been saved yet still has a folder.
static char *key_of_path(const char *path) {
    char *key = realpath(path, NULL), folder[PATH_MAX], real[PATH_MAX];
    const char *slash = strrchr(path, '/');
    if (key || !slash)
        return key ? key : strdup(path);
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    if (!realpath(folder, real))
        return strdup(path);
    return asprintf(&key, "%s%s", real, slash) < 0 ? NULL : key;
}

// ---- The list

static void free_file(struct file *file) {
    free(file->key);
    free(file->path);
    free(file->uri);
    free(file->root);
    isa_buffer_free(&file->text);
    isa_buffer_free(&file->line_starts);
    isa_buffer_free(&file->draft);
    free(file);
}

// A plain path through a link is kept, so that the editor opens no second copy.
static struct file *add_file(struct files *files, const char *path, const char *key) {
    struct file *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    file->key = strdup(key);
    file->path = strdup(*path == '/' && !strstr(path, "/.") ? path : key);
    if (!file->key || !file->path || !(file->uri = uri_of_path(file->path))) {
        free_file(file);
        return NULL;
    }
    file->next = files->list;
    return files->list = file;
}

static struct file *known_file(const struct files *files, const char *path) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Jansson's is the hash table at hand
    return (struct file *)(intptr_t)member_integer(files->by_path, path, 0);
}

static void remember(struct files *files, const char *path, struct file *file) {
    if (!files->by_path)
        files->by_path = json_object();
    json_object_set_new_nocheck(files->by_path, path, json_integer((intptr_t)file));
}

struct file *files_at(struct files *files, const char *path) {
    struct file *file = known_file(files, path);
    char *key = file ? NULL : key_of_path(path);
    if (key && !(file = known_file(files, key)) && (file = add_file(files, path, key)))
        remember(files, key, file);
    if (key && file)
        remember(files, path, file);
    free(key);
    return file;
}

// The URI of a text that is no file, such as "untitled:1", serves as its path.
struct file *files_at_uri(struct files *files, const char *uri) {
    char *path = path_of_uri(uri);
    struct file *file = *uri ? files_at(files, path ? path : uri) : NULL;
    char *copy = file && !file->is_open ? strdup(uri) : NULL;
    if (copy) {
        free(file->uri);
        file->uri = copy;
    }
    free(path);
    return file;
}

void files_sweep(struct files *files) {
    json_object_clear(files->by_path);
    for (struct file **link = &files->list, *file; (file = *link);) {
        if (file->is_open) {
            remember(files, file->key, file);
            remember(files, file->path, file);
            link = &file->next;
        } else {
            *link = file->next;
            free_file(file);
        }
    }
}

void files_free(struct files *files) {
    for (struct file *file = files->list; file; file = file->next)
        file->is_open = false;
    files_sweep(files);
    json_decref(files->by_path);
}

// ---- For the assembler

bool path_can_be_read(const char *path, epu_error *error) {
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           isa_fail(error, "%s: the language server reads only regular files", path);
}

static bool find_for_assembler(void *files, const char *path, struct asm_file_info *info) {
    const struct file *file = files_at(files, path);
    if (!file || !file->is_open)
        return asm_disk.find(NULL, path, info);
    *info = (struct asm_file_info){{UINT64_MAX, (uintptr_t)file}, true};
    return true;
}

static bool read_for_assembler(void *files, const char *path, struct isa_buffer *bytes,
                               epu_error *error) {
    const struct file *file = files_at(files, path);
    if (!file || (!file->is_open && !file->draft.size))
        return path_can_be_read(path, error) &&
               isa_buffer_read_file(bytes, path, LARGEST_FILE_BYTES, error);
    const struct isa_buffer *text = file->draft.size ? &file->draft : &file->text;
    isa_buffer_append(bytes, text->data, text->size);
    return true;
}

struct asm_provider files_provider(struct files *files) {
    return (struct asm_provider){find_for_assembler, read_for_assembler, NULL, files};
}

// ---- Lines

static void add_line_start(struct file *file, size_t offset) {
    isa_buffer_append(&file->line_starts, &offset, sizeof offset);
}

// A client may leave a byte order mark in its text, where the assembler does not count it.
static size_t mark_bytes(const struct file *file) {
    size_t size = strlen(BYTE_ORDER_MARK);
    return file->text.size >= size && memcmp(file->text.data, BYTE_ORDER_MARK, size) == 0 ? size
                                                                                          : 0;
}

uint32_t file_line_count(struct file *file) {
    if (!file->is_open && !file->is_loaded &&
        !(path_can_be_read(file->path, NULL) &&
          isa_text_read(&file->text, file->path, LARGEST_FILE_BYTES, NULL)))
        isa_buffer_free(&file->text);
    file->is_loaded = true;
    if (!file->line_starts.size) {
        const char *text = file->text.data;
        add_line_start(file, mark_bytes(file));
        for (size_t i = 0; i < file->text.size; i++)
            if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
                add_line_start(file, i + 1);
    }
    return (uint32_t)(file->line_starts.size / sizeof(size_t));
}

struct line file_line(struct file *file, uint32_t number) {
    uint32_t count = file_line_count(file);
    const char *text = file->text.data ? file->text.data : "";
    if (!number || number > count)
        return (struct line){text + file->text.size, 0};
    const size_t *starts = (const size_t *)file->line_starts.data;
    size_t start = starts[number - 1], end = number < count ? starts[number] : file->text.size;
    while (end > start && (text[end - 1] == '\n' || text[end - 1] == '\r'))
        end--;
    return (struct line){text + start, end - start};
}

// ---- Positions

struct position file_position(struct file *file, const json_t *position) {
    uint32_t number = member_count(position, "line", INT32_MAX) + 1;
    uint32_t units = member_count(position, "character", INT32_MAX);
    struct line line = file_line(file, number);
    units -= units && number == 1 && mark_bytes(file);
    return (struct position){number, (uint32_t)utf8_offset(line.text, line.length, units) + 1};
}

json_t *file_json_position(struct file *file, struct position position) {
    struct line line = file_line(file, position.line);
    size_t bytes = position.column - 1 < line.length ? position.column - 1 : line.length;
    size_t units = utf8_units(line.text, bytes) + (position.line == 1 && mark_bytes(file));
    return json_pack("{sI sI}", "line", (json_int_t)position.line - 1, "character",
                     (json_int_t)units);
}

json_t *file_range(struct file *file, struct position start, uint32_t length) {
    start.line += !start.line;
    if (!start.column) {
        struct line line = file_line(file, start.line);
        start.column = line.length ? (uint32_t)strspn(line.text, " \t") + 1 : 1;
        length = (uint32_t)line.length;
    }
    return json_pack(
        "{so so}", "start", file_json_position(file, start), "end",
        file_json_position(file, (struct position){start.line, start.column + length}));
}

json_t *files_location(struct files *files, const struct asm_span *span) {
    struct file *file = files_at(files, span->path);
    return file ? json_pack("{ss so}", "uri", file->uri, "range",
                            file_range(file, span_start(span), span->length))
                : NULL;
}

bool span_is_in_library(const struct asm_span *span) {
    return span->file && strncmp(span->file, "<libc-epu>", strlen("<libc-epu>")) == 0;
}

// ---- Edits

static size_t offset_of(struct file *file, const json_t *json) {
    struct position position = file_position(file, json);
    struct line line = file_line(file, position.line);
    return file->text.data ? (size_t)(line.text - file->text.data) + position.column - 1 : 0;
}

void file_edit(struct file *file, const json_t *range, const json_t *text) {
    size_t start = range ? offset_of(file, json_object_get(range, "start")) : 0;
    size_t end = range ? offset_of(file, json_object_get(range, "end")) : file->text.size;
    struct isa_buffer edited = {0};
    end = end < start ? start : end;
    isa_buffer_append(&edited, file->text.data, start);
    isa_buffer_append(&edited, json_string_value(text), json_string_length(text));
    if (end < file->text.size)
        isa_buffer_append(&edited, file->text.data + end, file->text.size - end);
    isa_buffer_free(&file->text);
    isa_buffer_free(&file->line_starts);
    file->text = edited;
}
