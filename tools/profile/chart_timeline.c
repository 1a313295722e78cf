// The timeline: for each core a stacked strip of its activity, and a row for each of its tracks.
#include "tools/base/markup.h"
#include "tools/base/style.h"
#include "tools/profile/charts.h"

#include <math.h>
#include <string.h>

enum { LEFT = 150, PLOT_WIDTH = 960, WIDTH = LEFT + PLOT_WIDTH + 40 };
enum { AXIS_HEIGHT = 24, STRIP_HEIGHT = 56, ROW_HEIGHT = 18, LETTER_WIDTH = 7, MAX_ROWS = 40 };

struct chart {
    const struct profile *profile;
    struct isa_buffer *html;
    uint64_t cycles;
};

static double x_of(const struct chart *chart, uint64_t cycle) {
    return (double)LEFT + (double)PLOT_WIDTH * fmin(share_of(cycle, chart->cycles), 1);
}

// 1, 2 or 5 times a power of ten.
static uint64_t tick_step(uint64_t cycles) {
    uint64_t step = 1;
    for (int i = 0; cycles / step > 8; i++)
        step = i % 3 == 1 ? step / 2 * 5 : step * 2;
    return step;
}

static void open_svg(const struct chart *chart, int height) {
    isa_buffer_printf(chart->html, "<svg viewBox='0 0 %d %d' role='img' aria-label='Timeline'>",
                      WIDTH, height + AXIS_HEIGHT);
    svg_text(chart->html, LEFT - 16, height + 16, "end", "cycle");
    for (uint64_t cycle = 0; cycle <= chart->cycles; cycle += tick_step(chart->cycles)) {
        isa_buffer_printf(chart->html, "<path class='grid' d='M%.1f 0v%d'/>", x_of(chart, cycle),
                          height + 3);
        svg_text(chart->html, x_of(chart, cycle), height + 16, "middle", grouped_text(cycle).text);
    }
}

// Each activity is drawn from the floor up to its place in the stack, the highest first.
static void draw_strip(const struct chart *chart, uint32_t core, int top) {
    const struct timeline *timeline = &chart->profile->timeline;
    uint64_t width = (uint64_t)1 << timeline->bucket_shift;
    int floor = top + STRIP_HEIGHT - 6;
    svg_text(chart->html, LEFT - 8, top + (double)STRIP_HEIGHT / 2.0, "end",
             cell_of("core %u", core).text);
    for (int kind = ACTIVITY_KINDS - 1; kind >= 0; kind--) {
        isa_buffer_printf(chart->html, "<path class='a%d' d='M%d %d", kind, LEFT, floor);
        for (uint64_t i = 0; i < TIMELINE_BUCKETS && i * width < chart->cycles; i++) {
            uint64_t stacked = 0, left = chart->cycles - i * width;
            for (int below = 0; below <= kind; below++)
                stacked += timeline->cores[core].buckets[i][below];
            double share = fmin(share_of(stacked, left < width ? left : width), 1);
            isa_buffer_printf(chart->html, "V%.0fH%.1f", floor - share * (STRIP_HEIGHT - 6),
                              x_of(chart, (i + 1) * width));
        }
        isa_buffer_printf(chart->html, "V%dZ'><title>%s</title></path>", floor,
                          activity_labels[kind]);
    }
}

// A merged span is as faint as it is idle.
static void draw_span(const struct chart *chart, const struct span *span, size_t track, int top) {
    static const char *const classes[] = {"kernel", "a6", "a5", "a5", "region"};
    double x = x_of(chart, span->start), width = x_of(chart, span->end) - x;
    const char *name = span->name ? span->name : "several";
    isa_buffer_printf(chart->html,
                      "<rect class='%s' x='%.1f' y='%d' width='%.1f' height='%d' opacity='%.2f'>"
                      "<title>",
                      classes[track < TRACK_FIRST_REGION ? track : TRACK_FIRST_REGION], x, top + 1,
                      fmax(width - (width > 4 ? 0.5 : 0), 0.5), ROW_HEIGHT - 3,
                      fmax(share_of(span->busy, span->end - span->start), 0.25));
    markup_append(chart->html, name);
    if (span->count > 1)
        isa_buffer_printf(chart->html, " x %s", grouped_text(span->count).text);
    isa_buffer_printf(chart->html, ": %s cycles", grouped_text(span->busy).text);
    if (span->bytes)
        isa_buffer_printf(chart->html, ", %s", bytes_text(span->bytes).text);
    isa_buffer_printf(chart->html, "</title></rect>");
    if (track < TRACK_FIRST_REGION && width > (double)(LETTER_WIDTH * (strlen(name) + 1))) {
        isa_buffer_printf(chart->html, "<g class='inside'>");
        svg_text(chart->html, x + 4, top + 12.5, "start", name);
        isa_buffer_printf(chart->html, "</g>");
    }
}

static void draw_track(const struct chart *chart, const struct track *track, size_t index,
                       int top) {
    svg_text(chart->html, LEFT - 8, top + 13, "end", cell_of("%.20s", track->name).text);
    uint64_t resolution = chart->cycles / (PLOT_WIDTH / 4);
    struct span pending = {0};
    EACH_ITEM (const struct span, span, &track->spans) {
        if (pending.count && span_merge(&pending, span, resolution))
            continue;
        if (pending.count)
            draw_span(chart, &pending, index, top);
        pending = *span;
    }
    draw_span(chart, &pending, index, top);
}

// Returns how many rows they take, and draws them if `top` is not negative.
static int draw_tracks(const struct chart *chart, uint32_t core, int top) {
    int rows = 0;
    size_t index = 0;
    EACH_ITEM (const struct track, track, &chart->profile->timeline.cores[core].tracks) {
        if (track->spans.size && rows < MAX_ROWS && top >= 0)
            draw_track(chart, track, index, top + rows * ROW_HEIGHT);
        rows += track->spans.size && rows < MAX_ROWS;
        index++;
    }
    return rows;
}

static void draw_core(const struct chart *chart, uint32_t core) {
    open_svg(chart, STRIP_HEIGHT + draw_tracks(chart, core, -1) * ROW_HEIGHT);
    draw_strip(chart, core, 0);
    draw_tracks(chart, core, STRIP_HEIGHT);
    isa_buffer_printf(chart->html, "</svg>\n");
}

void chart_timeline(const struct profile *profile, struct isa_buffer *html) {
    const struct chart chart = {profile, html, profile->all.stats.cycles};
    isa_buffer_printf(html, "<p class='legend'>");
    for (int kind = 0; kind < ACTIVITY_KINDS; kind++)
        isa_buffer_printf(html, "<span><i class='a%d'></i>%s</span>", kind, activity_labels[kind]);
    isa_buffer_printf(html, "</p>\n");
    for (uint32_t core = 0; core < profile->config.cores; core++) {
        if (core == 4)
            isa_buffer_printf(html, "<details><summary>The other cores</summary>");
        draw_core(&chart, core);
    }
    if (profile->config.cores > 4)
        isa_buffer_printf(html, "</details>\n");
}
