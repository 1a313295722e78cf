// Sharing work among the cores, and passing data between them.
//
// Cores meet only in DDR, so these take a scratch tensor with a row for each core that holds what
// one core gives. Every core must make the same call, which waits at barriers. Arrays are in OCM,
// and all arguments are the same in every PE that is on.
//
//     EPU_KERNEL void total(..., EPU_SCRATCH(int32_t, meeting, [core_count()][1])) {
//         int32_t all = core_sum(own, meeting);
#ifndef EPU_CORES_H
#define EPU_CORES_H

#include <epu/base.h>
#include <epu/dma.h>

typedef struct epu_share {
    int first, count;
} epu_share;

// This core's even share of `total` items.
EPU_INTRINSIC epu_share core_share(int total) {
    epu_share share;
    __asm__(".include \"integer.inc\"\n core_share %s0, %s1, %s2"
            : "=r"(share.first), "=r"(share.count)
            : "r"(total));
    return share;
}

EPU_EXTERN void epu_cores_gather(void *to, const void *from, int bytes, int buffer, uint32_t offset)
    EPU_ASSEMBLY(epu_cores_gather, ":sssss");
EPU_EXTERN void epu_cores_exchange(void *to, const void *from, int bytes, int core, int buffer,
                                   uint32_t offset) EPU_ASSEMBLY(epu_cores_exchange, ":ssssss");

// Each core gives `bytes` bytes, and gets those of all the cores in order. The arrays may overlap.
EPU_INTRINSIC void core_gather(void *to, const void *from, int bytes, void *scratch) {
    epu_cores_gather(to, from, bytes, epu_buffer(scratch), epu_offset(scratch));
}

// Each core gives `bytes` bytes, and gets those of the core that it names, if there is one.
EPU_INTRINSIC void core_exchange(void *to, const void *from, int bytes, int core, void *scratch) {
    epu_cores_exchange(to, from, bytes, core, epu_buffer(scratch), epu_offset(scratch));
}

// core_sum(value, scratch) is the sum of the cores' values, and core_sum_each(array, words,
// scratch) replaces each element by its sum. The same for min and max, which are signed.
#define EPU_ACROSS_CORES_(name)                                                                    \
    EPU_EXTERN void epu_cores_##name(int32_t *array, int words, int buffer, uint32_t offset)       \
        EPU_ASSEMBLY(epu_cores_##name, ":ssss");                                                   \
    EPU_INTRINSIC void core_##name##_each(int32_t *array, int words, void *scratch) {              \
        epu_cores_##name(array, words, epu_buffer(scratch), epu_offset(scratch));                  \
    }                                                                                              \
    EPU_INTRINSIC int32_t core_##name(int32_t value, void *scratch) {                              \
        EPU_BUFFER int32_t word;                                                                   \
        word = value;                                                                              \
        core_##name##_each(&word, 1, scratch);                                                     \
        return word;                                                                               \
    }

EPU_ACROSS_CORES_(sum)
EPU_ACROSS_CORES_(min)
EPU_ACROSS_CORES_(max)

#endif
