// The array of PEs and the cores: who runs this, and what they tell each other.
#ifndef EPU_PE_H
#define EPU_PE_H

#include <epu/base.h>

#define EPU_REGISTER_(name, kind, source)                                                          \
    EPU_INTRINSIC int name(void) {                                                                 \
        int value;                                                                                 \
        __asm__("mov %" #kind "0, %%" #source : "=r"(value));                                      \
        return value;                                                                              \
    }

EPU_REGISTER_(pe_index, v, pe) // row by row
EPU_REGISTER_(pe_row, v, row)
EPU_REGISTER_(pe_col, v, col)
EPU_REGISTER_(pe_count, s, pes)
EPU_REGISTER_(pe_side, s, n)
EPU_REGISTER_(pe_macs, s, m)
EPU_REGISTER_(ocm_size, s, ocm_size)
EPU_REGISTER_(lrm_size, s, lrm_size)
EPU_REGISTER_(core_index, s, core)
EPU_REGISTER_(core_count, s, cores)

// Deals 0 to n - 1 to the PEs, pe_count() at a time. In the last turn those past the end are off.
// The body also has `i_first`, which is uniform: the i of the turn's first PE.
#define pe_for(i, n)                                                                               \
    for (int i##_end = (int)(n), i##_first = 0, i;                                                 \
         i = i##_first + pe_index(), (void)i, i##_first < i##_end; i##_first += pe_count())        \
        if (!__epu_some(pe_index() < i##_end - i##_first)) {                                       \
        } else

// After this, each PE sees what the others have stored.
EPU_INTRINSIC void pe_sync(void) {
    __asm__ volatile("" : : : "memory");
}

// Waits for this core's DMA and for the other cores, whose writes to DDR then become visible.
EPU_INTRINSIC void core_barrier(void) {
    __asm__ volatile("barrier" : : : "memory");
}

// Whether the condition holds in any, or all, of the PEs that are on.
EPU_INTRINSIC bool pe_any(bool condition) {
    int any;
    __asm__ volatile("vote.any %s0, %p1" : "=r"(any) : "r"(__epu_active() & condition));
    return any;
}

EPU_INTRINSIC bool pe_all(bool condition) {
    return !pe_any(!condition);
}

// The value of the first PE that is on. The result is uniform.
EPU_INTRINSIC int pe_first(int value) {
    return __epu_first(value);
}

// The value in one PE, which must be on. `pe` and the result are uniform.
EPU_INTRINSIC int pe_pick(int value, int pe) {
    int picked;
    __asm__ volatile("pick %s0, %v1, %s2" : "=r"(picked) : "r"(value), "r"(pe));
    return picked;
}

// The value in the PEs that are on, and `otherwise` in the rest. C's own ?: could become a branch,
// which would set nothing in those.
EPU_INTRINSIC int pe_on_or_(int value, int otherwise) {
    int chosen;
    __asm__ volatile("sel %v0, %p1, %2, %3"
                     : "=r"(chosen)
                     : "r"(__epu_active()), "r"(value), "r"(otherwise));
    return chosen;
}

// pe_NAME combines the values of the PEs that are on, and is uniform. row_NAME and col_NAME give
// each PE the result for its own row or column.
#define EPU_ALONG_(function, type, operation, axis, identity)                                      \
    EPU_INTRINSIC type function(type value) {                                                      \
        type combined;                                                                             \
        __asm__ volatile("reduce." #operation "." #axis " %v0, %v1"                                \
                         : "=r"(combined)                                                          \
                         : "r"(pe_on_or_((int)value, (int)(identity))));                           \
        return combined;                                                                           \
    }
#define EPU_REDUCTION_(name, type, operation, identity)                                            \
    EPU_ALONG_(row_##name, type, operation, row, identity)                                         \
    EPU_ALONG_(col_##name, type, operation, col, identity)                                         \
    EPU_INTRINSIC type pe_##name(type value) {                                                     \
        type combined;                                                                             \
        __asm__ volatile("reduce." #operation ".col %v0, %v1"                                      \
                         : "=r"(combined)                                                          \
                         : "r"(row_##name(value)));                                                \
        return (type)pe_pick((int)combined, 0);                                                    \
    }

EPU_REDUCTION_(sum, int, add, 0)
EPU_REDUCTION_(min, int, min, INT32_MAX)
EPU_REDUCTION_(max, int, max, INT32_MIN)
EPU_REDUCTION_(minu, unsigned, minu, UINT32_MAX)
EPU_REDUCTION_(maxu, unsigned, maxu, 0)
EPU_REDUCTION_(and, unsigned, and, UINT32_MAX)
EPU_REDUCTION_(or, unsigned, or, 0)
EPU_REDUCTION_(xor, unsigned, xor, 0)

// pe_north(value, edge) is the value in the row before, or `edge` in the first row, and
// pe_wrap_north(value) goes round to the last row. West is the column before. What a PE that is off
// gives is not defined.
#define EPU_NEIGHBOUR_(direction)                                                                  \
    EPU_INTRINSIC int pe_##direction(int value, int edge) {                                        \
        int theirs;                                                                                \
        __asm__ volatile("nbr." #direction " %v0, %v1, %2"                                         \
                         : "=r"(theirs)                                                            \
                         : "r"(value), "r"(edge));                                                 \
        return theirs;                                                                             \
    }                                                                                              \
    EPU_INTRINSIC int pe_wrap_##direction(int value) {                                             \
        int theirs;                                                                                \
        __asm__ volatile("wrap." #direction " %v0, %v1" : "=r"(theirs) : "r"(value));              \
        return theirs;                                                                             \
    }

EPU_NEIGHBOUR_(north)
EPU_NEIGHBOUR_(south)
EPU_NEIGHBOUR_(west)
EPU_NEIGHBOUR_(east)

// Gives each row the value of its PE in one column.
EPU_INTRINSIC int row_spread(int value, int column) {
    int spread;
    __asm__ volatile("spread.row %v0, %v1, %s2" : "=r"(spread) : "r"(value), "r"(column));
    return spread;
}

// Gives each column the value of its PE in one row.
EPU_INTRINSIC int col_spread(int value, int row) {
    int spread;
    __asm__ volatile("spread.col %v0, %v1, %s2" : "=r"(spread) : "r"(value), "r"(row));
    return spread;
}

// The sum over this PE and all before it that are on.
EPU_INTRINSIC int pe_prefix_sum(int value) {
    int own = pe_on_or_(value, 0), row = row_sum(value), in_row = own, above = row;
    for (int turn = 1; turn < pe_side(); turn++) {
        in_row = pe_west(in_row, 0) + own;
        above = pe_north(above, 0) + row;
    }
    return in_row + above - row;
}

#endif
