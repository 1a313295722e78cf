// A convolution's numbers: the integers of its image, and the fixed point of its results. Both
// follow from peaks, the largest magnitudes, which are kept as the bits of floats.
#ifndef EPU_CONVOLUTION_ROUNDING_H
#define EPU_CONVOLUTION_ROUNDING_H

#include <epu/convolution/transfers.h>

static __attribute__((noinline)) int greatest_word(int at, int count) {
    int greatest = 0;
    for (int i = 0, word; i < count; i++) {
        __asm__ volatile("ld.i32 %s0, ocm[%s1]" : "=r"(word) : "r"(at + 4 * i) : "memory");
        greatest = GREATER(greatest, word);
    }
    return greatest;
}

static __attribute__((noinline)) int measured_peak(int at, int bytes, int pitch, int length,
                                                   int lines) {
    epu_lines_job = (struct epu_lines){at, bytes, pitch, .length = length, .lines = lines};
    pe_sync();
    return pe_max(epu_convolution_lines(&epu_lines_job)) << (bytes == 2 ? 16 : 0);
}

// The exponent that takes a float, given by its bits, to between 2^29 and 2^30.
EPU_INLINE int exponent_for(int bits) {
    return 156 - (bits >> 23);
}

EPU_INLINE int fixed_point(float x, int exponent) {
    int bits = float_bits(x), field = exponent_field(x) + exponent;
    if (exponent_field(x) == 255 || field > 157)
        return bits < 0 ? INT32_MIN : INT32_MAX;
    return exponent_field(x) && field > 0
               ? nearest_int(float_from_bits(bits + (int)((unsigned)exponent << 23)))
               : 0;
}

// No result can reach the bound, so fixed point with that range is safe. If the bound is not
// finite, every result is a NaN.
static __attribute__((noinline)) void choose_fixed_point(float peak, float residual_peak) {
    float scale = CONV->input.bytes == 1 ? 1 : peak / (float)CONV->limit;
    int bound = float_bits(peak * CONV->gain + CONV->offset + residual_peak) & INT32_MAX;
    int exponent = exponent_for(GREATER(bound, float_bits(0x1p-126f)));
    int of_limits = CONV->output.bytes == 1 ? 0 : exponent;
    SWEEP->exponent = exponent;
    SWEEP->mantissa = (int)(mantissa_of(scale) >> 1);
    SWEEP->shift = 283 - exponent_field(scale) - exponent;
    SWEEP->poison = bound >= float_bits(INFINITY) ? float_bits(NAN) : 0;
    SWEEP->least = fixed_point(CONV->least, of_limits);
    SWEEP->greatest = fixed_point(CONV->greatest, of_limits);
}

// The bits of a result's magnitude, rounded as the result itself was.
EPU_INLINE int real_peak(int fixed) {
    int bits;
    __asm__("cvt.f32.fx %0, %1, 0" : "=r"(bits) : "r"(fixed));
    int field = (bits >> 23) - SWEEP->exponent;
    bits = fixed && field > 0 ? LESSER(field, 255) << 23 | (bits & 0x7fffff) : 0;
    bits = CONV->output.bytes == 2 ? (LESSER(bits, 0x7f800000) + 0x8000) & ~0xffff : bits;
    return bits | SWEEP->poison;
}

// ---- The rounded copy

EPU_INLINE void store_bytes(int at, int value) {
    __asm__ volatile("st.tile.u8 ocm[%s0], %1" : : "r"(at), "r"(value) : "memory");
}

EPU_INLINE void fill_bytes(int at, int bytes, int value) {
    pe_for (i, bytes)
        store_bytes(at + i_first, value);
}

// Fills what comes before the first real line, between two, and after the last.
EPU_INLINE void pad_band(const struct conv_band *band) {
    int pitch = CONV->padded_line * element_bytes(), at = CONV->padded, zero = CONV->zero;
    int line = CONV->line * CONV->planes * element_bytes(), lines = band->real_lines;
    int first = (band->real_line - band->line) * pitch + CONV->left * element_bytes();
    int end = lines ? first + (lines - 1) * pitch + line : 0;
    fill_bytes(at, lines ? first : 0, zero);
    pe_for (i, pitch - line)
        for (int k = 1; k < lines; k++)
            store_bytes(at + first + line + i_first + (k - 1) * pitch, zero);
    fill_bytes(at + end, band->lines * pitch - end, zero);
}

// Returns the peak that stands for the limit.
EPU_INLINE float round_band(const struct conv_part *part, const struct conv_band *band) {
    const struct epu_image *x = &CONV->input;
    int from = lies_in_ddr(x->data) ? x->buffer : input_start(band), peak = part->input_peak;
    int pitch = lies_in_ddr(x->data) ? CONV->line : CONV->line_pitch;
    int length = CONV->line, lines = band->real_lines;
    if (x->bytes > 1 && !x->peak_count && lines)
        peak = pitch == length ? measured_peak(from, x->bytes, 0, length * lines * CONV->planes, 1)
                               : measured_peak(from, x->bytes, pitch * x->bytes, length, lines);
    peak = x->bytes == 1 ? float_bits(255.0f) : GREATER(peak, float_bits(0x1p-100f));
    if (!lines)
        return float_from_bits(peak);
    if (pitch == length && CONV->padded_line == length * CONV->planes) {
        length *= lines;
        lines = 1;
    }
    int multiplier, top_bits = (int)(mantissa_of(float_from_bits(peak)) >> 2);
    __asm__("fxdiv %0, %1, %2, 29" : "=r"(multiplier) : "r"(CONV->limit << 15), "r"(top_bits));
    int to = (band->real_line - band->line) * CONV->padded_line + CONV->left;
    epu_lines_job = (struct epu_lines){.from = from,
                                       .from_bytes = x->bytes,
                                       .from_pitch = pitch * x->bytes,
                                       .to = CONV->padded + to * element_bytes(),
                                       .to_bytes = element_bytes(),
                                       .to_step = CONV->planes * element_bytes(),
                                       .to_pitch = CONV->padded_line * element_bytes(),
                                       .length = length,
                                       .lines = lines,
                                       .exponent = exponent_for(peak),
                                       .multiplier = multiplier};
    for (int plane = 0; plane < CONV->planes; plane++) {
        pe_sync();
        epu_convolution_lines(&epu_lines_job);
        epu_lines_job.from = from += length * lines * x->bytes;
        epu_lines_job.to += element_bytes();
    }
    return float_from_bits(peak);
}

#endif
