// One run of one case on one machine, and the checks of what it did.
#ifndef TOOLS_GOLDEN_RUN_H
#define TOOLS_GOLDEN_RUN_H

#include "tools/golden/accepted.h"
#include "tools/golden/golden.h"
#include "tools/golden/script.h"

#include <limits.h>

struct path {
    char text[PATH_MAX];
};

struct result {
    char name[256];            // what sets it apart from the file's other runs
    struct isa_buffer report;  // why it failed, in indented lines; empty if it passed
    struct isa_buffer updates; // what --update changed, likewise
    double seconds;
};

struct run {
    const struct golden_options *options;
    struct script *script;
    struct keys *accepted; // the figures in the test file
    struct golden_files *files;
    const char *scratch; // a folder for this run's outputs
    size_t case_number;
    const char *case_name, *target, *engine; // the engine may be NULL
    uint32_t cores;

    int status;
    struct isa_buffer out, err;
    struct result *result;
};

#define FOR_EACH_DIRECTIVE(each, run, kind)                                                        \
    for (struct directive * (each) = NULL;                                                         \
         ((each) = script_next((run)->script, (run)->case_number, (kind), (each)));)

static inline struct directive *run_find(const struct run *run, enum directive_kind kind) {
    return script_find(run->script, run->case_number, kind);
}

// Runs it, makes every check and fills in the result.
void run_and_check(struct run *run);

// Adds a line to the report, which fails the run. `directive` may be NULL.
void run_fail(struct run *run, const struct directive *directive, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Adds an indented line of detail.
void run_detail(struct run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Adds what the run's `lock` directives cover to `files`.
void run_gather_locks(struct run *run);
bool run_is_locked(const struct run *run, const struct directive *directive);
// Whether the options and the locks let the directive's result be replaced.
bool run_may_update(const struct run *run, const struct directive *directive);
// Adds a line to a failure's report, if the result is locked.
void run_explain_lock(struct run *run, const struct directive *directive);

// Whether this run may replace a figure in the test file, which `part` tells from the directive's
// others. Ask once, match or not.
bool run_claim(struct run *run, const struct directive *directive, const char *part);
// The same for a golden file. No other run touches one until run_release_file.
bool run_claim_file(struct run *run, const struct directive *directive, const char *path);
void run_release_file(struct run *run);
// Says why a golden file that differs has been left.
void run_explain_kept(struct run *run, const struct directive *directive, const char *path);
void run_fail_unread(struct run *run, const struct directive *directive, const epu_error *error);
void run_accept_file(struct run *run, const struct directive *directive, const char *path,
                     const struct isa_buffer *contents);

struct path path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
// One name for a file, whichever links and folders lead to it, and whether or not it exists.
struct path true_path(const char *path);
void make_folders_for(const char *path);
// That of the source which NAME.test tests unless it names another.
const char *source_ending_for(const char *test);
// From the test's folder, with {case}, {target} and {cores} filled in.
struct path run_golden_path(const struct run *run, const char *name);
// Where the run writes the output that an `expect` names.
struct path run_output_path(const struct run *run, const struct directive *expect);
struct path run_stats_path(const struct run *run);

void check_messages(struct run *run);
void check_printed_text(struct run *run);
// Checks that text equals the golden file that the directive names.
void check_text_file(struct run *run, const struct directive *directive,
                     const struct isa_buffer *actual);
void check_tensor(struct run *run, struct directive *expect);
void check_cycles(struct run *run, struct directive *cycles);

#endif
