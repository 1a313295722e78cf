// The C model of vector.inc, function for function. FP32 numbers are held as their bits.
#ifndef KERNELS_LLM_REFERENCE_VECTOR_H
#define KERNELS_LLM_REFERENCE_VECTOR_H

#include "kernels/llm/model/model.h"

struct llm_vector {
    uint32_t length;
    int32_t fraction;
    int32_t values[LLM_MAX_WIDTH];
};

// value / 2^fraction as FP32.
uint32_t llm_to_float(int32_t value, int32_t fraction);
// An FP32 number with that many fraction bits, saturating.
int32_t llm_to_fixed(uint32_t number, int32_t fraction);
// The fraction bits that give an FP32 number 30 bits in all.
int32_t llm_fraction_for(uint32_t number);

// `stored` is a word of fraction bits and then the elements.
void llm_load_floats(struct llm_vector *vector, const uint32_t *numbers, uint32_t length);
void llm_store_vector(const struct llm_vector *vector, int32_t *stored);
void llm_add_vector(struct llm_vector *vector, const int32_t *stored);
void llm_multiply_vector(struct llm_vector *vector, const int32_t *stored);
void llm_rms_norm(struct llm_vector *vector, struct llm_epsilon epsilon, const int32_t *gain);
void llm_rotate(struct llm_vector *vector, const int32_t *frequencies, uint32_t position);
// Returns the fraction bits.
int32_t llm_store_int16(const struct llm_vector *vector, int16_t *values);
// Returns what one step is worth, times 2^power, as fx31.
int32_t llm_store_int8(const struct llm_vector *vector, int8_t *values, int32_t power);

#endif
