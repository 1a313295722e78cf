// gray = (77 R + 150 G + 29 B + 128) >> 8, for an image of any size: grayscale.s in C.
//
// The image is one long row of pixels. Each core streams its share through OCM a chunk at a time.
#include <epu/kernel.h>

enum { RED = 77, GREEN = 150, BLUE = 29 };
enum {
    RUN = 12,           // adjacent pixels for each PE in a tile
    CHUNK = RUN * 1024, // whole tiles on every target
};

// Loading every third byte costs as much as loading words, so each PE takes a whole run.
EPU_INLINE void convert_tile(uint8_t *to, const uint8_t *from, const uint8_t *weights) {
    uint8_t colours[3 * RUN], shades[RUN];
    tile_load(colours, from, 3 * RUN, 3 * RUN);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        shades[i] = (mac_dot(u8.u8, &colours[3 * i], weights, 3) + 128) >> 8;
    tile_store(to, shades, RUN, RUN);
}

EPU_KERNEL void grayscale(int H, int W, EPU_IN(uint8_t, image, [H][W][3]),
                          EPU_OUT(uint8_t, gray, [H][W])) {
    EPU_BUFFER uint8_t image_chunks[2][CHUNK][3], gray_chunks[2][CHUNK];
    epu_share own = core_share(H * W);
    struct stream source = stream_in(image[0] + own.first, own.count, image_chunks);
    struct stream sink = stream_out(gray[0] + own.first, gray_chunks);
    uint8_t weights[3] = {RED, GREEN, BLUE};

    for (int count; (count = stream_read(&source)); stream_write(&sink, count)) {
        const uint8_t *from = stream_chunk(&source);
        uint8_t *to = stream_claim(&sink);
        int tile = RUN * pe_count(), whole = (unsigned)count / pe_count() / RUN * tile;
        for (int i = 0; i < whole; i += tile)
            convert_tile(&to[i], &from[3 * i], weights);
        pe_for (i, count - whole) {
            const uint8_t *rgb = &from[3 * (whole + i)];
            to[whole + i] = (RED * rgb[0] + GREEN * rgb[1] + BLUE * rgb[2] + 128) >> 8;
        }
    }
}
