// The inside of epu_host, for the `epu` command.
#ifndef TOOLS_HOST_HOST_H
#define TOOLS_HOST_HOST_H

#include "tools/base/files/claims.h"
#include "tools/base/files/output.h"
#include "tools/base/options.h"
#include "tools/base/progress.h"
#include "tools/source/sources.h"

// The thread that draws the progress line reads it.
struct host_task {
    const char *_Atomic label; // NULL between tasks
    _Atomic int percent;
};

struct epu_host {
    const char *name;
    FILE *messages; // standard error, unless a front end shows diagnostics and traps itself
    struct host_options options;
    epu_device *device;
    struct emu_checker *checker; // NULL unless an option needs it
    struct profile *profile;     // likewise
    struct debugger *debugger;
    struct sources sources;
    struct claims claims;
    struct progress *progress; // NULL unless a launch or the task is showing it
    struct host_task task;
    bool has_warned_of_regions;
    struct isa_buffer stats; // the JSON of the launches so far, with commas between
    bool launches_once;      // then --stats is that launch's object, and not a list
    bool shows_progress;
    int print_failure; // errno, if a kernel's text could not be written
};

// Gives the binary that epu_load_source would load, and claims every file that it comes from. Free
// the binary whatever the result. Of the machine, only the size of LRM counts.
bool build_program(const char *path, const char *const *options, const struct isa_machine *machine,
                   struct claims *claims, FILE *messages, struct isa_buffer *binary,
                   epu_error *error);

// Like epu_load, but it takes the bytes, whatever the result, so a model's weights are held once.
epu_program *load_built(epu_device *device, struct isa_buffer *binary, const char *name,
                        epu_error *error);

// Prints what the checker found in the last launch, and fails if that is anything.
bool host_report_findings(epu_host *host, epu_error *error);

// Prints a warning for each region whose figures the last launch has made wrong.
void host_report_regions(epu_host *host);

void host_end_task(epu_host *host);

// The two halves of epu_host_finish. The second also prints --profile.
bool host_stage_stats(epu_host *host, struct output_batch *batch, epu_error *error);
bool host_stage_profile(epu_host *host, struct output_batch *batch, epu_error *error);

#endif
