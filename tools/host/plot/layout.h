// Decides what a sweep's plot shows: one key along x, one told apart by colour, a panel for each
// combination of the others, and the scales. draw.c turns that into SVG.
#ifndef TOOLS_HOST_PLOT_LAYOUT_H
#define TOOLS_HOST_PLOT_LAYOUT_H

#include "isa/support/pool.h"

#include <epu_host.h>

// One of the different settings that a key has.
struct plot_level {
    const char *setting, *label;
    double number; // NaN if it is not one
    double place;  // along x, from 0 to 1
};

struct plot_key {
    const char *label;
    bool is_numeric; // then its levels are in ascending order
    ISA_VECTOR(struct plot_level) levels;
};

struct plot_point {
    size_t x, series, panel; // the first two are levels
    double value;            // NaN if it failed
};

struct plot {
    const struct epu_sweep_table *table;
    struct isa_pool *pool;
    struct plot_key *keys;
    const struct plot_key *x, *series; // the second may be NULL
    ISA_VECTOR(const char *) panels;   // their captions
    struct plot_point *points;         // by panel, series and x
    bool has_bars, has_failures, is_log_x, is_log_y;
    ISA_VECTOR(double) ticks; // on y, from its bottom to its top
};

// Fills in the rest from `table` and `pool`.
void plot_lay_out(struct plot *plot);
// Text that lasts as long as the pool.
const char *plot_format(struct isa_pool *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Along y, from 0 to 1.
double plot_height_of(const struct plot *plot, double value);

#endif
