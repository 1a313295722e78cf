// Finds test files, and runs each case of one on every machine that it names.
#include "tools/golden/suite.h"

#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/base/files/kinds.h"
#include "tools/base/interrupt.h"
#include "tools/base/options.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool add_suite(const char *path, bool was_named, struct isa_buffer *suites,
                      epu_error *error) {
    struct suite *suite = isa_buffer_extend(suites, sizeof *suite);
    if (suite)
        *suite = (struct suite){.path = strdup(path), .was_named = was_named};
    return (suite && suite->path) || fail_no_memory(error);
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

// Hidden entries are left out, and so are links to folders, which could go round in a circle.
static bool search_folder(const char *folder, struct isa_buffer *suites, epu_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, by_name);
    if (count < 0)
        return epu_fail(error, "%s: %s", folder, strerror(errno));
    bool found = true;
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        struct path path =
            strcmp(folder, ".") == 0
                ? path_of("%s", name)
                : path_of("%s%s%s", folder, path_ends_with(folder, "/") ? "" : "/", name);
        struct stat status;
        if (!found || name[0] == '.' || lstat(path.text, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            found = search_folder(path.text, suites, error);
        else if (path_ends_with(name, ".test") || path_is_source(name))
            found = add_suite(path.text, false, suites, error);
    }
    free(entries);
    return found;
}

bool suites_find(const char *path, struct isa_buffer *suites, epu_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return epu_fail(error, "%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return search_folder(path, suites, error);
    // Naming a source also names the test file beside it.
    if (path_is_source(path)) {
        struct path beside = path_of("%.*s.test", (int)(strrchr(path, '.') - path), path);
        if (stat(beside.text, &status) == 0 && path_ends_with(path, source_ending_for(beside.text)))
            return add_suite(path, false, suites, error) &&
                   add_suite(beside.text, true, suites, error);
    }
    return add_suite(path, true, suites, error);
}

static struct result *add_result(struct suite *suite, const char *name) {
    struct result *results = reallocarray(suite->results, suite->result_count + 1, sizeof *results);
    suite->is_incomplete |= !results;
    if (!results)
        return NULL;
    suite->results = results;
    struct result *result = memset(&results[suite->result_count++], 0, sizeof *result);
    snprintf(result->name, sizeof result->name, "%.255s", name);
    return result;
}

static void fail_suite(struct suite *suite, const char *message) {
    struct result *result = add_result(suite, "file");
    if (result)
        isa_buffer_printf(&result->report, "  %s\n", message);
}

static void run_on_each_engine(struct suite *suite, struct run *run) {
    const struct golden_options *options = run->options;
    for (size_t i = 0; i == 0 || i < options->engine_count; i++) {
        run->engine = options->engines[i];
        struct path cores = run->cores > 1 ? path_of("/%u", run->cores) : path_of("%s", "");
        struct path name =
            path_of("%s%s%s%s%s%s", run->case_name, *run->case_name ? " " : "", run->target,
                    cores.text, run->engine ? " " : "", run->engine ? run->engine : "");
        if (options->filter &&
            !strstr(path_of("%s %s", suite->path, name.text).text, options->filter))
            continue;
        if (!interrupt_has_come() && (run->result = add_result(suite, name.text)))
            run_and_check(run);
    }
}

static bool names_target(const struct directive *targets, const char *target) {
    if (!targets)
        return strcmp(target, target_names[0]) == 0;
    for (char **word = targets->words; *word; word++)
        if (strcmp(*word, target) == 0 || strcmp(*word, "all") == 0)
            return true;
    return false;
}

typedef void run_visitor(struct suite *suite, struct run *run);

static void visit_cores(struct suite *suite, struct run *run, const char *target,
                        run_visitor *visit) {
    const struct directive *cores = run_find(run, DIRECTIVE_CORES);
    run->target = target;
    for (size_t i = 0; i < (cores ? cores->word_count : 1); i++) {
        run->cores = cores ? (uint32_t)strtoul(cores->words[i], NULL, 10) : 1;
        visit(suite, run);
    }
}

static void visit_machines(struct suite *suite, struct run *run, run_visitor *visit) {
    const struct directive *name = run_find(run, DIRECTIVE_CASE);
    const struct directive *targets = run_find(run, DIRECTIVE_TARGETS);
    run->case_name = name ? name->words[0] : "";
    if (run->options && run->options->machine) {
        visit_cores(suite, run, basename(run->options->machine), visit);
        return;
    }
    for (const char *const *target = target_names; *target; target++)
        if (names_target(targets, *target))
            visit_cores(suite, run, *target, visit);
    for (size_t i = 0; targets && i < targets->word_count; i++)
        if (is_machine_file(targets->words[i]))
            visit_cores(suite, run, targets->words[i], visit);
}

static void visit_cases(struct suite *suite, struct run *run, run_visitor *visit) {
    size_t count = run->script->case_count;
    for (run->case_number = count > 0; run->case_number <= count; run->case_number++)
        visit_machines(suite, run, visit);
}

static void gather_locks(struct suite *suite, struct run *run) {
    (void)suite;
    run_gather_locks(run);
}

void suite_gather_locks(struct suite *suite, struct golden_files *files) {
    epu_error error;
    struct script script;
    if (script_read(&script, suite->path, &error))
        visit_cases(suite, &(struct run){.script = &script, .files = files}, gather_locks);
    script_free(&script);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static bool run_cases(struct suite *suite, struct script *script,
                      const struct golden_options *options, struct golden_files *files,
                      epu_error *error) {
    const char *parent = getenv("TMPDIR");
    struct path scratch = path_of("%s/epu-test-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    if (!mkdtemp(scratch.text))
        return epu_fail(error, "cannot make %s: %s", scratch.text, strerror(errno));
    struct keys accepted = {0};
    struct run run = {.options = options,
                      .script = script,
                      .accepted = &accepted,
                      .files = files,
                      .scratch = scratch.text};
    visit_cases(suite, &run, run_on_each_engine);
    isa_buffer_free(&accepted.text);
    nftw(scratch.text, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return script_save(script, error);
}

void suite_run(struct suite *suite, const struct golden_options *options,
               struct golden_files *files) {
    epu_error error;
    struct script script;
    if (!script_read(&script, suite->path, &error) ||
        (script.count && !run_cases(suite, &script, options, files, &error)))
        fail_suite(suite, error.message);
    else if (!script.count && (suite->was_named || !path_is_source(suite->path)))
        fail_suite(suite, "it has no directives, so it would test nothing");
    script_free(&script);
}

void suite_free(struct suite *suite) {
    for (size_t i = 0; i < suite->result_count; i++) {
        isa_buffer_free(&suite->results[i].report);
        isa_buffer_free(&suite->results[i].updates);
    }
    free(suite->results);
    free(suite->path);
}
