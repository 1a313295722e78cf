// What the routines for compiled sequence models share: blocks of a matrix on their way to and from
// DDR. These headers are not meant for other programs.
#ifndef EPU_SEQUENCE_BLOCKS_H
#define EPU_SEQUENCE_BLOCKS_H

#include <epu/graph.h>

// ---- Blocks

// A matrix in DDR passes through two buffers in turn, and one in OCM is used where it lies. Strides
// and widths are in bytes.
struct matrix {
    struct epu_place place;
    int stride;
    char *buffers;
    int buffer_bytes;
};

struct block {
    char *at;
    int stride;
};

struct box {
    int row, rows, start, width;
};

// The planner gives buffers only to a matrix in DDR, so this is known while compiling.
EPU_INLINE bool is_in_ddr(struct matrix x) {
    return x.buffer_bytes != 0;
}

// One that is left out is all zeros.
EPU_INLINE bool is_present(struct matrix x) {
    return is_in_ddr(x) || x.place.buffer == EPU_PLACE_OCM;
}

EPU_INLINE struct matrix moved_on(struct matrix x, int bytes) {
    x.place.at += bytes;
    return x;
}

EPU_INLINE int offset_of_box(struct matrix x, struct box box) {
    return x.place.at + box.row * x.stride + box.start;
}

// Where the PEs find a box, or leave it.
EPU_INLINE struct block block_of(struct matrix x, struct box box, int turn) {
    if (is_in_ddr(x))
        return (struct block){x.buffers + (turn & 1) * x.buffer_bytes, x.stride ? box.width : 0};
    return (struct block){(char *)offset_of_box(x, box), x.stride};
}

EPU_INLINE struct block rows_from(struct block block, int row) {
    return (struct block){block.at + row * block.stride, block.stride};
}

// Returns how many transfers it started.
EPU_INLINE int request_block(struct matrix x, struct box box, int turn) {
    if (!is_in_ddr(x))
        return 0;
    bool is_one_run = box.width == x.stride;
    dma_in_2d_at(block_of(x, box, turn).at, x.place.buffer, offset_of_box(x, box),
                 is_one_run ? box.width * box.rows : box.width,
                 is_one_run || !x.stride ? 1 : box.rows, box.width, x.stride);
    return 1;
}

EPU_INLINE void send_block(struct matrix x, struct box box, int turn) {
    bool is_one_run = box.width == x.stride;
    if (is_in_ddr(x))
        dma_out_2d_at(x.place.buffer, offset_of_box(x, box), block_of(x, box, turn).at,
                      is_one_run ? box.width * box.rows : box.width, is_one_run ? 1 : box.rows,
                      x.stride, box.width);
}

// This core's run of `count` jobs, when up to `cores` share them.
struct share {
    int first, end;
};

EPU_INLINE struct share own_share(int count, int cores) {
    if (cores == 1)
        return (struct share){0, count};
    int core = core_index(), sharing = LESSER(core_count(), cores);
    if (core >= sharing)
        return (struct share){0, 0};
    int each = count / sharing, extra = count % sharing;
    int first = core * each + LESSER(core, extra);
    return (struct share){first, first + each + (core < extra)};
}

// ---- Routines

#define EPU_ROUTINE_(name, job) void name(const job *) EPU_ASSEMBLY(name, ":s")

enum { NOT_FINITE = 10000 }; // the exponent of a row with an infinity or a NaN

// A positive scale, as factor x 2^exponent. The factor's leading bit is bit 30.
struct scale {
    int factor, exponent;
};

// The integer nearest to a float over 2^exponent.
EPU_INTRINSIC int under(int bits, int exponent) {
    int lowered = wrapping_subtract(bits, shift_left(LESSER(bits >> 23 & 0xff, exponent), 23));
    return nearest_int(float_from_bits(lowered));
}

#endif
