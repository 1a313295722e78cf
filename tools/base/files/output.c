#include "tools/base/files/output.h"

#include "tools/base/files/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Where the system allows, it has no name until the commit, so that a kill leaves nothing behind.
struct staged_file {
    struct staged_file *next;
    struct target target;
    int descriptor;                // -1 once closed
    char temporary[PATH_MAX + 64]; // empty while it has no name
};

// Functions that return an int give 0, or the errno value of the failure.
static int write_part(int descriptor, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return errno;
        bytes += written;
        size -= (size_t)written;
    }
    return 0;
}

static int write_all(int descriptor, struct output_parts parts) {
    int cause = write_part(descriptor, parts.bytes[0], parts.sizes[0]);
    return cause ? cause : write_part(descriptor, parts.bytes[1], parts.sizes[1]);
}

static int write_in_place(const struct target *target, struct output_parts parts) {
    if (target->descriptor >= 0) {
        fflush(stdout); // what was printed earlier comes first
        return write_all(target->descriptor, parts);
    }
    int descriptor = open(target->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return errno;
    int cause = write_all(descriptor, parts);
    return close(descriptor) != 0 && !cause ? errno : cause;
}

// Creates the file under an unused name, or gives one to the nameless file that is open.
static int take_temporary_name(struct staged_file *file) {
    char nameless[32];
    snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", file->descriptor);
    for (unsigned attempt = 0;; attempt++) {
        snprintf(file->temporary, sizeof file->temporary, "%s/.epu-%ld-%u.tmp", file->target.folder,
                 (long)getpid(), attempt);
        int result;
        if (file->descriptor >= 0)
            result = linkat(AT_FDCWD, nameless, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);
        else
            result = file->descriptor =
                open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (result >= 0)
            return 0;
        file->temporary[0] = '\0';
        if (errno != EEXIST)
            return errno;
    }
}

static int write_beside(struct staged_file *file, struct output_parts parts) {
    if (access("/proc/self/fd", X_OK) == 0)
        file->descriptor = open(file->target.folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    int cause = file->descriptor < 0 ? take_temporary_name(file) : 0;
    if (cause)
        return cause;
    if (file->target.exists)
        fchmod(file->descriptor, file->target.mode & 0777); // fails only where files have no modes
    return write_all(file->descriptor, parts);
}

static int name_and_close(struct staged_file *file) {
    int cause = file->temporary[0] ? 0 : take_temporary_name(file);
    if (close(file->descriptor) != 0 && !cause)
        cause = errno;
    file->descriptor = -1;
    return cause;
}

static void discard(struct staged_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary[0])
        unlink(file->temporary);
    free(file);
}

static int stage(struct output_batch *batch, const struct target *target,
                 struct output_parts parts) {
    struct staged_file *file = malloc(sizeof *file);
    if (!file)
        return ENOMEM;
    *file = (struct staged_file){.target = *target, .descriptor = -1};
    int cause = write_beside(file, parts);
    if (cause) {
        discard(file);
        return cause;
    }
    struct staged_file **last = &batch->files;
    while (*last)
        last = &(*last)->next;
    *last = file;
    return 0;
}

static bool succeeded(const char *path, int cause, epu_error *error) {
    return cause == 0 || epu_fail(error, "cannot write %s: %s", path, strerror(cause));
}

bool epu_check_output(const char *path, epu_error *error) {
    struct target target;
    return succeeded(path, target_find(path, &target), error);
}

bool output_stage_parts(struct output_batch *batch, const char *path, struct output_parts parts,
                        epu_error *error) {
    struct target target;
    int cause = target_find(path, &target);
    if (!cause)
        cause =
            target_is_file(&target) ? stage(batch, &target, parts) : write_in_place(&target, parts);
    return succeeded(path, cause, error);
}

bool output_stage(struct output_batch *batch, const char *path, const void *bytes, size_t size,
                  epu_error *error) {
    return output_stage_parts(batch, path, (struct output_parts){{bytes}, {size}}, error);
}

bool output_commit(struct output_batch *batch, epu_error *error) {
    bool committed = true;
    for (struct staged_file *file = batch->files; committed && file; file = file->next)
        committed = succeeded(file->target.path, name_and_close(file), error);
    for (struct staged_file *file = batch->files; committed && file; file = file->next) {
        const char *path = file->target.path;
        committed = succeeded(path, rename(file->temporary, path) ? errno : 0, error);
        if (committed)
            file->temporary[0] = '\0';
    }
    output_discard(batch);
    return committed;
}

void output_discard(struct output_batch *batch) {
    while (batch->files) {
        struct staged_file *file = batch->files;
        batch->files = file->next;
        discard(file);
    }
}

bool epu_write_file(const char *path, const void *bytes, size_t size, epu_error *error) {
    struct output_batch batch = {0};
    return output_stage(&batch, path, bytes, size, error) && output_commit(&batch, error);
}
