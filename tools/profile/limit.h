// What limits a region or a kernel, and what to try next.
//
// No schedule of the same instructions can be quicker than the busiest resource that they wait for,
// so its cycles are the *bound*, and it is the limit. The exception is a region that spends longer
// than that waiting with no unit at work: then latency is the limit, or the other cores are.
#ifndef TOOLS_PROFILE_LIMIT_H
#define TOOLS_PROFILE_LIMIT_H

#include "tools/profile/tables.h"

enum limit_kind { LIMIT_RESOURCE, LIMIT_LATENCY, LIMIT_OTHER_CORES };

struct limit {
    const struct usage *usage; // of the core that is longest at work here
    enum limit_kind kind;
    enum resource busiest;
    uint64_t bound;
    uint64_t idle[ISA_STALLS]; // of each stall, the cycles that its unit's work does not explain
    enum isa_stall cause;      // the main one of those
    double balance;            // the cores' mean time at work, over that core's
};

struct limit limit_of(const struct profile *profile, const struct part_total *part);

bool is_stall_for(enum resource resource, enum isa_stall cause);

const char *limit_key(const struct limit *limit);   // for JSON
struct cell limit_label(const struct limit *limit); // "OCM queue", "latency (load)"

enum { MOST_ADVICE = 4 };

struct advice {
    struct cell sentences[MOST_ADVICE];
    size_t count;
};

struct advice advice_for(const struct profile *profile, const struct limit *limit);

#endif
