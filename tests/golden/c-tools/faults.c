// Each planted fault of one PE is reported at its line. faults.test plants them.
#include <epu/kernel.h>
EPU_BUFFER int table[64];
static inline int at(const int *from, int i) {
    return from[i];
}
__attribute__((noinline)) static int local(int n, int k) {
    int some[8];
    for (int i = 0; i < n; i++)
        some[i] = i * n;
    return some[k];
}
EPU_KERNEL void faults(int fault, EPU_OUT(int, out, [64])) {
    int pe = pe_index();
    if (fault != 1 || pe != 9)
        table[pe] = pe;
    pe_sync();
    int sum = local(8, pe % 8);
    sum += at(table, fault == 3 && pe == 5 ? 64 : fault == 4 && pe == 7 ? 1 << 24 : pe);
    out[pe] = sum + local(fault == 2 && pe == 12 ? 4 : 8, pe % 8);
}
