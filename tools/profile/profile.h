// The profiler. It observes every launch of one device, and keeps its own copy of all that it
// reports, so programs may be unloaded before the reports are made. docs/guide/profiler.md is its
// manual.
#ifndef TOOLS_PROFILE_PROFILE_H
#define TOOLS_PROFILE_PROFILE_H

#include "isa/support/buffer.h"

#include <epu.h>

struct profile;

// NULL when memory runs out. Free it after the device's last launch, and before closing the device.
struct profile *profile_new(epu_device *device, const char *target);
void profile_free(struct profile *profile);

uint64_t profile_launches(const struct profile *profile);
// Comes before the reports, between launches. False if memory ran out while it was collecting.
bool profile_finish(struct profile *profile);

void profile_print(const struct profile *profile, FILE *stream);
void profile_append_trace(const struct profile *profile, struct isa_buffer *json);
void profile_append_json(const struct profile *profile, struct isa_buffer *text);
void profile_append_report(const struct profile *profile, struct isa_buffer *html);

// What those products or those DDR bytes would take alone, whichever is longer.
uint64_t roofline_cycles(const epu_config *config, const epu_stats *stats);

// Prints how two runs differ, from the files that --profile-json or --stats wrote.
bool profile_compare(const char *before, const char *after, FILE *stream, epu_error *error);

#endif
