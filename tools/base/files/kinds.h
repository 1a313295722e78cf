// What a file's name says that it holds.
#ifndef TOOLS_BASE_FILES_KINDS_H
#define TOOLS_BASE_FILES_KINDS_H

#include <stdbool.h>

// Of source files, with assembly's first. The list ends in NULL.
extern const char *const source_endings[];

// Assembly, C or C++.
bool path_is_source(const char *path);
// C or C++.
bool path_is_c(const char *path);
// Of C or C++.
bool path_is_header(const char *path);

#endif
