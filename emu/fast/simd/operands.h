// An instruction's guard and operands, a vector of PEs at a time.
#ifndef EMU_FAST_SIMD_OPERANDS_H
#define EMU_FAST_SIMD_OPERANDS_H

#include "emu/fast/simd/vectors/vectors.h"

// An instruction's guard. An unguarded one reads the row that is always true.
struct guard {
    const uint32_t *lanes;
    uint32_t negation;
    bool is_set;
};

INLINE struct guard guard_of(const struct emu_core *core, const struct emu_op *op) {
    unsigned code = op->instruction.guard;
    return (struct guard){core->lanes + op->guard_lanes, emu_negation(code), code != ISA_ALWAYS};
}

INLINE vector on_mask(struct guard guard, size_t pe) {
    return load(guard.lanes + pe) ^ guard.negation;
}

INLINE bool is_on(struct guard guard, size_t pe) {
    return guard.lanes[pe] ^ guard.negation;
}

INLINE bool is_group_on(struct guard guard, size_t group) {
    vector any_on = {0};
    for (size_t i = 0; i < GROUP_VECTORS; i++)
        any_on |= on_mask(guard, group + i * WIDTH);
    return any_bit(any_on);
}

INLINE uint32_t count_on(const struct emu_core *core, struct guard guard) {
    if (!guard.is_set)
        return core->pes;
    vector counts = {0};
    for (size_t pe = 0; pe < core->pes; pe += EMU_FEWEST_PES)
        for (size_t lane = 0; lane < EMU_FEWEST_PES; lane += WIDTH)
            counts -= on_mask(guard, pe + lane);
    return sum_lanes(counts);
}

INLINE void store_where_on(uint32_t *to, vector value, struct guard guard, size_t pe) {
    store(to, guard.is_set ? blend(on_mask(guard, pe), value, load(to)) : value);
}

// A register or constant, read a vector at a time without asking which it is.
struct source {
    const uint32_t *lanes;
    uint32_t pe_mask; // 0 if every PE has the same value
};

// `shared` is room for a value that all PEs share.
INLINE struct source source_of(const struct emu_core *core, struct isa_value value,
                               uint32_t shared[WIDTH]) {
    if (isa_is_per_pe(value.reg))
        return (struct source){emu_lanes(core, value.reg), UINT32_MAX};
    store(shared, splat(isa_scalar(core->state.scalars, value)));
    return (struct source){shared, 0};
}

INLINE vector read_source(struct source source, size_t pe) {
    return load(source.lanes + (pe & source.pe_mask));
}

// The element that starts `shift` bits up each word, extended to 32 bits.
INLINE vector extract(vector words, enum isa_element element, uint32_t shift) {
    uint32_t spare = 32 - isa_element_bits(element);
    vector top = words << (spare - shift);
    return element == ISA_U8 || element == ISA_U16 || element == ISA_F16
               ? top >> spare
               : (vector)((signed_vector)top >> (int32_t)spare);
}

// Stores the low `size` bytes, which lie in one word, in the LRM words at `row` of the PEs that are
// on.
INLINE void deposit(uint32_t *row, uint32_t address, uint32_t size, vector value,
                    struct guard guard, size_t pe) {
    if (size == 4) {
        store_where_on(row, value, guard, pe);
        return;
    }
    uint32_t shift = address % 4 * 8, field = ((1u << 8 * size) - 1) << shift;
    store(row, blend(on_mask(guard, pe) & field, value << shift, load(row)));
}

INLINE enum isa_element element_of(const struct emu_op *op) {
    return isa_suffix_of(&op->instruction)->first;
}

INLINE uint32_t scalar_operand(const struct emu_core *core, const struct emu_op *op,
                               unsigned operand) {
    return isa_operand_scalar(&op->instruction, operand, core->state.scalars);
}

INLINE uint32_t *operand_lanes(const struct emu_core *core, const struct emu_op *op,
                               unsigned operand) {
    return core->lanes + op->operand_lanes[operand];
}

INLINE bool fits_lrm(const struct emu_core *core, uint32_t address, uint64_t bytes, uint32_t size) {
    return address + bytes <= core->lrm_bytes && (address & (size - 1)) == 0;
}

// Whether these bytes lie in OCM, clear of unfinished DMA. If so, none of them is owed any longer.
INLINE bool is_free_ocm(struct emu_core *core, uint64_t start, uint64_t end, bool writes) {
    uint64_t where;
    return end <= core->ocm_bytes &&
           (!emu_is_guarded(core, start, end, writes) ||
            !emu_dma_conflict(core, (struct emu_span){start, end}, writes, &where));
}

#endif
