// Streams the weights of a run of convolutions, one after another, through a ring in OCM.
//
// A chunk is what the PEs hold at once. Chunks are asked for in the order of their use, as soon as
// the ring has room, so shallow layers fetch for the deep ones that would wait for DDR. The ring
// hangs from the top of OCM, down to whatever the layers leave free.
#ifndef EPU_CONVOLUTION_FEED_H
#define EPU_CONVOLUTION_FEED_H

#include <epu/graph.h>

// What takes a layer's description is inlined, so that its sizes are constants: loading them would
// cost more than small layers do. The rest is shared, to keep the code short.
#define CONV_SHARED static __attribute__((noinline))

enum { EPU_MOST_FED_LAYERS = 32, EPU_MOST_FED_CHUNKS = 16 };

struct epu_filters {
    int at; // in the buffer of weights
    int lanes, lane_bytes, chunk_bytes, chunks;
    int parts, shares, share; // part p of the layer has the (p % shares)th run of `share` chunks
    int floor;                // the layer's tensors and bands end here
    int slot_bytes, has_gate;
    // It has transfers of its own, or a barrier, which must not wait behind many chunks. Or it goes
    // through its chunks more than once.
    int is_fence;
};

EPU_BUFFER struct epu_filters epu_fed_layers[EPU_MOST_FED_LAYERS];

// Every load from OCM waits 20 cycles, so what feed_more needs is together, to be loaded at once.
EPU_BUFFER struct epu_feed {
    int buffer, top, layers;
    int working, may_pass; // the layer that runs, and whether the feed may go on to the next
    int transfers;         // in, of any kind. A wait names how many newer ones may stay unfinished
    int held;              // 2 plus the slot of LRM that has the next layer's first chunk, or 0

    int layer, is_fence, floor; // the layer being fetched, and the highest floor up to it
    int first, end, next;       // this core's chunks of it, in DDR
    int bytes, total, fetched;  // how often a chunk is needed, and how often one has been asked for

    int asked, used; // chunks, in the whole run
    int newest;      // where the last to be asked for starts
    struct epu_chunk {
        int start, end, transfer;
    } ring[EPU_MOST_FED_CHUNKS];
} epu_feed;

#define graph_list_filters(layer, ...)                                                             \
    epu_fed_layers[layer] = (struct epu_filters) {                                                 \
        __VA_ARGS__                                                                                \
    }

EPU_INLINE void graph_start_feed(struct epu_place weights, int top, int layers) {
    epu_feed.buffer = weights.buffer;
    epu_feed.top = top;
    epu_feed.layers = layers;
    epu_feed.layer = -1;
    epu_feed.transfers = epu_feed.held = epu_feed.asked = epu_feed.used = 0;
    epu_feed.newest = epu_feed.may_pass = 0;
    epu_feed.ring[0] = (struct epu_chunk){0};
}

// Counts a transfer in that has just been started, and returns its number.
EPU_INLINE int feed_count(void) {
    return ++epu_feed.transfers;
}

EPU_INLINE void feed_wait(int transfer) {
    dma_wait_in(epu_feed.transfers - transfer);
}

EPU_INLINE struct epu_chunk *feed_chunk(int number) {
    return &epu_feed.ring[number & (EPU_MOST_FED_CHUNKS - 1)];
}

CONV_SHARED void feed_open(int layer, int part) {
    struct epu_filters filters = epu_fed_layers[layer];
    int first = part ? index_remainder(part, filters.shares) * filters.share : 0;
    int count = part < filters.parts ? LESSER(filters.share, filters.chunks - first) : 0;
    epu_feed.floor = GREATER(epu_feed.floor, filters.floor);
    epu_feed.layer = layer;
    epu_feed.is_fence = filters.is_fence;
    epu_feed.first = epu_feed.next = filters.at + first * filters.chunk_bytes;
    epu_feed.end = filters.at + (first + count) * filters.chunk_bytes;
    epu_feed.bytes = filters.chunk_bytes;
    epu_feed.total = count;
    epu_feed.fetched = 0;
}

CONV_SHARED void feed_enter(int layer) {
    int ahead = epu_feed.layer - layer, floor = 0;
    for (int i = 0; i <= ahead; i++)
        floor = GREATER(floor, epu_fed_layers[layer + i].floor);
    epu_feed.floor = floor;
    epu_feed.working = layer;
    if (ahead < 0)
        feed_open(layer, core_index());
}

// Returns `held`.
CONV_SHARED int feed_begin_part(int part, int loads) {
    int layer = epu_feed.working, held = epu_feed.held;
    if (part != core_index())
        feed_open(layer, part);
    epu_feed.total = epu_feed.layer == layer ? loads : epu_feed.total;
    epu_feed.may_pass = !epu_fed_layers[layer].is_fence;
    epu_feed.held = 0;
    return held;
}

// Asks for as many of one layer's chunks as there is room for. Returns whether it may go on.
EPU_INLINE bool feed_layer(void) {
    struct epu_feed *feed = &epu_feed;
    int used = feed->used, asked = feed->asked, fetched = feed->fetched, next = feed->next;
    int newest = feed->newest, transfers = feed->transfers, top = feed->top, floor = feed->floor;
    int bytes = feed->bytes, total = feed->total, first = feed->first, end = feed->end;
    int buffer = feed->buffer, is_working = feed->layer == feed->working;
    bool may_pass = (feed->layer + 1 < feed->layers) &
                    ((is_working & feed->may_pass) | (!is_working & !feed->is_fence));
    int fence = is_working ? used + 2 : asked - fetched + 2;
    int last = LESSER(asked + total - fetched, used + EPU_MOST_FED_CHUNKS);
    last = LESSER(last, feed->is_fence ? fence : last);
    struct epu_chunk oldest = *feed_chunk(used);
    for (; asked < last; asked++, fetched++) {
        bool is_empty = asked == used, has_wrapped = !is_empty & (newest > oldest.start);
        bool wraps = !is_empty & !has_wrapped & (newest - bytes < floor);
        int start = (is_empty | wraps ? top : newest) - bytes;
        if (start < (has_wrapped | wraps ? GREATER(floor, oldest.end) : floor))
            break;
        dma_in_at((void *)start, buffer, next, bytes);
        struct epu_chunk chunk = *feed_chunk(asked) =
            (struct epu_chunk){start, start + bytes, ++transfers};
        oldest.start = is_empty ? chunk.start : oldest.start;
        oldest.end = is_empty ? chunk.end : oldest.end;
        newest = start;
        next = next + bytes == end ? first : next + bytes;
    }
    feed->asked = asked;
    feed->fetched = fetched;
    feed->next = next;
    feed->newest = newest;
    feed->transfers = transfers;
    return may_pass & (fetched == total);
}

CONV_SHARED void feed_more(void) {
    while (feed_layer())
        feed_open(epu_feed.layer + 1, core_index());
}

// Waits for the oldest chunk, and returns its address.
EPU_INLINE int feed_take(void) {
    const struct epu_chunk *chunk = feed_chunk(epu_feed.used);
    int start = chunk->start;
    feed_wait(chunk->transfer);
    return start;
}

// The oldest chunk is on its way to LRM, and a transfer in waits for that.
EPU_INLINE void feed_release(void) {
    epu_feed.used++;
    feed_more();
}

#endif
