// The roofline, and the map of PE activity.
#include "tools/profile/charts.h"

#include "tools/base/markup.h"
#include "tools/base/style.h"

#include <math.h>

enum { LEFT = 64, TOP = 12, PLOT_WIDTH = 470, PLOT_HEIGHT = 290, BOTTOM = TOP + PLOT_HEIGHT };
enum { MAP_SIZE = 320, MAP_MARGIN = 24 };

void svg_text(struct isa_buffer *html, double x, double y, const char *anchor, const char *text) {
    isa_buffer_printf(html, "<text x='%.1f' y='%.1f' text-anchor='%s'>", x, y, anchor);
    markup_append(html, text);
    isa_buffer_printf(html, "</text>");
}

// A logarithmic axis, from one power of ten to another.
struct axis {
    int least, greatest;
};

struct roofline {
    struct isa_buffer *html;
    struct axis x, y;
};

// Operations for each DDR byte, and in each cycle. Without DDR traffic the first is infinite.
struct point {
    double intensity, rate;
};

static void axis_include(struct axis *axis, double value) {
    if (!isfinite(value) || value <= 0)
        return;
    axis->least = (int)fmin(axis->least, floor(log10(value) - 0.1));
    axis->greatest = (int)fmax(axis->greatest, ceil(log10(value) + 0.1));
}

static double along(struct axis axis, double value) {
    double share = (log10(fmax(value, 1e-30)) - axis.least) / (axis.greatest - axis.least);
    return fmin(fmax(share, 0), 1);
}

static double x_of(const struct roofline *chart, double intensity) {
    return (double)LEFT + (double)PLOT_WIDTH * along(chart->x, intensity);
}

static double y_of(const struct roofline *chart, double rate) {
    return (double)BOTTOM - (double)PLOT_HEIGHT * along(chart->y, rate);
}

static struct point point_of(const struct part_total *kernel) {
    uint64_t operations = kernel->stats.macs + kernel->lane_operations;
    uint64_t bytes = kernel->stats.ddr_read + kernel->stats.ddr_write;
    return (struct point){bytes ? share_of(operations, bytes) : INFINITY,
                          share_of(operations, kernel->stats.cycles)};
}

static struct cell power_cell(int power) {
    return power < 0 ? cell_of("%g", pow(10, power))
                     : cell_of("%s", grouped_text((uint64_t)llround(pow(10, power))).text);
}

static void draw_axes(const struct roofline *chart) {
    for (int power = chart->x.least; power <= chart->x.greatest; power++) {
        double x = x_of(chart, pow(10, power));
        isa_buffer_printf(chart->html, "<path class='grid' d='M%.1f %dV%d'/>", x, TOP, BOTTOM);
        svg_text(chart->html, x, BOTTOM + 16, "middle", power_cell(power).text);
    }
    for (int power = chart->y.least; power <= chart->y.greatest; power++) {
        double y = y_of(chart, pow(10, power));
        isa_buffer_printf(chart->html, "<path class='grid' d='M%d %.1fh%d'/>", LEFT, y, PLOT_WIDTH);
        svg_text(chart->html, LEFT - 6, y + 4, "end", power_cell(power).text);
    }
    svg_text(chart->html, (double)LEFT + (double)PLOT_WIDTH / 2.0, BOTTOM + 34, "middle",
             "operations for each byte of DDR traffic");
    svg_text(chart->html, LEFT + 6, TOP + 14, "start", "operations in a cycle");
}

static void draw_roof(const struct roofline *chart, double bandwidth, double peak,
                      const char *style, const char *label) {
    double start = fmax(pow(10, chart->x.least), pow(10, chart->y.least) / bandwidth);
    isa_buffer_printf(chart->html, "<path class='%s' d='M%.1f %.1fL%.1f %.1fH%d'/>", style,
                      x_of(chart, start), y_of(chart, start * bandwidth),
                      x_of(chart, peak / bandwidth), y_of(chart, peak), LEFT + PLOT_WIDTH);
    if (label)
        svg_text(chart->html, LEFT + PLOT_WIDTH - 4, y_of(chart, peak) - 5, "end",
                 cell_of("%s peak, %s", label, grouped_text((uint64_t)peak).text).text);
}

static void draw_point(const struct roofline *chart, const struct part_total *kernel) {
    struct point point = point_of(kernel);
    double x = x_of(chart, point.intensity), y = y_of(chart, point.rate);
    isa_buffer_printf(chart->html,
                      "<circle class='point' cx='%.1f' cy='%.1f' r='5'><title>%.3g a byte, %.4g a "
                      "cycle</title></circle>",
                      x, y, point.intensity, point.rate);
    bool is_at_right = x > (double)LEFT + (double)PLOT_WIDTH * 0.75;
    svg_text(chart->html, x + (is_at_right ? -8 : 8), y + (y > BOTTOM - 16 ? -8 : 14),
             is_at_right ? "end" : "start", kernel->name);
}

void chart_roofline(const struct profile *profile, struct isa_buffer *html) {
    const epu_config *config = &profile->config;
    double alu_peak = profile_pes(profile) * config->cores, mac_peak = alu_peak * config->m;
    double ddr = share_of(config->ddr_bytes_per_second, config->clock_hz);
    double one_way = fmin(ddr, config->dma_port_bytes * config->cores);
    double both_ways = fmin(ddr, 2 * one_way);

    struct roofline chart = {html, {0, 1}, {1, 2}};
    axis_include(&chart.x, 4 * mac_peak / one_way);
    axis_include(&chart.y, mac_peak);
    EACH_ITEM (const struct part_total, kernel, &profile->kernels) {
        axis_include(&chart.x, point_of(kernel).intensity);
        axis_include(&chart.y, point_of(kernel).rate);
    }
    isa_buffer_printf(html, "<svg viewBox='0 0 %d %d' role='img' aria-label='Roofline'>",
                      LEFT + PLOT_WIDTH + 30, BOTTOM + 42);
    draw_axes(&chart);
    draw_roof(&chart, one_way, mac_peak, "roof faint", NULL);
    draw_roof(&chart, both_ways, alu_peak, "roof", "ALU");
    draw_roof(&chart, both_ways, mac_peak, "roof", "int8 MAC");
    EACH_ITEM (const struct part_total, kernel, &profile->kernels) {
        draw_point(&chart, kernel);
    }
    isa_buffer_printf(html,
                      "</svg>\n<p class='note'>An operation is one product, or one PE's part in an "
                      "ALU instruction. DMA moves at most %.3g bytes a cycle, and %.3g in one "
                      "direction (dashed). A kernel without DDR traffic stands at the right edge."
                      "</p>\n",
                      both_ways, one_way);
}

static double pe_share(const struct profile *profile, uint32_t pe) {
    return share_of(profile->unguarded_simd + profile->guarded_on[pe], profile->cost.simd_issued);
}

static void draw_pe(const struct profile *profile, uint32_t pe, double shade,
                    struct isa_buffer *html) {
    uint32_t n = profile->config.n, row = pe / n, column = pe % n, size = MAP_SIZE / n;
    uint32_t x = MAP_MARGIN + column * size, y = MAP_MARGIN + row * size;
    double percent = 100 * pe_share(profile, pe);
    isa_buffer_printf(html,
                      "<rect class='pe' x='%u' y='%u' width='%u' height='%u' opacity='%.2f'>"
                      "<title>PE %u (row %u, column %u): %.1f%%</title></rect>",
                      x, y, size - 1, size - 1, 0.12 + 0.6 * shade, pe, row, column, percent);
    if (n <= 8)
        svg_text(html, x + size / 2.0, y + size / 2.0 + 4, "middle", cell_of("%.0f", percent).text);
}

void chart_pe_map(const struct profile *profile, struct isa_buffer *html) {
    uint32_t n = profile->config.n;
    double least = 1, most = 0;
    for (uint32_t pe = 0; pe < n * n; pe++) {
        least = fmin(least, pe_share(profile, pe));
        most = fmax(most, pe_share(profile, pe));
    }
    isa_buffer_printf(html, "<svg class='map' viewBox='0 0 %d %d' role='img' aria-label='PEs'>",
                      MAP_MARGIN + MAP_SIZE, MAP_MARGIN + MAP_SIZE);
    for (uint32_t i = 0; i < n; i += (n + 7) / 8) {
        double middle = (double)MAP_MARGIN + (i + 0.5) * (double)MAP_SIZE / n;
        svg_text(html, middle, MAP_MARGIN - 8, "middle", cell_of("%u", i).text);
        svg_text(html, MAP_MARGIN - 6, middle + 4, "end", cell_of("%u", i).text);
    }
    // The shades span at least ten points, so that a trifling difference does not look large.
    double range = fmax(most - least, 0.1);
    for (uint32_t pe = 0; pe < n * n; pe++)
        draw_pe(profile, pe, most > 0 ? 1 - (most - pe_share(profile, pe)) / range : 0, html);
    isa_buffer_printf(
        html,
        "</svg>\n<p class='note'>The share of SIMD instructions for which each PE was "
        "on: from %.1f%% (faintest) to %.1f%%.</p>\n",
        100 * least, 100 * most);
}
