#include "kernels/common/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int shown_percent = -1; // between tasks

double cli_seconds(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool cli_has_terminal(void) {
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") != 0 && isatty(STDERR_FILENO);
}

// Both forms leave the cursor at the start of a line, for any message that comes in between.
void cli_show_progress(const char *label, uint64_t done, uint64_t total) {
    static const char bar[] = "#########################";
    int percent = (int)(100 * done / total);
    if (percent == shown_percent)
        return;
    if (cli_has_terminal())
        fprintf(stderr, "%-8s [%-25.*s] %3d%%\r", label, percent / 4, bar, percent);
    else if (percent / 25 > shown_percent / 25)
        fprintf(stderr, "%-8s %d%%\n", label, percent);
    shown_percent = percent;
    if (done == total)
        cli_end_progress();
}

void cli_end_progress(void) {
    if (shown_percent >= 0 && cli_has_terminal())
        fputs("\033[K", stderr);
    shown_percent = -1;
}
