#include "tools/base/progress.h"

#include "tools/base/style.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { TICKS_PER_SECOND = 5, NANOSECONDS = 1000000000, USUAL_COLUMNS = 80 };

struct progress {
    progress_describer *describe;
    void *context;
    pthread_t thread;
    pthread_mutex_t lock; // guards the rest, and the terminal
    pthread_cond_t stopped;
    bool is_stopped, is_shown;
};

// A line that wrapped could not be replaced, and a job in the background must leave the prompt be.
static void draw(struct progress *progress, long seconds) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground >= 0 && foreground != getpgrp())
        return;
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    char text[128], line[sizeof text + 32];
    progress->describe(progress->context, text, sizeof text);
    snprintf(line, sizeof line, "[%ld:%02ld] %s", seconds / 60, seconds % 60, text);
    fprintf(stderr, "\r%.*s\033[K", (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1, line);
    progress->is_shown = true;
}

static void *keep_drawing(void *context) {
    struct progress *progress = context;
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    pthread_mutex_lock(&progress->lock);
    while (!progress->is_stopped) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        long seconds = now.tv_sec - start.tv_sec - (now.tv_nsec < start.tv_nsec);
        if (seconds > 0)
            draw(progress, seconds);
        long next = now.tv_nsec + NANOSECONDS / TICKS_PER_SECOND;
        struct timespec due = {now.tv_sec + next / NANOSECONDS, next % NANOSECONDS};
        pthread_cond_clockwait(&progress->stopped, &progress->lock, CLOCK_MONOTONIC, &due);
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

struct progress *progress_start(progress_describer *describe, void *context) {
    struct progress *progress = style_is_terminal(stderr) ? malloc(sizeof *progress) : NULL;
    if (!progress)
        return NULL;
    *progress = (struct progress){.describe = describe,
                                  .context = context,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .stopped = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&progress->thread, NULL, keep_drawing, progress) == 0)
        return progress;
    free(progress);
    return NULL;
}

void progress_pause(struct progress *progress) {
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}

void progress_resume(struct progress *progress) {
    if (progress)
        pthread_mutex_unlock(&progress->lock);
}

void progress_stop(struct progress *progress) {
    if (!progress)
        return;
    progress_pause(progress);
    progress->is_stopped = true;
    pthread_cond_signal(&progress->stopped);
    progress_resume(progress);
    pthread_join(progress->thread, NULL);
    free(progress);
}
