// The fast engine runs blocks of instructions for their effects alone, and writes a trail of what
// ran. The clock then reads the trail.
#ifndef EMU_FAST_BLOCK_H
#define EMU_FAST_BLOCK_H

#include "emu/observer.h"

// Instructions of kind EMU_OP_DATA, perhaps closed by one EMU_OP_CONTROL. Only the first may have a
// breakpoint. Blocks may overlap.
struct emu_block {
    uint16_t length;  // 0 until it has been measured, and for what must run alone
    uint16_t demands; // how many of its instructions have a demand that is not fixed
    uint32_t runs;    // counted until it is translated
    int32_t patience; // failed checks that its host code puts up with; see lose_patience
    const void *native;
    // With a block observer: a bit for each instruction before which it counts, up to that one.
    uint64_t stops[EMU_LONGEST_BLOCK / 64];
};

static inline bool emu_is_stop(const struct emu_block *block, size_t place) {
    return block->stops[place / 64] >> place % 64 & 1;
}

// The first instruction that no stop before `place` has counted.
static inline uint32_t emu_uncounted_before(const struct emu_block *block, uint32_t place) {
    while (place && !emu_is_stop(block, place - 1))
        place--;
    return place;
}

// Has the observer count from `first` up to and including the op.
void emu_count_through(const struct emu_core *core, const struct emu_op *op, uint32_t first);

// For each block that ran: the index of its first instruction, then its unfixed demands.
union emu_trail_word {
    uint64_t index;
    struct isa_demand demand;
};

// A run of blocks. One that stops the core part-way leaves pc at the culprit, and its entry just
// past the trail's end, and uses no budget.
struct emu_batch {
    union emu_trail_word *end;
    uint64_t budget; // instructions that may still run
};

#endif
