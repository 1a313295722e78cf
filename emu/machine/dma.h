// DMA. A transfer's bytes move all at once, when it is issued or as deferred.h says. No program can
// tell, because touching them before the wait traps. What remains is to remember unfinished
// transfers, and to time them.
#ifndef EMU_MACHINE_DMA_H
#define EMU_MACHINE_DMA_H

#include "emu/machine/code.h"
#include "emu/machine/span.h"

enum { EMU_DMA_QUEUE_LIMIT = 4096 };

enum emu_channel_name { EMU_DMA_IN, EMU_DMA_OUT };

// Bytes, in fractions so small that every rate is a whole number of them.
typedef unsigned __int128 emu_dma_work;

struct emu_transfer {
    struct isa_transfer shape;
    struct emu_span ocm;     // around its rows there
    const uint8_t *uncopied; // its source, while its copy is put off
    uint64_t buffer_bit;
    uint32_t pc;            // of the instruction that issued it
    uint64_t issued;        // cycle
    uint64_t earliest;      // cycle from which it may move
    enum isa_stall held_by; // what waiting for that cycle is blamed on
    emu_dma_work work_left;
    // Known once it is waited for: when it began to move, and when a wait for it could issue.
    bool has_started;
    uint64_t started, finished;
};

struct emu_channel {
    // Oldest first. They creep along `room`, which has twice EMU_DMA_QUEUE_LIMIT places, so that
    // a wait seldom has to move the rest.
    struct emu_transfer *pending, *room;
    uint32_t count;
    uint32_t moved;      // how many of them have finished moving by `clock`
    uint64_t busy;       // the cycles in which it has moved data by then
    struct emu_span ocm; // around all that they touch there
    struct emu_span gap; // a part of that which none touches, where the last access fell
    uint64_t buffers;    // a bit for each that they touch, by its canonical number
};

struct emu_dma {
    struct emu_channel channels[2];
    uint64_t clock; // the cycle up to which the transfers have been timed
    uint64_t work_per_byte, rate_alone, rate_shared; // rates are work in a cycle
};

static inline struct emu_rows emu_ocm_rows(const struct isa_transfer *shape) {
    return (struct emu_rows){shape->ocm, shape->ocm_stride, shape->row_bytes, shape->rows};
}

static inline struct emu_rows emu_ddr_rows(const struct isa_transfer *shape) {
    return (struct emu_rows){shape->ddr, shape->ddr_stride, shape->row_bytes, shape->rows};
}

static inline void emu_channel_include(struct emu_channel *channel,
                                       const struct emu_transfer *transfer) {
    emu_span_include(&channel->ocm, transfer->ocm);
    channel->gap = (struct emu_span){0};
    channel->buffers |= transfer->buffer_bit;
}

// Checks, copies, issues and queues a `dma.in` or `dma.out`.
bool emu_dma_start(struct emu_core *core, const struct emu_op *op);

// Stalls the core until all but the newest `keep` transfers of a channel have finished.
void emu_dma_wait(struct emu_core *core, enum emu_channel_name channel, uint32_t keep);

// Times the transfers up to the core's present cycle, for a reader of `busy`. No wait changes.
void emu_dma_catch_up(struct emu_core *core);

// The unfinished transfer that forbids this access to OCM, or NULL. `address` gets where they meet.
// If there is none, the access may go ahead: any of its bytes that were owed have been copied.
const struct emu_transfer *emu_dma_conflict(struct emu_core *core, struct emu_span span,
                                            bool writes, uint64_t *address);

// Raises the trap for such a conflict, and returns false.
bool emu_dma_trap(struct emu_core *core, const struct emu_transfer *transfer, int32_t pe,
                  const char *memory, uint64_t address, bool writes);

#endif
