// Builds a run's command line from its directives, runs it, and calls each check.
#include "tools/golden/run.h"

#include "isa/support/seconds.h"
#include "tools/base/files/contents.h"
#include "tools/base/files/kinds.h"
#include "tools/base/process.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_QUOTED_LINES = 20, MAX_OUTPUT_BYTES = 64 << 20 };

struct path path_of(const char *format, ...) {
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0'; // names no file, where a shortened path might name the wrong one
    va_end(arguments);
    return path;
}

void make_folders_for(const char *path) {
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
        mkdir(path_of("%.*s", (int)(slash - path), path).text, 0777);
}

static void report_line(struct run *run, const char *format, va_list arguments) {
    char line[2048];
    vsnprintf(line, sizeof line, format, arguments);
    isa_buffer_printf(&run->result->report, "%s\n", line);
}

void run_fail(struct run *run, const struct directive *directive, const char *format, ...) {
    isa_buffer_printf(&run->result->report, "  ");
    if (directive)
        isa_buffer_printf(&run->result->report, "%s:%u: ", run->script->path, directive->line);
    va_list arguments;
    va_start(arguments, format);
    report_line(run, format, arguments);
    va_end(arguments);
}

void run_detail(struct run *run, const char *format, ...) {
    isa_buffer_printf(&run->result->report, "    ");
    va_list arguments;
    va_start(arguments, format);
    report_line(run, format, arguments);
    va_end(arguments);
}

bool run_claim(struct run *run, const struct directive *directive, const char *part) {
    return run_may_update(run, directive) &&
           keys_add(run->accepted, path_of("%u %s", directive->line, part).text);
}

bool run_claim_file(struct run *run, const struct directive *directive, const char *path) {
    if (run->options->update)
        pthread_mutex_lock(&run->files->mutex);
    if (!run_may_update(run, directive))
        return false;
    make_folders_for(path);
    return keys_add(&run->files->accepted, true_path(path).text);
}

void run_release_file(struct run *run) {
    if (run->options->update)
        pthread_mutex_unlock(&run->files->mutex);
}

void run_explain_kept(struct run *run, const struct directive *directive, const char *path) {
    run_explain_lock(run, directive);
    if (run_may_update(run, directive))
        run_detail(run, "another run has already given %s its result, and they disagree", path);
}

void run_fail_unread(struct run *run, const struct directive *directive, const epu_error *error) {
    run_fail(run, directive, "%s%s", error->message,
             run_is_locked(run, directive) ? "" : "; --update writes it");
    run_explain_lock(run, directive);
}

void run_accept_file(struct run *run, const struct directive *directive, const char *path,
                     const struct isa_buffer *contents) {
    epu_error error;
    if (contents_write(path, contents, &error))
        isa_buffer_printf(&run->result->updates, "  wrote %s\n", path);
    else
        run_fail(run, directive, "%s", error.message);
}

struct path run_golden_path(const struct run *run, const char *name) {
    struct path cores = path_of("%u", run->cores);
    const char *const fields[][2] = {
        {"{case}", run->case_name}, {"{target}", run->target}, {"{cores}", cores.text}};
    struct path path = path_of("%s%s", name[0] == '/' ? "" : run->script->folder, name);
    for (size_t i = 0; i < ISA_COUNT(fields); i++)
        for (size_t from = 0; strstr(path.text + from, fields[i][0]);) {
            const char *field = strstr(path.text + from, fields[i][0]);
            int before = (int)(field - path.text);
            path =
                path_of("%.*s%s%s", before, path.text, fields[i][1], field + strlen(fields[i][0]));
            from = *path.text ? (size_t)before + strlen(fields[i][1]) : 0;
        }
    return path;
}

// An image is written in the golden file's own format, so that --update only has to copy it.
struct path run_output_path(const struct run *run, const struct directive *expect) {
    static const char *const image_endings[] = {".png", ".ppm", ".pgm"};
    const char *word = expect->words[0], *ending = ".npy";
    for (size_t i = 0; i < ISA_COUNT(image_endings); i++)
        if (path_has_format(word, image_endings[i]))
            ending = image_endings[i];
    return path_of("%s/line-%u%s", run->scratch, expect->line, ending);
}

struct path run_stats_path(const struct run *run) {
    return path_of("%s/stats.json", run->scratch);
}

// A command line is built as words that each end in a zero byte.
static void add_word(struct isa_buffer *line, const char *word) {
    isa_buffer_append(line, word, strlen(word) + 1);
}

static void add_option(struct isa_buffer *line, const char *name, const char *value) {
    add_word(line, name);
    add_word(line, value);
}

static size_t name_length(const char *assignment) {
    return strcspn(assignment, "=");
}

// A case's own `set` wins over a common one.
static bool is_set_later(const struct run *run, const struct directive *set, const char *word) {
    if (set->case_number)
        return false;
    FOR_EACH_DIRECTIVE(later, run, DIRECTIVE_SET) {
        for (char **other = later->words; later->case_number && *other; other++)
            if (strncmp(*other, word, name_length(word) + 1) == 0)
                return true;
    }
    return false;
}

const char *source_ending_for(const char *test) {
    int stem = (int)(strrchr(test, '.') - test);
    for (const char *const *ending = source_endings; *ending; ending++)
        if (access(path_of("%.*s%s", stem, test, *ending).text, F_OK) == 0)
            return *ending;
    return source_endings[0];
}

static void add_program(const struct run *run, struct isa_buffer *line) {
    const struct directive *program = run_find(run, DIRECTIVE_PROGRAM);
    const char *name = run->script->file_name, *dot = strrchr(name, '.');
    if (program)
        add_word(line, program->words[0]);
    else if (path_is_source(name) || !dot)
        add_word(line, name);
    else
        add_word(
            line,
            path_of("%.*s%s", (int)(dot - name), name, source_ending_for(run->script->path)).text);
}

static bool has_machine_option(const struct run *run) {
    FOR_EACH_DIRECTIVE(options, run, DIRECTIVE_OPTIONS) {
        for (char **word = options->words; *word; word++)
            if (strncmp(*word, "--machine", strlen("--machine")) == 0)
                return true;
    }
    return false;
}

// A machine file's base and cores stand unless the test names others.
static void add_machine(const struct run *run, struct isa_buffer *line) {
    const char *given = run->options->machine;
    bool names_file = given || is_machine_file(run->target);
    bool has_file = names_file || has_machine_option(run);
    if (names_file)
        add_option(line, "--machine", given ? given : run->target);
    else if (!has_file || run_find(run, DIRECTIVE_TARGETS))
        add_option(line, "--target", run->target);
    if (run->cores > 1 || (has_file && run_find(run, DIRECTIVE_CORES)))
        add_option(line, "--cores", path_of("%u", run->cores).text);
}

// The part that a user would type to repeat the run.
static void add_visible_words(const struct run *run, struct isa_buffer *line) {
    const struct directive *debug = run_find(run, DIRECTIVE_DEBUG);
    add_word(line, debug ? "debug" : "run");
    add_program(run, line);
    FOR_EACH_DIRECTIVE(set, run, DIRECTIVE_SET) {
        for (char **word = set->words; *word; word++)
            if (!is_set_later(run, set, *word))
                add_word(line, *word);
    }
    add_machine(run, line);
    if (run->engine)
        add_option(line, "--engine", run->engine);
    if (run_find(run, DIRECTIVE_FINDING) || (run->options->check && !debug))
        add_word(line, "--check");
    FOR_EACH_DIRECTIVE(options, run, DIRECTIVE_OPTIONS) {
        for (char **word = options->words; *word; word++)
            add_word(line, *word);
    }
    if (debug) {
        add_word(line, "--batch");
        add_option(line, "-x", debug->words[0]);
    }
    add_word(line, "--keep-inputs");
}

// A case's own `expect` wins over a common one too.
static bool is_expected_later(const struct run *run, const struct directive *expect) {
    const char *word = expect->words[0];
    FOR_EACH_DIRECTIVE(later, run, DIRECTIVE_EXPECT) {
        if (later->case_number > expect->case_number &&
            strncmp(later->words[0], word, name_length(word) + 1) == 0)
            return true;
    }
    return false;
}

// Deletes the last run's files, so that they cannot pass for this one's.
static void add_output_words(const struct run *run, struct isa_buffer *line) {
    add_word(line, "--quiet");
    FOR_EACH_DIRECTIVE(expect, run, DIRECTIVE_EXPECT) {
        if (is_expected_later(run, expect))
            continue;
        const char *word = expect->words[0];
        struct path output = run_output_path(run, expect);
        unlink(output.text);
        add_option(line, "--out",
                   path_of("%.*s=%s", (int)name_length(word), word, output.text).text);
    }
    if (run_find(run, DIRECTIVE_CYCLES)) {
        unlink(run_stats_path(run).text);
        add_option(line, "--stats", run_stats_path(run).text);
    }
}

static bool execute(struct run *run, const struct isa_buffer *line, epu_error *error) {
    char **argv = line->failed ? NULL : calloc(line->size + 2, sizeof *argv);
    if (!argv)
        return epu_fail(error, "out of memory");
    size_t count = 0;
    argv[count++] = (char *)run->options->epu;
    for (size_t at = 0; at < line->size; at += strlen(line->data + at) + 1)
        argv[count++] = line->data + at;
    struct process process = {.argv = argv,
                              .folder = run->script->folder,
                              .timeout_seconds = run->options->timeout_seconds,
                              .output_limit = MAX_OUTPUT_BYTES,
                              .out = &run->out,
                              .err = &run->err};
    bool ran = process_run(&process, &run->status, error);
    free(argv);
    return ran;
}

static void append_shell_word(struct isa_buffer *text, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:./,";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    isa_buffer_printf(text, " %s", quote);
    for (; *word; word++)
        isa_buffer_append(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    isa_buffer_printf(text, "%s", quote);
}

static void explain_how_to_repeat(struct run *run, const char *words, size_t size) {
    struct isa_buffer *report = &run->result->report;
    isa_buffer_printf(report, "  to repeat:");
    if (*run->script->folder) {
        isa_buffer_printf(report, " cd");
        append_shell_word(report, run->script->folder);
        isa_buffer_printf(report, " &&");
    }
    isa_buffer_printf(report, " epu");
    for (size_t at = 0; at < size; at += strlen(words + at) + 1)
        append_shell_word(report, words + at);
    isa_buffer_printf(report, "\n");
}

static void quote_messages(struct run *run) {
    const char *line = run->err.data;
    for (int count = 0; line && *line && count < MAX_QUOTED_LINES; count++) {
        size_t length = strcspn(line, "\n");
        run_detail(run, "%.*s", (int)length, line);
        line += length + (line[length] != '\0');
    }
}

static int expected_status(const struct run *run) {
    const struct directive *status = run_find(run, DIRECTIVE_STATUS);
    if (status)
        return (int)strtol(status->words[0], NULL, 10);
    if (run_find(run, DIRECTIVE_ERROR))
        return EPU_EXIT_BAD_INPUT;
    return run_find(run, DIRECTIVE_TRAP) || run_find(run, DIRECTIVE_FINDING) ? EPU_EXIT_TRAP
                                                                             : EPU_EXIT_OK;
}

static void check_results(struct run *run) {
    if (run->status != expected_status(run)) {
        run_fail(run, NULL, "the exit status is %d, not %d", run->status, expected_status(run));
        quote_messages(run);
        return;
    }
    check_messages(run);
    check_printed_text(run);
    FOR_EACH_DIRECTIVE(expect, run, DIRECTIVE_EXPECT) {
        if (!is_expected_later(run, expect))
            check_tensor(run, expect);
    }
    FOR_EACH_DIRECTIVE(cycles, run, DIRECTIVE_CYCLES) {
        if (!run->options->machine)
            check_cycles(run, cycles);
    }
}

void run_and_check(struct run *run) {
    double start = isa_seconds(CLOCK_MONOTONIC);
    struct isa_buffer line = {0};
    add_visible_words(run, &line);
    size_t visible_size = line.size;
    add_output_words(run, &line);

    epu_error error;
    if (execute(run, &line, &error)) {
        check_results(run);
    } else {
        run_fail(run, NULL, "%s", error.message);
        quote_messages(run);
    }
    if (run->result->report.size)
        explain_how_to_repeat(run, line.data, visible_size);
    isa_buffer_free(&line);
    isa_buffer_free(&run->out);
    isa_buffer_free(&run->err);
    run->result->seconds = isa_seconds(CLOCK_MONOTONIC) - start;
}
