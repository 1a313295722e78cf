// How often each value occurs in an array of bytes. Every PE counts into tables of its own, and
// the tables of all the PEs and cores are added up at the end.
#include <epu/kernel.h>

enum { BINS = 256, CHUNK = 32768 };

EPU_KERNEL void histogram(int N, EPU_IN(uint8_t, bytes, [N]), EPU_OUT(int32_t, counts, [BINS]),
                          EPU_SCRATCH(int32_t, meeting, [core_count()][BINS])) {
    EPU_BUFFER uint8_t chunks[2][CHUNK];
    EPU_BUFFER int32_t totals[BINS];
    epu_share own = core_share(N);
    struct stream source = stream_in(&bytes[own.first], own.count, chunks);
    int32_t even[BINS] = {0}, odd[BINS] = {0}; // two, so that no count waits for the last

    for (int count; (count = stream_read(&source));) {
        const uint32_t *words = stream_chunk(&source);
        pe_for (i, count / 4) {
            uint32_t word = words[i];
            even[word & 255]++;
            odd[word >> 8 & 255]++;
            even[word >> 16 & 255]++;
            odd[word >> 24]++;
        }
        const uint8_t *rest = (const uint8_t *)&words[count / 4];
        pe_for (i, count % 4)
            even[rest[i]]++;
    }

    for (int bin = 0; bin < BINS; bin++)
        totals[bin] = pe_sum(even[bin] + odd[bin]);
    core_sum_each(totals, BINS, meeting);
    if (core_index() == 0)
        dma_out(counts, totals, sizeof totals);
}
