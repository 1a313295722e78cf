#include "tools/base/files/claims.h"

#include "tools/base/error.h"
#include "tools/base/files/target.h"

#include <stdlib.h>
#include <string.h>

// An input is known by its file. An output is also known by its folder and its name there, since
// its file may not exist yet, and writing replaces it.
struct claim {
    struct claim *next;
    struct stat file, folder; // zero if there is none
    char name[NAME_MAX + 1];
    char path[];
};

static bool are_same(const struct stat *a, const struct stat *b) {
    return a->st_mode && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool find_file(const char *path, struct stat *file) {
    if (stat(path, file) != 0 || !S_ISREG(file->st_mode))
        *file = (struct stat){0};
    return file->st_mode != 0;
}

bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return find_file(a, &first) && find_file(b, &second) && are_same(&first, &second);
}

static const struct claim *with_file(const struct claim *list, const struct stat *file) {
    while (list && !are_same(&list->file, file))
        list = list->next;
    return list;
}

static bool add(struct claim **list, const struct claim *claim, const char *path,
                epu_error *error) {
    size_t path_bytes = strlen(path) + 1;
    struct claim *added = malloc(sizeof *added + path_bytes);
    if (!added)
        return fail_no_memory(error);
    *added = *claim;
    memcpy(added->path, path, path_bytes);
    added->next = *list;
    *list = added;
    return true;
}

static bool refuse(const char *output, const char *input, epu_error *error) {
    return epu_fail(error, "the output %s would overwrite an input, %s", output, input);
}

bool claim_input(struct claims *claims, const char *path, epu_error *error) {
    struct claim claim = {0};
    if (!find_file(path, &claim.file))
        return true;
    const struct claim *output = with_file(claims->outputs, &claim.file);
    return output ? refuse(output->path, path, error) : add(&claims->inputs, &claim, path, error);
}

bool claim_inputs(struct claims *claims, const struct isa_buffer *paths, epu_error *error) {
    for (size_t at = 0; at < paths->size; at += strlen(paths->data + at) + 1)
        if (!claim_input(claims, paths->data + at, error))
            return false;
    return true;
}

bool claim_output(struct claims *claims, const char *path, epu_error *error) {
    struct claim claim = {0};
    struct target target;
    if (!path)
        return true;
    if (target_find(path, &target) != 0 || !target_is_file(&target) ||
        stat(target.folder, &claim.folder) != 0)
        return epu_check_output(path, error);
    snprintf(claim.name, sizeof claim.name, "%.*s", NAME_MAX, basename(target.path));
    for (const struct claim *other = claims->outputs; other; other = other->next)
        if (are_same(&other->folder, &claim.folder) && strcmp(other->name, claim.name) == 0)
            return epu_fail(error, "two outputs would be written to %s", path);
    find_file(path, &claim.file);
    const struct claim *input = with_file(claims->inputs, &claim.file);
    return input ? refuse(path, input->path, error) : add(&claims->outputs, &claim, path, error);
}

bool claims_allow_output(const struct claims *claims, const char *path, epu_error *error) {
    struct claims trial = *claims;
    bool allowed = claim_output(&trial, path, error);
    if (trial.outputs != claims->outputs)
        free(trial.outputs);
    return allowed;
}

static void free_list(struct claim *list) {
    for (struct claim *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

void claims_free(struct claims *claims) {
    free_list(claims->inputs);
    free_list(claims->outputs);
    *claims = (struct claims){0};
}
