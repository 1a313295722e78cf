// What the profiler has gathered from the launches that have ended. The reports read this.
#ifndef TOOLS_PROFILE_TOTALS_H
#define TOOLS_PROFILE_TOTALS_H

#include "emu/inspect.h"
#include "tools/profile/profile.h"
#include "tools/profile/timeline.h"
#include "tools/profile/usage.h"

// Names are interned, so equal ones are equal pointers.
struct line_number {
    const char *file; // NULL for no place
    uint32_t line;
};

// Of an instruction or a source line, over all cores. A stall is charged to the one that waits.
struct cost {
    uint64_t cycles, issued;
    uint64_t stall[ISA_STALLS];
    uint64_t simd_issued, active_pes; // the second is summed over the first
};

struct line_total {
    struct line_number place;
    struct cost own;
    struct cost inside;         // of the macros, and in C the functions, that it calls
    const char *instruction;    // one of its instructions, in case the source is missing
    struct line_number awaited; // what it mostly waits for
    uint64_t awaited_weight;
};

// A region, or all the launches of a kernel.
struct part_total {
    const char *name;
    uint32_t depth;
    uint64_t entries;
    epu_stats stats;
    uint64_t lane_operations; // of kernels only
    struct usage *cores;
};

struct traffic {
    uint64_t read, written; // bytes
};

struct buffer_total {
    const char *name;
    enum emu_memory memory;
    struct traffic traffic; // DMA's included
};

struct profile {
    epu_device *device;
    epu_config config;
    const char *target;
    struct emu_observer observer;
    struct collector *collector; // of the launch under way
    struct ledger *ledger;       // of the program last launched, until it is folded into `lines`
    bool failed, has_compiled_code;
    void *names; // a tsearch tree

    struct part_total all;
    struct isa_buffer kernels, regions; // of part_total
    struct isa_buffer lines;            // of line_total, by file and line
    struct isa_buffer buffers;          // of buffer_total
    struct cost cost;                   // of all lines together
    struct traffic registers, lrm;
    uint64_t unguarded_simd, guarded_on[EMU_MAX_PES]; // instructions; the second for each PE
    struct timeline timeline;
};

// A copy that lasts as long as the profile, and is the same for equal text.
const char *profile_intern(struct profile *profile, const char *text);

// The entry with that name, which is added if it is new. NULL when memory runs out.
struct part_total *profile_part(struct profile *profile, struct isa_buffer *parts,
                                const char *name);
void profile_add_traffic(struct profile *profile, enum emu_memory memory, const char *name,
                         struct traffic traffic);

void part_add(struct part_total *part, uint64_t entries, const epu_stats *stats);
void cost_add(struct cost *total, const struct cost *cost);
void cost_subtract(struct cost *total, const struct cost *cost);
// Sorts the lines, and makes one entry of those at one place.
void profile_merge_lines(struct profile *profile);

// ISA_STALLS if there is no stall at all.
size_t heaviest_stall(const uint64_t *stall);

static inline double share_of(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

static inline uint32_t profile_pes(const struct profile *profile) {
    return profile->config.n * profile->config.n;
}

#endif
