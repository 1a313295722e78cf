// Copies for dma.in that the fast engines put off. All are made by the time that emu_core_run
// returns, so none of this is part of the machine's state.
//
// A transfer from one run of DDR to one of OCM is copied when it is waited for. Until then, dot
// products fetch its bytes into the host's caches as they go.
//
// Weights pass through OCM only to be loaded into LRM and overwritten. So if an instruction's
// transfers have been going that way, the next stays owed even after its wait. The tile load reads
// DDR instead, and the transfer that overwrites it cancels the copy. Owed bytes stay guarded, and
// any other access to them has them copied first.
#ifndef EMU_MACHINE_DEFERRED_H
#define EMU_MACHINE_DEFERRED_H

#include "emu/machine/dma.h"

enum {
    EMU_CACHE_LINE = 64, // of the host
    EMU_ARRIVALS = 4,
    EMU_DMA_SITES = 256,
};

// Host memory that is still to fetch.
struct emu_ahead {
    const uint8_t *next;
    ptrdiff_t bytes;
};

// One of the last transfers to be waited for.
struct emu_arrival {
    const uint8_t *source; // of the first byte of `ocm`
    struct emu_span ocm, owed;
    uint8_t site;
    bool was_loaded;
};

struct emu_deferred {
    bool is_allowed;
    uint32_t pending; // unfinished transfers that have not been copied
    struct emu_ahead ahead;
    const uint8_t *ahead_of; // the source that `ahead` lies in
    struct emu_arrival arrivals[EMU_ARRIVALS];
    uint32_t oldest;
    struct emu_span owed; // around all that is
    // By the place of a dma.in in the code: above zero if its transfers should stay owed.
    int8_t merit[EMU_DMA_SITES];
};

// Before a transfer moves bytes. If its copy is put off, returns its source, for `uncopied`.
const uint8_t *emu_defer_transfer(struct emu_core *core, const struct isa_transfer *shape);

// The oldest dma.in has been waited for.
void emu_deferred_arrive(struct emu_core *core, const struct emu_transfer *transfer);

// After the unfinished transfers have changed.
void emu_deferred_look_ahead(struct emu_core *core);

// Before an access to bytes of OCM that are guarded.
void emu_copy_owed(struct emu_core *core, struct emu_span span);

// For a tile load to LRM: where all these bytes can be read instead, and three more. Or NULL.
const uint8_t *emu_owed_source(struct emu_core *core, struct emu_span span);

void emu_copy_all_deferred(struct emu_core *core);

// A few lines at a time, since the host drops requests that come faster than its memory.
static inline void emu_fetch_ahead(struct emu_ahead *ahead, ptrdiff_t bytes) {
    if (ahead->bytes < bytes)
        return;
    for (ptrdiff_t done = 0; done < bytes; done += EMU_CACHE_LINE)
        __builtin_prefetch(ahead->next + done);
    ahead->next += bytes;
    ahead->bytes -= bytes;
}

#endif
