// A sweep: the keys that vary, and a point for each combination of their values.
#ifndef TOOLS_CLI_SWEEP_SWEEP_H
#define TOOLS_CLI_SWEEP_SWEEP_H

#include "tools/base/machine.h"
#include "tools/cli/run_request.h"

enum { SWEEP_MAX_KEYS = 16, SWEEP_MAX_POINTS = 100000 };

enum sweep_key_kind { SWEEP_FIGURE, SWEEP_TARGET, SWEEP_MACHINE, SWEEP_ARGUMENT };

struct sweep_key {
    char *name; // owns the values' text too
    enum sweep_key_kind kind;
    const char *argument;        // its name, for that kind
    const char **values;         // as they were typed
    struct machine_layer *files; // for each value, if the kind is SWEEP_MACHINE
    size_t count;
};

struct sweep_point {
    bool is_done;
    char *failure; // NULL if it ran
    epu_stats stats;
};

// Start from {0}.
struct sweep {
    struct sweep_key keys[SWEEP_MAX_KEYS];
    size_t key_count, point_count;
    struct sweep_point *points; // the last key changes fastest
    char *kernel_name;          // NULL until a point has loaded it
};

// ---- grid.c

// Takes KEY=A,B,C.
bool sweep_add_key(struct sweep *sweep, const char *word, epu_error *error);
// Reads the machine files, and makes the points.
bool sweep_prepare(struct sweep *sweep, epu_error *error);
void sweep_free(struct sweep *sweep);

const char *sweep_setting(const struct sweep *sweep, size_t point, const struct sweep_key *key);
// Appends text such as "side=16 cores=2".
void sweep_describe(const struct sweep *sweep, size_t point, struct isa_buffer *text);
// The request's machine, with the point's settings on top.
bool sweep_machine(const struct sweep *sweep, size_t point, struct machine_request request,
                   struct isa_machine *machine, epu_error *error);

// ---- run.c

// A point's failure is its own. This fails for what would stop every point, and for Ctrl-C.
bool sweep_run(struct sweep *sweep, epu_host *host, const struct run_request *request, size_t jobs,
               epu_error *error);

// ---- results.c. The CSV and the table leave out the points that are not done.

// Whether the CSV has that column of counts. The message names the nearest.
bool sweep_has_column(const char *name, epu_error *error);
void sweep_append_csv(const struct sweep *sweep, struct isa_buffer *text);
void sweep_print_table(const struct sweep *sweep, FILE *stream);
// SVG, which the caller frees.
char *sweep_plot(const struct sweep *sweep, const char *column, const char *title,
                 epu_error *error);

#endif
