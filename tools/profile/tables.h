// The profile as tables of text, which --profile prints and --report sets in HTML.
#ifndef TOOLS_PROFILE_TABLES_H
#define TOOLS_PROFILE_TABLES_H

#include "tools/profile/totals.h"
#include "tools/source/sources.h"

enum { TABLE_MAX_COLUMNS = 10, CELL_BYTES = 256 };

struct cell {
    char text[CELL_BYTES];
};

struct row {
    struct cell cells[TABLE_MAX_COLUMNS];
    double bar; // from 0 to 1
    enum activity activity;
    struct line_number place; // that the row is about
};

struct table {
    // A letter for each column: l and r align text, b is the bar, p the place, c is code, and
    // w is prose, which wraps and must come last.
    const char *columns;
    const char *headings[TABLE_MAX_COLUMNS]; // the first is the table's title
    struct isa_buffer rows;
    struct cell note;
};

enum table_name {
    TABLE_CYCLES,
    TABLE_KERNELS,
    TABLE_REGIONS,
    TABLE_LIMITS,
    TABLE_ADVICE,
    TABLE_ROOFLINES,
    TABLE_LINES,
    TABLE_MACROS,
    TABLE_CORES,
    TABLE_USE,
    TABLE_TRAFFIC,
    TABLE_BUFFERS,
    TABLES
};

// A table with nothing to say has no rows. The long ones keep their `limit` heaviest.
void tables_make(const struct profile *profile, struct sources *sources, size_t limit,
                 struct table tables[TABLES]);
void tables_free(struct table tables[TABLES]);

void table_add_row(struct table *table, const struct row *row);
// Sorts the rows from `first` on by their bars, keeps `limit`, and says whether any were dropped.
bool table_rank_rows(struct table *table, size_t first, size_t limit);
void table_print(const struct table *table, FILE *stream);

// What limits each kernel and region, and what to try in the `most` that take longest.
struct table limits_table(const struct profile *profile);
struct table advice_table(const struct profile *profile, size_t most);
// Every figure of the machine, which the report has and --profile does not.
struct table machine_table(const struct profile *profile);
// How near each region comes to the time that its products or its transfers alone need.
struct table rooflines_table(const struct profile *profile);

struct cell cell_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct cell count_cell(uint64_t count);
struct cell indented_cell(const char *name, uint32_t depth);
// "dma_in" is shown as "dma in".
struct cell category_cell(const char *prefix, const char *name);
struct cell percent_cell(uint64_t part, uint64_t whole);
// The line without its comment, and with single spaces.
struct cell code_cell(struct sources *sources, const struct line_total *line);
// Such as "load 95% (line 12)".
struct cell line_stall_cell(const struct line_total *line);
struct cell active_pes_cell(const struct profile *profile, const struct cost *cost);

struct cell profile_title(const struct profile *profile);    // "blur, 3 launches on 4 nano cores"
struct cell profile_headline(const struct profile *profile); // cycles, time and instructions

#endif
