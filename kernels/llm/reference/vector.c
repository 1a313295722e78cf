#include "kernels/llm/reference/vector.h"

#include "libc-epu/model.h"

#include <math.h>
#include <stdlib.h>

enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127, SIGMOID_STEPS = 256, SIGMOID_BITS = 27 };

// magnitude x 2^power, to nearest even. The result is below 2^63.
static uint64_t scale_to_even(uint64_t magnitude, int32_t power) {
    if (power >= 0)
        return magnitude << power;
    int32_t shift = LLM_MIN(-power, 40);
    return (magnitude + (1ull << (shift - 1)) - 1 + (magnitude >> shift & 1)) >> shift;
}

static int32_t shift_down(int32_t value, int32_t bits) {
    return value >> LLM_MIN(bits, 31);
}

static int32_t round_off(int32_t value, int32_t bits) {
    return bits < 32 ? (int32_t)((2 * (int64_t)value + (1ll << bits)) >> (bits + 1)) : 0;
}

static int32_t leading_zeros(int32_t value) {
    return value ? __builtin_clz((uint32_t)value) : 32;
}

static int32_t shift_up(int32_t value, int32_t bits) {
    return (int32_t)((uint32_t)value << bits);
}

static int32_t times_two_to(int32_t value, int32_t power) {
    if (power < 0)
        return shift_down(value, -power);
    return fx_clamp(value * (1ll << LLM_MIN(power, 31)), INT32_MIN, INT32_MAX);
}

uint32_t llm_to_float(int32_t value, int32_t fraction) {
    if (!value)
        return 0;
    uint64_t magnitude = (uint64_t)llabs(value);
    int32_t top = 63 - __builtin_clzll(magnitude);
    uint32_t exponent = (uint32_t)(EXPONENT_BIAS + top - fraction);
    // The mantissa's leading one adds to the exponent, and so does a carry out of its rounding.
    uint32_t mantissa = (uint32_t)scale_to_even(magnitude, MANTISSA_BITS - top);
    return (uint32_t)(value < 0) << 31 | (((exponent - 1) << MANTISSA_BITS) + mantissa);
}

uint32_t llm_odd_to_float(int32_t value, int32_t fraction) {
    return llm_to_float(value | 1, fraction);
}

static int32_t exponent_of(uint32_t number) {
    return (int32_t)(number >> MANTISSA_BITS & 0xff) - EXPONENT_BIAS;
}

int32_t llm_to_fixed(uint32_t number, int32_t fraction) {
    uint32_t one = 1u << MANTISSA_BITS;
    int32_t power = LLM_MIN(exponent_of(number) - MANTISSA_BITS + fraction, 32);
    int64_t magnitude = (int64_t)scale_to_even(one + number % one, power);
    return fx_clamp(number >> 31 ? -magnitude : magnitude, INT32_MIN, INT32_MAX);
}

// The fraction bits that give an FP32 number 30 bits in all.
static int32_t fraction_for(uint32_t number) {
    return fx_clamp(29 - exponent_of(number), 0, LLM_MAX_FRACTION);
}

uint32_t llm_add_floats(uint32_t a, uint32_t b) {
    int32_t bits = fraction_for(LLM_MAX(a & INT32_MAX, b & INT32_MAX));
    uint32_t sum = (uint32_t)llm_to_fixed(a, bits) + (uint32_t)llm_to_fixed(b, bits);
    return llm_to_float((int32_t)sum, bits);
}

static int32_t sigmoid_entry(uint32_t index) {
    return (int32_t)lround(ldexp(1 / (1 + exp(16 - index / 8.0)), 30));
}

static int32_t look_up_sigmoid(int32_t x) {
    uint32_t place = LLM_MIN((uint32_t)x ^ 1u << 31, ((SIGMOID_STEPS - 1u) << 24) - 1);
    int32_t below = sigmoid_entry(place >> 24), above = sigmoid_entry((place >> 24) + 1);
    return below + fx_multiply(above - below, (int32_t)(place & 0xffffff), 24);
}

uint32_t llm_swiglu(int32_t gate, int32_t up, int32_t fraction) {
    int32_t sigmoid = look_up_sigmoid(llm_to_fixed(llm_odd_to_float(gate, fraction), SIGMOID_BITS));
    int32_t room = leading_zeros(abs(gate)) - 1;
    int32_t product = fx_multiply(fx_multiply(shift_up(gate, room), sigmoid, 30), up, 31);
    return llm_odd_to_float(product, LLM_MIN(2 * fraction + room - 31, LLM_MOST_BITS));
}

static int32_t find_peak(const struct llm_vector *vector) {
    int32_t peak = 0;
    for (uint32_t i = 0; i < vector->length; i++)
        peak = LLM_MAX(peak, abs(vector->values[i]));
    return peak;
}

void llm_load_floats(struct llm_vector *vector, const uint32_t *numbers, uint32_t length) {
    uint32_t peak = 0;
    for (uint32_t i = 0; i < length; i++)
        peak = LLM_MAX(peak, numbers[i] & INT32_MAX);
    vector->length = length;
    vector->fraction = fraction_for(peak);
    for (uint32_t i = 0; i < length; i++)
        vector->values[i] = llm_to_fixed(numbers[i], vector->fraction);
}

void llm_add_vector(struct llm_vector *vector, const int32_t *stored) {
    int32_t common = LLM_MIN(vector->fraction, stored[0]) - 1;
    for (uint32_t i = 0; i < vector->length; i++)
        vector->values[i] = round_off(vector->values[i], vector->fraction - common) +
                            round_off(stored[1 + i], stored[0] - common);
    vector->fraction = common;
}

void llm_multiply_vector(struct llm_vector *vector, const int32_t *stored) {
    for (uint32_t i = 0; i < vector->length; i++)
        vector->values[i] = fx_multiply(vector->values[i], stored[1 + i], 30);
    vector->fraction += stored[0] - 30;
}

void llm_rms_norm(struct llm_vector *vector, struct llm_epsilon epsilon, const int32_t *gain) {
    int32_t excess = LLM_MAX(vector->fraction - epsilon.finest, 0);
    int64_t squares = 0;
    for (uint32_t i = 0; i < vector->length; i++) {
        int64_t element = round_off(vector->values[i], 15 + excess);
        squares += element * element;
    }
    int32_t mean = (int32_t)((squares >> 15 << 13) / LLM_MAX(vector->length, 1));
    mean += round_off(epsilon.value, 2 * LLM_MAX(epsilon.finest - vector->fraction, 0));
    mean = LLM_MAX(mean, 1);
    int32_t shift = (leading_zeros(mean) - 2) & ~1;
    int32_t inverse = fx_rsqrt(mean << shift >> 12);
    for (uint32_t i = 0; i < vector->length; i++)
        vector->values[i] = fx_multiply(vector->values[i], inverse, 16);
    vector->fraction = 30 - shift / 2 + excess;
    llm_multiply_vector(vector, gain);
}

void llm_rotate(struct llm_vector *vector, const int32_t *frequencies, uint32_t position) {
    uint32_t half = vector->length / 2;
    for (uint32_t i = 0; i < half; i++) {
        uint32_t angle = (uint32_t)frequencies[half + i] * position;
        int32_t cosine = fx_cos_turns(angle), sine = fx_sin_turns(angle);
        int32_t x = vector->values[i], y = vector->values[half + i];
        vector->values[i] = fx_multiply(x, cosine, 17) - fx_multiply(y, sine, 17);
        vector->values[half + i] = fx_multiply(y, cosine, 17) + fx_multiply(x, sine, 17);
    }
    vector->fraction--;
}

static int16_t narrow(int32_t value, int32_t bits) {
    return (int16_t)fx_clamp(round_off(value, bits), INT16_MIN, INT16_MAX);
}

int32_t llm_store_floats_as_int16(const struct llm_vector *vector, int16_t *values) {
    for (uint32_t i = 0; i < vector->length; i++)
        values[i] = narrow(vector->values[i], 15);
    return vector->fraction - 15;
}

int32_t llm_store_int16(const struct llm_vector *vector, int16_t *values) {
    int32_t room = leading_zeros(find_peak(vector)) - 1;
    for (uint32_t i = 0; i < vector->length; i++)
        values[i] = narrow(shift_up(vector->values[i], room), 16);
    return vector->fraction + room - 16;
}

int32_t llm_store_int8(const struct llm_vector *vector, int8_t *values, int32_t power) {
    int32_t room = leading_zeros(find_peak(vector)) - 1;
    int32_t peak = (shift_up(find_peak(vector), room) >> 16) + 1, inverse = (INT8_MAX << 23) / peak;
    for (uint32_t i = 0; i < vector->length; i++)
        values[i] =
            (int8_t)round_off(fx_multiply(shift_up(vector->values[i], room), inverse, 17), 22);
    return times_two_to(peak * ((1 << 22) / INT8_MAX), power + 25 - vector->fraction - room);
}
