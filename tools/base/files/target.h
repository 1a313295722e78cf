// Where an output's name leads. Symbolic links are followed, so that they survive a rename.
#ifndef TOOLS_BASE_FILES_TARGET_H
#define TOOLS_BASE_FILES_TARGET_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

struct target {
    char path[PATH_MAX], folder[PATH_MAX];
    int descriptor; // if it names one of this process's, as /dev/stdout does; else -1
    bool exists;
    mode_t mode;
};

// Returns 0, or the errno value that says why it cannot be written.
int target_find(const char *path, struct target *target);

// False for a descriptor, a device or a pipe.
static inline bool target_is_file(const struct target *target) {
    return target->descriptor < 0 && (!target->exists || S_ISREG(target->mode));
}

#endif
