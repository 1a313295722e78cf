// The report's timeline: its data as JSON, and timeline.js, which draws and zooms it.
#include "tools/base/json.h"
#include "tools/profile/charts.h"

#include <epu_host.h>

#include <math.h>

EPU_EMBED(timeline_script, "tools/profile/timeline.js");

// The percentage of each bucket's cycles, or null if the lane is empty.
static json_t *lane_json(const struct profile *profile, uint32_t core, size_t lane) {
    const struct timeline *timeline = &profile->timeline;
    uint64_t cycles = profile->all.stats.cycles, width = (uint64_t)1 << timeline->bucket_shift;
    json_t *shares = json_array();
    bool is_empty = true;
    for (uint64_t start = 0; start < cycles; start += width) {
        double share = timeline_share(timeline, core, lane, start, start + width, cycles);
        json_array_append_new(shares, json_integer(lround(100 * share)));
        is_empty &= share == 0;
    }
    if (!is_empty)
        return shares;
    json_decref(shares);
    return json_null();
}

static json_t *track_json(const struct track *track, size_t index) {
    static const char *const kinds[] = {"kernel", "barrier", "dma", "dma", "region"};
    json_t *spans = json_array();
    EACH_ITEM (const struct span, span, &track->spans) {
        json_t *numbers =
            json_pack("[IIIII]", (json_int_t)span->start, (json_int_t)span->end,
                      (json_int_t)span->count, (json_int_t)span->busy, (json_int_t)span->bytes);
        if (index < TRACK_FIRST_REGION)
            json_array_append_new(numbers, json_text(span->name ? span->name : "several"));
        json_array_append_new(spans, numbers);
    }
    return json_pack("{so ss so}", "name", json_text(track->name), "kind",
                     kinds[index < TRACK_FIRST_REGION ? index : TRACK_FIRST_REGION], "spans",
                     spans);
}

static json_t *core_json(const struct profile *profile, uint32_t core) {
    json_t *lanes = json_array(), *tracks = json_array();
    for (size_t lane = 0; lane < TIMELINE_LANES; lane++)
        json_array_append_new(lanes, lane_json(profile, core, lane));
    size_t index = 0;
    EACH_ITEM (const struct track, track, &profile->timeline.cores[core].tracks) {
        if (track->spans.size)
            json_array_append_new(tracks, track_json(track, index));
        index++;
    }
    return json_pack("{so so}", "lanes", lanes, "tracks", tracks);
}

static json_t *timeline_json(const struct profile *profile) {
    json_t *labels = json_array(), *cores = json_array();
    for (size_t lane = 0; lane < TIMELINE_LANES; lane++)
        json_array_append_new(labels, json_string(lane_labels[lane]));
    for (uint32_t core = 0; core < profile->config.cores; core++)
        json_array_append_new(cores, core_json(profile, core));
    return json_pack("{sI sI si so so}", "cycles", (json_int_t)profile->all.stats.cycles, "step",
                     (json_int_t)1 << profile->timeline.bucket_shift, "activities", ACTIVITY_KINDS,
                     "labels", labels, "cores", cores);
}

// A name must not be able to end the element that holds the JSON.
static void append_data(const struct profile *profile, struct isa_buffer *html) {
    struct isa_buffer text = {0};
    json_t *data = timeline_json(profile);
    json_append(&text, data, JSON_COMPACT);
    for (size_t i = 0; i < text.size; i++)
        isa_buffer_append(html, text.data[i] == '<' ? "\\u003c" : &text.data[i],
                          text.data[i] == '<' ? 6 : 1);
    html->failed |= text.failed;
    json_decref(data);
    isa_buffer_free(&text);
}

void chart_timeline(const struct profile *profile, struct isa_buffer *html) {
    isa_buffer_printf(html, "<p class='legend'>");
    for (int kind = 0; kind < ACTIVITY_KINDS; kind++)
        isa_buffer_printf(html, "<span><i class='a%d'></i>%s</span>", kind, lane_labels[kind]);
    isa_buffer_printf(
        html, "</p>\n<div id='timeline' role='group' aria-label='Timeline' tabindex='0'>"
              "<p class='controls'><button id='zoom-in' aria-label='Zoom in'>+</button>"
              "<button id='zoom-out' aria-label='Zoom out'>&minus;</button>"
              "<button id='zoom-all'>All</button> <output id='in-view'></output> "
              "<span class='note'>Drag across a stretch or click a span to zoom. Ctrl and the "
              "wheel zoom too; Shift and the wheel, or the arrow keys, move.</span></p>"
              "<div id='tip' hidden></div></div>\n"
              "<noscript>The timeline needs scripts. --trace writes it for other viewers."
              "</noscript>\n<script id='timeline-data' type='application/json'>");
    append_data(profile, html);
    isa_buffer_printf(html, "</script>\n<script type='module'>\n%.*s</script>\n",
                      (int)((uintptr_t)timeline_script_end - (uintptr_t)timeline_script),
                      timeline_script);
}
