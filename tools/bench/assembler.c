// Measures the assembler beside GNU as for riscv64, on sources that are alike line for line. Ours
// also links and writes debugging information, which the peer is not asked for. The two take turns,
// and each counts its least CPU time.
//
// Usage: bench-asm EPU SCRATCH_FOLDER
#include "tools/bench/command.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { ROUNDS = 5, MILLION = 1000000, LINES_IN_A_BLOCK = 10, INSTRUCTIONS_IN_A_CALL = 10 };

// What differs between the two languages. A block takes its number four times.
struct dialect {
    const char *opening, *closing, *block, *macro, *call;
};

static const struct dialect ours = {
    .opening = ".equ STRIDE, 12\n.kernel big\n.sreg a, b, c, d\n"
               "mov a, 0\nmov b, 0\nmov c, 0\nmov d, 0\n",
    .closing = "halt\n.endkernel\n",
    .block = "block_%d:\n"
             "        add     a, a, (STRIDE * 3 + %d) & 1023   ; advance\n"
             "        xor     b, b, a\n"
             "        ; fold the next word into the sum\n"
             "        ld.i32  c, ocm[a + 4 * STRIDE]\n"
             "        br.lt   c, b, block_%d\n"
             "        shl     d, c, STRIDE / 4 - 1\n"
             "        st.i32  ocm[a + 8], d\n"
             "        sub     b, b, d\n"
             "        br      block_%d\n",
    .macro = ".macro step x, y, amount\n"
             "again:  add     x, x, amount * 2 + 1\n"
             "        xor     y, y, x\n"
             "        shl     c, y, amount\n"
             "        ld.i32  d, ocm[x + 4 * STRIDE]\n"
             "        sub     y, y, c\n"
             "        and     c, d, 255\n"
             "        or      y, y, c\n"
             "        st.i32  ocm[x + 8], y\n"
             "        mul     d, d, y\n"
             "        br.lt   d, x, again\n"
             ".endm\n",
    .call = "step a, b, 3",
};

static const struct dialect peer = {
    .opening = ".equ STRIDE, 12\n.text\nbig:\nli a0, 0\nli a1, 0\nli a2, 0\nli a3, 0\n",
    .closing = "ret\n",
    .block = "block_%d:\n"
             "        addi    a0, a0, (STRIDE * 3 + %d) & 1023   # advance\n"
             "        xor     a1, a1, a0\n"
             "        # fold the next word into the sum\n"
             "        lw      a2, 4 * STRIDE(a0)\n"
             "        blt     a2, a1, block_%d\n"
             "        slli    a3, a2, STRIDE / 4 - 1\n"
             "        sw      a3, 8(a0)\n"
             "        sub     a1, a1, a3\n"
             "        j       block_%d\n",
    .macro = ".macro step x, y, amount\n"
             "1:      addi    \\x, \\x, \\amount * 2 + 1\n"
             "        xor     \\y, \\y, \\x\n"
             "        slli    a2, \\y, \\amount\n"
             "        lw      a3, 4 * STRIDE(\\x)\n"
             "        sub     \\y, \\y, a2\n"
             "        andi    a2, a3, 255\n"
             "        or      \\y, \\y, a2\n"
             "        sw      \\y, 8(\\x)\n"
             "        mul     a3, a3, \\y\n"
             "        blt     a3, \\x, 1b\n"
             ".endm\n",
    .call = "step a0, a1, 3",
};

struct bench {
    char *epu;
    char our_source[PATH_MAX], peer_source[PATH_MAX], output[PATH_MAX];
};

static void generate(const char *path, const struct dialect *dialect, int size, bool expands) {
    FILE *file = fopen(path, "we");
    if (!file)
        stop(path);
    fputs(dialect->opening, file);
    int blocks = expands ? 0 : size / LINES_IN_A_BLOCK;
    for (int i = 0; i < blocks; i++)
        fprintf(file, dialect->block, i, i, i > 3 ? i - 3 : 0, i + 1);
    if (expands)
        fprintf(file, "%s.rept %d\n%s\n.endr\n", dialect->macro, size / INSTRUCTIONS_IN_A_CALL,
                dialect->call);
    fprintf(file, "block_%d:\n%s", blocks, dialect->closing);
    if (fclose(file))
        stop(path);
}

static struct cost compare(struct bench *bench, int size, bool expands, struct cost *theirs) {
    struct cost cost = {INFINITY, INFINITY};
    generate(bench->our_source, &ours, size, expands);
    if (theirs) {
        *theirs = cost;
        generate(bench->peer_source, &peer, size, expands);
    }
    for (int round = 0; round < ROUNDS; round++) {
        measure((char *[]){bench->epu, "as", bench->our_source, "-o", bench->output, NULL}, &cost);
        if (theirs)
            measure(
                (char *[]){"riscv64-linux-gnu-as", bench->peer_source, "-o", bench->output, NULL},
                theirs);
    }
    return cost;
}

static void report(struct bench *bench, const char *title, bool expands) {
    struct cost theirs, tenth = compare(bench, MILLION / 10, expands, NULL);
    struct cost cost = compare(bench, MILLION, expands, &theirs);
    double speed = theirs.seconds / cost.seconds;
    printf("| %s | %.2f s, %.0f MiB | %.2f s, %.0f MiB | %.1fx | %.1fx |\n", title, cost.seconds,
           cost.mebibytes, theirs.seconds, theirs.mebibytes, speed, cost.seconds / tenth.seconds);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: bench-asm EPU SCRATCH_FOLDER\n", stderr);
        return 2;
    }
    struct bench bench = {.epu = argv[1]};
    snprintf(bench.our_source, PATH_MAX, "%s/large.s", argv[2]);
    snprintf(bench.peer_source, PATH_MAX, "%s/large-riscv.s", argv[2]);
    snprintf(bench.output, PATH_MAX, "%s/large.out", argv[2]);
    puts("\n| Input | Ours | GNU as | Speed | Time over that of a tenth of the input |\n"
         "| --- | --- | --- | --- | --- |");
    report(&bench, "1,000,000 lines", false);
    report(&bench, "1,000,000 instructions from macros", true);
    return 0;
}
