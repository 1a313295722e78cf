// The steps that each start value from 1 to N takes to reach 1.
#include <epu/kernel.h>

EPU_KERNEL void collatz(int N, EPU_OUT(int32_t, steps, [N])) {
    pe_for (i, N) {
        int count = 0;
        for (unsigned n = i + 1; n != 1; count++)
            n = n % 2 ? 3 * n + 1 : n / 2;
        steps[i] = count;
    }
}
