// Bilinear resize of an RGB image, with pixel centres at halves. Each PE makes one row of a band,
// so all of them want the same columns and nothing is gathered. DMA fetches the two source rows of
// each PE a band ahead, and tiles carry them on into its own memory a strip ahead.
#include <epu/fx.h>
#include <epu/kernel.h>

enum { BITS = 11, ONE = 1 << BITS, SPAN = 128 }; // a strip reads and makes at most SPAN pixels

struct tap {
    int first, second, weight; // of the second
};

// What lies under position i of the result. `step` has 20 fraction bits.
static struct tap tap_at(int i, int step, int size) {
    int at = subu_sat(fx_mul_bits(2 * i + 1, step, 21 - BITS), ONE / 2), first = at >> BITS;
    return (struct tap){first, first + 1 < size ? first + 1 : first, at & (ONE - 1)};
}

static int least(int a, int b) {
    return a < b ? a : b;
}

// pairs[x][c] gets channel c of the upper and of the lower row, side by side for a dot product.
EPU_INLINE void load_strip(uint8_t pairs[][3][2], const uint8_t *from, int W, int first) {
    for (int row = 0; row < 2; row++)
        tile_load_spaced(&pairs[0][0][row], &from[3 * (row * W + first)],
                         3 * least(SPAN, W - first), 6 * W * pe_side(), 6 * W, 1, 2);
}

EPU_INLINE void resize_rows(uint8_t *to, const uint8_t *from, int W, int width, int lower) {
    int step = fx_div_bits(W, width, 20), strip = least(SPAN, (SPAN - 3) * width / W + 1);
    int16_t weights[2] = {ONE - lower, lower};
    uint8_t pairs[2][SPAN][3][2], pixels[2][4 * SPAN]; // each half in banks of its own
    load_strip(pairs[0], from, W, tap_at(0, step, W).first);
    for (int x = 0, s = 0; x < width; x += strip, s ^= 1) {
        int count = least(strip, width - x), origin = tap_at(x, step, W).first;
        if (x + strip < width)
            load_strip(pairs[!s], from, W, tap_at(x + strip, step, W).first);
        for (int i = 0; i < count; i++) {
            struct tap tap = tap_at(x + i, step, W);
            for (int c = 0; c < 3; c++) {
                int a = mac_dot(u8.i16, pairs[s][tap.first - origin][c], weights, 2);
                int b = mac_dot(u8.i16, pairs[s][tap.second - origin][c], weights, 2);
                pixels[s][3 * i + c] = sra_round(a * (ONE - tap.weight) + b * tap.weight, 2 * BITS);
            }
        }
        tile_store(&to[3 * x], pixels[s], 3 * count, 3 * width);
    }
}

EPU_KERNEL void resize(int H, int W, int height, int width, EPU_IN(uint8_t, image, [H][W][3]),
                       EPU_OUT(uint8_t, resized, [height][width][3])) {
    epu_assert(H && W && height && width, "the image or the result is empty");
    epu_assert(H / 2048 < height && W / 2048 < width, "a side shrinks 2048 times or more");
    int down = fx_div_bits(H, height, 20);
    int band = least(pe_count(), epu_available() / (12 * W + 6 * width));
    epu_assert(band > 0, "the rows are too long for OCM");
    uint8_t(*in)[band][2][W][3] = epu_alloc(2 * sizeof *in, 1);
    uint8_t(*out)[band][width][3] = epu_alloc(2 * sizeof *out, 1);
    epu_share own = core_share(height);

    for (int y = own.first - band, end = own.first + own.count, b = 1; y < end; y += band, b ^= 1) {
        dma_wait_in(0);
        for (int row = 0; row < least(band, end - y - band); row++) {
            struct tap tap = tap_at(y + band + row, down, H);
            dma_in(in[!b][row][0], image[tap.first], 3 * W);
            dma_in(in[!b][row][1], image[tap.second], 3 * W);
        }
        int rows = least(band, end - y);
        if (y < own.first)
            continue;
        dma_wait_out(1);
        int lower = tap_at(y + pe_index(), down, H).weight;
        if (pe_index() < rows)
            resize_rows(out[b][0][0], in[b][0][0][0], W, width, lower);
        dma_out(resized[y], out[b], rows * 3 * width);
    }
}
