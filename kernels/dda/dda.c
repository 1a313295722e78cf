// dda.s in C: casts rays through a grid, and gives for each the first cell after its start that is
// not 0.
//
// The map stays in OCM, and the cores share the rays. They stream through in batches of one ray to
// a PE, so that one batch arrives and one leaves while a third is cast.
#include "cast.h"

enum { STEPS = 16, MAX_BATCH = 64 * 64 };

EPU_BUFFER int32_t grid[DDA_MAX_SIDE * DDA_MAX_SIDE];
EPU_BUFFER struct dda_ray ray_batches[2][MAX_BATCH];
EPU_BUFFER struct dda_hit hit_batches[2][MAX_BATCH];

EPU_KERNEL void dda(int H, int W, int R, EPU_IN(int32_t, map, [H][W]), EPU_IN(fx16_t, rays, [R][4]),
                    EPU_OUT(int32_t, hits, [R][4])) {
    epu_assert(H <= DDA_MAX_SIDE, "the map has more than 256 rows");
    epu_assert(W <= DDA_MAX_SIDE, "the map has more than 256 columns");
    dma_in(grid, map, H * W * sizeof *grid);

    epu_share own = core_share(R);
    struct stream source = stream_in_at(epu_buffer(rays), epu_offset(rays[own.first]), ray_batches,
                                        pe_count(), sizeof *rays, own.count);
    struct stream sink = stream_out_at(epu_buffer(hits), epu_offset(hits[own.first]), hit_batches,
                                       pe_count(), sizeof *hits);
    for (int count; (count = stream_read(&source)); stream_write(&sink, count)) {
        const struct dda_ray *from = stream_chunk(&source);
        struct dda_hit *to = stream_claim(&sink);
        pe_for (i, count)
            to[i] = dda_cast((struct dda_map){grid, W, H, -1}, from[i], STEPS);
    }
}
