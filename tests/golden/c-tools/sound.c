// Correct C that reads padding, spills stale registers and leaves variables unset has no finding.
//! set N=100
//! options --check
//! targets nano perform
//! case optimised
//! case plain
//! options -O0
#include <epu/kernel.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct padded {
    char tag;
    int value;
    short small;
    unsigned low : 3, high : 9;
};
EPU_BUFFER struct padded shared[1024];

__attribute__((noinline)) static void fill(struct padded *p, int i) {
    p->tag = (char)i, p->value = 3 * i, p->small = 1, p->low = i & 7u, p->high = 300;
}
__attribute__((noinline)) static struct padded twice(struct padded p) {
    p.value *= 2;
    return p;
}
__attribute__((noinline)) static int fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

EPU_KERNEL void sound(int N, EPU_OUT(int, out, [N])) {
    pe_for (i, N) {
        struct padded a, b[3];
        int some[8], set;
        char text[16];
        fill(&a, i);
        b[i % 3] = twice(a);
        shared[i] = b[i % 3];
        for (int k = 0; k <= i % 8; k++)
            some[k] = fib(k);
        if (i & 1)
            set = (int)sqrt(i);
        snprintf(text, sizeof text, "%d", i);
        out[i] =
            shared[i].value + shared[i].low + some[i % 8] + (i & 1 ? set : 0) + (int)strlen(text);
    }
}
