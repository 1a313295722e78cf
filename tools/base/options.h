// The options that every program that runs a kernel takes.
#ifndef TOOLS_BASE_OPTIONS_H
#define TOOLS_BASE_OPTIONS_H

#include "isa/support/buffer.h"

#include <epu_host.h>

// Each list ends in NULL. The engines are in the order of epu_engine.
extern const char *const target_names[], *const engine_names[];

// One -ex or -x.
struct debugger_input {
    bool is_script;
    const char *text; // the command, or the script's path
};

// The strings point into argv.
struct host_options {
    const char *target;
    epu_config config;
    const char *stats_path, *report_path, *trace_path, *profile_json_path;
    bool check, profile, debug, batch;
    struct debugger_input *debugger_inputs;
    size_t debugger_input_count;
};

// Takes them out of argv. Free the options whatever the result.
bool host_options_parse(struct host_options *options, int *argc, char **argv, epu_error *error);
void host_options_free(struct host_options *options);

#endif
