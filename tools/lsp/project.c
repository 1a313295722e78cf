// Finds the sources that include a file. Assembling the whole workspace would take too long, so
// this only compares the last parts of the names in `.include` lines, and the caller makes sure.
#include "tools/base/files/contents.h"
#include "tools/lsp/server.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 20000, MOST_DEPTH = 12 };

struct survey {
    struct server *server;
    unsigned entries_left;
    struct isa_buffer files; // struct file *
};

static bool is_assembly(const char *path) {
    return path_ends_with(path, ".s") || path_ends_with(path, ".asm") ||
           path_ends_with(path, ".inc");
}

static void add_file(struct survey *survey, struct file *file) {
    if (file && !file->is_open)
        isa_buffer_append(&survey->files, &file, sizeof(struct file *));
}

// Links to folders are not followed, so there are no cycles.
static void walk(struct survey *survey, const char *path, unsigned depth) {
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && survey->entries_left && (entry = readdir(folder));) {
        struct isa_buffer inner = {0};
        survey->entries_left--;
        if (*entry->d_name == '.' || strcmp(entry->d_name, "node_modules") == 0)
            continue;
        isa_buffer_printf(&inner, "%s/%s", path, entry->d_name);
        if (inner.data && entry->d_type != DT_DIR && is_assembly(entry->d_name))
            add_file(survey, files_at(&survey->server->files, inner.data));
        else if (inner.data && depth && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN))
            walk(survey, inner.data, depth - 1);
        isa_buffer_free(&inner);
    }
    if (folder)
        closedir(folder);
}

// The file's own folder and the one above come first, in case the workspace is too large.
static void list_files(struct survey *survey, const struct file *file) {
    const struct server *server = survey->server;
    char *folder = strdup(file->path), *slash;
    for (struct file *each = server->files.list; each; each = each->next)
        if (each->is_open)
            isa_buffer_append(&survey->files, &each, sizeof(struct file *));
    for (int level = 0; folder && level < 2 && (slash = strrchr(folder, '/')) && slash > folder;
         level++) {
        *slash = '\0';
        walk(survey, folder, 0);
    }
    free(folder);
    for (size_t i = 0; i < json_array_size(server->folders); i++)
        walk(survey, json_string_value(json_array_get(server->folders, i)), MOST_DEPTH);
}

static bool includes_any(struct file *file, const json_t *names) {
    file_line_count(file);
    for (const char *next = file->text.data; next && (next = strcasestr(next, ".include"));) {
        char name[256] = "";
        next += strlen(".include");
        next += strspn(next, " \t");
        if (*next == '"')
            snprintf(name, sizeof name, "%.*s", (int)strcspn(next + 1, "\"\n"), next + 1);
        if (json_object_get(names, basename(name)))
            return true;
    }
    return false;
}

static size_t shared_length(const char *a, const char *b) {
    size_t length = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        length = a[i] == '/' ? i : length;
    return length;
}

static void insert_by_nearness(json_t *roots, const char *root, const char *path) {
    size_t at = 0, own = shared_length(root, path);
    for (; at < json_array_size(roots); at++) {
        const char *other = json_string_value(json_array_get(roots, at));
        size_t others = shared_length(other, path);
        if (own > others || (own == others && strcmp(root, other) < 0))
            break;
    }
    json_array_insert_new(roots, at, json_string_nocheck(root));
}

json_t *project_includers(struct server *server, const struct file *file) {
    struct survey survey = {server, MOST_ENTRIES, .files = {0}};
    json_t *names = json_object(), *taken = json_object(), *roots = json_array();
    list_files(&survey, file);
    json_object_set_new_nocheck(names, basename(file->path), json_true());
    for (size_t known = 0; known < json_object_size(names);) {
        known = json_object_size(names);
        EACH_ITEM (struct file *, each, &survey.files) {
            if (json_object_get(taken, (*each)->key) || !includes_any(*each, names))
                continue;
            json_object_set_new_nocheck(taken, (*each)->key, json_true());
            json_object_set_new_nocheck(names, basename((*each)->path), json_true());
            if (!path_ends_with((*each)->path, ".inc"))
                insert_by_nearness(roots, (*each)->path, file->path);
        }
    }
    json_decref(names);
    json_decref(taken);
    isa_buffer_free(&survey.files);
    return roots;
}
