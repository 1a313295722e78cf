// Measures the C compiler from source to binary, and how its time grows with the source.
// Each command counts the least CPU time of a few runs.
//
// Usage: bench-cc EPU SCRATCH_FOLDER
#include "tools/bench/command.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

enum { ROUNDS = 5, LINES_IN_A_STAGE = 10 };

// A stage of a kernel, with divergent branches and a loop. It takes its number five times.
static const char STAGE[] = "    pe_for(i, N) {\n"
                            "        int value = x[i] * %d + y[i], steps = 0;\n"
                            "        if (value > limit)\n"
                            "            value = table[(value + %d) & 255];\n"
                            "        while (value > %d + 9 && steps < limit) {\n"
                            "            value = value & 1 ? value / 3 : (value >> 1) + %d %% 3;\n"
                            "            steps++;\n"
                            "        }\n"
                            "        y[i] = (value + steps) ^ %d;\n"
                            "    }\n";

static void write_kernel(const char *path, int lines) {
    FILE *file = fopen(path, "we");
    if (!file)
        stop(path);
    fputs("#include <epu/kernel.h>\n"
          "EPU_KERNEL void k(int N, int limit, EPU_IN(int, x, [N]), EPU_IN(int, table, [256]),\n"
          "                  EPU_INOUT(int, y, [N])) {\n",
          file);
    for (int stage = 1; stage <= lines / LINES_IN_A_STAGE; stage++)
        fprintf(file, STAGE, stage, stage, stage, stage, stage);
    fputs("}\n", file);
    if (fclose(file))
        stop(path);
}

static double report(char **argv, const char *title, char *source, double tenth) {
    char output[PATH_MAX];
    struct cost cost = {INFINITY, INFINITY};
    snprintf(output, sizeof output, "%s/compiled.epu", argv[2]);
    for (int round = 0; round < ROUNDS; round++)
        measure((char *[]){argv[1], "cc", "-w", source, "-o", output, NULL}, &cost);
    printf("  %-26s %5.2f s %4.0f MiB", title, cost.seconds, cost.mebibytes);
    printf(tenth > 0 ? " %14.1fx\n" : "\n", tenth > 0 ? cost.seconds / tenth : 0);
    return cost.seconds;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: bench-cc EPU SCRATCH_FOLDER\n", stderr);
        return 2;
    }
    printf("  %-26s %16s %15s\n", "C compiler, by CPU time", "", "over a tenth");
    report(argv, "attention.cpp", "kernels/attention/attention.cpp", 0);
    double seconds = 0;
    for (int lines = 100; lines <= 10000; lines *= 10) {
        char source[PATH_MAX], title[32];
        snprintf(source, sizeof source, "%s/large.c", argv[2]);
        snprintf(title, sizeof title, "One kernel of %d lines", lines);
        write_kernel(source, lines);
        seconds = report(argv, title, source, seconds);
    }
    return 0;
}
