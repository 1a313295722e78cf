// The fast engine runs blocks of instructions for their effects alone, and writes a trail of what
// ran. The clock then reads the trail.
#ifndef EMU_FAST_BLOCK_H
#define EMU_FAST_BLOCK_H

#include "emu/machine/core.h"

enum { EMU_LONGEST_BLOCK = 128 };

// Instructions of kind EMU_OP_DATA, perhaps closed by one EMU_OP_CONTROL. Only the first may have a
// breakpoint. Blocks may overlap.
struct emu_block {
    uint16_t length;  // 0 until it has been measured, and for what must run alone
    uint16_t demands; // how many of its instructions have a demand that is not fixed
    uint32_t runs;    // counted until it is translated
    int32_t patience; // failed checks that its host code puts up with; see lose_patience
    const void *native;
};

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
