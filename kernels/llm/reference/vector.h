// The C model of floats.inc, sigmoid.inc and vector.inc. FP32 numbers are held as their bits.
#ifndef KERNELS_LLM_REFERENCE_VECTOR_H
#define KERNELS_LLM_REFERENCE_VECTOR_H

#include "kernels/llm/model/model.h"

struct llm_vector {
    uint32_t length;
    int32_t fraction;
    int32_t values[LLM_MAX_WIDTH];
};

enum { LLM_LEAST_BITS = -30, LLM_MOST_BITS = 100 };

// value / 2^fraction as FP32.
uint32_t llm_to_float(int32_t value, int32_t fraction);
// The same for the value made odd, with any fraction from LLM_LEAST_BITS to LLM_MOST_BITS.
uint32_t llm_odd_to_float(int32_t value, int32_t fraction);
// An FP32 number with that many fraction bits, saturating.
int32_t llm_to_fixed(uint32_t number, int32_t fraction);
uint32_t llm_add_floats(uint32_t a, uint32_t b);
// gate * sigmoid(gate) * up as FP32, from two totals with that many fraction bits.
uint32_t llm_swiglu(int32_t gate, int32_t up, int32_t fraction);

// `stored` is a word of fraction bits and then the elements.
void llm_load_floats(struct llm_vector *vector, const uint32_t *numbers, uint32_t length);
void llm_add_vector(struct llm_vector *vector, const int32_t *stored);
void llm_multiply_vector(struct llm_vector *vector, const int32_t *stored);
void llm_rms_norm(struct llm_vector *vector, struct llm_epsilon epsilon, const int32_t *gain);
void llm_rotate(struct llm_vector *vector, const int32_t *frequencies, uint32_t position);
// These two return the fraction bits. The first is for a vector that llm_load_floats has just made.
int32_t llm_store_floats_as_int16(const struct llm_vector *vector, int16_t *values);
int32_t llm_store_int16(const struct llm_vector *vector, int16_t *values);
// Returns what one step is worth, times 2^power, as fx31.
int32_t llm_store_int8(const struct llm_vector *vector, int8_t *values, int32_t power);

#endif
