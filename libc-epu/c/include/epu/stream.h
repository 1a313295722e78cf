// Streams, which carry part of a tensor through OCM a chunk at a time. A stream has two buffers:
// the kernel works in one while DMA fills or empties the other. Counts are in elements.
//
//     EPU_KERNEL void twice(int N, EPU_IN(int32_t, x, [N]), EPU_OUT(int32_t, y, [N])) {
//         EPU_BUFFER int32_t in[2][4096], out[2][4096];
//         epu_share own = core_share(N);
//         struct stream source = stream_in(&x[own.first], own.count, in);
//         struct stream sink = stream_out(&y[own.first], out);
//         for (int count; (count = stream_read(&source)); stream_write(&sink, count)) {
//             const int32_t *from = stream_chunk(&source);
//             int32_t *to = stream_claim(&sink);
//             pe_for(i, count) to[i] = 2 * from[i];
//         }
//     }
//
// Keep a stream in a local, and pass it only to EPU_INLINE functions, so that it stays in
// registers.
#ifndef EPU_STREAM_H
#define EPU_STREAM_H

#include <epu/cores.h>
#include <epu/dma.h>

struct stream {
    // A channel's transfers finish in order. So a kernel that takes turns among several streams in
    // one direction sets this to their number in each. 1 is always safe, and only waits longer.
    int streams;
    int tensor;
    uint32_t offset;    // of the next transfer
    char *next, *other; // the buffer of that transfer, and the one before
    int element_bytes, chunk;
    int left; // to be read
};

// The address of a buffer, which in C++ too converts to a pointer to any type.
#ifdef __cplusplus
struct stream_buffer {
    void *address;
    template <class T> __attribute__((always_inline, nodebug)) operator T *() const {
        return static_cast<T *>(address);
    }
};
#define EPU_STREAM_BUFFER_(address) (stream_buffer{address})
#else
typedef void *stream_buffer;
#define EPU_STREAM_BUFFER_(address) (address)
#endif

// `buffers` is an array such as `int32_t in[2][CHUNK]` or `uint8_t in[2][CHUNK][3]`, which gives
// the sizes of a chunk and an element. stream_in reads `count` elements from a place in a tensor,
// and starts on the first chunk at once. stream_out writes from a place on.
#define stream_in(place, count, buffers) stream_in_at(EPU_STREAM_OF_(place, buffers), count)
#define stream_out(place, buffers) stream_out_at(EPU_STREAM_OF_(place, buffers))
#define EPU_STREAM_OF_(place, buffers)                                                             \
    epu_buffer(place), epu_offset(place), (buffers),                                               \
        sizeof((buffers)[0]) / sizeof((buffers)[0][0]), sizeof((buffers)[0][0])

// The same for sizes that are not constants. `buffers` holds two chunks.
EPU_INTRINSIC struct stream stream_out_at(int tensor, uint32_t offset, void *buffers, int chunk,
                                          int element_bytes) {
    char *first = (char *)buffers;
    struct stream stream = {
        1, tensor, offset, first, first + chunk * element_bytes, element_bytes, chunk, 0};
    return stream;
}

EPU_INTRINSIC int stream_next_count_(const struct stream *stream) {
    return stream->left < stream->chunk ? stream->left : stream->chunk;
}

// Past the end it starts an empty transfer, so that the other streams' waits still count right.
EPU_INTRINSIC void stream_fetch_(const struct stream *stream) {
    dma_in_at(stream->next, stream->tensor, stream->offset,
              (uint32_t)(stream_next_count_(stream) * stream->element_bytes));
}

EPU_INTRINSIC void stream_advance_(struct stream *stream, int count) {
    char *done = stream->next;
    stream->offset += (uint32_t)(count * stream->element_bytes);
    stream->next = stream->other;
    stream->other = done;
}

EPU_INTRINSIC struct stream stream_in_at(int tensor, uint32_t offset, void *buffers, int chunk,
                                         int element_bytes, int count) {
    struct stream stream = stream_out_at(tensor, offset, buffers, chunk, element_bytes);
    stream.left = count;
    stream_fetch_(&stream);
    return stream;
}

// Waits for the next chunk, and gives its count: a whole chunk's, then what is left over, then 0.
EPU_INTRINSIC int stream_read(struct stream *stream) {
    int count = stream_next_count_(stream);
    stream->left -= count;
    stream_advance_(stream, count);
    stream_fetch_(stream);
    dma_wait_in(stream->streams);
    return count;
}

// The chunk that was read last. It stays until the next read.
EPU_INTRINSIC stream_buffer stream_chunk(const struct stream *stream) {
    return EPU_STREAM_BUFFER_(stream->other);
}

// A free buffer, for the next chunk to be written.
EPU_INTRINSIC stream_buffer stream_claim(const struct stream *stream) {
    dma_wait_out(stream->streams);
    return EPU_STREAM_BUFFER_(stream->next);
}

// Sends the start of the claimed buffer. The end of the kernel and core_barrier wait for it.
EPU_INTRINSIC void stream_write(struct stream *stream, int count) {
    dma_out_at(stream->tensor, stream->offset, stream->next,
               (uint32_t)(count * stream->element_bytes));
    stream_advance_(stream, count);
}

#endif
