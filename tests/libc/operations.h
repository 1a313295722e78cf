// Applies one of OPERATIONS, which the test defines, to each pair of operands: on the PEs, or on
// the scalar unit.
#include <epu/fx.h>
#include <epu/kernel.h>
#include <math.h>

typedef float f32;
typedef double f64;
typedef uint32_t u32;
typedef uint64_t u64;

union number {
    u64 as_u64;
    u32 words[2], as_u32;
    f32 as_f32;
    f64 as_f64;
};

#define X(index, result, type, value)                                                              \
    case index: {                                                                                  \
        type a = first.as_##type, b = second.as_##type;                                            \
        (void)b;                                                                                   \
        y.as_##result = (result)(value);                                                           \
        break;                                                                                     \
    }

EPU_INLINE void apply(int operation, int count, uint32_t (*words)[count], int i) {
    union number first = {.words = {words[0][i], words[1][i]}};
    union number second = {.words = {words[2][i], words[3][i]}}, y = {0};
    switch (operation) { OPERATIONS }
    words[0][i] = y.words[0];
    words[1][i] = y.words[1];
}

EPU_KERNEL void operations(int COUNT, EPU_INOUT(uint32_t, words, [4][COUNT]), int operation) {
#ifdef UNIFORM
    for (int i = 0; i < COUNT; i++)
#else
    pe_for (i, COUNT)
#endif
        apply(operation, COUNT, words, i);
}
