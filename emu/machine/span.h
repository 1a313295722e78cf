// Ranges of addresses, plain and strided.
#ifndef EMU_MACHINE_SPAN_H
#define EMU_MACHINE_SPAN_H

#include <stdbool.h>
#include <stdint.h>

// From `start` up to but not including `end`. {0} is empty.
struct emu_span {
    uint64_t start, end;
};

static inline bool emu_span_meets(struct emu_span span, uint64_t start, uint64_t end) {
    return start < span.end && span.start < end;
}

static inline bool emu_span_holds(struct emu_span outer, struct emu_span inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}

static inline void emu_span_include(struct emu_span *span, struct emu_span other) {
    if (other.start == other.end)
        return;
    if (span->start == span->end || other.start < span->start)
        span->start = other.start;
    if (other.end > span->end)
        span->end = other.end;
}

// Whole words of OCM, in the form that translated code tests. {0} is empty.
struct emu_window {
    uint32_t start, bytes;
};

static inline struct emu_window emu_window_around(struct emu_span span) {
    uint32_t start = (uint32_t)span.start & ~3u, end = (uint32_t)(span.end + 3) & ~3u;
    return (struct emu_window){start, end - start};
}

static inline bool emu_window_meets(struct emu_window window, uint64_t start, uint64_t end) {
    return start < window.start + window.bytes && window.start < end;
}

// One side of a DMA transfer.
struct emu_rows {
    uint32_t start, stride, row_bytes, count;
};

static inline uint64_t emu_row_start(struct emu_rows rows, uint32_t row) {
    return rows.start + (uint64_t)row * rows.stride;
}

static inline struct emu_span emu_rows_span(struct emu_rows rows) {
    if (rows.count == 0)
        return (struct emu_span){0};
    return (struct emu_span){rows.start, emu_row_start(rows, rows.count - 1) + rows.row_bytes};
}

// Finds the first address from `start` up to `end` that lies in one of the rows.
static inline bool emu_rows_meet(struct emu_rows rows, uint64_t start, uint64_t end,
                                 uint64_t *address) {
    if (!emu_span_meets(emu_rows_span(rows), start, end))
        return false;
    uint64_t first_end = (uint64_t)rows.start + rows.row_bytes, row = 0;
    if (start >= first_end && rows.stride)
        row = (start - first_end) / rows.stride + 1; // the first that ends after `start`
    uint64_t row_start = rows.start + row * rows.stride;
    *address = row_start > start ? row_start : start;
    return *address < end;
}

#endif
