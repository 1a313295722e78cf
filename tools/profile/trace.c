// --trace: the timeline in the Chrome trace format. Each core is a process, each track a thread,
// and activity is a counter. Times are those at the target's clock; the arguments give cycles.
#include "tools/base/machine.h"
#include "tools/profile/tables.h"

#include <math.h>

enum { COUNTER_STEPS = 512 };

struct tracer {
    const struct profile *profile;
    struct isa_buffer *json;
    int process;
    bool has_events;
};

// Viewers keep whole nanoseconds. Rounding both ends of a span keeps neighbours from overlapping.
static double nanoseconds(const struct tracer *tracer, uint64_t cycle) {
    return rint((double)cycle * 1e9 / (double)tracer->profile->config.clock_hz);
}

static void add_event(struct tracer *tracer, json_t *event) {
    isa_buffer_printf(tracer->json, "%s\n", tracer->has_events ? "," : "");
    json_append(tracer->json, event, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    tracer->has_events = true;
}

static void add_metadata(struct tracer *tracer, int thread, const char *kind, const char *key,
                         json_t *value) {
    add_event(tracer, json_pack("{ss ss si si s{so}}", "ph", "M", "name", kind, "pid",
                                tracer->process, "tid", thread, "args", key, value));
}

static void add_span(struct tracer *tracer, int thread, const struct track *track,
                     const struct span *span) {
    static const char *const categories[] = {"kernel", "barrier", "dma", "dma", "region"};
    json_t *arguments = json_pack("{sI sI}", "start_cycle", (json_int_t)span->start, "cycles",
                                  (json_int_t)span->busy);
    if (span->bytes)
        json_object_set_new(arguments, "bytes", json_integer((json_int_t)span->bytes));
    if (span->count > 1)
        json_object_set_new(arguments, "merged", json_integer((json_int_t)span->count));
    double start = nanoseconds(tracer, span->start), end = nanoseconds(tracer, span->end);
    add_event(tracer,
              json_pack("{ss so ss si si sf sf so}", "ph", "X", "name",
                        json_text(span->name ? span->name : track->name), "cat",
                        categories[thread > TRACK_FIRST_REGION ? TRACK_FIRST_REGION : thread - 1],
                        "pid", tracer->process, "tid", thread, "ts", start / 1e3, "dur",
                        (end - start) / 1e3, "args", arguments));
}

static void add_tracks(struct tracer *tracer, const struct core_timeline *core) {
    int thread = 0;
    EACH_ITEM (const struct track, track, &core->tracks) {
        thread++;
        if (!track->spans.size)
            continue;
        add_metadata(tracer, thread, "thread_name", "name", json_text(track->name));
        add_metadata(tracer, thread, "thread_sort_index", "sort_index", json_integer(thread));
        EACH_ITEM (const struct span, span, &track->spans) {
            add_span(tracer, thread, track, span);
        }
    }
}

// A counter for the lanes from `first` up to `end`, which a viewer stacks.
static void add_counter(struct tracer *tracer, uint32_t core, const char *name, size_t first,
                        size_t end) {
    const struct timeline *timeline = &tracer->profile->timeline;
    uint64_t cycles = tracer->profile->all.stats.cycles;
    uint64_t width = (uint64_t)1 << timeline->bucket_shift;
    while (cycles / width >= COUNTER_STEPS)
        width *= 2;
    for (uint64_t start = 0; start < cycles; start += width) {
        json_t *shares = json_object();
        for (size_t lane = first; lane < end; lane++) {
            double share = timeline_share(timeline, core, lane, start, start + width, cycles);
            json_object_set_new(shares, lane_labels[lane], json_integer(lround(100 * share)));
        }
        add_event(tracer,
                  json_pack("{ss ss si sf so}", "ph", "C", "name", name, "pid", tracer->process,
                            "ts", nanoseconds(tracer, start) / 1e3, "args", shares));
    }
}

void profile_append_trace(const struct profile *profile, struct isa_buffer *json) {
    struct tracer tracer = {profile, json, 0, false};
    isa_buffer_printf(json, "{\"traceEvents\":[");
    for (uint32_t core = 0; core < profile->config.cores; core++) {
        tracer.process = (int)core + 1; // viewers keep 0 for the idle process
        add_metadata(&tracer, 0, "process_name", "name", json_sprintf("core %u", core));
        add_metadata(&tracer, 0, "process_sort_index", "sort_index", json_integer(core));
        add_tracks(&tracer, &profile->timeline.cores[core]);
        add_counter(&tracer, core, "% of cycles", 0, ACTIVITY_KINDS);
        add_counter(&tracer, core, "% busy", ACTIVITY_KINDS, TIMELINE_LANES);
    }
    json_t *about = json_pack("{so sI sI sI}", "title", json_text(profile_title(profile).text),
                              "cycles", (json_int_t)profile->all.stats.cycles, "clock_hz",
                              (json_int_t)profile->config.clock_hz, "resolution_cycles",
                              (json_int_t)profile->timeline.resolution);
    json_object_set_new(about, "machine", machine_json(&profile->device->machine));
    isa_buffer_printf(json, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":");
    json_append(json, about, JSON_COMPACT);
    isa_buffer_printf(json, "}\n");
    json_decref(about);
}
