// A convolution's numbers: the integers of its image, and the fixed point of its results. Both
// follow from peaks, the largest magnitudes, which are kept as the bits of floats.
#ifndef EPU_CONVOLUTION_ROUNDING_H
#define EPU_CONVOLUTION_ROUNDING_H

#include <epu/convolution/transfers.h>

EPU_INLINE int peak_of(const struct epu_image *x, int at) {
    int greatest = 0;
    pe_for (i, x->peak_count) {
        int word;
        __asm__ volatile("ld.tile.i32 %v0, ocm[%s1]"
                         : "=r"(word)
                         : "r"(at + 4 * i_first)
                         : "memory");
        greatest = GREATER(greatest, word);
    }
    return x->peak_count > 1 ? pe_max(greatest) : pe_pick(greatest, 0);
}

CONV_SHARED int measured_peak(int at, int bytes, int pitch, int length, int lines) {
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
// finite, every result is a NaN. `step` is 1 over the image's limit, or 0 if it came as integers.
CONV_SHARED void choose_fixed_point(float peak, float residual_peak, float step, float gain,
                                    float offset, float least, float greatest, bool is_integer) {
    float scale = float_bits(step) ? peak * step : 1;
    int bound = float_bits(peak * gain + offset + residual_peak) & INT32_MAX;
    int exponent = exponent_for(GREATER(bound, float_bits(0x1p-126f)));
    int of_limits = is_integer ? 0 : exponent;
    SWEEP->exponent = exponent;
    SWEEP->mantissa = (int)(mantissa_of(scale) >> 1);
    SWEEP->shift = 283 - exponent_field(scale) - exponent;
    SWEEP->poison = bound >= float_bits(INFINITY) ? float_bits(NAN) : 0;
    SWEEP->least = fixed_point(least, of_limits);
    SWEEP->greatest = fixed_point(greatest, of_limits);
}

// The bits of a result's magnitude, rounded as the result itself was.
CONV_SHARED int real_peak(int of_each_pe) {
    int bits, fixed = pe_max(of_each_pe);
    __asm__("cvt.f32.fx %0, %1, 0" : "=r"(bits) : "r"(fixed));
    int field = (bits >> 23) - SWEEP->exponent;
    bits = fixed && field > 0 ? LESSER(field, 255) << 23 | (bits & 0x7fffff) : 0;
    bits = SWEEP->output_bytes == 2 ? (LESSER(bits, 0x7f800000) + 0x8000) & ~0xffff : bits;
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

// Fills all of `bytes` but `lines` runs of `line`, the first of which starts at `first`.
CONV_SHARED void fill_around(int at, int bytes, int first, int line, int pitch, int lines,
                             int value) {
    int end = lines ? first + (lines - 1) * pitch + line : 0;
    fill_bytes(at, lines ? first : 0, value);
    pe_for (i, pitch - line)
        for (int k = 1; k < lines; k++)
            store_bytes(at + first + line + i_first + (k - 1) * pitch, value);
    fill_bytes(at + end, bytes - end, value);
}

// Where the band's first real element goes in the padded copy.
EPU_INLINE int padded_start(const struct epu_convolution *job, const struct conv_band *band) {
    return ((band->real_line - band->line) * job->padded_line + job->left) * element_bytes(job);
}

EPU_INLINE void pad_band(const struct epu_convolution *job, const struct conv_band *band) {
    int pitch = job->padded_line * element_bytes(job);
    int line = job->line * job->planes * element_bytes(job);
    if (pitch > line || band->lines > band->real_lines)
        fill_around(job->padded, band->lines * pitch, padded_start(job, band), line, pitch,
                    band->real_lines, job->zero);
}

CONV_SHARED void round_lines(int from, int from_bytes, int from_pitch, int to, int to_bytes,
                             int to_pitch, int length, int lines, int planes, int limit, int peak) {
    int multiplier, top_bits = (int)(mantissa_of(float_from_bits(peak)) >> 2);
    __asm__("fxdiv %0, %1, %2, 29" : "=r"(multiplier) : "r"(limit << 15), "r"(top_bits));
    epu_lines_job = (struct epu_lines){.from_bytes = from_bytes,
                                       .from_pitch = from_pitch,
                                       .to_bytes = to_bytes,
                                       .to_step = planes * to_bytes,
                                       .to_pitch = to_pitch,
                                       .length = length,
                                       .lines = lines,
                                       .exponent = exponent_for(peak),
                                       .multiplier = multiplier};
    for (int plane = 0; plane < planes; plane++) {
        epu_lines_job.from = from + plane * length * lines * from_bytes;
        epu_lines_job.to = to + plane * to_bytes;
        pe_sync();
        epu_convolution_lines(&epu_lines_job);
    }
}

// Returns the peak that stands for the limit.
EPU_INLINE float round_band(const struct epu_convolution *job, const struct conv_part *part,
                            const struct conv_band *band) {
    const struct epu_image *x = &job->input;
    int from = lies_in_ddr(x->data) ? x->buffer : input_start(job, band), peak = part->input_peak;
    int pitch = lies_in_ddr(x->data) ? job->line : job->line_pitch;
    int length = job->line, lines = band->real_lines;
    if (x->bytes > 1 && !x->peak_count && lines)
        peak = pitch == length ? measured_peak(from, x->bytes, 0, length * lines * job->planes, 1)
                               : measured_peak(from, x->bytes, pitch * x->bytes, length, lines);
    peak = x->bytes == 1 ? float_bits(255.0f) : GREATER(peak, float_bits(0x1p-100f));
    bool is_one_run = pitch == length && job->padded_line == length * job->planes;
    if (lines)
        round_lines(from, x->bytes, pitch * x->bytes, job->padded + padded_start(job, band),
                    element_bytes(job), job->padded_line * element_bytes(job),
                    is_one_run ? length * lines : length, is_one_run ? 1 : lines, job->planes,
                    job->limit, peak);
    return float_from_bits(peak);
}

#endif
