// Times whole blocks by remembering how they went before. clock.c explains how.
#ifndef EMU_FAST_CLOCK_H
#define EMU_FAST_CLOCK_H

#include "emu/fast/block.h"

struct emu_clock;

struct emu_clock *emu_clock_new(struct emu_core *core, const struct emu_block *blocks);
void emu_clock_free(struct emu_clock *clock);

// Times a trail. This keeps the core's cycle up to date, but not its scoreboard or counters.
// The word at `end` is the index of what comes next.
void emu_clock_follow(struct emu_clock *clock, const union emu_trail_word *start,
                      const union emu_trail_word *end);

// Takes a step that may read the scoreboard and let cycles pass, but changes no slot: one of DMA.
void emu_clock_pause(struct emu_clock *clock, void (*step)(struct emu_core *core));

// Brings the counters up to date.
void emu_clock_count(struct emu_clock *clock);

// Brings the scoreboard up to date too.
void emu_clock_catch_up(struct emu_clock *clock);

// The same, and lets others change it.
void emu_clock_settle(struct emu_clock *clock);

// Times the first `count` instructions of a trail's entry, one by one. The clock must be settled.
void emu_clock_issue(struct emu_core *core, const union emu_trail_word *entry, uint32_t count);

#endif
