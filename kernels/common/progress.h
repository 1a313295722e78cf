// How long a host program's task has taken, and how far it has got.
#ifndef KERNELS_COMMON_PROGRESS_H
#define KERNELS_COMMON_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

double cli_seconds(clockid_t clock);

// Whether standard error is a terminal that can redraw a line.
bool cli_has_terminal(void);
// On standard error: a bar on a terminal, and otherwise a line for each quarter.
void cli_show_progress(const char *label, uint64_t done, uint64_t total);
// Clears the bar of a task that did not finish.
void cli_end_progress(void);

#endif
