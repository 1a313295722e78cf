// Darkens each 8 x 8 tile of an image towards its corners. One PE gets its pixel wrong: the guide
// to debugging C finds out why.
#include <epu/kernel.h>
#include <stdlib.h>

enum { SIDE = 8, RINGS = 8 };

typedef struct {
    int across, down;
} offset;

static const struct {
    uint8_t gains[RINGS], spare;
} table = {{255, 240, 224, 208, 192, 176, 160, 144}, 0};

static int ring_of(offset from_centre) {
    int ring = abs(from_centre.across) + abs(from_centre.down);
    if (ring > RINGS)
        ring = RINGS;
    return ring;
}

EPU_KERNEL void shade(int N, EPU_IN(uint8_t, image, [N][64]), EPU_OUT(uint8_t, shaded, [N][64])) {
    for (int tile = 0; tile < N; tile++)
        pe_for (i, SIDE * SIDE) {
            offset where = {i % SIDE - 3, i / SIDE - 3};
            int ring = ring_of(where);
            int gain = table.gains[ring];
            int pixel = image[tile][i] * gain >> 8;
            shaded[tile][i] = (uint8_t)pixel;
        }
}
