#include "tools/base/options.h"

#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/base/words.h"

#include <stdlib.h>
#include <string.h>

const char *const target_names[] = {"nano", "perform", "ultra", NULL};
const char *const engine_names[] = {"fast",      "reference",        "interpreter", "portable",
                                    "fast-avx2", "interpreter-avx2", NULL};

#define OTHER_OPTIONS_HELP                                                                         \
    "Emulator:\n"                                                                                  \
    "  --engine NAME         fast, reference, interpreter, portable, fast-avx2 or "                \
    "interpreter-avx2\n"                                                                           \
    "                        (the first is the default, and the last two leave out AVX-512)\n"     \
    "  --threads N           host threads for the cores\n"                                         \
    "  --max-cycles N        stop a launch that takes longer\n"                                    \
    "Checking and profiling:\n"                                                                    \
    "  --check               find unwritten values, overruns and races\n"                          \
    "  --check-overflow      also fixed-point and MAC sums that overflow; with =all, any sum\n"    \
    "  --stats OUT.json      write the cycle counts and traffic\n"                                 \
    "  --profile             print where the cycles went\n"                                        \
    "  --report OUT.html     write the profile as a page, with annotated source\n"                 \
    "  --trace OUT.json      write a timeline that Perfetto opens; .json.gz compresses it\n"       \
    "  --profile-json FILE   write the profile as data, for editors and `epu compare`\n"           \
    "Debugging:\n"                                                                                 \
    "  --debug               stop in the debugger at the first instruction\n"                      \
    "  -ex COMMAND, -x FILE  run a debugger command, or a file of them\n"                          \
    "  --batch               leave the debugger after those\n"

const char *epu_host_options_help(void) {
    return SHARED_MACHINE_OPTIONS_HELP OTHER_OPTIONS_HELP;
}

const char *host_all_options_help(void) {
    return MACHINE_OPTIONS_HELP OTHER_OPTIONS_HELP;
}

static const struct unit count_units[] = {{"M", 1e6}, {"K", 1e3}, {"G", 1e9}, {NULL, 0}};

struct emulator_request {
    int engine;
    uint64_t threads, max_cycles;
};

static bool parse_emulator_option(struct words *words, struct emulator_request *request) {
    return words_choice(words, "--engine", engine_names, &request->engine) ||
           words_number(words, "--threads", NULL, 1, 1024, &request->threads) ||
           words_number(words, "--max-cycles", count_units, 1, 1e18, &request->max_cycles);
}

static bool parse_debugger_input(struct words *words, struct host_options *options) {
    struct debugger_input input = {.is_script =
                                       words_left(words) && strcmp(*words->next, "-x") == 0};
    if (!words_value(words, input.is_script ? "-x" : "-ex", &input.text))
        return false;
    options->debugger_inputs[options->debugger_input_count++] = input;
    return options->debug = true;
}

static bool parse_tool_option(struct words *words, struct host_options *options) {
    return words_value(words, "--stats", &options->stats_path) ||
           words_value(words, "--report", &options->report_path) ||
           words_value(words, "--trace", &options->trace_path) ||
           words_value(words, "--profile-json", &options->profile_json_path) ||
           words_switch(words, "--check-overflow=all", &options->checks_all_overflow) ||
           words_switch(words, "--check-overflow", &options->checks_overflow) ||
           words_switch(words, "--check", &options->check) ||
           words_switch(words, "--profile", &options->profile) ||
           words_switch(words, "--debug", &options->debug) ||
           words_switch(words, "--batch", &options->batch) || parse_debugger_input(words, options);
}

static bool configure(struct host_options *options, const struct emulator_request *request,
                      epu_error *error) {
    if (!machine_read_file(&options->request, error))
        return false;
    const struct isa_machine machine = options->machine = machine_of(&options->request);
    options->target = machine.base;
    options->config = (epu_config){.n = machine.side,
                                   .m = machine.macs,
                                   .cores = machine.cores,
                                   .ocm_bytes = machine.ocm_bytes,
                                   .dma_port_bytes = machine.dma_port_bytes,
                                   .clock_hz = machine.clock_hz,
                                   .ddr_bytes_per_second = machine.ddr_bytes_per_second,
                                   .max_cycles = request->max_cycles,
                                   .engine = (epu_engine)request->engine,
                                   .threads = (uint32_t)request->threads};
    return true;
}

// Looks ahead, on a copy of the words.
static bool may_be_programs_own(struct words words) {
    const char *value;
    words.error = NULL;
    if (words_text(&words, "--machine", &value))
        return !path_ends_with(value, ".json");
    return words_text(&words, "--side", &value) || words_text(&words, "--lrm-size", &value) ||
           words_text(&words, "--dma-port", &value) || words_text(&words, "--cost", &value);
}

bool host_options_parse(struct host_options *options, bool takes_all, int *argc, char **argv,
                        epu_error *error) {
    *options = (struct host_options){0};
    options->debugger_inputs = calloc((size_t)*argc + 1, sizeof *options->debugger_inputs);
    if (!options->debugger_inputs)
        return fail_no_memory(error);

    struct emulator_request request = {0};
    int kept = *argc > 0;
    struct words words = {.next = argv + kept, .error = error};
    while (words_left(&words)) {
        words.options_ended |= strcmp(*words.next, "--") == 0;
        if ((!takes_all && may_be_programs_own(words)) ||
            (!machine_option(&words, &options->request) &&
             !parse_emulator_option(&words, &request) && !parse_tool_option(&words, options)))
            argv[kept++] = *words.next++;
    }
    argv[kept] = NULL;
    *argc = kept;
    options->debug |= options->batch;
    options->check |= options->checks_overflow || options->checks_all_overflow;
    return !words.failed && configure(options, &request, error);
}

void host_options_free(struct host_options *options) {
    free(options->debugger_inputs);
}

bool host_options_watch(const struct host_options *options) {
    return options->check || options->profile || options->debug || options->stats_path ||
           options->report_path || options->trace_path || options->profile_json_path;
}
