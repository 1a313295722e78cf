// The arithmetic of <stdlib.h> and <inttypes.h>.
#include <inttypes.h>
#include <stdlib.h>

#define ARITHMETIC(type, magnitude, division)                                                      \
    type magnitude(type x) {                                                                       \
        return x < 0 ? -x : x;                                                                     \
    }                                                                                              \
    division##_t division(type a, type b) {                                                        \
        type quotient = a / b;                                                                     \
        return (division##_t){quotient, a - quotient * b};                                         \
    }

ARITHMETIC(int, abs, div)
ARITHMETIC(long, labs, ldiv)
ARITHMETIC(long long, llabs, lldiv)
ARITHMETIC(intmax_t, imaxabs, imaxdiv)

// The seed less 1, so that a cleared LRM starts as srand(1) does. The library's state is never
// static, since each separately compiled part would then have its own.
_Thread_local uint32_t __epu_random_state;

void srand(unsigned seed) {
    __epu_random_state = seed - 1;
}

// A counter, hashed so that the nearby seeds of neighbouring PEs give unrelated sequences.
int rand(void) {
    uint32_t mixed = __epu_random_state += 0x9e3779b9U;
    mixed = (mixed ^ mixed >> 16) * 0x85ebca6bU;
    mixed = (mixed ^ mixed >> 13) * 0xc2b2ae35U;
    return (int)((mixed ^ mixed >> 16) >> 1);
}
