// Draws a sweep as SVG that needs no style sheet, so that any converter takes it. Series differ in
// colour and in marker, and so stay apart in print and for the colour-blind.
#include "isa/support/error.h"
#include "isa/support/locale.h"
#include "tools/base/error.h"
#include "tools/base/markup.h"
#include "tools/host/plot/layout.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// In pixels, at a font size of 12.
static const double LETTER = 7; // a generous width
static const double LINE = 18;
static const double Y_LABELS = 70; // to the left of a frame
static const double INSET = 16;    // between a frame and the points at its ends
static const double GAP = 26;      // between panels

enum {
    LONGEST_LABEL = 40,
    FEW_LEVELS = 12, // each of which gets its label along x, if need be at a slant
};

struct drawing {
    struct plot plot;
    struct isa_buffer svg;
    double width, height, row_height; // of a panel, and from one to that below
    double left;                      // of the first panel
    double top, below;                // above the first panel, and under each
    size_t columns;
    bool slants; // the labels along x
};

struct frame {
    double left, top, bottom;
};

#define PUT(drawing, ...) isa_buffer_printf(&(drawing)->svg, __VA_ARGS__)

// Okabe and Ito's palette, without its yellow.
static const char *colour_of(size_t series) {
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000000"};
    return colours[series % ISA_COUNT(colours)];
}

static double width_of(const char *text) {
    return (double)strlen(text) * LETTER;
}

// Cuts a long label at its start, since paths and made-up tensors differ at their ends.
static const char *shortened(struct drawing *drawing, const char *label) {
    size_t length = strlen(label);
    if (length <= LONGEST_LABEL)
        return label;
    const char *rest = label + length - LONGEST_LABEL + 3;
    while ((*rest & 0xc0) == 0x80)
        rest++;
    return plot_format(drawing->plot.pool, "...%s", rest);
}

static void put_text(struct drawing *drawing, double x, double y, const char *anchor, int angle,
                     const char *more, const char *text) {
    PUT(drawing, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"%s", x, y, anchor, more);
    if (angle)
        PUT(drawing, " transform=\"rotate(%d %.1f %.1f)\"", angle, x, y);
    PUT(drawing, ">");
    markup_append(&drawing->svg, text);
    PUT(drawing, "</text>\n");
}

static void put_line(struct drawing *drawing, double x, double y, double right, double down,
                     const char *colour) {
    PUT(drawing, "<path d=\"M%.1f %.1fl%.1f %.1f\" stroke=\"%s\"/>\n", x, y, right, down, colour);
}

static void put_marker(struct drawing *drawing, double x, double y, size_t series) {
    static const char *const shapes[] = {
        "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0z", "m-3.2-3.2h6.4v6.4h-6.4z",
        "m0-4.6l4.3 7.4h-8.6z", "m0-4.6l4.4 4.6l-4.4 4.6l-4.4-4.6z", "m0 4.6l4.3-7.4h-8.6z"};
    PUT(drawing, "<path d=\"M%.1f %.1f%s\" fill=\"%s\"/>\n", x, y,
        shapes[series % ISA_COUNT(shapes)], colour_of(series));
}

static void put_cross(struct drawing *drawing, double x, double y, const char *colour) {
    PUT(drawing, "<path d=\"M%.1f %.1fm-3-3l6 6m0-6l-6 6\" stroke=\"%s\" stroke-width=\"1.5\"/>\n",
        x, y, colour);
}

// Such as 250k or 1.5M.
static const char *short_number(struct drawing *drawing, double value) {
    static const char *const prefixes[] = {"n", "\xc2\xb5", "m", "", "k", "M", "G", "T"};
    double thousands = value == 0 ? 0 : floor(log10(fabs(value) * 1.0005) / 3);
    thousands = fmax(-3, fmin(thousands, 4));
    return plot_format(drawing->plot.pool, "%.3g%s", value / pow(1000, thousands),
                       prefixes[(int)thousands + 3]);
}

static double x_of(const struct drawing *drawing, struct frame frame, size_t level) {
    double inset = drawing->plot.has_bars ? 0 : INSET;
    return frame.left + inset +
           drawing->plot.x->levels.items[level].place * (drawing->width - 2 * inset);
}

static double y_of(const struct drawing *drawing, struct frame frame, double value) {
    return frame.bottom - plot_height_of(&drawing->plot, value) * drawing->height;
}

static void draw_y_axis(struct drawing *drawing, struct frame frame, bool is_labelled) {
    const struct plot *plot = &drawing->plot;
    ISA_EACH (tick, &plot->ticks) {
        double y = y_of(drawing, frame, *tick);
        put_line(drawing, frame.left, y, drawing->width, 0, "#e2e2e2");
        put_line(drawing, frame.left, y, -4, 0, "#333");
        if (is_labelled)
            put_text(drawing, frame.left - 7, y + 4, "end", 0, "", short_number(drawing, *tick));
    }
    put_line(drawing, frame.left, frame.top, 0, drawing->height, "#333");
    const char *name = plot->table->quantity ? plot->table->quantity : "cycles";
    if (is_labelled && *name)
        put_text(drawing, frame.left - Y_LABELS + LINE, frame.top + drawing->height / 2, "middle",
                 -90, "",
                 plot_format(plot->pool, "%c%s%s",
                             strpbrk(name, "._") ? *name : toupper((unsigned char)*name), name + 1,
                             plot->is_log_y ? " (log scale)" : ""));
}

// A number whose label would run into the last one goes without.
static void draw_x_axis(struct drawing *drawing, struct frame frame) {
    const struct plot *plot = &drawing->plot;
    double free_from = -INFINITY;
    for (size_t level = 0; level < plot->x->levels.count; level++) {
        const char *label = shortened(drawing, plot->x->levels.items[level].label);
        double x = x_of(drawing, frame, level),
               half = drawing->slants ? LETTER : width_of(label) / 2;
        put_line(drawing, x, frame.bottom, 0, 4, "#333");
        if (x - half < free_from)
            continue;
        put_text(drawing, x, frame.bottom + LINE, drawing->slants ? "end" : "middle",
                 drawing->slants ? -40 : 0, "", label);
        free_from = x + half + 2;
    }
    put_line(drawing, frame.left, frame.bottom, drawing->width, 0, "#333");
    put_text(drawing, frame.left + drawing->width / 2, frame.bottom + drawing->below - 12, "middle",
             0, "",
             plot_format(plot->pool, "%s%s", plot->x->label, plot->is_log_x ? " (log scale)" : ""));
}

static size_t series_count(const struct plot *plot) {
    return plot->series ? plot->series->levels.count : 1;
}

// The middle of a series' place, among those of `pitch` that stand side by side.
static double beside(const struct plot *plot, const struct plot_point *point, double pitch) {
    return ((double)point->series - (double)(series_count(plot) - 1) / 2) * pitch;
}

static void draw_bar(struct drawing *drawing, struct frame frame, const struct plot_point *point) {
    const struct plot *plot = &drawing->plot;
    double pitch =
        fmin(64, 0.76 * drawing->width / (double)(plot->x->levels.count * series_count(plot)));
    double x = x_of(drawing, frame, point->x) + beside(plot, point, pitch);
    if (isnan(point->value)) {
        put_cross(drawing, x, frame.bottom - 7, colour_of(point->series));
        return;
    }
    double zero = y_of(drawing, frame, 0), y = y_of(drawing, frame, point->value);
    PUT(drawing, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n",
        x - 0.46 * pitch, fmin(y, zero), 0.92 * pitch, fabs(zero - y), colour_of(point->series));
    if (pitch >= 30)
        put_text(drawing, x, fmin(y, zero) - 4, "middle", 0, " font-size=\"10\"",
                 short_number(drawing, point->value));
}

// A line breaks where a point has failed.
static void draw_point(struct drawing *drawing, struct frame frame,
                       const struct plot_point *point) {
    const struct plot *plot = &drawing->plot;
    double x = x_of(drawing, frame, point->x);
    if (isnan(point->value)) {
        put_cross(drawing, x + beside(plot, point, fmin(8, 28.0 / (double)series_count(plot))),
                  frame.bottom - 7, colour_of(point->series));
        return;
    }
    double y = y_of(drawing, frame, point->value);
    const struct plot_point *next = point + 1;
    if (next < plot->points + plot->table->point_count && next->panel == point->panel &&
        next->series == point->series && !isnan(next->value))
        PUT(drawing,
            "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"1.7\" "
            "stroke-linecap=\"round\"/>\n",
            x, y, x_of(drawing, frame, next->x), y_of(drawing, frame, next->value),
            colour_of(point->series));
    if (plot->x->levels.count <= 40 || next == plot->points + plot->table->point_count ||
        isnan(next->value))
        put_marker(drawing, x, y, point->series);
}

static void draw_panels(struct drawing *drawing) {
    const struct plot *plot = &drawing->plot;
    const struct plot_point *point = plot->points, *end = point + plot->table->point_count;
    for (size_t panel = 0; panel < plot->panels.count; panel++) {
        size_t row = panel / drawing->columns, column = panel % drawing->columns;
        struct frame frame = {.left = drawing->left + (double)column * (drawing->width + GAP),
                              .top = drawing->top + (double)row * drawing->row_height};
        frame.bottom = frame.top + drawing->height;
        if (*plot->panels.items[panel])
            put_text(drawing, frame.left + drawing->width / 2, frame.top - 9, "middle", 0, "",
                     plot->panels.items[panel]);
        draw_y_axis(drawing, frame, column == 0);
        draw_x_axis(drawing, frame);
        for (; point < end && point->panel == panel; point++)
            (plot->has_bars ? draw_bar : draw_point)(drawing, frame, point);
    }
}

static void draw_legend(struct drawing *drawing, double x) {
    const struct plot *plot = &drawing->plot;
    double y = drawing->top + 8;
    if (plot->series) {
        put_text(drawing, x, y, "start", 0, " font-weight=\"bold\"", plot->series->label);
        y += LINE;
    }
    for (size_t i = 0; plot->series && i < series_count(plot); i++, y += LINE) {
        if (plot->has_bars) {
            PUT(drawing, "<rect x=\"%.1f\" y=\"%.1f\" width=\"12\" height=\"12\" fill=\"%s\"/>\n",
                x + 5, y - 10, colour_of(i));
        } else {
            put_line(drawing, x, y - 4, 22, 0, colour_of(i));
            put_marker(drawing, x + 11, y - 4, i);
        }
        put_text(drawing, x + 28, y, "start", 0, "",
                 shortened(drawing, plot->series->levels.items[i].label));
    }
    if (plot->has_failures) {
        put_cross(drawing, x + 11, y - 4, "#555");
        put_text(drawing, x + 28, y, "start", 0, "", "failed");
    }
}

static double widest_label(struct drawing *drawing, const struct plot_key *key) {
    double widest = 0;
    ISA_EACH (level, &key->levels)
        widest = fmax(widest, width_of(shortened(drawing, level->label)));
    return widest;
}

static double legend_width(struct drawing *drawing) {
    const struct plot_key *series = drawing->plot.series;
    double width = drawing->plot.has_failures ? 28 + width_of("failed") : 0;
    if (series)
        width =
            fmax(width, fmax(1.1 * width_of(series->label), 28 + widest_label(drawing, series)));
    return width;
}

static bool labels_collide(struct drawing *drawing) {
    const struct plot_level *levels = drawing->plot.x->levels.items;
    for (size_t i = 1; i < drawing->plot.x->levels.count; i++) {
        double room = x_of(drawing, (struct frame){0}, i) - x_of(drawing, (struct frame){0}, i - 1);
        if (width_of(shortened(drawing, levels[i - 1].label)) +
                width_of(shortened(drawing, levels[i].label)) + 4 >
            2 * room)
            return true;
    }
    return false;
}

static void measure_panels(struct drawing *drawing) {
    const struct plot *plot = &drawing->plot;
    size_t panels = plot->panels.count;
    drawing->columns = panels <= 3 ? panels : panels == 4 ? 2 : panels % 4 ? 3 : 4;
    drawing->width = panels == 1 ? 380 : 270;
    ISA_EACH (caption, &plot->panels)
        drawing->width = fmax(drawing->width, 0.9 * width_of(*caption));
    drawing->height = panels == 1 ? 240 : 180;
    double widest = widest_label(drawing, plot->x);
    drawing->slants =
        (plot->has_bars || plot->x->levels.count <= FEW_LEVELS) && labels_collide(drawing);
    drawing->below = 50 + (drawing->slants ? 0.6 * widest : 0);
    double overhang = drawing->slants ? 0.8 * widest - x_of(drawing, (struct frame){0}, 0) : 0;
    drawing->left = fmax(Y_LABELS, overhang);
    double caption = *plot->panels.items[0] ? LINE : 0;
    drawing->top = (plot->table->title ? 38 : 14) + caption;
    drawing->row_height = drawing->height + drawing->below + caption + 10;
}

static void draw(void *context) {
    struct drawing *drawing = context;
    const struct plot *plot = &drawing->plot;
    const struct epu_sweep_table *table = plot->table;
    plot_lay_out(&drawing->plot);
    measure_panels(drawing);
    size_t further_rows = (plot->panels.count - 1) / drawing->columns;
    double right = drawing->left + (double)drawing->columns * (drawing->width + GAP);
    double width = fmax(right + legend_width(drawing) + 4,
                        table->title ? drawing->left + 1.05 * width_of(table->title) : 0);
    double height = drawing->top + fmax((double)further_rows * drawing->row_height +
                                            drawing->height + drawing->below,
                                        (double)(series_count(plot) + 2) * LINE);
    PUT(drawing,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
        "viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" "
        "fill=\"#111\">\n<desc>",
        width, height, width, height);
    markup_append(&drawing->svg, table->quantity ? table->quantity : "cycles");
    for (size_t i = 0; i < table->key_count; i++) {
        PUT(drawing, i ? ", " : " against ");
        markup_append(&drawing->svg, table->keys[i]);
    }
    PUT(drawing, "</desc>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n");
    if (table->title)
        put_text(drawing, drawing->left, 21, "start", 0, " font-size=\"13\" font-weight=\"bold\"",
                 table->title);
    draw_panels(drawing);
    draw_legend(drawing, right - 6);
    PUT(drawing, "</svg>\n");
}

char *epu_sweep_plot(const struct epu_sweep_table *table, epu_error *error) {
    ISA_USE_C_LOCALE;
    if (table->key_count == 0 || table->point_count == 0) {
        epu_error_set(error, "a plot needs a key and a point");
        return NULL;
    }
    struct isa_pool pool = {0};
    struct drawing drawing = {.plot = {.table = table, .pool = &pool}};
    if (!isa_pool_run(&pool, draw, &drawing) || drawing.svg.failed) {
        error_set_no_memory(error);
        isa_buffer_free(&drawing.svg);
    }
    isa_pool_free(&pool);
    return drawing.svg.data;
}
