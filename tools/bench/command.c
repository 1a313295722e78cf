#include "tools/bench/command.h"

#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

_Noreturn void stop(const char *what) {
    fprintf(stderr, "bench: %s failed\n", what);
    exit(1);
}

void measure(char *const *command, struct cost *best) {
    pid_t child;
    int status;
    struct rusage usage;
    if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) ||
        wait4(child, &status, 0, &usage) < 0 || status)
        stop(command[0]);
    struct timeval total = {usage.ru_utime.tv_sec + usage.ru_stime.tv_sec,
                            usage.ru_utime.tv_usec + usage.ru_stime.tv_usec};
    best->seconds = fmin(best->seconds, (double)total.tv_sec + (double)total.tv_usec / 1e6);
    best->mebibytes = fmin(best->mebibytes, (double)usage.ru_maxrss / 1024);
}
