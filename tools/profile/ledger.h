// What the profiler knows about each instruction of one program, and what each has cost so far.
// Turning that into totals by source line takes longer than a short launch does. So a ledger stays
// open for as long as the launches are of its program.
#ifndef TOOLS_PROFILE_LEDGER_H
#define TOOLS_PROFILE_LEDGER_H

#include "tools/profile/traffic.h"

enum { NO_OP = -1 };

// A weighted majority vote, which needs no count for each candidate.
struct vote {
    int32_t awaited;
    uint64_t weight;
};

struct op_total {
    struct cost cost;
    struct cost called; // inside the function that compiled code calls there
    struct vote vote;   // on what it waits for. The totals keep the clearest of any launch.
};

// What never changes. A stretch is instructions in a row whose SIMD ones have one guard and one
// mask.
struct op_facts {
    uint8_t guard, mask; // of its stretch
    uint32_t stretch_end;
    uint32_t next_visit;  // the first from here on that moves bytes, calls or returns
    uint32_t simd_before; // how many of the program's instructions
};

// Counts for whole ranges of instructions. Each is added at the range's first and taken off after
// its last, so an instruction's own is the sum of all up to it.
struct op_changes {
    uint64_t begun, issued; // they differ for one that traps
    uint64_t on, active;    // PEs: those that its guard leaves on, and that its mask does too
};

// Of the launch under way.
struct op_counts {
    struct op_changes changes;
    struct traffic_hints hints;
};

// Each array has an entry for each instruction, and two more.
struct ledger {
    const struct emu_code *code;
    struct op_facts *facts;
    struct op_counts *counts;
    struct op_total *launch, *totals; // of the launch under way, and of those that have ended
};

// The predicate that says for which PEs an instruction is meant, whatever its guard.
unsigned mask_of(const struct emu_code *code, uint32_t index);

// NULL when memory runs out.
struct ledger *ledger_new(const struct emu_code *code);
void ledger_free(struct ledger *ledger);

// Moves the launch's counts to the totals and to `traffic`. Returns the PEs' arithmetic operations.
uint64_t ledger_end_launch(struct ledger *ledger, struct traffic_counter *traffic);

void ledger_drop_launch(struct ledger *ledger);

static inline void vote_for(struct vote *vote, int32_t awaited, uint64_t cycles) {
    if (awaited == vote->awaited)
        vote->weight += cycles;
    else if (cycles > vote->weight)
        *vote = (struct vote){awaited, cycles - vote->weight};
    else
        vote->weight -= cycles;
}

#endif
