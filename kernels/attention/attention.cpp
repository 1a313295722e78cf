// Fused attention, out = softmax(scale * q k^T) v, by the online softmax. It has the arguments of
// attention.s. The query heads that share a KV head form one matrix of rows. Cores take pieces of
// those rows, and pass all the keys by them a block at a time.
//
// For scoring, a PE holds a few of the block's keys, and for blending one of its channels. Weights
// are FP16, so a small one is as precise as a large one.
#include <epu/kernel.h>

using unit = epu::fixed<30>;  // from 0 to 1
using total = epu::fixed<15>; // a sum of up to 32,768 weights
constexpr int BLOCK = 256, DEEPEST = 256, ROWS = 256, TURNS = BLOCK / 64, LOWEST = -(1 << 24);

EPU_BUFFER int8_t queries[ROWS * DEEPEST], ks[2 * BLOCK * DEEPEST], vs[2 * BLOCK * DEEPEST];
EPU_BUFFER f16_t weights[ROWS][BLOCK];                            // times 2^15
EPU_BUFFER int32_t means[ROWS][DEEPEST], results[ROWS * DEEPEST]; // 22 and 16 fraction bits
EPU_BUFFER int last_keys[ROWS], maxima[ROWS], block_maxima[ROWS];
EPU_BUFFER total masses[ROWS], block_masses[ROWS];
EPU_BUFFER unit old_shares[ROWS], new_shares[ROWS];

// The weight of a score that is `gap` from the greatest. `rate` is the scale in base 2.
EPU_INLINE unit weight(int gap, int rate) {
    int cutoff = -fx_div_bits(32 << 16, rate, 14);
    return unit::from_raw(fx_exp2_bits(fx_mul_bits(gap > cutoff ? gap : cutoff, rate, 14), 30));
}

// Weighs the keys from `least` to `most` for one row, against the greatest score among them.
EPU_INLINE void weigh(int8_t keys[][DEEPEST], int row, int D, int least, int most, int rate) {
    int scores[TURNS], greatest = LOWEST, mass = 0;
    for (int t = 0, key = pe_index(); t < TURNS; t++, key += pe_count()) {
        int score = mac_dot(i8.i8, keys[t], &queries[row * D], D);
        scores[t] = key >= least && key <= most ? score : LOWEST;
        greatest = scores[t] > greatest ? scores[t] : greatest;
    }
    block_maxima[row] = greatest = pe_max(greatest);
    for (int t = 0, key = pe_index(); t < TURNS; t++, key += pe_count()) {
        int own = scores[t] == LOWEST ? 0 : weight(scores[t] - greatest, rate).raw;
        mass += own >> 8;
        if (key < BLOCK)
            weights[row][key] = f16_from_float(float_from_fx(own, 15));
    }
    block_masses[row] = epu::fixed<22>::from_raw(pe_sum(mass)).rounded_to<15>();
}

// Brings the block and the past to one maximum, and works out the part that each has in the mean.
EPU_INLINE void merge(int row, int rate) {
    int maximum = maxima[row] > block_maxima[row] ? maxima[row] : block_maxima[row];
    unit block_scale = weight(block_maxima[row] - maximum, rate);
    total old = masses[row] * weight(maxima[row] - maximum, rate);
    maxima[row] = maximum;
    masses[row] = old + block_masses[row] * block_scale;
    old_shares[row] = unit::from_raw(fx_div_bits(old.raw, masses[row].raw, 30));
    new_shares[row] = block_scale / masses[row];
}

// Adds one channel of the block's values, by their weights, to every row's mean.
EPU_INLINE void blend(const int8_t *values, int c, int count, int rows, int D) {
    f16_t channel[BLOCK];
    for (int key = 0; key < count; key++)
        channel[key] = f16_from_float(float_from_fx(values[key * D + c], 0));
    for (int row = 0; row < rows; row++) {
        float sum = __builtin_bit_cast(float, mac_dot(f16.f16, channel, weights[row], count));
        means[row][c] = fx_mul_bits(means[row][c], old_shares[row].raw, 30) +
                        fx_mul_bits(fx_from_float(sum, 1), new_shares[row].raw, 24);
    }
}

EPU_KERNEL void attention(int Hq, int Sq, int D, int Hkv, int S, EPU_IN(int8_t, q, [Hq][Sq][D]),
                          EPU_IN(int8_t, k, [Hkv][S][D]), EPU_IN(int8_t, v, [Hkv][S][D]),
                          epu::fixed<31> scale, EPU_PARAM(int, causal, 0),
                          EPU_PARAM(int, window, 0), EPU_OUT(fx16_t, out, [Hq][Sq][D])) {
    epu_assert(TURNS * pe_count() >= BLOCK, "the array must be 8 x 8 or larger");
    epu_assert(Hq % Hkv == 0 && S <= 32768 && D <= DEEPEST, "the shapes are out of range");
    epu_assert(scale.raw >= 0 && (causal ? Sq <= S && window >= 0 : !window), "bad scale or mask");
    int rate = (unit(1.4426950408889634) * scale).raw, all_rows = Hq / Hkv * Sq;
    int pieces = (all_rows + ROWS - 1) / ROWS, span = window ? window : S;
    for (int piece = core_index(); piece < Hkv * pieces; piece += core_count()) {
        int head = piece / pieces, top = piece % pieces * ROWS, start = (head * all_rows + top) * D;
        int rows = all_rows - top < ROWS ? all_rows - top : ROWS;
        dma_in(queries, **q + start, rows * D);
        pe_for (row, rows)
            last_keys[row] = causal ? S - Sq + (top + row) % Sq : S - 1;
        int seen = epu_max(last_keys, rows) + 1;
        stream key_stream = stream_in_at(epu_buffer(k), epu_offset(k[head]), ks, BLOCK, D, seen);
        stream value_stream = stream_in_at(epu_buffer(v), epu_offset(v[head]), vs, BLOCK, D, seen);
        key_stream.streams = value_stream.streams = 2;
        pe_for (row, rows)
            maxima[row] = LOWEST, masses[row] = total(0);
        pe_for (c, D)
            for (int row = 0; row < rows; row++)
                means[row][c] = 0;
        for (int first = 0, count; (count = stream_read(&key_stream)); first += BLOCK) {
            int8_t keys[TURNS][DEEPEST], *block = stream_chunk(&key_stream);
            pe_for (key, count)
                tile_load(keys[key_first / pe_count()], &block[key_first * D], D, D);
            for (int row = 0; row < rows; row++) {
                int last = last_keys[row] - first;
                weigh(keys, row, D, last - span + 1, last < count ? last : count - 1, rate);
            }
            pe_sync();
            pe_for (row, rows)
                merge(row, rate);
            stream_read(&value_stream); // its wait also orders the stores above
            pe_for (c, D)
                blend(stream_chunk(&value_stream), c, count, rows, D);
        }
        dma_wait_out(0);
        pe_for (c, D)
            for (int r = 0; r < rows; r++)
                results[r * D + c] = sra_round(means[r][c], 6);
        dma_out(**out + start, results, rows * D * 4);
    }
}
