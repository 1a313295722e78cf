// What the dot products share. A vector holds one LRM word of several PEs, and the host multiplies
// and adds within each 32-bit lane, so sums never cross lanes. A group's 64 sums stay in
// the host's registers for a whole run.
//
// Each pair of element types has a handler of its own, made from `run_mac` and a function that does
// the multiplying. Short runs would otherwise spend their time asking what the types are.
#ifndef EMU_FAST_SIMD_MAC_H
#define EMU_FAST_SIMD_MAC_H

#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/operands.h"
#include "emu/reference/reference.h"

// X(the first run's type, the second's)
// clang-format off
#define INTEGER_MAC_TYPES(X)                                                                       \
    X(I8, I8)  X(I8, U8)  X(I8, I16)  X(I8, I4)  X(U8, I8) X(U8, U8) X(U8, I16) X(U8, I4)          \
    X(I16, I8) X(I16, U8) X(I16, I16) X(I16, I4) X(I4, I8) X(I4, U8) X(I4, I16)
// clang-format on

#define FOR_SUMS(i) UNROLL(8) for (size_t i = 0; (i) < GROUP_VECTORS; (i)++)
#define FOR_FIELDS(i, count) UNROLL(4) for (uint32_t i = 0; (i) < (count); (i)++)

enum { HALF_OF_FIRST_CACHE = 16 << 10 };

// Runs that are known to be sound.
struct runs {
    enum isa_element elements[2];
    uint32_t addresses[2], count;
    bool goes_backwards; // through the groups, and through the words where their order is free
    uint32_t kept;       // the bits of the destination that the sum starts from: all, or none
};

INLINE uint64_t run_bytes(enum isa_element element, uint64_t count) {
    return (count * isa_element_bits(element) + 7) / 8;
}

// Field `index` of every 16-bit half, extended to the whole half.
INLINE vector field(vector words, enum isa_element element, unsigned index) {
    unsigned bits = isa_element_bits(element), spare = 16 - bits;
    if (element == ISA_U8)
        return index ? (vector)((halves)words >> 8) : words & 0x00ff00ff;
    return (vector)((signed_halves)((halves)words << (spare - index * bits)) >> spare);
}

typedef void multiplier(struct emu_core *core, const struct emu_op *op, struct runs runs);

INLINE bool run_mac(struct emu_core *core, const struct emu_op *op, enum isa_element first,
                    enum isa_element second, bool is_broadcast, multiplier *multiply) {
    struct runs runs = {{first, second},
                        {scalar_operand(core, op, 1), scalar_operand(core, op, 2)},
                        scalar_operand(core, op, 3),
                        false,
                        op->instruction.form->action == ISA_ACTION_MAC ? UINT32_MAX : 0};
    uint32_t other = runs.addresses[1], size = (uint32_t)run_bytes(second, 1);
    uint64_t bytes = run_bytes(second, runs.count);
    bool is_sound = is_broadcast
                        ? other % size == 0 && is_free_ocm(core, other, other + bytes, false)
                        : fits_lrm(core, other, bytes, size);
    if (runs.count == 0 || !is_sound ||
        !fits_lrm(core, runs.addresses[0], run_bytes(first, runs.count),
                  (uint32_t)run_bytes(first, 1)))
        return emu_reference_mac(core, op);
    uint64_t active = count_on(core, guard_of(core, op));
    if (active == 0)
        return true;
    // A kernel takes many products with one run of LRM. If that overflows a cache of the host's,
    // going back and forth finds the last part still there. The count of MACs says whose turn it
    // is.
    if (run_bytes(first, runs.count) * core->pes > HALF_OF_FIRST_CACHE)
        runs.goes_backwards = core->state.traffic.macs / (active * runs.count) % 2;
    core->state.traffic.macs += active * runs.count;
    core->state.traffic.ocm_read += is_broadcast ? bytes : 0;
    multiply(core, op, runs);
    return true;
}

#define MAC_HANDLER(first, second, is_broadcast, multiply)                                         \
    static bool first##_by_##second(struct emu_core *core, const struct emu_op *op) {              \
        return run_mac(core, op, ISA_##first, ISA_##second, is_broadcast, multiply);               \
    }
#define MAC_ENTRY(first, second) [ISA_##first][ISA_##second] = first##_by_##second,
typedef emu_handler *const mac_handlers[ISA_I4 + 1][ISA_I4 + 1];

// Adds to the sums of the group that starts at PE `group`. `job` is the caller's.
typedef void group_adder(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                         struct runs runs, const void *job);

INLINE void add_to_groups(struct emu_core *core, const struct emu_op *op, struct runs runs,
                          group_adder *add, const void *job) {
    uint32_t *destination = operand_lanes(core, op, 0);
    struct guard guard = guard_of(core, op);
    for (uint32_t done = 0, pes = core->pes; done < pes; done += EMU_GROUP) {
        uint32_t group = runs.goes_backwards ? (pes - 1 - done) / EMU_GROUP * EMU_GROUP : done;
        if (guard.is_set && pes > EMU_GROUP && !is_group_on(guard, group))
            continue;
        vector sums[GROUP_VECTORS];
        FOR_SUMS(i) sums[i] = load(destination + group + i * WIDTH) & runs.kept;
        add(sums, core, group, runs, job);
        FOR_SUMS(i) {
            store_where_on(destination + group + i * WIDTH, sums[i], guard, group + i * WIDTH);
        }
    }
}

#endif
