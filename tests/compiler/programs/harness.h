// Include this last, after defining CASES(X). Each case is `uint32_t name(uint32_t x)`. As a kernel
// every PE gives it another x, and as a plain program one loop gives it them all.
#include <stdint.h>

enum { INPUTS = 64 };

#ifdef AS_KERNEL
#include <epu/kernel.h>

#define COUNT_CASE(name) +1
#define RUN_CASE(name) results[row++][pe_index()] = name((uint32_t)pe_index());

enum { ROWS = 0 CASES(COUNT_CASE) };

EPU_KERNEL void cases(EPU_OUT(uint32_t, results, [ROWS][INPUTS])) {
    int row = 0;
    CASES(RUN_CASE)
}
#else
#include <stdio.h>

#define RUN_CASE(name)                                                                             \
    for (uint32_t x = 0; x < INPUTS; x++)                                                          \
        printf(#name " %u\n", (unsigned)name(x));

int main(void) {
    CASES(RUN_CASE)
    return 0;
}
#endif
