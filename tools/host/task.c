// The progress of a host program's own task, on the same line that shows a long launch.
#include "tools/base/style.h"
#include "tools/host/host.h"

#include <epu_cli.h>

static void describe_task(void *context, char *text, size_t capacity) {
    static const char bar[] = "#########################";
    const struct host_task *task = context;
    int percent = task->percent;
    snprintf(text, capacity, "%-8s [%-25.*s] %3d%%", task->label, percent / 4, bar, percent);
}

static int percent_of(uint64_t done, uint64_t total) {
    return done < total ? (int)(100.0L * (long double)done / (long double)total) : 100;
}

void host_end_task(epu_host *host) {
    progress_stop(host->progress);
    host->progress = NULL;
    host->task.label = NULL;
    host->task.percent = 0;
}

void epu_cli_show_progress(epu_host *host, const char *label, uint64_t done, uint64_t total) {
    bool is_new = !host->task.label;
    host->task.label = label;
    host->task.percent = percent_of(done, total);
    if (done >= total)
        host_end_task(host);
    else if (is_new && !host->options.debug) // it would be drawn over the prompt
        host->progress = progress_start(describe_task, &host->task);
}

void epu_cli_log_progress(epu_host *host, const char *label, uint64_t done, uint64_t total) {
    int percent = percent_of(done, total);
    if (!style_is_terminal(stderr) && percent / 25 > host->task.percent / 25)
        fprintf(stderr, "%-8s %d%%\n", label, percent);
    epu_cli_show_progress(host, label, done, total);
}
