// The golden-test runner. Each run is a real `epu run` in a child process, so a test sees what a
// user would, and a crash or a hang fails one test only.
#ifndef TOOLS_GOLDEN_GOLDEN_H
#define TOOLS_GOLDEN_GOLDEN_H

#include <epu_host.h>

enum { GOLDEN_MAX_ENGINES = EPU_ENGINE_INTERPRETER_AVX2 + 1 };

struct golden_options {
    const char *epu; // the program's absolute path
    const char *engines[GOLDEN_MAX_ENGINES];
    size_t engine_count;             // 0 leaves the choice to each test
    const char *filter, *junit_path; // either may be NULL
    const char *machine; // the absolute path of a file that stands for every target, or NULL
    const char *failure_folder;
    uint64_t timeout_seconds, jobs;
    bool update, update_cycles, check, verbose;
};

// Runs the tests under `paths`, which ends in NULL, and prints the results. An error means that the
// tests could not be run or reported.
bool golden_run(const char *const *paths, const struct golden_options *options, bool *all_passed,
                epu_error *error);

#endif
