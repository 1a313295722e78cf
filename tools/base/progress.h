// One line on standard error that says how a long job is going and how long it has taken. A thread
// of its own draws it after the first second, and again several times a second.
#ifndef TOOLS_BASE_PROGRESS_H
#define TOOLS_BASE_PROGRESS_H

#include <stddef.h>

// Called on that thread, but never during a pause.
typedef void progress_describer(void *context, char *text, size_t capacity);

// NULL unless standard error is a terminal. The other functions take NULL too.
struct progress *progress_start(progress_describer *describe, void *context);
// Between these two the line is gone, so that whole lines can be printed.
void progress_pause(struct progress *progress);
void progress_resume(struct progress *progress);
// Erases the line and frees it.
void progress_stop(struct progress *progress);

#endif
