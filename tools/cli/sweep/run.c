// Runs a sweep's points on threads, each with a device of its own. A program is built once, and a
// model is planned for each point, as `epu run` would plan it.
#include "emu/inspect.h"
#include "isa/support/spelling.h"
#include "tools/base/error.h"
#include "tools/base/interrupt.h"
#include "tools/cli/sweep/links.h"
#include "tools/cli/sweep/sweep.h"
#include "tools/host/host.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { POLL_NANOSECONDS = 50000000 }; // between looks at Ctrl-C

struct runner {
    struct sweep *sweep;
    epu_host *host;
    const struct run_request *request;
    epu_config config;
    struct isa_buffer binary; // empty for a model
    struct link_cache links;
    struct progress *progress;
    _Atomic size_t done, failed; // the progress line reads these

    pthread_mutex_t lock; // for the rest, the sweep's results and each worker's device
    pthread_cond_t worker_left;
    size_t next, working;
    bool is_stopping;
    epu_error cause; // of that
};

struct worker {
    struct runner *runner;
    pthread_t thread;
    epu_device *device; // to interrupt
};

static bool names(const char *word, const char *name) {
    return strncmp(word, name, strlen(name)) == 0 && word[strlen(name)] == '=';
}

// The request's NAME=VALUE words, with the point's in place of any of the same name. The list and
// its text are one allocation.
static const char **values_at(const struct runner *runner, size_t point) {
    const struct sweep *sweep = runner->sweep;
    const struct sweep_key *end = sweep->keys + sweep->key_count;
    size_t slots = runner->request->value_count + sweep->key_count + 1, bytes = 0, count = 0;
    for (const struct sweep_key *key = sweep->keys; key < end; key++)
        bytes += strlen(key->name) + strlen(sweep_setting(sweep, point, key)) + 2;
    const char **values = calloc(1, slots * sizeof *values + bytes);
    if (!values)
        return NULL;
    char *text = (char *)(values + slots);
    for (const struct sweep_key *key = sweep->keys; key < end; key++) {
        if (key->kind != SWEEP_ARGUMENT)
            continue;
        values[count++] = text;
        text =
            stpcpy(stpcpy(stpcpy(text, key->argument), "="), sweep_setting(sweep, point, key)) + 1;
    }
    for (const char **word = runner->request->arguments.values; *word; word++) {
        const struct sweep_key *key = sweep->keys;
        while (key < end && !(key->kind == SWEEP_ARGUMENT && names(*word, key->argument)))
            key++;
        if (key == end)
            values[count++] = *word;
    }
    return values;
}

static bool check_key(const struct sweep_key *key, const epu_kernel *kernel, epu_error *error) {
    if (key->kind != SWEEP_ARGUMENT || epu_find_argument(kernel, key->argument, NULL))
        return true;
    struct isa_nearest nearest = {.word = key->name};
    isa_nearest_consider(&nearest, "target");
    for (size_t i = 0; epu_machine_key(i); i++)
        isa_nearest_consider(&nearest, epu_machine_key(i));
    for (size_t i = 0; epu_kernel_argument(kernel, i); i++)
        isa_nearest_consider(&nearest, epu_kernel_argument(kernel, i)->name);
    epu_error_set(error,
                  "--vary: `%s` is neither a key of a machine nor an argument of `%s`; the nearest "
                  "is `%s`",
                  key->name, epu_kernel_name(kernel), nearest.name);
    return fail_as(EPU_WRONG_USAGE, error);
}

static epu_kernel *load_kernel(struct runner *runner, epu_host *host, struct argument_words *given,
                               epu_error *error) {
    const struct run_request *request = runner->request;
    struct model_options model = request->model;
    model.watcher = (struct model_watcher){.link = link_cache_link, .context = &runner->links};
    epu_program *program =
        path_is_model(request->program)
            ? driver_load(host, &(struct driver_request){request->program, NULL, &model, given},
                          error)
            : epu_load(host->device, runner->binary.data, runner->binary.size, request->program,
                       error);
    epu_kernel *kernel = program ? epu_find_kernel(program, request->kernel, error) : NULL;
    if (program && !kernel)
        fail_as(EPU_WRONG_USAGE, error);
    for (size_t i = 0; kernel && i < runner->sweep->key_count; i++)
        if (!check_key(&runner->sweep->keys[i], kernel, error))
            return NULL;
    return kernel;
}

// The first kernel to be launched gives its name, and says which results go unsaved.
static void note_kernel(struct runner *runner, const epu_kernel *kernel,
                        const struct bindings *bindings) {
    if (runner->sweep->kernel_name)
        return;
    runner->sweep->kernel_name = strdup(epu_kernel_name(kernel));
    progress_pause(runner->progress);
    if (kernel->declared->has_random_weights)
        fprintf(stderr, "%s: note: " RANDOM_WEIGHTS_NOTE "\n", runner->host->name);
    for (size_t i = 0; i < bindings->count; i++)
        if (bindings->list[i].output_path)
            fprintf(stderr, "%s: note: a sweep saves no results, so `%s` does not go to %s\n",
                    runner->host->name, bindings->list[i].argument->name,
                    bindings->list[i].output_path);
    progress_resume(runner->progress);
}

static bool launch(struct worker *worker, epu_kernel *kernel, const struct bindings *bindings,
                   epu_error *error) {
    struct runner *runner = worker->runner;
    pthread_mutex_lock(&runner->lock);
    note_kernel(runner, kernel, bindings);
    worker->device = epu_kernel_device(kernel);
    pthread_mutex_unlock(&runner->lock);
    bool has_run = epu_launch(kernel, error);
    pthread_mutex_lock(&runner->lock);
    worker->device = NULL;
    pthread_mutex_unlock(&runner->lock);
    return has_run;
}

static bool run_point(struct worker *worker, size_t point, epu_stats *stats, epu_error *error) {
    struct runner *runner = worker->runner;
    struct isa_machine machine;
    if (!sweep_machine(runner->sweep, point, runner->host->options.request, &machine, error))
        return false;
    struct argument_words given = {
        .values = values_at(runner, point), .outputs = (const char *[]){NULL}, .keep_inputs = true};
    epu_host host = {.name = runner->host->name, .messages = stderr};
    struct bindings bindings = {0};
    epu_kernel *kernel;
    bool has_run = (given.values || fail_no_memory(error)) &&
                   (host.device = epu_open_machine(&machine, &runner->config, error)) &&
                   (kernel = load_kernel(runner, &host, &given, error)) &&
                   bindings_make(&bindings, kernel, &given, &host.claims, error) &&
                   launch(worker, kernel, &bindings, error);
    if (has_run)
        *stats = *epu_last_stats(host.device);
    bindings_free(&bindings);
    model_forget_inputs(&given);
    free(given.values);
    claims_free(&host.claims);
    epu_close(host.device);
    return has_run;
}

// A terminal has the progress line, and gets only the failures.
static void report_point(struct runner *runner, size_t index) {
    const struct sweep_point *point = &runner->sweep->points[index];
    if (runner->request->quiet || (runner->progress && !point->failure))
        return;
    struct isa_buffer line = {0};
    isa_buffer_printf(&line, "[%zu/%zu] ", (size_t)runner->done, runner->sweep->point_count);
    sweep_describe(runner->sweep, index, &line);
    if (point->failure)
        isa_buffer_printf(&line, ": %s\n", point->failure);
    else
        isa_buffer_printf(&line, ": %s cycles\n", grouped_text(point->stats.cycles).text);
    progress_pause(runner->progress);
    fputs(line.failed ? "" : line.data, stderr);
    progress_resume(runner->progress);
    isa_buffer_free(&line);
}

static void stop(struct runner *runner, const epu_error *cause) {
    if (!runner->is_stopping)
        runner->cause = *cause;
    runner->is_stopping = true;
}

// `error` is NULL if the point ran. Wrong usage would be the same at every point.
static void record(struct runner *runner, size_t index, epu_error *error) {
    struct sweep_point *point = &runner->sweep->points[index];
    if (error && (runner->is_stopping || interrupt_has_come()))
        return;
    if (error && error->status != EPU_WRONG_USAGE && !(point->failure = strdup(error->message)))
        error_set_no_memory(error);
    if (error && !point->failure) {
        stop(runner, error);
        return;
    }
    for (char *c = point->failure; c && (c = strchr(c, '\n'));)
        *c = ' ';
    point->is_done = true;
    runner->done++;
    runner->failed += point->failure != NULL;
    report_point(runner, index);
}

static void *work(void *context) {
    struct worker *worker = context;
    struct runner *runner = worker->runner;
    pthread_mutex_lock(&runner->lock);
    while (runner->next < runner->sweep->point_count && !runner->is_stopping &&
           !interrupt_has_come()) {
        size_t point = runner->next++;
        pthread_mutex_unlock(&runner->lock);
        epu_error error;
        bool has_run = run_point(worker, point, &runner->sweep->points[point].stats, &error);
        pthread_mutex_lock(&runner->lock);
        record(runner, point, has_run ? NULL : &error);
    }
    runner->working--;
    pthread_cond_signal(&runner->worker_left);
    pthread_mutex_unlock(&runner->lock);
    return NULL;
}

// Returns, with the lock held as it was, when no worker is left.
static void supervise(struct runner *runner, struct worker *workers, size_t count) {
    while (runner->working) {
        for (size_t i = 0; i < count && (runner->is_stopping || interrupt_has_come()); i++)
            if (workers[i].device)
                epu_interrupt(workers[i].device);
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += POLL_NANOSECONDS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_clockwait(&runner->worker_left, &runner->lock, CLOCK_MONOTONIC, &until);
    }
}

static bool run_workers(struct runner *runner, size_t jobs, epu_error *error) {
    struct worker *workers = calloc(jobs, sizeof *workers);
    size_t count = 0;
    pthread_mutex_lock(&runner->lock);
    for (; workers && count < jobs; count++) {
        workers[count].runner = runner;
        if (pthread_create(&workers[count].thread, NULL, work, &workers[count]) != 0)
            break;
    }
    runner->working = count;
    supervise(runner, workers, count);
    pthread_mutex_unlock(&runner->lock);
    for (size_t i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);
    if (runner->links.has_clash)
        stop(runner, &runner->links.clash);
    if (runner->is_stopping)
        *error = runner->cause;
    return !runner->is_stopping && (count || fail_no_memory(error));
}

// With the largest LRM of any point. One that has less than the program needs says so itself.
static bool build_once(struct runner *runner, epu_error *error) {
    const struct run_request *request = runner->request;
    epu_host *host = runner->host;
    if (path_is_model(request->program))
        return epu_host_claim_input(host, request->program, error);
    struct isa_machine largest = isa_nano, machine;
    for (size_t point = 0; point < runner->sweep->point_count; point++)
        if (sweep_machine(runner->sweep, point, host->options.request, &machine, NULL) &&
            machine.lrm_bytes > largest.lrm_bytes)
            largest = machine;
    return build_program(request->program, (const char *const *)request->build_options, &largest,
                         &host->claims, stderr, &runner->binary, error);
}

static void describe_progress(void *context, char *text, size_t capacity) {
    const struct runner *runner = context;
    size_t failed = runner->failed;
    snprintf(text, capacity, failed ? "%zu of %zu points, %zu failed" : "%zu of %zu points",
             (size_t)runner->done, runner->sweep->point_count, failed);
}

bool sweep_run(struct sweep *sweep, epu_host *host, const struct run_request *request, size_t jobs,
               epu_error *error) {
    struct runner runner = {.sweep = sweep,
                            .host = host,
                            .request = request,
                            .config = host->options.config,
                            .links = {.lock = PTHREAD_MUTEX_INITIALIZER, .owner = host},
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .worker_left = PTHREAD_COND_INITIALIZER};
    size_t workers = jobs < sweep->point_count ? jobs : sweep->point_count;
    if (runner.config.threads == 0) // the jobs that no point takes go to its cores
        runner.config.threads = (uint32_t)(jobs / workers);
    bool has_run = build_once(&runner, error);
    if (has_run) {
        struct interrupt_guard guard;
        interrupt_guard_begin(&guard, NULL);
        runner.progress = request->quiet ? NULL : progress_start(describe_progress, &runner);
        has_run = run_workers(&runner, workers, error);
        progress_stop(runner.progress);
        has_run = interrupt_guard_end(&guard, error) && has_run;
    }
    link_cache_free(&runner.links);
    isa_buffer_free(&runner.binary);
    return has_run;
}
