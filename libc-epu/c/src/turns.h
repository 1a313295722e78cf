// Lets the PEs that are on take turns at something that only the scalar unit can do. A plain
// program has one turn.
#ifndef LIBC_TURNS_H
#define LIBC_TURNS_H

#include <epu/pe.h>

enum { NO_PE = INT32_MAX };

// The first PE that is on and comes after `pe`, which may be -1.
EPU_INLINE int pe_after(int pe) {
    if (__epu_serial())
        return pe < 0 ? 0 : NO_PE;
    return pe_min(pe_index() > pe ? pe_index() : NO_PE);
}

EPU_INLINE uint32_t value_in(int pe, uint32_t value) {
    return __epu_serial() ? value : (uint32_t)pe_pick((int)value, pe);
}

EPU_INLINE bool has_turn(int pe) {
    return __epu_serial() || pe_index() == pe;
}

#endif
