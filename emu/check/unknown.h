// What the parts that follow unknown bits share. unknown.c explains them.
#ifndef EMU_CHECK_UNKNOWN_H
#define EMU_CHECK_UNKNOWN_H

#include "emu/check/checker.h"

static inline blame blame_of(const struct inspection *at, unsigned code) {
    return at->shadow->unknowns->of_register[without_negation(code)];
}

// One for each PE, or one for a scalar.
static inline uint32_t *masks_of(struct unknowns *unknowns, unsigned code) {
    return isa_is_per_pe(code) ? unknowns->lanes[emu_lane_row(code)] : &unknowns->scalars[code];
}

static inline uint32_t unknown_bits_of(const struct inspection *at, unsigned code, uint32_t pe) {
    return blame_of(at, code) ? masks_of(at->shadow->unknowns, code)[isa_is_per_pe(code) ? pe : 0]
                              : 0;
}

// unknown_memory.c

// The unknown bits that one PE loads. If there are any, it sets `cause` unless that is set.
uint32_t check_load_unknowns(const struct inspection *at, const struct isa_access *access,
                             uint32_t pe, blame *cause);
void check_store_unknowns(const struct inspection *at);
// At a return, the frames past the tops of both stacks become unwritten for the next call.
void check_follow_stacks(const struct inspection *at);

#endif
