// How a linear layer is cut up. <epu/sequence/product.h> has the terms.
#ifndef TOOLS_GRAPH_SEQUENCES_STEPS_TILES_H
#define TOOLS_GRAPH_SEQUENCES_STEPS_TILES_H

#include "tools/graph/sequences/steps/steps.h"

struct extent {
    int64_t held, broadcast, depth;
};

struct tile {
    struct extent whole, pass;
    int64_t blocks;
    bool holds_rows, keeps_broadcast;
};

// The matrices that have buffers in OCM.
enum { HELD, BROADCAST, HELD_SCALES, BROADCAST_SCALES, OTHER, OUT, STREAMS };

struct streams {
    struct operand at[STREAMS];
    int64_t slots[STREAMS];
    int64_t partner_bytes;
};

struct streams streams_of(const struct linear_step *step, struct tile tile);
int64_t stream_bytes(const struct streams *streams, int number);
// If none fits, it gives the smallest.
struct tile choose_tile(const struct graph *g, const struct linear_step *step, int64_t room);

#endif
