// `epu test`: the options of the golden-test runner.
#include "tools/base/options.h"
#include "tools/base/words.h"
#include "tools/cli/commands.h"
#include "tools/golden/golden.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] =
    "Usage: epu test [PATH]... [OPTION]...\n"
    "Runs the golden tests under each PATH: .test files, .s files with `;!` comments, and C or "
    "C++\n"
    "files with `//!` comments.\n\n"
    "  --update           accept new golden files, checksums and cycle counts, unless locked\n"
    "  --update-cycles    accept new cycle counts, and nothing else\n"
    "  --engine NAME      run on that engine; repeat it for several\n"
    "  --machine FILE     run on that machine in place of the targets, and check no cycles\n"
    "  --check            run every test under the checker\n"
    "  --filter TEXT      only runs whose name contains TEXT\n"
    "  --junit FILE       also write the results as JUnit XML\n"
    "  --failures DIR     where difference images go (epu-test-failures)\n"
    "  --epu PROGRAM      test another build of epu, or a script that starts one\n"
    "  --timeout SECONDS  for each run (300)\n"
    "  -j N               test files at a time (one to each processor)\n"
    "  -v, --verbose      list the runs that pass too\n\n"
    "Directives, one to a line:\n"
    "  case NAME          program FILE       targets all|NAME|FILE.json...  cores N...\n"
    "  set NAME=VALUE...  options OPTION...  debug SCRIPT          status N\n"
    "  expect NAME=FILE|LIST|crc32:HEX [abs=X] [rel=X]             cycles [TARGET[/CORES]=N]...\n"
    "  prints TEXT        stdout FILE        stderr FILE           lock [NAME]...\n"
    "  error TEXT         warning TEXT       trap TEXT             finding TEXT\n\n"
    "Example, for a kernel in grayscale.s:\n"
    "  printf '%s\\n' 'targets all' 'set image=random:30x40x3' 'expect gray=gray.png' cycles \\\n"
    "      > grayscale.test\n"
    "  epu test --update && epu test\n";

static void add_engine(struct golden_options *options, const char *engine) {
    for (size_t i = 0; i < options->engine_count; i++)
        if (options->engines[i] == engine)
            return;
    options->engines[options->engine_count++] = engine;
}

static bool parse_option(struct words *words, struct golden_options *options) {
    int engine;
    if (words_choice(words, "--engine", engine_names, &engine)) {
        add_engine(options, engine_names[engine]);
        return true;
    }
    return words_switch(words, "--update", &options->update) ||
           words_switch(words, "--update-cycles", &options->update_cycles) ||
           words_switch(words, "--check", &options->check) ||
           words_switch(words, "--verbose", &options->verbose) ||
           words_switch(words, "-v", &options->verbose) ||
           words_value(words, "--filter", &options->filter) ||
           words_value(words, "--machine", &options->machine) ||
           words_value(words, "--epu", &options->epu) ||
           words_value(words, "--junit", &options->junit_path) ||
           words_value(words, "--failures", &options->failure_folder) ||
           words_number(words, "--timeout", NULL, 1, 1000000, &options->timeout_seconds) ||
           words_number(words, "-j", NULL, 1, 1024, &options->jobs);
}

int command_test(int argc, char **argv) {
    char epu[PATH_MAX], machine[PATH_MAX];
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    struct golden_options options = {.epu = "/proc/self/exe",
                                     .failure_folder = "epu-test-failures",
                                     .timeout_seconds = 300,
                                     .jobs = processors > 0 ? (uint64_t)processors : 1};
    epu_error error;
    struct words words = {.next = argv + 1, .error = &error};
    const char **paths = (const char **)argv; // the operands move down over the words already read
    for (argc = 0; words_left(&words);) {
        if (words_help(&words))
            return fputs(help, stdout) < 0;
        if (!parse_option(&words, &options))
            paths[argc++] = words_operand(&words);
    }
    if (options.machine && (options.update || options.update_cycles))
        words_fail(
            &words,
            "results are recorded on a test's own targets, so --machine cannot go with an update");
    if (words.failed)
        return usage_error("test", "%s", error.message);
    if (argc == 0)
        paths[argc++] = ".";
    paths[argc] = NULL;

    if (!machine_read_file(&(struct machine_request){.path = options.machine}, &error))
        return input_error("test", error.message);
    if (options.machine && !(options.machine = realpath(options.machine, machine)))
        return input_error("test", "--machine needs a file that each run can read, not a pipe");

    const char *program = options.epu;
    options.epu = realpath(program, epu); // tests run in their own folders
    bool all_passed = false;
    if (!(options.epu ? golden_run(paths, &options, &all_passed, &error)
                      : epu_fail(&error, "cannot find the program %s", program))) {
        int status = input_error("test", error.message);
        return error.status == EPU_INTERRUPTED ? EPU_EXIT_INTERRUPTED : status;
    }
    return all_passed ? EPU_EXIT_OK : EPU_EXIT_BAD_INPUT;
}
