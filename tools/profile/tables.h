// The profile as tables of text, which --profile prints and --report sets in HTML.
#ifndef TOOLS_PROFILE_TABLES_H
#define TOOLS_PROFILE_TABLES_H

#include "tools/profile/totals.h"
#include "tools/source/sources.h"

enum { TABLE_MAX_COLUMNS = 8, CELL_BYTES = 256 };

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
    // A letter for each column: l and r align text, b is the bar, p the place, and c is code.
    const char *columns;
    const char *headings[TABLE_MAX_COLUMNS]; // the first is the table's title
    struct isa_buffer rows;
    struct cell note;
};

enum table_name {
    TABLE_CYCLES,
    TABLE_KERNELS,
    TABLE_REGIONS,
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

// How near each region comes to the time that its products or its transfers alone need.
struct table rooflines_table(const struct profile *profile);

struct cell cell_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct cell percent_cell(uint64_t part, uint64_t whole);
// Such as "load 95% (line 12)".
struct cell line_stall_cell(const struct line_total *line);
struct cell active_pes_cell(const struct profile *profile, const struct cost *cost);

struct cell profile_title(const struct profile *profile);    // "blur, 3 launches on 4 nano cores"
struct cell profile_headline(const struct profile *profile); // cycles, time and instructions

#endif
