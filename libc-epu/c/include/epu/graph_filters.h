// Streams a convolution's weights for <epu/graph_convolution.h>. It is not meant for other
// programs.
//
// A chunk is what the PEs hold at once. While one is in use, the next is on its way from OCM to
// LRM, and the one after from DDR to OCM. So there are two buffers in each memory. When a layer has
// asked for its last chunk, it asks for the first two of the next layer.
#ifndef EPU_GRAPH_FILTERS_H
#define EPU_GRAPH_FILTERS_H

#include <epu/graph.h>

struct epu_filters {
    struct epu_place from;
    int buffers; // in OCM
    int lanes, lane_bytes, chunk_bytes, chunks;
    int parts, shares, share; // part p of the layer has the (p % shares)th run of `share` chunks
};

// Transfers in are numbered, since a wait names how many newer ones may stay unfinished.
struct epu_feed {
    const struct epu_filters *filters;
    int transfers;
    int first, count;   // the part's chunks
    int total, fetched; // how often one is needed, and how often one has been asked for
    int position;       // of the next to ask for
    int numbers[2];     // of the transfers to the two buffers
};

EPU_INLINE void feed_wait(const struct epu_feed *feed, int number) {
    dma_wait_in(feed->transfers - number);
}

// The part goes through its chunks `rounds` times. Two or fewer stay in LRM.
EPU_INLINE struct epu_feed feed_of(const struct epu_filters *filters, int part, int rounds) {
    int first = filters->shares > 1 ? index_remainder(part, filters->shares) * filters->share : 0;
    int count = LESSER(filters->share, filters->chunks - first);
    return (struct epu_feed){filters, 0, first, count, count > 2 ? count * rounds : count};
}

EPU_INLINE int feed_buffer(const struct epu_feed *feed, int turn) {
    return feed->filters->buffers + (turn & 1) * feed->filters->chunk_bytes;
}

// Asks for the next chunk, unless that has been done by the layer before.
EPU_INLINE void feed_fetch(struct epu_feed *feed, bool is_done) {
    const struct epu_filters *filters = feed->filters;
    if (feed->fetched == feed->total)
        return;
    if (!is_done)
        dma_in_at((void *)feed_buffer(feed, feed->fetched), filters->from.buffer,
                  filters->from.at + (feed->first + feed->position) * filters->chunk_bytes,
                  filters->chunk_bytes);
    feed->transfers++;
    feed->numbers[0] = feed->fetched & 1 ? feed->numbers[0] : feed->transfers;
    feed->numbers[1] = feed->fetched & 1 ? feed->transfers : feed->numbers[1];
    feed->fetched++;
    feed->position = feed->position + 1 == feed->count ? 0 : feed->position + 1;
}

EPU_INLINE void feed_start(struct epu_feed *feed, bool is_done) {
    feed_fetch(feed, is_done);
    feed_fetch(feed, is_done);
}

// Returns the chunk's address, once it is in OCM.
EPU_INLINE int feed_take(const struct epu_feed *feed, int turn) {
    feed_wait(feed, turn & 1 ? feed->numbers[1] : feed->numbers[0]);
    return feed_buffer(feed, turn);
}

// Starts this core's first part of a layer, and returns how many transfers that took.
static __attribute__((noinline)) int feed_ahead(const struct epu_filters *filters) {
    if (core_index() >= filters->parts)
        return 0;
    struct epu_feed feed = feed_of(filters, core_index(), 1);
    feed_start(&feed, false);
    return feed.transfers;
}

#endif
