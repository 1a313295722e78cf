// `epu compare`: two runs side by side, from the files of --profile-json or --stats.
//
// Each table is gathered in a JSON object, which keeps its keys in order, from a row's name to its
// entry for each run. Lines are matched by their text, since an edit moves their numbers.
#include "isa/support/text.h"
#include "tools/base/error.h"
#include "tools/base/files/contents.h"
#include "tools/base/json.h"
#include "tools/base/style.h"
#include "tools/profile/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 30, MOST_LINES = 10 };
enum side { BEFORE, AFTER, SIDES };

struct comparison {
    json_t *totals, *categories, *kernels, *regions, *lines, *machine;
};

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static json_t *entry_of(json_t *table, const char *name, enum side side) {
    if (!json_object_get(table, name))
        json_object_set_new_nocheck(table, name, json_pack("[{}{}]"));
    return json_array_get(json_object_get(table, name), side);
}

// Counts are kept as doubles, so that no file can make a sum overflow.
static double count_of(const json_t *entry) {
    return json_number_value(json_object_get(entry, "count"));
}

static json_t *add_count(json_t *table, const char *name, enum side side, const json_t *count) {
    json_t *entry = entry_of(table, name, side);
    double sum = count_of(entry) + fmax(json_number_value(count), 0);
    json_object_set_new(entry, "count", json_real(fmin(sum, 1e19)));
    return entry;
}

static void add_counts(json_t *table, const char *prefix, enum side side, json_t *counts) {
    const char *key;
    const json_t *count;
    json_object_foreach (counts, key, count) {
        add_count(table, category_cell(prefix, key).text, side, count);
    }
}

static void add_part(json_t *table, const char *name, enum side side, const json_t *part) {
    json_t *entry = add_count(table, name, side, json_object_get(part, "cycles"));
    json_object_set(entry, "note", json_object_get(json_object_get(part, "limit"), "label"));
    json_object_set(entry, "depth", json_object_get(part, "depth"));
}

static void add_parts(json_t *table, enum side side, const json_t *parts) {
    for (size_t i = 0; i < json_array_size(parts); i++)
        add_part(table, text_at(json_array_get(parts, i), "name"), side, json_array_get(parts, i));
}

static void add_lines(json_t *table, enum side side, const json_t *file) {
    const json_t *lines = json_object_get(file, "lines");
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i), *cycles = json_object_get(line, "cycles");
        const char *text = text_at(line, "text");
        double earlier = count_of(entry_of(table, text, side));
        json_t *entry = add_count(table, text, side, cycles);
        if (json_number_value(cycles) > earlier)
            json_object_set_new(entry, "note",
                                json_sprintf("%s:%lld", basename(text_at(file, "file")),
                                             json_integer_value(json_object_get(line, "line"))));
    }
}

static void add_settings(json_t *table, const char *prefix, enum side side, json_t *settings) {
    const char *key;
    const json_t *value;
    json_object_foreach (settings, key, value) {
        if (json_is_number(value))
            json_object_set(entry_of(table, cell_of("%s%s", prefix, key).text, side), "count",
                            (json_t *)value);
    }
}

static void add_launch(struct comparison *all, enum side side, const json_t *launch) {
    add_part(all->totals, "cycles", side, launch);
    add_count(all->totals, "instructions", side, json_object_get(launch, "instructions"));
    add_count(all->totals, "products", side, json_object_get(launch, "macs"));
    add_counts(all->totals, "bytes: ", side, json_object_get(launch, "bytes"));
    add_counts(all->categories, "", side, json_object_get(launch, "exec"));
    add_counts(all->categories, "stall: ", side, json_object_get(launch, "stall"));
    if (json_object_get(launch, "kernel"))
        add_part(all->kernels, text_at(launch, "kernel"), side, launch);
    add_parts(all->kernels, side, json_object_get(launch, "kernels"));
    add_parts(all->regions, side, json_object_get(launch, "regions"));
    const json_t *files = json_object_get(launch, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        add_lines(all->lines, side, json_array_get(files, i));
    json_t *machine = json_object_get(launch, "machine");
    add_settings(all->machine, "", side, machine);
    add_settings(all->machine, "costs.", side, json_object_get(machine, "costs"));
}

static bool is_launch(const json_t *launch) {
    return json_is_integer(json_object_get(launch, "cycles")) &&
           json_is_object(json_object_get(launch, "stall"));
}

// A list of one launch or more, or NULL.
static json_t *read_launches(const char *path, epu_error *error) {
    struct isa_buffer text = {0};
    json_error_t fault;
    bool is_read =
        contents_read(path, MAX_FILE_BYTES, &text, error) && isa_text_decode(&text, path, error);
    json_t *root = is_read ? json_loadb(text.data, text.size, 0, &fault) : NULL;
    isa_buffer_free(&text);
    if (is_read && !root)
        epu_error_set(error, "%s:%d: it is not JSON: %s", path, fault.line, fault.text);
    json_t *launches = json_incref(json_object_get(root, "launches"));
    launches = launches ? launches : json_pack("[O]", root);
    if (root && !is_launch(json_array_get(launches, 0))) {
        epu_error_set(error, "%s has no run in it; --profile-json and --stats write such files",
                      path);
        json_decref(launches);
        launches = NULL;
    }
    json_decref(root);
    return launches;
}

static struct cell number_cell(const char *sign, double number) {
    return cell_of("%s%s", sign, grouped_text((uint64_t)fmin(fabs(number), 1e19)).text);
}

static struct cell notes_cell(const json_t *before, const json_t *after) {
    const char *old = text_at(before, "note"), *new = text_at(after, "note");
    if (*old && *new &&strcmp(old, new) != 0)
        return cell_of("%s -> %s", old, new);
    return cell_of("%s", *new ? new : old);
}

// The bar is not drawn, and holds the size of the change for sorting.
static struct row row_of(const char *name, const json_t *pair) {
    const json_t *before = json_array_get(pair, BEFORE), *after = json_array_get(pair, AFTER);
    double old = count_of(before), new = count_of(after), change = new - old;
    const json_t *depth = json_object_get(json_object_size(after) ? after : before, "depth");
    struct row row = {.cells = {indented_cell(name, (uint32_t)json_integer_value(depth)),
                                number_cell("", old), number_cell("", new)},
                      .bar = fabs(change)};
    if (change != 0) {
        row.cells[3] = number_cell(change < 0 ? "-" : "+", change);
        row.cells[4] = old == 0   ? cell_of("new")
                       : new == 0 ? cell_of("gone")
                                  : cell_of("%+.1f%%", 100 * change / old);
    }
    row.cells[5] = notes_cell(before, after);
    return row;
}

enum selection { ALL_IN_ORDER, CHANGED_IN_ORDER, BY_CHANGE, TOP_LINES };

static bool print_rows(json_t *pairs, const char *title, const char *last_heading,
                       enum selection selection, FILE *stream) {
    struct table table = {.columns = selection == TOP_LINES ? "crrrrl" : "lrrrrl",
                          .headings = {title, "before", "after", "change", "", ""}};
    const char *name;
    const json_t *pair;
    json_object_foreach (pairs, name, pair) {
        struct row row = row_of(name, pair);
        bool is_used = count_of(json_array_get(pair, BEFORE)) > 0;
        if (*row.cells[5].text)
            table.headings[5] = last_heading;
        if (row.bar > 0 || (selection == ALL_IN_ORDER && is_used))
            table_add_row(&table, &row);
    }
    if (selection >= BY_CHANGE &&
        table_rank_rows(&table, 0, selection == TOP_LINES ? MOST_LINES : SIZE_MAX))
        table.note = cell_of("The %d that changed most.", MOST_LINES);
    if (table.rows.size)
        table_print(&table, stream);
    bool has_memory = pairs && !table.rows.failed;
    isa_buffer_free(&table.rows);
    return has_memory;
}

static void print_headline(const char *const paths[SIDES], json_t *totals, FILE *stream) {
    double old = count_of(entry_of(totals, "cycles", BEFORE));
    double new = count_of(entry_of(totals, "cycles", AFTER));
    style_print(stream, STYLE_BOLD, "%s against %s: ", paths[AFTER], paths[BEFORE]);
    if (old == new)
        fprintf(stream, "the same cycles\n");
    else
        fprintf(stream, "%.3fx the cycles\n", new / old);
}

static bool has_key(json_t *const runs[SIDES], const char *key) {
    return json_object_get(json_array_get(runs[BEFORE], 0), key) &&
           json_object_get(json_array_get(runs[AFTER], 0), key);
}

static bool print_comparison(const char *const paths[SIDES], json_t *const runs[SIDES],
                             FILE *stream) {
    struct comparison all = {json_object(), json_object(), json_object(),
                             json_object(), json_object(), json_object()};
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < json_array_size(runs[side]); i++)
            add_launch(&all, side, json_array_get(runs[side], i));
    print_headline(paths, all.totals, stream);
    bool printed =
        (!has_key(runs, "machine") ||
         print_rows(all.machine, "Machine", "", CHANGED_IN_ORDER, stream)) &&
        print_rows(all.totals, "Total", "limited by", ALL_IN_ORDER, stream) &&
        print_rows(all.categories, "Category", "", BY_CHANGE, stream) &&
        (json_object_size(all.kernels) < 2 ||
         print_rows(all.kernels, "Kernel", "limited by", ALL_IN_ORDER, stream)) &&
        print_rows(all.regions, "Region", "limited by", ALL_IN_ORDER, stream) &&
        (!has_key(runs, "files") || print_rows(all.lines, "Line", "at", TOP_LINES, stream));
    json_t *tables[] = {all.totals,  all.categories, all.kernels,
                        all.regions, all.lines,      all.machine};
    for (size_t i = 0; i < ISA_COUNT(tables); i++)
        json_decref(tables[i]);
    return printed;
}

bool profile_compare(const char *before, const char *after, FILE *stream, epu_error *error) {
    json_t *runs[SIDES] = {read_launches(before, error)};
    runs[AFTER] = runs[BEFORE] ? read_launches(after, error) : NULL;
    bool compared =
        runs[AFTER] &&
        (print_comparison((const char *[]){before, after}, runs, stream) || fail_no_memory(error));
    json_decref(runs[BEFORE]);
    json_decref(runs[AFTER]);
    return compared;
}
