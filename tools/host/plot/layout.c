#include "tools/host/plot/layout.h"

#include "tools/base/machine.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_RATIO_FOR_LOG = 20, LEAST_RATIO_FOR_LOG_LOG = 6, LINEAR_STEPS = 5 };

const char *plot_format(struct isa_pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        isa_pool_exhausted(pool);
    isa_pool_defer(pool, free, text);
    return text;
}

static const char *label_of(const char *key) {
    static const char *const labels[][2] = {
        {"side", "Array side"},
        {"macs", "MAC units"},
        {"lrm_size", "LRM size"},
        {"ocm_size", "OCM size"},
        {"cores", "Cores"},
        {"clock", "Clock"},
        {"dma_port", "DMA port width"},
        {"ddr_bandwidth", "DDR bandwidth"},
        {"target", "Target"},
        {"machine", "Machine"},
    };
    for (size_t i = 0; i < ISA_COUNT(labels); i++)
        if (strcmp(key, labels[i][0]) == 0)
            return labels[i][1];
    return key;
}

// Such as "64 KiB" for "64K", and "1.2 GHz".
static const char *quantity_label(struct isa_pool *pool, enum isa_measure measure, uint64_t value) {
    struct number_text number = measure_text(measure, value);
    int digits = (int)strspn(number.text, "0123456789.");
    const char *unit = number.text + digits;
    if (measure == ISA_MEASURE_COUNT)
        return plot_format(pool, "%s", number.text);
    return plot_format(pool, "%.*s %s%s", digits, number.text, unit,
                       measure != ISA_MEASURE_BYTES ? ""
                       : *unit                      ? "iB"
                                                    : "B");
}

static struct plot_level make_level(struct isa_pool *pool, const char *key, const char *setting) {
    const struct isa_figure *figure = isa_figure_named(key, NULL);
    uint64_t whole;
    if (figure && measure_parse(figure->measure, setting, &whole))
        return (struct plot_level){setting, quantity_label(pool, figure->measure, whole),
                                   (double)whole, 0};
    char *end;
    double number = strtod(setting, &end);
    return (struct plot_level){setting, setting,
                               end > setting && !*end && isfinite(number) ? number : NAN, 0};
}

static const char *setting_of(const struct plot *plot, size_t point, const struct plot_key *key) {
    return plot->table->settings[point * plot->table->key_count + (size_t)(key - plot->keys)];
}

// The number of levels if the setting is not among them.
static size_t level_index(const struct plot_key *key, const char *setting) {
    size_t index = 0;
    while (index < key->levels.count && strcmp(key->levels.items[index].setting, setting) != 0)
        index++;
    return index;
}

static int by_number(const void *left, const void *right) {
    const struct plot_level *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static void find_levels(struct plot *plot, struct plot_key *key, const char *name) {
    *key = (struct plot_key){.label = label_of(name), .is_numeric = true};
    for (size_t point = 0; point < plot->table->point_count; point++) {
        const char *setting = setting_of(plot, point, key);
        if (level_index(key, setting) < key->levels.count)
            continue;
        struct plot_level level = make_level(plot->pool, name, setting);
        key->is_numeric &= !isnan(level.number);
        isa_push(plot->pool, &key->levels, level);
    }
    if (key->is_numeric && key->levels.count)
        qsort(key->levels.items, key->levels.count, sizeof *key->levels.items, by_number);
}

// The first key but x that has several levels, or NULL.
static struct plot_key *first_varied(const struct plot *plot, bool must_be_numeric) {
    for (struct plot_key *key = plot->keys; key < plot->keys + plot->table->key_count; key++)
        if (key != plot->x && key->levels.count > 1 && (key->is_numeric || !must_be_numeric))
            return key;
    return NULL;
}

// Returns the least distance between two neighbours.
static double place_levels(struct plot_key *key, bool is_log) {
    struct plot_level *levels = key->levels.items;
    double first = levels->number, last = levels[key->levels.count - 1].number, closest = 1;
    for (size_t i = 1; i < key->levels.count; i++) {
        levels[i].place = is_log ? log(levels[i].number / first) / log(last / first)
                                 : (levels[i].number - first) / (last - first);
        closest = fmin(closest, levels[i].place - levels[i - 1].place);
    }
    return closest;
}

// Numbers take the scale on which they lie more evenly. Names get bars.
static void choose_x(struct plot *plot) {
    struct plot_key *key = first_varied(plot, true);
    key = key ? key : first_varied(plot, false);
    key = key ? key : plot->keys;
    plot->x = key;
    struct plot_level *levels = key->levels.items;
    size_t count = key->levels.count;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an empty table has been refused
    plot->has_bars = !key->is_numeric || levels->number == levels[count - 1].number;
    if (plot->has_bars) {
        for (size_t i = 0; i < count; i++)
            levels[i].place = ((double)i + 0.5) / (double)count;
        return;
    }
    plot->is_log_x = levels->number > 0 && place_levels(key, true) > place_levels(key, false);
    place_levels(key, plot->is_log_x);
}

static size_t panel_of(struct plot *plot, size_t point) {
    const char *caption = "";
    for (const struct plot_key *key = plot->keys; key < plot->keys + plot->table->key_count; key++)
        if (key != plot->x && key != plot->series)
            caption = plot_format(
                plot->pool, "%s%s%s = %s", caption, *caption ? ", " : "", key->label,
                key->levels.items[level_index(key, setting_of(plot, point, key))].label);
    for (size_t panel = 0; panel < plot->panels.count; panel++)
        if (strcmp(plot->panels.items[panel], caption) == 0)
            return panel;
    isa_push(plot->pool, &plot->panels, caption);
    return plot->panels.count - 1;
}

static int in_drawing_order(const void *left, const void *right) {
    const struct plot_point *a = left, *b = right;
    if (a->panel != b->panel)
        return a->panel < b->panel ? -1 : 1;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return (a->x > b->x) - (a->x < b->x);
}

static void place_points(struct plot *plot) {
    size_t count = plot->table->point_count;
    plot->points = isa_pool_array(plot->pool, struct plot_point, count);
    for (size_t i = 0; i < count; i++) {
        double value = plot->table->values[i];
        plot->points[i] = (struct plot_point){
            level_index(plot->x, setting_of(plot, i, plot->x)),
            plot->series ? level_index(plot->series, setting_of(plot, i, plot->series)) : 0,
            panel_of(plot, i), isfinite(value) ? value : NAN};
        plot->has_failures |= !isfinite(value);
    }
    qsort(plot->points, count, sizeof *plot->points, in_drawing_order);
}

// The numbers ... 0.5, 1, 2, 5, 10 ..., of which 1 has the index 0.
static double round_number(int index) {
    static const double leading[] = {1, 2, 5};
    int decade = (int)floor(index / 3.0);
    return leading[index - 3 * decade] * pow(10, decade);
}

static int index_at_least(double value) {
    int index = 3 * (int)floor(log10(value));
    while (round_number(index) < value)
        index++;
    return index;
}

static void add_log_ticks(struct plot *plot, double least, double greatest) {
    int step = greatest / least > 300 ? 3 : 1;
    int index = (int)floor((index_at_least(least) - 1) / (double)step) * step;
    for (; round_number(index - step) < greatest; index += step)
        isa_push(plot->pool, &plot->ticks, round_number(index));
}

static void add_linear_ticks(struct plot *plot, double least, double greatest) {
    least = fmin(least, 0);
    greatest = greatest > least ? fmax(greatest, 0) : least + 1;
    double step = round_number(index_at_least((greatest - least) / (LINEAR_STEPS + 1)));
    for (int i = (int)floor(least / step); (i - 1) * step < greatest; i++)
        isa_push(plot->pool, &plot->ticks, i * step);
}

// A bar's length must be its value, and so a linear scale always has 0 on it.
static void choose_y(struct plot *plot) {
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < plot->table->point_count; i++) {
        least = fmin(least, plot->points[i].value);
        greatest = fmax(greatest, plot->points[i].value);
    }
    plot->is_log_y =
        !plot->has_bars && least > 0 &&
        greatest / least >= (plot->is_log_x ? LEAST_RATIO_FOR_LOG_LOG : LEAST_RATIO_FOR_LOG);
    if (plot->is_log_y)
        add_log_ticks(plot, least, greatest);
    else
        add_linear_ticks(plot, least, greatest * 1.04); // room for a marker or a bar's label
}

void plot_lay_out(struct plot *plot) {
    plot->keys = isa_pool_array(plot->pool, struct plot_key, plot->table->key_count);
    for (size_t i = 0; i < plot->table->key_count; i++)
        find_levels(plot, &plot->keys[i], plot->table->keys[i]);
    choose_x(plot);
    plot->series = first_varied(plot, false);
    place_points(plot);
    choose_y(plot);
}

double plot_height_of(const struct plot *plot, double value) {
    double bottom = plot->ticks.items[0], top = plot->ticks.items[plot->ticks.count - 1];
    return plot->is_log_y ? log(value / bottom) / log(top / bottom)
                          : (value - bottom) / (top - bottom);
}
