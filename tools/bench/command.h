// Times a command, with the programs that it starts.
#ifndef TOOLS_BENCH_COMMAND_H
#define TOOLS_BENCH_COMMAND_H

struct cost {
    double seconds, mebibytes;
};

// Ends the benchmark.
_Noreturn void stop(const char *what);
// Runs it once, and keeps the least CPU time and memory in `best`.
void measure(char *const *command, struct cost *best);

#endif
