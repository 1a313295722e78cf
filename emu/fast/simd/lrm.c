// Between registers and LRM.
#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/operands.h"
#include "emu/reference/reference.h"

static bool load_word(struct emu_core *core, const struct emu_op *op) {
    enum isa_element element = element_of(op);
    uint32_t address = scalar_operand(core, op, 1), size = isa_element_bits(element) / 8;
    if (!fits_lrm(core, address, size, size))
        return emu_reference_access(core, op);
    uint32_t *destination = operand_lanes(core, op, 0);
    struct guard guard = guard_of(core, op);
    for (uint32_t group = 0; group < core->pes; group += EMU_GROUP) {
        const uint32_t *row = emu_lrm_row(core, group, address);
        for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH)
            store_where_on(destination + group + lane,
                           extract(load(row + lane), element, address % 4 * 8), guard,
                           group + lane);
    }
    return true;
}

static bool store_word(struct emu_core *core, const struct emu_op *op) {
    uint32_t address = scalar_operand(core, op, 0), size = isa_element_bits(element_of(op)) / 8;
    if (!fits_lrm(core, address, size, size))
        return emu_reference_access(core, op);
    uint32_t shared[WIDTH];
    struct source source = source_of(core, op->instruction.operands[1].part[0], shared);
    struct guard guard = guard_of(core, op);
    for (uint32_t group = 0; group < core->pes; group += EMU_GROUP) {
        uint32_t *row = emu_lrm_row(core, group, address);
        for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH)
            deposit(row + lane, address, size, read_source(source, group + lane), guard,
                    group + lane);
    }
    return true;
}

// The table is operand `at`, and the indices and the number of entries follow it.
INLINE bool is_sound_lookup(const struct emu_core *core, const struct emu_op *op, unsigned at,
                            uint32_t size) {
    uint32_t entries = scalar_operand(core, op, at + 2);
    if (entries == 0 ||
        !fits_lrm(core, scalar_operand(core, op, at), (uint64_t)entries * size, size))
        return false;
    const uint32_t *indices = operand_lanes(core, op, at + 1);
    struct guard guard = guard_of(core, op);
    vector highest = {0};
    for (size_t pe = 0; pe < core->pes; pe += WIDTH)
        highest = greatest(highest, load(indices + pe) & on_mask(guard, pe));
    return !any_bit((vector)(highest >= entries));
}

// The offsets from the slice's first LRM word to the bytes at each PE's address.
INLINE vector offsets_of(vector addresses) {
    return (addresses & ~3u) * EMU_GROUP + (addresses & 3) + 4 * LANE_NUMBERS;
}

static bool load_entry(struct emu_core *core, const struct emu_op *op) {
    enum isa_element element = element_of(op);
    uint32_t size = isa_element_bits(element) / 8, table = scalar_operand(core, op, 1);
    if (!is_sound_lookup(core, op, 1, size))
        return emu_reference_access(core, op);
    uint32_t *destination = operand_lanes(core, op, 0);
    const uint32_t *indices = operand_lanes(core, op, 2);
    struct guard guard = guard_of(core, op);
    for (uint32_t pe = 0, pes = core->pes; pe < pes; pe += WIDTH) {
        vector addresses = table + ((load(indices + pe) & on_mask(guard, pe)) << size / 2);
        vector words = gather_words(emu_lrm_row(core, pe, 0), offsets_of(addresses));
        store_where_on(destination + pe, extract(words, element, 0), guard, pe);
    }
    return true;
}

// From the start of all LRM. A PE that is off stores to the padding after it.
INLINE void find_entries(const struct emu_core *core, const struct emu_op *op, uint32_t size,
                         uint32_t *offsets) {
    const uint32_t *indices = operand_lanes(core, op, 1), table = scalar_operand(core, op, 0);
    const uint32_t padding = (uint32_t)emu_all_lrm_bytes(core);
    const struct guard guard = guard_of(core, op);
    for (uint32_t group = 0, pes = core->pes; group < pes; group += EMU_GROUP) {
        uint32_t start = (uint32_t)(emu_lrm_row(core, group, 0) - core->lrm) * 4;
        for (size_t pe = group; pe < group + EMU_GROUP; pe += WIDTH) {
            vector own = offsets_of(table + load(indices + pe) * size) +
                         (start + (uint32_t)(pe - group) * 4);
            store(offsets + pe,
                  guard.is_set ? blend(on_mask(guard, pe), own, splat(padding)) : own);
        }
    }
}

INLINE void store_entries(struct emu_core *core, const struct emu_op *op, uint32_t size) {
    _Alignas(vector) uint32_t offsets[EMU_MAX_PES], shared[WIDTH];
    find_entries(core, op, size, offsets);
    const struct source source = source_of(core, op->instruction.operands[3].part[0], shared);
    uint32_t *lrm = core->lrm;
    for (size_t pe = 0, pes = core->pes; pe < pes; pe += WIDTH)
        scatter_elements_at(lrm, offsets + pe, source.lanes + (pe & source.pe_mask), size);
}

static bool store_entry(struct emu_core *core, const struct emu_op *op) {
    uint32_t size = isa_element_bits(element_of(op)) / 8;
    if (!is_sound_lookup(core, op, 0, size))
        return emu_reference_access(core, op);
    WITH_CONSTANT_SIZE(size, store_entries, core, op);
    return true;
}

emu_handler *VARIANT(choose_lrm)(const struct isa_instruction *instruction) {
    static emu_handler *const handlers[] = {[ISA_ACTION_LRM_LOAD] = load_word,
                                            [ISA_ACTION_LRM_STORE] = store_word,
                                            [ISA_ACTION_TABLE_LOAD] = load_entry,
                                            [ISA_ACTION_TABLE_STORE] = store_entry};
    return handlers[instruction->form->action];
}
