// What each core did when, in bounded memory. Cycles count from the first launch's start.
//
// A track is a row of spans that do not overlap. When there are too many spans, the resolution
// doubles, and neighbours that together fit in it become one. Activity is kept likewise, in a fixed
// number of buckets that double in width.
#ifndef TOOLS_PROFILE_TIMELINE_H
#define TOOLS_PROFILE_TIMELINE_H

#include "emu/inspect.h"
#include "tools/base/items.h"

// The cores share the buckets, but each has a least number.
enum { TIMELINE_MAX_SPANS = 50000, TIMELINE_BUCKETS = 16384, TIMELINE_LEAST_BUCKETS = 1024 };

// X(name, label): the kinds of work and causes of stall, coarse enough to tell apart by colour.
#define ACTIVITIES(X)                                                                              \
    X(COMPUTE, "computing")                                                                        \
    X(MOVEMENT, "moving data")                                                                     \
    X(CONTROL, "control")                                                                          \
    X(MAC_STALL, "waiting for MAC")                                                                \
    X(MEMORY_STALL, "waiting for OCM")                                                             \
    X(DMA_STALL, "waiting for DMA")                                                                \
    X(BARRIER_STALL, "at a barrier")                                                               \
    X(OTHER_STALL, "other stalls")

enum activity {
#define X(name, label) ACTIVITY_##name,
    ACTIVITIES(X) ACTIVITY_KINDS
#undef X
};

// A bucket has a lane for each activity, and then for the units that work beside them.
enum { LANE_OCM_QUEUE = ACTIVITY_KINDS, LANE_MAC, TIMELINE_LANES };

extern const char *const lane_labels[TIMELINE_LANES];
enum activity activity_of_work(enum isa_work work);
enum activity activity_of_stall(enum isa_stall cause);

// A core's tracks are these, and then one for each region name.
enum track_kind { TRACK_LAUNCH, TRACK_BARRIER, TRACK_DMA_IN, TRACK_DMA_OUT, TRACK_FIRST_REGION };

struct span {
    const char *name; // NULL once spans of different names have merged
    uint64_t start, end;
    uint64_t count, busy, bytes; // totals of those merged
};

struct track {
    const char *name;
    struct isa_buffer spans;
};

struct core_timeline {
    struct isa_buffer tracks;
    uint64_t (*buckets)[TIMELINE_LANES];
};

struct timeline {
    struct core_timeline cores[EMU_MAX_CORES];
    size_t core_count, bucket_count, span_count;
    uint64_t resolution;
    unsigned bucket_shift; // log2 of a bucket's cycles
    bool failed;
};

// False when memory runs out. Free it whatever the result.
bool timeline_init(struct timeline *timeline, uint32_t cores);
void timeline_free(struct timeline *timeline);

// Spans come in the order of time on each track, and their names must outlast the timeline.
void timeline_add_span(struct timeline *timeline, uint32_t core, size_t track, const char *name,
                       uint64_t start, uint64_t end, uint64_t bytes);
// `lane` is an activity, or a unit's lane.
void timeline_add_activity(struct timeline *timeline, uint32_t core, size_t lane, uint64_t start,
                           uint64_t cycles);

// The lanes of the bucket that holds all of those cycles and the next, or NULL if none does.
static inline uint64_t *timeline_bucket_around(const struct timeline *timeline, uint32_t core,
                                               uint64_t start, uint64_t cycles) {
    uint64_t bucket = start >> timeline->bucket_shift;
    return bucket < timeline->bucket_count && (start + cycles) >> timeline->bucket_shift == bucket
               ? timeline->cores[core].buckets[bucket]
               : NULL;
}

// The share of the cycles from `start` to `end`, both edges of buckets, that a lane has. Those from
// `last` on, where the run ends, are left out.
double timeline_share(const struct timeline *timeline, uint32_t core, size_t lane, uint64_t start,
                      uint64_t end, uint64_t last);

// Merges `next` into `span` if together they are no longer than `resolution`.
bool span_merge(struct span *span, const struct span *next, uint64_t resolution);

#endif
