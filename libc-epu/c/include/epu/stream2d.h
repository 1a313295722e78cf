// Streams that carry a two-dimensional tensor through OCM a tile at a time, row by row, with the
// tiles shared among the cores. A tile that is read comes with a halo of the elements around it.
//
//     EPU_BUFFER uint8_t in[2][1 + 32 + 1][1 + 256 + 1], out[2][32][256];
//     EPU_BUFFER struct stream2d source, sink;
//     stream2d_in(&source, image, H, W, in, 1, STREAM2D_CLAMP);
//     stream2d_out(&sink, edges, H, W, out);
//     for (struct tile2d tile; (tile = stream2d_read(&source)).rows; stream2d_write(&sink)) {
//         int to = stream2d_claim(&sink).half;
//         for (int y = 0; y < tile.rows; y++)
//             pe_for(x, tile.columns)
//                 out[to][y][x] = abs(in[tile.half][y + 1][x + 2] - in[tile.half][y + 1][x]);
//     }
#ifndef EPU_STREAM2D_H
#define EPU_STREAM2D_H

#include <epu/dma.h>
#include <epu/pe.h>

// An edge that repeats the nearest element. One from 0 to 255 is a byte to pad with.
enum { STREAM2D_CLAMP = -1 };

struct tile2d {
    int y, x;          // in the tensor
    int rows, columns; // fewer at the tensor's edges; past the last tile there are 0 rows
    int half;          // which of the two buffers it is in
};

// It must be in OCM: a static or a global. `streams` is as in <epu/stream.h>.
struct stream2d {
    int tensor;
    uint32_t offset;
    int height, width, element_bytes;
    int tile_rows, tile_columns, halo_rows, halo_columns, edge;
    void *buffers;
    int streams;
    // The library keeps the rest.
    struct tile2d tile;
    int next_y, next_x, tiles_left, pitch, half_bytes;
};

// For a stream that is filled in by hand: each takes one of `parts` even shares of the tiles.
EPU_EXTERN void epu_stream2d_in(struct stream2d *stream, int part, int parts)
    EPU_ASSEMBLY(epu_stream2d_in, ":sss");
EPU_EXTERN void epu_stream2d_out(struct stream2d *stream, int part, int parts)
    EPU_ASSEMBLY(epu_stream2d_out, ":sss");
// These two give the address of the tile's buffer.
EPU_EXTERN void *epu_stream2d_read(struct stream2d *stream) EPU_ASSEMBLY(epu_stream2d_read, "s:s");
EPU_EXTERN void *epu_stream2d_claim(struct stream2d *stream)
    EPU_ASSEMBLY(epu_stream2d_claim, "s:s");
// Sends the claimed tile. The end of the kernel and core_barrier wait for it.
EPU_EXTERN void stream2d_write(struct stream2d *stream) EPU_ASSEMBLY(epu_stream2d_write, ":s");

// `buffers` is an array [2][ROWS][COLUMNS] of elements, which may be arrays themselves. A tile is
// that size, less the halo on each side. stream2d_in starts on this core's first tile at once.
#define stream2d_in(stream, place, height, width, buffers, halo, edge)                             \
    epu_stream2d_in(                                                                               \
        stream2d_describe(stream, place, height, width, EPU_SIZES_OF_(buffers), halo, edge),       \
        core_index(), core_count())
#define stream2d_out(stream, place, height, width, buffers)                                        \
    epu_stream2d_out(                                                                              \
        stream2d_describe(stream, place, height, width, EPU_SIZES_OF_(buffers), 0, 0),             \
        core_index(), core_count())
#define EPU_SIZES_OF_(buffers)                                                                     \
    (buffers), sizeof((buffers)[0]) / sizeof((buffers)[0][0]),                                     \
        sizeof((buffers)[0][0]) / sizeof((buffers)[0][0][0]), sizeof((buffers)[0][0][0])

// Fills in a stream whose two buffers each have `rows` x `columns` elements, and returns it.
EPU_INTRINSIC struct stream2d *stream2d_describe(struct stream2d *stream, const void *place,
                                                 int height, int width, void *buffers, int rows,
                                                 int columns, int element_bytes, int halo,
                                                 int edge) {
    stream->tensor = epu_buffer(place);
    stream->offset = epu_offset(place);
    stream->height = height;
    stream->width = width;
    stream->element_bytes = element_bytes;
    stream->tile_rows = rows - 2 * halo;
    stream->tile_columns = columns - 2 * halo;
    stream->halo_rows = stream->halo_columns = halo;
    stream->edge = edge;
    stream->buffers = buffers;
    stream->streams = 1;
    return stream;
}

// Waits for the next tile. Its element [0][0] is at [halo][halo] of its buffer, until the next
// read.
EPU_INTRINSIC struct tile2d stream2d_read(struct stream2d *stream) {
    epu_stream2d_read(stream);
    return stream->tile;
}

// Waits for a free buffer, and gives the tile that is to be written there.
EPU_INTRINSIC struct tile2d stream2d_claim(struct stream2d *stream) {
    epu_stream2d_claim(stream);
    return stream->tile;
}

#endif
