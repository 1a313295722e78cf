// c = a times b transposed, from int8 to int32, for any shape: libc-epu's epu_matmul, written in C.
//
// Each PE owns one column of c. It keeps that row of b in a local, and the rows of a are broadcast
// past it, each giving one dot product. So a tile of c is pe_count() columns wide. The cores share
// out the tiles and take them downwards, so that b is loaded once for all the tiles of a column.
// Long rows are cut into chunks, whose sums gather in OCM.
//
// A step is one chunk of one tile. While the MAC units work on it, DMA brings in the next step's
// operands and takes out the last tile, so a and c each have two buffers.
#include <epu/fx.h>
#include <epu/kernel.h>

enum { MOST_ROWS = 128, MOST_DEPTH = 2048, IN_FLIGHT = 8 };

struct plan {
    int R, C, K;
    int height, depth; // of a whole tile, and of a whole chunk
};

// Where a step starts, and its size, which is less at the edges.
struct step {
    int row, column, k;
    int rows, columns, length;
};

EPU_INLINE int least(int a, int b) {
    return a < b ? a : b;
}

// Tiles are lower if a core would be left without one, and shrink until their buffers fit in OCM.
EPU_INLINE struct plan make_plan(int R, int C, int K) {
    int down = divide_up(core_count(), divide_up(C, pe_count()));
    int height = least(divide_up(R, down), MOST_ROWS), depth = least(K, MOST_DEPTH);
    int room = (int)epu_available();
    while (2 * height * (depth + 4 * pe_count()) + depth * pe_count() > room) {
        epu_assert((height | depth) > 1, "OCM is too small for even one product at a time");
        height = divide_up(height, 2);
        depth = divide_up(depth, 2);
    }
    return (struct plan){R, C, K, height, depth};
}

EPU_INLINE struct step step_at(struct plan plan, int row, int column, int k) {
    return (struct step){row,
                         column,
                         k,
                         least(plan.R - row, plan.height),
                         least(plan.C - column, pe_count()),
                         least(plan.K - k, plan.depth)};
}

EPU_INLINE struct step step_after(struct plan plan, struct step step) {
    int row = step.row, column = step.column, k = step.k + step.length;
    if (k == plan.K) {
        k = 0;
        row += step.rows;
    }
    if (row == plan.R) {
        row = 0;
        column += pe_count();
    }
    return step_at(plan, row, column, k);
}

// DMA rounds each row up to its port's width, so rows that are adjacent go as one.
EPU_INLINE void fetch(int8_t *to, const int8_t *from, int rows, int length, int pitch) {
    if (length == pitch)
        dma_in(to, from, rows * length);
    else
        dma_in_2d(to, from, length, rows, length, pitch);
}

// A store must wait for its sum, and the next broadcast for the store. So each sum is stored only
// when IN_FLIGHT later ones have been started, which keeps the MAC units busy.
EPU_INLINE void multiply(int32_t *to, const int8_t *run, const int8_t *from, int rows, int length,
                         bool resumes) {
    int32_t sums[IN_FLIGHT] = {0}, *earlier = to;
    for (int unstored = 0; rows > 0 || unstored > 0; rows -= IN_FLIGHT) {
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            if (i < unstored) {
                to[pe_index()] = sums[i];
                to += pe_count();
            }
            if (i < rows) {
                sums[i] = resumes ? mac_add(i8.i8, earlier[pe_index()], run, from, length)
                                  : mac_dot(i8.i8, run, from, length);
                earlier += pe_count();
                from += length;
            }
        }
        unstored = rows;
    }
}

EPU_KERNEL void matmul(int R, int C, int K, EPU_IN(int8_t, a, [R][K]), EPU_IN(int8_t, b, [C][K]),
                       EPU_OUT(int32_t, c, [R][C])) {
    if (R == 0 || C == 0)
        return;
    struct plan plan = make_plan(R, C, K);
    int down = divide_up(R, plan.height);
    epu_share own = core_share(down * divide_up(C, pe_count()));
    if (own.count == 0)
        return;
    int a_size = plan.height * plan.depth, c_size = plan.height * pe_count();
    int32_t *sums = epu_alloc(8 * c_size + 2 * a_size + plan.depth * pe_count(), 4);
    int8_t *a_rows = (int8_t *)(sums + 2 * c_size), *b_rows = a_rows + 2 * a_size;
    int8_t run[MOST_DEPTH];

    struct step step =
        step_at(plan, own.first % down * plan.height, own.first / down * pe_count(), 0);
    fetch(b_rows, &b[step.column][0], step.columns, step.length, K);
    fetch(a_rows, &a[step.row][0], step.rows, step.length, K);
    bool has_new_b = true;
    for (int tiles_left = own.count, half = 0; tiles_left > 0; half ^= 1) {
        bool ends_tile = step.k + step.length == K, is_on = pe_index() < step.columns;
        int32_t *tile = sums + (tiles_left & 1) * c_size;
        tiles_left -= ends_tile;
        if (has_new_b) {
            dma_wait_in(1); // all but a, which comes last
            if (is_on)
                tile_load(run, b_rows, step.length, step.length);
        }
        dma_wait_in(0);

        struct step next = step_after(plan, step);
        has_new_b = next.column != step.column || next.k != step.k;
        if (tiles_left > 0 && has_new_b)
            fetch(b_rows, &b[next.column][next.k], next.columns, next.length, K);
        if (tiles_left > 0)
            fetch(a_rows + !half * a_size, &a[next.row][next.k], next.rows, next.length, K);

        dma_wait_out(1); // the tile before the last, whose buffer this is
        if (is_on && step.k == 0)
            multiply(tile, run, a_rows + half * a_size, step.rows, step.length, false);
        else if (is_on)
            multiply(tile, run, a_rows + half * a_size, step.rows, step.length, true);
        if (ends_tile)
            dma_out_2d(&c[step.row][step.column], tile, 4 * step.columns, step.rows, 4 * C,
                       4 * pe_count());
        step = next;
    }
}
