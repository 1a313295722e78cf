// The kernels of test_cycles.py, as one would write them in C.
#include <epu/fx.h>
#include <epu/kernel.h>
#include <math.h>

EPU_KERNEL void collatz(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [N]),
                        EPU_PARAM(int, most, 1000)) {
    pe_for (i, N) {
        int n = x[i], count = 0;
        while (n != 1 && count < most) {
            n = n % 2 ? 3 * n + 1 : n / 2;
            count++;
        }
        y[i] = count;
    }
}

EPU_KERNEL void grayscale(int H, int W, EPU_IN(uint8_t, x, [H][W][3]),
                          EPU_OUT(uint8_t, y, [H][W])) {
    for (int row = 0; row < H; row++)
        pe_for (i, W) {
            const uint8_t *rgb = x[row][i];
            y[row][i] = (77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8;
        }
}

EPU_KERNEL void blur(int H, int W, EPU_IN(uint8_t, x, [H][W]), EPU_OUT(uint8_t, y, [H][W])) {
    for (int row = 0; row < H; row++)
        pe_for (i, W) {
            int total = 0;
            for (int dy = -1; dy < 2; dy++)
                for (int dx = -1; dx < 2; dx++)
                    if (0 <= row + dy && row + dy < H && 0 <= i + dx && i + dx < W)
                        total += x[row + dy][i + dx];
            y[row][i] = total / 9;
        }
}

EPU_KERNEL void product(int N, EPU_IN(int16_t, x, [N][N]), EPU_OUT(int32_t, y, [N][N])) {
    const int16_t *flat = x[0];
    for (int row = 0; row < N; row++)
        pe_for (i, N) {
            int total = 0;
            for (int k = 0; k < N; k++)
                total += x[row][k] * flat[k * N + i];
            y[row][i] = total;
        }
}

EPU_KERNEL void sort(int N, EPU_IN(int32_t, x, [24][N]), EPU_OUT(int32_t, y, [24][N])) {
    pe_for (i, N) {
        int own[24];
        for (int end = 0; end < 24; end++) {
            int value = x[end][i], at = end;
            for (; at > 0 && own[at - 1] > value; at--)
                own[at] = own[at - 1];
            own[at] = value;
        }
        for (int at = 0; at < 24; at++)
            y[at][i] = own[at];
    }
}

static int euclid(int a, int b) {
    while (b) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

EPU_KERNEL void gcd(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [N])) {
    pe_for (i, N)
        y[i] = euclid(x[i], x[N - 1 - i]);
}

EPU_KERNEL void digits(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [N])) {
    pe_for (i, N) {
        int total = 0;
        for (int n = x[i]; n; n /= 10)
            total += n % 10;
        y[i] = total;
    }
}

EPU_KERNEL void histogram(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [16])) {
    int own[16] = {0};
    pe_for (i, N)
        own[x[i] >> 6]++;
    for (int bin = 0; bin < 16; bin++)
        y[bin] = pe_sum(own[bin]);
}

EPU_KERNEL void mandelbrot(int N, EPU_IN(fx16_t, x, [N][2]), EPU_OUT(int32_t, y, [N])) {
    pe_for (i, N) {
        int re = 0, im = 0, count = 0;
        while (count < 50 && fx_mul(re, re) + fx_mul(im, im) < FX(4)) {
            int next = fx_mul(re, re) - fx_mul(im, im) + x[i][0];
            im = fx_mul(2 * re, im) + x[i][1];
            re = next;
            count++;
        }
        y[i] = count;
    }
}

EPU_KERNEL void logistic(int N, EPU_IN(float, x, [N]), EPU_OUT(float, y, [N])) {
    pe_for (i, N)
        y[i] = 1 / (1 + expf(-0.5f * x[i]));
}

EPU_KERNEL void twice(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [N])) {
    EPU_BUFFER int32_t in[2][4096], out[2][4096];
    epu_share own = core_share(N);
    struct stream source = stream_in(&x[own.first], own.count, in);
    struct stream sink = stream_out(&y[own.first], out);
    for (int count; (count = stream_read(&source)); stream_write(&sink, count)) {
        const int32_t *from = stream_chunk(&source);
        int32_t *to = stream_claim(&sink);
        pe_for (i, count)
            to[i] = 2 * from[i];
    }
}

// C's own quotient rounds towards zero, which is another function.
static int floor_divide(int a, int b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

EPU_KERNEL void lookup(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [N])) {
    pe_for (i, N)
        y[i] = floor_divide(x[x[i]], x[0]);
}

EPU_INLINE int pixel(int H, int W, const uint8_t x[H][W], int row, int i) {
    row = row < 0 ? 0 : row;
    i = i < 0 ? 0 : i;
    return x[row < H - 1 ? row : H - 1][i < W - 1 ? i : W - 1];
}

EPU_KERNEL void edges(int H, int W, EPU_IN(uint8_t, x, [H][W]), EPU_OUT(int32_t, y, [H][W])) {
    for (int row = 0; row < H; row++)
        pe_for (i, W)
            y[row][i] = pixel(H, W, x, row, i + 1) - pixel(H, W, x, row - 1, i);
}
