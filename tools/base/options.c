#include "tools/base/options.h"

#include "tools/base/error.h"
#include "tools/base/words.h"

#include <stdlib.h>
#include <string.h>

const char *const target_names[] = {"nano", "perform", "ultra", NULL};
const char *const engine_names[] = {"fast", "reference", "interpreter", "portable", NULL};

const char *epu_host_options_help(void) {
    return "Machine:\n"
           "  --target NAME         nano (8 x 8 PEs, the default), perform (16 x 16), ultra "
           "(32 x 32)\n"
           "  --cores N             1 to 16\n"
           "  --macs M              MAC units in each PE\n"
           "  --ocm-size BYTES      of each core, such as 512K or 4M\n"
           "  --clock HZ            such as 1.7GHz\n"
           "  --ddr-bandwidth RATE  of all cores together, such as 96GB/s\n"
           "Emulator:\n"
           "  --engine NAME         fast (the default), reference, interpreter or portable\n"
           "  --threads N           host threads for the cores\n"
           "  --max-cycles N        stop a launch that takes longer\n"
           "Checking and profiling:\n"
           "  --check               find unwritten values, overruns and races\n"
           "  --stats OUT.json      write the cycle counts and traffic\n"
           "  --profile             print where the cycles went\n"
           "  --report OUT.html     write the profile as a page, with annotated source\n"
           "  --trace OUT.json      write a timeline that Perfetto opens; .json.gz compresses it\n"
           "  --profile-json FILE   write the profile as data, for editors and `epu compare`\n"
           "Debugging:\n"
           "  --debug               stop in the debugger at the first instruction\n"
           "  -ex COMMAND, -x FILE  run a debugger command, or a file of them\n"
           "  --batch               leave the debugger after those\n";
}

static const struct unit size_units[] = {
    {"MiB", 1 << 20}, {"MB", 1 << 20}, {"M", 1 << 20}, {"KiB", 1 << 10},
    {"KB", 1 << 10},  {"K", 1 << 10},  {"B", 1},       {NULL, 0},
};
static const struct unit clock_units[] = {
    {"GHz", 1e9}, {"G", 1e9}, {"MHz", 1e6}, {"M", 1e6}, {"kHz", 1e3}, {"Hz", 1}, {NULL, 0},
};
static const struct unit rate_units[] = {
    {"GB/s", 1e9}, {"GB", 1e9}, {"G", 1e9},     {"MB/s", 1e6}, {"MB", 1e6},
    {"M", 1e6},    {"B/s", 1},  {"TB/s", 1e12}, {"T", 1e12},   {NULL, 0},
};
static const struct unit count_units[] = {{"M", 1e6}, {"K", 1e3}, {"G", 1e9}, {NULL, 0}};

// What the line asks of the machine, with 0 for the target's own figure. epu_open has the last word
// on what a machine may be.
struct machine_request {
    int target, engine;
    uint64_t cores, macs, ocm_bytes, clock_hz, ddr_rate, threads, max_cycles;
};

static bool parse_machine_option(struct words *words, struct machine_request *request) {
    // The least clock and rate catch a forgotten unit.
    return words_choice(words, "--target", target_names, &request->target) ||
           words_choice(words, "--engine", engine_names, &request->engine) ||
           words_number(words, "--cores", NULL, 1, 16, &request->cores) ||
           words_number(words, "--macs", NULL, 4, 256, &request->macs) ||
           words_number(words, "--ocm-size", size_units, 4096, 256 << 20, &request->ocm_bytes) ||
           words_number(words, "--clock", clock_units, 1e6, 1e11, &request->clock_hz) ||
           words_number(words, "--ddr-bandwidth", rate_units, 1e6, 1e14, &request->ddr_rate) ||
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
           words_switch(words, "--check", &options->check) ||
           words_switch(words, "--profile", &options->profile) ||
           words_switch(words, "--debug", &options->debug) ||
           words_switch(words, "--batch", &options->batch) || parse_debugger_input(words, options);
}

static uint64_t or_else(uint64_t requested, uint64_t preset) {
    return requested ? requested : preset;
}

static bool configure(struct host_options *options, const struct machine_request *request,
                      epu_error *error) {
    epu_config *config = &options->config;
    options->target = target_names[request->target];
    if (!epu_config_preset(config, options->target, error))
        return false;
    config->engine = (epu_engine)request->engine;
    config->cores = (uint32_t)or_else(request->cores, config->cores);
    config->m = (uint32_t)or_else(request->macs, config->m);
    config->ocm_bytes = (uint32_t)or_else(request->ocm_bytes, config->ocm_bytes);
    config->clock_hz = or_else(request->clock_hz, config->clock_hz);
    config->ddr_bytes_per_second = or_else(request->ddr_rate, config->ddr_bytes_per_second);
    config->threads = (uint32_t)request->threads;
    config->max_cycles = request->max_cycles;
    return true;
}

bool host_options_parse(struct host_options *options, int *argc, char **argv, epu_error *error) {
    *options = (struct host_options){0};
    options->debugger_inputs = calloc((size_t)*argc + 1, sizeof *options->debugger_inputs);
    if (!options->debugger_inputs)
        return fail_no_memory(error);

    struct machine_request request = {0};
    int kept = *argc > 0;
    struct words words = {.next = argv + kept, .error = error};
    while (words_left(&words)) {
        words.options_ended |= strcmp(*words.next, "--") == 0;
        if (!parse_machine_option(&words, &request) && !parse_tool_option(&words, options))
            argv[kept++] = *words.next++;
    }
    argv[kept] = NULL;
    *argc = kept;
    options->debug |= options->batch;
    return !words.failed && configure(options, &request, error);
}

void host_options_free(struct host_options *options) {
    free(options->debugger_inputs);
}
