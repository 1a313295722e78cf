#include "tools/base/files/kinds.h"

#include "tools/base/files/contents.h"

const char *const source_endings[] = {".s", ".c", ".cpp", ".cc", ".cxx", NULL};

bool path_is_source(const char *path) {
    for (const char *const *ending = source_endings; *ending; ending++)
        if (path_ends_with(path, *ending))
            return true;
    return false;
}

bool path_is_c(const char *path) {
    return path_is_source(path) && !path_ends_with(path, ".s");
}

bool path_is_header(const char *path) {
    return path_ends_with(path, ".h") || path_ends_with(path, ".hpp") ||
           path_ends_with(path, ".hh");
}
