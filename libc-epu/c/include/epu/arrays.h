// libc-epu's routines on arrays in OCM. All the PEs share the work of one call, so its arguments
// must be the same in every PE that is on, and cannot point to locals.
#ifndef EPU_ARRAYS_H
#define EPU_ARRAYS_H

#include <epu/base.h>

#ifdef __cplusplus
extern "C" {
#endif

// The two may overlap if `to` is lower.
void epu_copy(void *to, const void *from, int bytes) EPU_ASSEMBLY(epu_copy, ":sss");
void epu_fill(void *to, int byte, int bytes) EPU_ASSEMBLY(epu_fill, ":sss");
void epu_fill32(void *to, int32_t word, int words) EPU_ASSEMBLY(epu_fill32, ":sss");

int32_t epu_sum(const int32_t *from, int words) EPU_ASSEMBLY(epu_sum, "s:ss");
int32_t epu_min(const int32_t *from, int words) EPU_ASSEMBLY(epu_min, "s:ss");
int32_t epu_max(const int32_t *from, int words) EPU_ASSEMBLY(epu_max, "s:ss");
void epu_prefix_sum(int32_t *to, const int32_t *from, int words)
    EPU_ASSEMBLY(epu_prefix_sum, ":sss");

int32_t epu_dot_i8(const int8_t *a, const int8_t *b, int count) EPU_ASSEMBLY(epu_dot_i8, "s:sss");
int32_t epu_dot_i16(const int16_t *a, const int16_t *b, int count)
    EPU_ASSEMBLY(epu_dot_i16, "s:sss");
int32_t epu_dot_i32(const int32_t *a, const int32_t *b, int count)
    EPU_ASSEMBLY(epu_dot_i32, "s:sss");
void epu_requantise(int8_t *to, const int32_t *from, int words, int32_t multiplier, int shift,
                    int32_t zero) EPU_ASSEMBLY(epu_requantise, ":ssssss");

void epu_transpose8(void *to, const void *from, int rows, int columns)
    EPU_ASSEMBLY(epu_transpose8, ":ssss");
void epu_transpose16(void *to, const void *from, int rows, int columns)
    EPU_ASSEMBLY(epu_transpose16, ":ssss");
void epu_transpose32(void *to, const void *from, int rows, int columns)
    EPU_ASSEMBLY(epu_transpose32, ":ssss");

// The value of the PE whose row and column are this one's exchanged. `scratch` has pe_count()
// words.
EPU_INTRINSIC int32_t pe_transpose(int32_t value, int32_t *scratch) {
    int32_t mirrored;
    __asm__ volatile(".include \"array.inc\"\n array_transpose %v0, %v1, %s2"
                     : "=r"(mirrored)
                     : "r"(value), "r"(scratch)
                     : "memory");
    return mirrored;
}

// The index of the first greatest, or -1 if there are none.
int epu_argmax(const int32_t *from, int words) EPU_ASSEMBLY(epu_argmax, "s:ss");
// The k greatest, greatest first, and where they are. Returns k, or `words` if that is less.
int epu_top_k(int32_t *values, int32_t *indices, const int32_t *from, int words, int k)
    EPU_ASSEMBLY(epu_top_k, "s:sssss");
// Least first. Values move with their keys, and order those that are equal.
void epu_sort(int32_t *keys, int words) EPU_ASSEMBLY(epu_sort, ":ss");
void epu_sort_pairs(int32_t *keys, int32_t *values, int words) EPU_ASSEMBLY(epu_sort_pairs, ":sss");

// The heap as an arena: one block for all the PEs. epu_alloc traps if it does not fit, and
// epu_release frees a block and all that came after it, so it must not be mixed with malloc.
void *epu_alloc(size_t bytes, size_t alignment) EPU_ASSEMBLY(epu_alloc, "s:ss");
void epu_release(void *block) EPU_ASSEMBLY(epu_release, ":s");
size_t epu_available(void) EPU_ASSEMBLY(epu_available, "s:");

#ifdef __cplusplus
}
#endif

#endif
