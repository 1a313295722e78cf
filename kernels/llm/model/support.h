// Small things that every part of epu-llm needs: rounding, random numbers and allocation.
#ifndef KERNELS_LLM_MODEL_SUPPORT_H
#define KERNELS_LLM_MODEL_SUPPORT_H

#include <epu_host.h>

#define LLM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LLM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LLM_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uint32_t llm_divide_up(uint32_t value, uint32_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline uint32_t llm_round_up(uint32_t value, uint32_t multiple) {
    return llm_divide_up(value, multiple) * multiple;
}

// Zeroed memory, or NULL with the error set.
void *llm_allocate(size_t count, size_t size, epu_error *error);

#endif
