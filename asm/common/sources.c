// Source files by name: their bytes from the provider, and their lines for diagnostics and
// listings.
#include "asm/common/session.h"
#include "isa/support/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint16_t asm_source_add(struct asm_session *session, const char *name, const char *path) {
    const struct asm_name *key = asm_intern_text(session, name);
    uint32_t index = asm_map_get(&session->source_indices, key);
    if (index)
        return (uint16_t)index;
    if (session->sources.count > ASM_MAX_FILES)
        asm_fatal(session, ASM_NOWHERE, "more than the limit of %d source files", ASM_MAX_FILES);
    struct asm_source *source = isa_pool_array(&session->pool, struct asm_source, 1);
    source->name = key->text;
    source->path = asm_intern_text(session, path)->text;
    *asm_map_at(session, &session->source_indices, key) = (uint32_t)session->sources.count;
    isa_push(&session->pool, &session->sources, source);
    return (uint16_t)(session->sources.count - 1);
}

static void free_buffer(void *buffer) {
    isa_buffer_free(buffer);
}

static struct isa_buffer *new_buffer(struct asm_session *session) {
    struct isa_buffer *buffer = isa_pool_array(&session->pool, struct isa_buffer, 1);
    isa_pool_defer(&session->pool, free_buffer, buffer);
    return buffer;
}

// An empty file still has bytes to point at.
static void hand_over(struct asm_session *session, const struct isa_buffer *buffer,
                      const char **bytes, size_t *size) {
    if (buffer->failed)
        isa_pool_exhausted(&session->pool);
    *bytes = buffer->data ? buffer->data : "";
    *size = buffer->size;
}

bool asm_find_file(struct asm_session *session, const char *path, struct asm_file_info *info) {
    const struct asm_provider *provider = session->options.provider;
    return provider->find(provider->context, path, info ? info : &(struct asm_file_info){0});
}

bool asm_read_file(struct asm_session *session, const char *path, const char **bytes, size_t *size,
                   epu_error *error) {
    const struct asm_provider *provider = session->options.provider;
    struct isa_buffer *buffer = new_buffer(session);
    if (!provider->read(provider->context, path, buffer, error))
        return false;
    hand_over(session, buffer, bytes, size);
    return true;
}

void asm_close_stream(void *stream) {
    FILE **file = stream;
    if (*file)
        fclose(*file);
    *file = NULL;
}

FILE **asm_stream_text(struct asm_session *session, const char *path) {
    const struct asm_provider *provider = session->options.provider;
    FILE **stream = isa_pool_array(&session->pool, FILE *, 1);
    isa_pool_defer(&session->pool, asm_close_stream, stream);
    if (!provider->stream || !(*stream = provider->stream(provider->context, path)))
        return NULL;
    char head[8];
    if (!isa_text_encoding(head, fread(head, 1, sizeof head, *stream)) &&
        fseek(*stream, 0, SEEK_SET) == 0)
        return stream;
    asm_close_stream(stream);
    return NULL;
}

bool asm_load_source(struct asm_session *session, struct asm_source *source, const char *bytes,
                     size_t size, epu_error *error) {
    if (!bytes && !asm_read_file(session, source->path, &bytes, &size, error))
        return false;
    if (isa_text_encoding(bytes, size)) {
        struct isa_buffer *decoded = new_buffer(session);
        isa_buffer_append(decoded, bytes, size);
        if (!decoded->failed && !isa_text_decode(decoded, source->name, error))
            return false;
        hand_over(session, decoded, &bytes, &size);
    }
    source->text = bytes;
    source->size = size;
    source->line_starts.count = 0;
    return true;
}

void asm_depend(struct asm_session *session, const char *path) {
    if (!(*asm_map_at(session, &session->dependencies, asm_intern_text(session, path)))++)
        isa_buffer_append(&session->output->dependencies, path, strlen(path) + 1);
}

// Lines end as the lexer has them: in LF, CRLF or CR.
static void index_lines(struct asm_session *session, struct asm_source *source) {
    const char *text = source->text;
    isa_push(&session->pool, &source->line_starts, 0);
    for (size_t i = 0; i < source->size; i++)
        if (text[i] == '\n' || (text[i] == '\r' && (i + 1 == source->size || text[i + 1] != '\n')))
            isa_push(&session->pool, &source->line_starts, (uint32_t)i + 1);
}

const char *asm_source_line(struct asm_session *session, uint16_t index, uint32_t line,
                            size_t *length) {
    struct asm_source *source = session->sources.items[index];
    struct asm_file_info info;
    if (!source || !line || source->unreadable)
        return NULL;
    if (!source->text && (!asm_find_file(session, source->path, &info) || !info.is_regular ||
                          !asm_load_source(session, source, NULL, 0, &(epu_error){0}))) {
        source->unreadable = true;
        return NULL;
    }
    if (!source->line_starts.count)
        index_lines(session, source);
    if (line > source->line_starts.count)
        return NULL;
    size_t start = source->line_starts.items[line - 1];
    size_t end = line < source->line_starts.count ? source->line_starts.items[line] : source->size;
    while (end > start && (source->text[end - 1] == '\n' || source->text[end - 1] == '\r'))
        end--;
    *length = end - start;
    return source->text + start;
}

// The shared library if this code is in it, since a user's program may be anywhere.
static bool find_own_file(char path[PATH_MAX]) {
    Dl_info info;
    const char *slash = dladdr((void *)find_own_file, &info) && info.dli_fname
                            ? strrchr(info.dli_fname, '/')
                            : NULL;
    bool is_library = slash && strncmp(slash, "/libepu-", strlen("/libepu-")) == 0;
    return realpath(is_library ? info.dli_fname : "/proc/self/exe", path);
}

static size_t without_last_part(const char *path, size_t length) {
    const char *slash = memrchr(path, '/', length);
    return slash ? (size_t)(slash - path) : 0;
}

static bool has_libc(const char *path, size_t length) {
    char folder[PATH_MAX + sizeof "/share/epu"];
    snprintf(folder, sizeof folder, "%.*s/share/epu", (int)length, path);
    return access(folder, F_OK) == 0;
}

void asm_default_prefix(struct isa_buffer *path) {
    char file[PATH_MAX] = "";
    size_t length =
        without_last_part(file, without_last_part(file, find_own_file(file) ? strlen(file) : 0));
    // A library may be one folder deeper, as in lib/x86_64-linux-gnu.
    if (!has_libc(file, length) && has_libc(file, without_last_part(file, length)))
        length = without_last_part(file, length);
    isa_buffer_append(path, file, length);
}

void asm_source_path(const char *file, struct isa_buffer *path) {
    if (strncmp(file, ASM_LIBC_FOLDER, strlen(ASM_LIBC_FOLDER)) == 0) {
        asm_default_prefix(path);
        file += strlen(ASM_LIBC_FOLDER);
        isa_buffer_printf(path, "/share/epu/%s", strncmp(file, "c/", 2) == 0 ? "" : "include/");
    }
    isa_buffer_printf(path, "%s", file);
}

uint16_t asm_source_of_file(struct asm_session *session, const char *file) {
    uint32_t known = asm_map_get(&session->source_indices, asm_intern_text(session, file));
    if (known)
        return (uint16_t)known;
    asm_source_path(file, &session->scratch);
    return asm_source_add(session, file, asm_intern_buffer(session, &session->scratch)->text);
}
