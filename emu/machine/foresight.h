// The next dot product, worked out early.
//
// A matrix product takes many runs of OCM past one run of LRM. If that overflows the host's first
// cache, reading it takes longer than multiplying. So a dot product guesses the next run of OCM
// from the step between the last two, and does both in one pass. The guess is used only if the next
// run has the same bytes and LRM has not been written, so this is no part of the machine's state.
#ifndef EMU_MACHINE_FORESIGHT_H
#define EMU_MACHINE_FORESIGHT_H

#include "isa/machine.h"

enum { EMU_LONGEST_FORESEEN = 2048 };

enum emu_foreseen { EMU_FORESEEN_NOTHING, EMU_FORESEEN_RUN, EMU_FORESEEN_SUMS };

struct emu_foresight {
    bool is_allowed; // while translated code runs, since that reports its writes to LRM
    uint8_t known;   // an emu_foreseen, which each of those writes sets to nothing
    bool goes_backwards;
    uint64_t run;  // the last product's place in LRM, length and types
    uint32_t last; // its place in OCM
    uint8_t bytes[EMU_LONGEST_FORESEEN];
    uint32_t sums[ISA_MAX_SIDE * ISA_MAX_SIDE];
};

#endif
