#include "tools/base/files/target.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path + 1) : 0;
}

static int descriptor_named(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < 2; i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0)
            continue;
        char *end;
        long number = strtol(path + length, &end, 10);
        if (end > path + length && !*end && number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    return strcmp(path, "-") == 0 ? STDOUT_FILENO : -1;
}

static int follow_link(char path[PATH_MAX]) {
    char link[PATH_MAX];
    ssize_t length = readlink(path, link, sizeof link);
    if (length < 0)
        return errno;
    ssize_t kept = link[0] == '/' ? 0 : folder_length(path);
    if (kept + length >= PATH_MAX)
        return ENAMETOOLONG;
    memcpy(path + kept, link, (size_t)length);
    path[kept + length] = '\0';
    return 0;
}

static int follow_links(const char *path, struct target *target) {
    *target = (struct target){.descriptor = -1};
    if (snprintf(target->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int links = 0; links < MAX_LINKS; links++) {
        if ((target->descriptor = descriptor_named(target->path)) >= 0)
            return 0;
        struct stat status;
        if (lstat(target->path, &status) != 0)
            return errno == ENOENT && *path ? 0 : errno;
        if (!S_ISLNK(status.st_mode)) {
            target->exists = true;
            target->mode = status.st_mode;
            if (S_ISDIR(status.st_mode))
                return EISDIR;
            return access(target->path, W_OK) == 0 ? 0 : errno;
        }
        int cause = follow_link(target->path);
        if (cause)
            return cause;
    }
    return ELOOP;
}

int target_find(const char *path, struct target *target) {
    int cause = follow_links(path, target);
    if (cause || !target_is_file(target))
        return cause;
    int length = folder_length(target->path);
    snprintf(target->folder, PATH_MAX, "%.*s", length ? length : 1, length ? target->path : ".");
    return access(target->folder, W_OK | X_OK) == 0 ? 0 : errno;
}
