// A sweep's results: CSV with every count, a shorter table for people, and the plot.
#include "isa/support/spelling.h"
#include "tools/base/error.h"
#include "tools/cli/sweep/sweep.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 16 + 2 * EPU_MAX_CATEGORIES, SUMMARY_COLUMNS = 6 };

struct column {
    char name[48];
    uint64_t count;
    double divisor; // 1 for a plain count
};

// Returns how many there are. `macs` is a key of the machine, so the count has another name.
static size_t list_columns(const epu_stats *stats, struct column columns[MAX_COLUMNS]) {
    const struct column first[] = {{"cycles", stats->cycles, 1},
                                   {"seconds", stats->cycles, (double)stats->clock_hz},
                                   {"instructions", stats->instructions, 1},
                                   {"simd_instructions", stats->simd_instructions, 1},
                                   {"macs_done", stats->macs, 1},
                                   {"ddr_read", stats->ddr_read, 1},
                                   {"ddr_write", stats->ddr_write, 1},
                                   {"ocm_read", stats->ocm_read, 1},
                                   {"ocm_write", stats->ocm_write, 1}};
    memcpy(columns, first, sizeof first);
    struct column *next = columns + ISA_COUNT(first);
    for (size_t i = 0; epu_exec_name(i); i++, next++) {
        *next = (struct column){.count = stats->exec[i], .divisor = 1};
        snprintf(next->name, sizeof next->name, "exec.%s", epu_exec_name(i));
    }
    for (size_t i = 0; epu_stall_name(i); i++, next++) {
        *next = (struct column){.count = stats->stall[i], .divisor = 1};
        snprintf(next->name, sizeof next->name, "stall.%s", epu_stall_name(i));
    }
    return (size_t)(next - columns);
}

bool sweep_has_column(const char *name, epu_error *error) {
    struct column columns[MAX_COLUMNS];
    struct isa_nearest nearest = {.word = name};
    for (size_t i = 0, count = list_columns(&(epu_stats){0}, columns); i < count; i++)
        isa_nearest_consider(&nearest, columns[i].name);
    return (nearest.name && strcmp(nearest.name, name) == 0) ||
           epu_fail(error, "there is no column `%s`; the nearest is `%s`", name, nearest.name);
}

static void append_field(struct isa_buffer *text, const char *field, char end) {
    const char *quote = strpbrk(field, ",\"\r\n") ? "\"" : "";
    isa_buffer_printf(text, "%s", quote);
    for (; *field; field++)
        isa_buffer_printf(text, "%s%c", *field == '"' ? "\"" : "", *field);
    isa_buffer_printf(text, "%s%c", quote, end);
}

static void append_row(const struct sweep *sweep, size_t index, struct isa_buffer *text) {
    const struct sweep_point *point = &sweep->points[index];
    for (size_t i = 0; i < sweep->key_count; i++)
        append_field(text, sweep_setting(sweep, index, &sweep->keys[i]), ',');
    struct column columns[MAX_COLUMNS];
    for (size_t i = 0, count = list_columns(&point->stats, columns); i < count; i++) {
        if (point->failure)
            isa_buffer_printf(text, ",");
        else if (columns[i].divisor == 1)
            isa_buffer_printf(text, "%" PRIu64 ",", columns[i].count);
        else
            isa_buffer_printf(text, "%.9g,", (double)columns[i].count / columns[i].divisor);
    }
    append_field(text, point->failure ? point->failure : "", '\n');
}

void sweep_append_csv(const struct sweep *sweep, struct isa_buffer *text) {
    for (size_t i = 0; i < sweep->key_count; i++)
        append_field(text, sweep->keys[i].name, ',');
    struct column columns[MAX_COLUMNS];
    for (size_t i = 0, count = list_columns(&(epu_stats){0}, columns); i < count; i++)
        append_field(text, columns[i].name, ',');
    append_field(text, "error", '\n');
    for (size_t point = 0; point < sweep->point_count; point++)
        if (sweep->points[point].is_done)
            append_row(sweep, point, text);
}

static double seconds_of(const epu_stats *stats) {
    return (double)stats->cycles / (double)stats->clock_hz;
}

// `first` is the point that the speed is compared with.
static void summarise(const epu_stats *stats, const epu_stats *first,
                      struct number_text cells[SUMMARY_COLUMNS]) {
    size_t worst = 0;
    for (size_t i = 1; epu_stall_name(i); i++)
        worst = stats->stall[i] > stats->stall[worst] ? i : worst;
    cells[0] = grouped_text(stats->cycles);
    cells[1] = duration_text(seconds_of(stats));
    snprintf(cells[2].text, sizeof cells[2].text, "%.2fx", seconds_of(first) / seconds_of(stats));
    cells[3] = grouped_text(stats->instructions);
    cells[4] = bytes_text(stats->ddr_read + stats->ddr_write);
    snprintf(cells[5].text, sizeof cells[5].text, "%3.0f%% %s",
             100 * (double)stats->stall[worst] / (double)stats->cycles,
             stats->stall[worst] ? epu_stall_name(worst) : "");
}

struct table {
    const struct sweep *sweep;
    const epu_stats *first;
    int widths[SWEEP_MAX_KEYS + SUMMARY_COLUMNS];
    FILE *stream; // NULL while the widths are being found
};

static void put_cell(struct table *table, size_t column, const char *text) {
    bool is_last = column + 1 == table->sweep->key_count + SUMMARY_COLUMNS;
    if (table->stream)
        fprintf(table->stream, "%s%*s", column ? "  " : "", is_last ? 0 : table->widths[column],
                text);
    else if ((int)strlen(text) > table->widths[column])
        table->widths[column] = (int)strlen(text);
}

static void put_row(struct table *table, size_t index) {
    const struct sweep *sweep = table->sweep;
    const struct sweep_point *point = &sweep->points[index];
    for (size_t i = 0; i < sweep->key_count; i++)
        put_cell(table, i, sweep_setting(sweep, index, &sweep->keys[i]));
    if (!point->failure) {
        struct number_text cells[SUMMARY_COLUMNS];
        table->first = table->first ? table->first : &point->stats;
        summarise(&point->stats, table->first, cells);
        for (size_t i = 0; i < SUMMARY_COLUMNS; i++)
            put_cell(table, sweep->key_count + i, cells[i].text);
    } else if (table->stream) {
        style_print(table->stream, STYLE_RED, "  %s", point->failure);
    }
    if (table->stream)
        fputc('\n', table->stream);
}

static void put_table(struct table *table) {
    static const char *const headings[SUMMARY_COLUMNS] = {"cycles",       "time", "speed",
                                                          "instructions", "DDR",  "longest stall"};
    const struct sweep *sweep = table->sweep;
    if (table->stream)
        fputs(style_code(table->stream, STYLE_BOLD), table->stream);
    for (size_t i = 0; i < sweep->key_count + SUMMARY_COLUMNS; i++)
        put_cell(table, i,
                 i < sweep->key_count ? sweep->keys[i].name : headings[i - sweep->key_count]);
    if (table->stream)
        fprintf(table->stream, "%s\n", style_code(table->stream, STYLE_PLAIN));
    for (size_t point = 0; point < sweep->point_count; point++)
        if (sweep->points[point].is_done)
            put_row(table, point);
}

void sweep_print_table(const struct sweep *sweep, FILE *stream) {
    struct table table = {.sweep = sweep};
    put_table(&table);
    table.stream = stream;
    put_table(&table);
}

static double value_of(const struct sweep_point *point, const char *name) {
    struct column columns[MAX_COLUMNS];
    for (size_t i = 0, count = list_columns(&point->stats, columns); i < count; i++)
        if (!point->failure && strcmp(columns[i].name, name) == 0)
            return (double)columns[i].count / columns[i].divisor;
    return NAN;
}

char *sweep_plot(const struct sweep *sweep, const char *column, const char *title,
                 epu_error *error) {
    const char *keys[SWEEP_MAX_KEYS];
    for (size_t i = 0; i < sweep->key_count; i++)
        keys[i] = sweep->keys[i].name;
    const char **settings = calloc(sweep->point_count * SWEEP_MAX_KEYS, sizeof *settings);
    double *values = calloc(sweep->point_count, sizeof *values);
    for (size_t point = 0; settings && values && point < sweep->point_count; point++) {
        values[point] = value_of(&sweep->points[point], column);
        for (size_t i = 0; i < sweep->key_count; i++)
            settings[point * sweep->key_count + i] = sweep_setting(sweep, point, &sweep->keys[i]);
    }
    struct epu_sweep_table table = {
        title, column, keys, sweep->key_count, settings, values, sweep->point_count};
    char *svg = settings && values ? epu_sweep_plot(&table, error) : NULL;
    if (!settings || !values)
        error_set_no_memory(error);
    free(settings);
    free(values);
    return svg;
}
