// The assembly routines under <epu/convolution/layer.h>. It is not meant for other programs.
//
// Addresses are numbers, in OCM unless stated, and pitches and steps count bytes. An element's size
// tells its format: 4 bytes are FP32, 2 are the high half of an FP32, and 1 is an integer.
#ifndef EPU_CONVOLUTION_ROUTINES_H
#define EPU_CONVOLUTION_ROUTINES_H

#include <epu/base.h>

// Rounds `lines` runs of `length` reals to integers of `to_bytes`, as
//
//     real x 2^exponent x multiplier / 2^44
//
// Integers are copied. With a `to_bytes` of 0 nothing is stored, and each PE returns the bits of
// the largest magnitude that it saw.
struct epu_lines {
    int from, from_bytes, from_pitch, to, to_bytes, to_step, to_pitch, length, lines;
    int exponent, multiplier;
};

int epu_convolution_lines(const struct epu_lines *job) EPU_ASSEMBLY(epu_convolution_lines, "v:s");

enum epu_integers { EPU_BYTES, EPU_SIGNED_BYTES, EPU_HALVES, EPU_WORDS };

// Makes `rows` x `outputs` pixels, each the greatest of `tap_lines` x `tap_columns` in an image of
// `lines` x `width`. The first window starts at `top` and `left`, and what is outside is ignored.
struct epu_pool {
    int from, to, lines, top, rows, tap_lines, line_stride;
    enum epu_integers element;
    int pixel_bytes, channels, width, outputs, tap_columns, stride, left;
};

void epu_convolution_pool(const struct epu_pool *job) EPU_ASSEMBLY(epu_convolution_pool, ":s");

enum { EPU_IMAGE_IN_LRM = 3, EPU_GATE_BYTES = 512 };

// The first `live_lanes` PEs each hold a piece of a filter: `taps` runs of `run` int8. Each takes
// its dot product with `items` windows of the image, which lie `width` to a line.
//
// A piece that `resumes` adds to the sums of earlier ones, and the one that `finishes` stores
//
//     clamp(gate(sum x its scale x the image's scale + bias + residual), least, greatest)
//
// computed with `exponent` fraction bits. Each PE returns the largest magnitude of those.
struct epu_sweep {
    int image, weights, run, items, width, live_lanes, resumes, finishes, residual, output;
    int next_from, next_to, next_words; // the next piece, which is loaded meanwhile
    int next_lanes, next_bytes;

    int exponent;
    int mantissa, shift; // the image's scale x 2^exponent is mantissa x 2^(126 - shift)
    int poison;          // bits to set in each result, if the exponent is not from 0 to 63
    int least, greatest; // for 1-byte results, these have no fraction bits

    int kind; // the image's enum epu_integers, plus EPU_IMAGE_IN_LRM if each PE has its own
    int taps, tap_step, step, line_step;
    int trailer; // where in a piece the filter's scale and bias are
    int sums, sums_pitch;
    int residual_bytes, residual_pitch, adds_last; // the last: it is added after the clamp
    int gate, gate_fraction;                       // its table in LRM, or 0
    int ties_to_odd;                               // for 1-byte results
    int output_bytes, output_pitch;
};

int epu_convolution_sweep(const struct epu_sweep *job) EPU_ASSEMBLY(epu_convolution_sweep, "v:s");

#endif
