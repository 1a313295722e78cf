// One test file and the results of all its runs.
#ifndef TOOLS_GOLDEN_SUITE_H
#define TOOLS_GOLDEN_SUITE_H

#include "tools/golden/run.h"

struct suite {
    char *path;
    bool was_named; // on the command line, and not found in a folder
    struct result *results;
    size_t result_count;
    bool is_incomplete; // memory ran out
};

// Adds the test files under `path` to a buffer of suites, in the order of their names.
bool suites_find(const char *path, struct isa_buffer *suites, epu_error *error);

// A file that cannot be read has none, and fails when it runs.
void suite_gather_locks(struct suite *suite, struct golden_files *files);
void suite_run(struct suite *suite, const struct golden_options *options,
               struct golden_files *files);
void suite_free(struct suite *suite);

static inline bool result_failed(const struct result *result) {
    return result->report.size || result->report.failed;
}

// Tests may read any file, so the results replace only what looks like earlier results.
bool junit_may_replace(const char *path, epu_error *error);
bool junit_write(const char *path, const struct suite *suites, size_t count, epu_error *error);

#endif
