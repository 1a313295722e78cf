// The options that every program that runs a kernel takes.
#ifndef TOOLS_BASE_OPTIONS_H
#define TOOLS_BASE_OPTIONS_H

#include "tools/base/machine.h"

#include <epu_host.h>

#define SHARED_MACHINE_OPTIONS_HELP                                                                \
    "Machine:\n"                                                                                   \
    "  --target NAME         nano (8 x 8 PEs, the default), perform (16 x 16), ultra (32 x 32)\n"  \
    "  --machine FILE.json   any other, as `epu machine` prints it; these options go on top\n"     \
    "  --cores N             1 to 64\n"                                                            \
    "  --macs M              MAC units in each PE\n"                                               \
    "  --ocm-size BYTES      of each core, such as 512K or 4M\n"                                   \
    "  --clock HZ            such as 1.7GHz\n"                                                     \
    "  --ddr-bandwidth RATE  of all cores together, such as 96GB/s\n"

#define MACHINE_OPTIONS_HELP                                                                       \
    SHARED_MACHINE_OPTIONS_HELP                                                                    \
    "  --side N              of the array: 4, 8, 16, 32 or 64\n"                                   \
    "  --lrm-size BYTES      of each PE, from 1K to 64K\n"                                         \
    "  --dma-port BYTES      that a core moves in a cycle\n"                                       \
    "  --cost NAME=N         a figure of the cost table, such as divide=16\n"

// As epu_host_options_help, for a program that starts with epu_cli_host_new.
const char *host_all_options_help(void);

// Each list ends in NULL. The engines are in the order of epu_engine.
extern const char *const target_names[], *const engine_names[];

// One -ex or -x.
struct debugger_input {
    bool is_script;
    const char *text; // the command, or the script's path
};

// The strings point into argv.
struct host_options {
    struct machine_request request;
    struct isa_machine machine; // that the request describes
    const char *target;         // its base
    epu_config config;          // its sizes again, and how to run it
    const char *stats_path, *report_path, *trace_path, *profile_json_path;
    bool check, checks_overflow, checks_all_overflow, profile, debug, batch;
    struct debugger_input *debugger_inputs;
    size_t debugger_input_count;
};

// Takes them out of argv. Free the options whatever the result. Unless `takes_all`, it leaves the
// names that a program written for the first release may have given options of its own.
bool host_options_parse(struct host_options *options, bool takes_all, int *argc, char **argv,
                        epu_error *error);
void host_options_free(struct host_options *options);

// Whether any of them checks, profiles, debugs or records a launch.
bool host_options_watch(const struct host_options *options);

#endif
