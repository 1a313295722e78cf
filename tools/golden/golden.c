// Shares the test files among threads, and prints their results in the files' order.
#include "tools/golden/golden.h"

#include "tools/base/error.h"
#include "tools/base/files/claims.h"
#include "tools/base/interrupt.h"
#include "tools/base/progress.h"
#include "tools/base/style.h"
#include "tools/golden/suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct pool {
    const struct golden_options *options;
    struct suite *suites;
    size_t count;
    struct progress *progress;
    atomic_size_t finished;
    struct golden_files files;

    pthread_mutex_t lock; // guards the rest, and standard output
    bool *is_done;
    size_t started, printed;
    size_t passed, failed, updated;
};

static void print_result(struct pool *pool, const struct suite *suite,
                         const struct result *result) {
    bool failed = result_failed(result), updated = result->updates.size > 0;
    pool->failed += failed;
    pool->passed += !failed;
    pool->updated += updated;
    if (!failed && !updated && !pool->options->verbose)
        return;
    style_print(stdout,
                failed    ? STYLE_RED
                : updated ? STYLE_YELLOW
                          : STYLE_GREEN,
                "%s",
                failed    ? "FAIL"
                : updated ? "UPDATE"
                          : "pass");
    printf(" %s %s\n%s%s", suite->path, result->name, updated ? result->updates.data : "",
           result->report.size ? result->report.data : "");
}

static void describe_pool(void *context, char *text, size_t capacity) {
    const struct pool *pool = context;
    snprintf(text, capacity, "%zu of %zu files", atomic_load(&pool->finished), pool->count);
}

static void print_finished_suites(struct pool *pool) {
    progress_pause(pool->progress);
    for (; pool->printed < pool->count && pool->is_done[pool->printed]; pool->printed++) {
        const struct suite *suite = &pool->suites[pool->printed];
        for (size_t i = 0; i < suite->result_count; i++)
            print_result(pool, suite, &suite->results[i]);
        pool->failed += suite->is_incomplete;
    }
    fflush(stdout);
    progress_resume(pool->progress);
}

static void *work(void *context) {
    struct pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (pool->started < pool->count && !interrupt_has_come()) {
        size_t index = pool->started++;
        pthread_mutex_unlock(&pool->lock);
        suite_run(&pool->suites[index], pool->options, &pool->files);
        pthread_mutex_lock(&pool->lock);
        pool->is_done[index] = true;
        pool->finished++;
        if (!interrupt_has_come())
            print_finished_suites(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool run_pool(struct pool *pool, epu_error *error) {
    pthread_t *threads = calloc(pool->options->jobs, sizeof *threads);
    pool->is_done = calloc(pool->count + 1, sizeof *pool->is_done);
    bool has_memory = threads && pool->is_done;
    struct interrupt_guard guard; // so that the scratch folders go
    interrupt_guard_begin(&guard, NULL);
    if (has_memory) {
        pool->progress = progress_start(describe_pool, pool);
        size_t helpers = 0;
        while (helpers + 1 < pool->options->jobs && helpers + 1 < pool->count &&
               pthread_create(&threads[helpers], NULL, work, pool) == 0)
            helpers++;
        work(pool);
        while (helpers > 0)
            pthread_join(threads[--helpers], NULL);
        progress_stop(pool->progress);
    }
    free(threads);
    free(pool->is_done);
    return interrupt_guard_end(&guard, error) && (has_memory || fail_no_memory(error));
}

static bool summarise(const struct pool *pool, epu_error *error) {
    const struct golden_options *options = pool->options;
    if (pool->passed + pool->failed == 0)
        return epu_fail(error,
                        options->filter
                            ? "no test matches the filter"
                            : "no tests found: no .test file, and no source with `;!` or `//!`");
    style_print(stdout, pool->failed ? STYLE_RED : STYLE_GREEN, "%zu passed, %zu failed",
                pool->passed, pool->failed);
    if (options->update || options->update_cycles)
        printf(", %zu updated", pool->updated);
    putchar('\n');
    return !options->junit_path ||
           junit_write(options->junit_path, pool->suites, pool->count, error);
}

static bool check_junit_path(const struct pool *pool, epu_error *error) {
    struct claims claims = {0};
    bool is_free = claim_output(&claims, pool->options->junit_path, error);
    for (size_t i = 0; is_free && i < pool->count; i++)
        is_free = claim_input(&claims, pool->suites[i].path, error);
    claims_free(&claims);
    return is_free && junit_may_replace(pool->options->junit_path, error);
}

static bool gather_locks(struct pool *pool, epu_error *error) {
    for (size_t i = 0; i < pool->count; i++)
        suite_gather_locks(&pool->suites[i], &pool->files);
    return !pool->files.locked.text.failed || fail_no_memory(error);
}

bool golden_run(const char *const *paths, const struct golden_options *options, bool *all_passed,
                epu_error *error) {
    struct isa_buffer suites = {0};
    bool ran = true;
    for (; ran && *paths; paths++)
        ran = suites_find(*paths, &suites, error);
    struct pool pool = {.options = options,
                        .suites = (struct suite *)suites.data,
                        .count = suites.size / sizeof(struct suite),
                        .files.mutex = PTHREAD_MUTEX_INITIALIZER,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    ran = ran && check_junit_path(&pool, error) && gather_locks(&pool, error) &&
          run_pool(&pool, error) && summarise(&pool, error);
    *all_passed = ran && pool.failed == 0;
    for (size_t i = 0; i < pool.count; i++)
        suite_free(&pool.suites[i]);
    isa_buffer_free(&pool.files.accepted.text);
    isa_buffer_free(&pool.files.locked.text);
    isa_buffer_free(&suites);
    return ran;
}
