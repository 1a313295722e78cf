#include "tools/profile/timeline.h"

#include <stdlib.h>
#include <string.h>

const char *const lane_labels[TIMELINE_LANES] = {
#define X(name, label) label,
    ACTIVITIES(X)
#undef X
        "OCM queue",
    "MAC units"};

enum activity activity_of_work(enum isa_work work) {
    switch (work) {
    case ISA_WORK_MOVEMENT:
    case ISA_WORK_EXCHANGE:
    case ISA_WORK_DMA:
        return ACTIVITY_MOVEMENT;
    case ISA_WORK_BRANCH:
    case ISA_WORK_SYNC:
        return ACTIVITY_CONTROL;
    default:
        return ACTIVITY_COMPUTE;
    }
}

enum activity activity_of_stall(enum isa_stall cause) {
    switch (cause) {
    case ISA_STALL_MAC:
        return ACTIVITY_MAC_STALL;
    case ISA_STALL_QUEUE_FULL:
    case ISA_STALL_QUEUE_DRAIN:
    case ISA_STALL_STORE:
    case ISA_STALL_BROADCAST:
    case ISA_STALL_LOAD:
        return ACTIVITY_MEMORY_STALL;
    case ISA_STALL_DMA_IN:
    case ISA_STALL_DMA_OUT:
        return ACTIVITY_DMA_STALL;
    case ISA_STALL_BARRIER:
        return ACTIVITY_BARRIER_STALL;
    default:
        return ACTIVITY_OTHER_STALL;
    }
}

bool timeline_init(struct timeline *timeline, uint32_t cores) {
    *timeline = (struct timeline){.core_count = cores, .bucket_count = TIMELINE_BUCKETS};
    while (timeline->bucket_count > TIMELINE_LEAST_BUCKETS &&
           timeline->bucket_count * cores > TIMELINE_BUCKETS)
        timeline->bucket_count /= 2;
    for (struct core_timeline *core = timeline->cores; core < timeline->cores + cores; core++)
        if (!(core->buckets = calloc(timeline->bucket_count, sizeof *core->buckets)))
            return false;
    return true;
}

void timeline_free(struct timeline *timeline) {
    for (size_t core = 0; core < timeline->core_count; core++) {
        EACH_ITEM (struct track, track, &timeline->cores[core].tracks) {
            isa_buffer_free(&track->spans);
        }
        isa_buffer_free(&timeline->cores[core].tracks);
        free(timeline->cores[core].buckets);
    }
}

bool span_merge(struct span *span, const struct span *next, uint64_t resolution) {
    if (!resolution || next->end - span->start > resolution)
        return false;
    span->name = span->name == next->name ? span->name : NULL;
    span->end = next->end;
    span->count += next->count;
    span->busy += next->busy;
    span->bytes += next->bytes;
    return true;
}

// Returns how many spans are left.
static size_t merge_track(struct track *track, uint64_t resolution) {
    struct span *spans = (struct span *)track->spans.data;
    size_t kept = 0;
    for (size_t i = 0; i < track->spans.size / sizeof *spans; i++)
        if (kept == 0 || !span_merge(&spans[kept - 1], &spans[i], resolution))
            spans[kept++] = spans[i];
    track->spans.size = kept * sizeof *spans;
    return kept;
}

static void halve_spans(struct timeline *timeline) {
    while (timeline->span_count > TIMELINE_MAX_SPANS / 2 && timeline->resolution < INT64_MAX) {
        timeline->resolution = timeline->resolution ? 2 * timeline->resolution : 1;
        timeline->span_count = 0;
        for (size_t core = 0; core < timeline->core_count; core++) {
            EACH_ITEM (struct track, track, &timeline->cores[core].tracks) {
                timeline->span_count += merge_track(track, timeline->resolution);
            }
        }
    }
}

static struct track *find_track(struct core_timeline *core, size_t index, const char *name) {
    static const char *const names[] = {"kernel", "barrier", "DMA in", "DMA out"};
    size_t needed = (index + 1) * sizeof(struct track);
    if (needed > core->tracks.size && !isa_buffer_extend(&core->tracks, needed - core->tracks.size))
        return NULL;
    struct track *track = (struct track *)core->tracks.data + index;
    track->name = index < TRACK_FIRST_REGION ? names[index] : name;
    return track;
}

void timeline_add_span(struct timeline *timeline, uint32_t core, size_t index, const char *name,
                       uint64_t start, uint64_t end, uint64_t bytes) {
    struct track *track = find_track(&timeline->cores[core], index, name);
    timeline->failed |= !track;
    if (!track)
        return;
    struct span span = {name, start, end, 1, end - start, bytes};
    struct isa_buffer *spans = &track->spans;
    if (spans->size &&
        span_merge((struct span *)(spans->data + spans->size) - 1, &span, timeline->resolution))
        return;
    isa_buffer_append(spans, &span, sizeof span);
    timeline->failed |= spans->failed;
    if (++timeline->span_count > TIMELINE_MAX_SPANS)
        halve_spans(timeline);
}

static void widen_buckets(struct timeline *timeline) {
    size_t half = timeline->bucket_count / 2;
    timeline->bucket_shift++;
    for (size_t core = 0; core < timeline->core_count; core++) {
        uint64_t(*buckets)[TIMELINE_LANES] = timeline->cores[core].buckets;
        for (size_t i = 0; i < half; i++)
            for (size_t lane = 0; lane < TIMELINE_LANES; lane++)
                buckets[i][lane] = buckets[2 * i][lane] + buckets[2 * i + 1][lane];
        memset(buckets + half, 0, half * sizeof *buckets);
    }
}

double timeline_share(const struct timeline *timeline, uint32_t core, size_t lane, uint64_t start,
                      uint64_t end, uint64_t last) {
    uint64_t sum = 0, cycles = (end < last ? end : last) - start;
    for (uint64_t i = start >> timeline->bucket_shift;
         i < end >> timeline->bucket_shift && i < timeline->bucket_count; i++)
        sum += timeline->cores[core].buckets[i][lane];
    return sum < cycles ? (double)sum / (double)cycles : 1;
}

void timeline_add_activity(struct timeline *timeline, uint32_t core, size_t lane, uint64_t start,
                           uint64_t cycles) {
    uint64_t end = start + cycles;
    while (end >> timeline->bucket_shift >= timeline->bucket_count)
        widen_buckets(timeline);
    while (start < end) {
        uint64_t bucket = start >> timeline->bucket_shift;
        uint64_t bucket_end = (bucket + 1) << timeline->bucket_shift;
        uint64_t stop = end < bucket_end ? end : bucket_end;
        timeline->cores[core].buckets[bucket][lane] += stop - start;
        start = stop;
    }
}
