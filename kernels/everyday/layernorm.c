// y = GELU((x - mean) / sqrt(variance + 1e-5) * gamma + beta) along each row, in 16.16. A row of
// PEs takes a row of x. In OCM that is padded with zeros to the same length for each of them.
#include <epu/fx.h>
#include <epu/kernel.h>

enum { MOST_EACH = 128, PIECES = 256, PIECE_BITS = 12, REACH = PIECES / 2 << PIECE_BITS };

// GELU(x - REACH) as straight pieces. The outer two have slopes of 0 and 1, so they never end.
EPU_INLINE void load_gelu(fx16_t *slope, fx16_t *intercept) {
    EPU_BUFFER fx16_t slopes[PIECES], intercepts[PIECES];
    pe_for (i, PIECES) {
        fx16_t x = i << PIECE_BITS, y = fx_gelu(x - REACH);
        slopes[i] = (fx_gelu(x + (1 << PIECE_BITS) - REACH) - y) * (1 << (16 - PIECE_BITS));
        intercepts[i] = y - fx_mul(slopes[i], x);
    }
    broadcast_load(slope, slopes, PIECES);
    broadcast_load(intercept, intercepts, PIECES);
}

struct norm {
    int mean, scale, bits; // 1 / deviation is scale / 2^bits
};

// A sum of squares needs 56 bits. `high` has summed them over 2^24, and `low` modulo 2^32.
EPU_INLINE struct norm norm_of(int sum, unsigned high, unsigned low, int D) {
    low -= high << 24;
    int64_t squares = ((int64_t)row_sum(high + (low >> 24)) << 24) + row_sum(low & 0xffffff);
    int64_t total = row_sum(sum >> 8) * 256LL + row_sum(sum & 255);
    int rough = (int)(total >> 8) / D * 256, mean = rough + (int)(total - (int64_t)rough * D) / D;
    squares += (int64_t)D * FX_BITS(1e-5, 32) - mean * (2 * total - (int64_t)mean * D);
    int shift = (16 + leading_zeros(D) - __builtin_clzll(squares)) / 2; // for a variance near 1
    fx16_t variance = fx_mul_bits(squares >> 2 * shift, (1 << 30) / D, 30);
    return (struct norm){mean, fx_rsqrt(variance), 8 + shift};
}

EPU_KERNEL void layernorm(int R, int D, EPU_IN(fx16_t, x, [R][D]), EPU_IN(fx16_t, gamma, [D]),
                          EPU_IN(fx16_t, beta, [D]), EPU_OUT(fx16_t, y, [R][D])) {
    int side = pe_side(), each = divide_up(D, side), pitch = each * side;
    epu_assert(each <= MOST_EACH, "a row has more than 128 elements for each column of PEs");
    epu_share share = core_share(R);
    int r = share.first, left = share.count, coming = left < side ? left : side, held = 0;
    fx16_t(*in)[side][pitch] = epu_alloc(2 * sizeof *in, 4);
    fx16_t(*out)[side][pitch] = epu_alloc(2 * sizeof *out, 4);
    epu_fill32(in, 0, 2 * side * pitch);
    dma_in(in[1][0], gamma, 4 * D);
    dma_in(in[1][1], beta, 4 * D);
    dma_in_2d(in[0], x[r], 4 * D, coming, 4 * pitch, 4 * D);
    fx16_t slope[PIECES], intercept[PIECES], own[MOST_EACH], gain[MOST_EACH], bias[MOST_EACH];
    load_gelu(slope, intercept);
    dma_wait_in(1);
    for (int k = 0, i = pe_col(); k < each; k++, i += side) {
        own[k] = 0;
        gain[k] = in[1][0][i];
        bias[k] = in[1][1][i] + REACH;
    }

    // Each turn finishes the rows that the PEs hold while it loads the next, so no load stalls.
    struct norm n = {0};
    for (int b = 0; held + coming; b ^= 1) {
        int loading = coming;
        left -= loading;
        coming = left < side ? left : side;
        dma_in_2d(in[!b], x[r + held + loading], 4 * D, coming, 4 * pitch, 4 * D);
        dma_wait_in(1);
        dma_wait_out(1);
        unsigned sum = 0, high = 0, low = 0;
        for (int k = 0; k < each; k++) {
            fx16_t v = fx_mul(fx_mul_bits(own[k] - n.mean, n.scale, n.bits), gain[k]) + bias[k];
            int piece = satu_bits(v >> PIECE_BITS, 8), i = k * side + pe_col();
            fx16_t next = own[k] = in[b][pe_row()][i];
            out[b][pe_row()][i] = fx_mul(slope[piece], v) + intercept[piece];
            sum += next;
            high += fx_mul_bits(next, next, 24);
            low += (unsigned)next * next;
        }
        dma_out_2d(y[r], out[b], 4 * D, held, 4 * D, 4 * pitch);
        r += held;
        held = loading;
        n = norm_of(sum, high, low, D);
    }
}
