// Reads a tile's shape from its operands and checks it, and moves the tiles of registers.
// tile_runs.c moves those of LRM.
#include "emu/fast/simd/tile.h"
#include "emu/reference/reference.h"

// Adds how far `count` places `stride` apart reach from the first.
INLINE void extend(struct reach *reach, uint32_t count, uint32_t stride) {
    int64_t distance = (int64_t)(count - 1) * (int32_t)stride;
    reach->before += distance < 0 ? distance : 0;
    reach->after += distance > 0 ? distance : 0;
}

static bool admit_pe_by_pe(struct tile tile, struct reach run) {
    _Alignas(vector) uint32_t addresses[EMU_MAX_PES];
    for (size_t pe = 0; pe < tile.core->pes; pe += WIDTH)
        store(addresses + pe, lane_addresses(&tile, slice_address(&tile, pe)));
    return admit_addresses(tile.core, addresses, tile.guard, run);
}

// Points the tile at DDR if its bytes have yet to be copied from there.
INLINE bool reads_source(struct tile *tile, struct emu_span span) {
    const uint8_t *source = emu_owed_source(tile->core, span);
    if (source) {
        tile->ocm = (uint8_t *)source;
        tile->address -= (uint32_t)span.start;
    }
    return source;
}

// Finds the spacing too. One test of the whole tile's span is nearly always enough.
INLINE bool admit(struct tile *tile, bool stores, bool is_run) {
    struct emu_core *core = tile->core;
    struct reach run = {0, tile->size, tile->size, stores};
    extend(&run, tile->count, tile->step);
    struct reach all = run;
    extend(&all, core->n, tile->row_stride);
    extend(&all, core->n, tile->column_stride);
    int64_t start = tile->address + all.before, end = tile->address + all.after;
    tile->spacing = start < 0 || end > core->ocm_bytes  ? ASTRAY
                    : tile->column_stride == tile->size ? ADJACENT
                                                        : SPACED;
    if (tile->count > 1 && (tile->step & (tile->size - 1)))
        return false;
    bool is_aligned =
        ((tile->address | tile->row_stride | tile->column_stride) & (tile->size - 1)) == 0;
    bool is_regular = tile->spacing != ASTRAY && is_aligned;
    if (is_regular && is_run && !stores &&
        reads_source(tile, (struct emu_span){(uint64_t)start, (uint64_t)end}))
        return true;
    if (is_regular && (!emu_is_guarded(core, (uint64_t)start, (uint64_t)end, stores) ||
                       (!core->device->watcher.before_ocm_write &&
                        is_free_ocm(core, (uint64_t)start, (uint64_t)end, stores))))
        return true;
    return admit_pe_by_pe(*tile, run);
}

INLINE void count_bytes(const struct tile *tile, uint64_t active, bool stores) {
    struct emu_traffic *traffic = &tile->core->state.traffic;
    *(stores ? &traffic->ocm_write : &traffic->ocm_read) += active * tile->count * tile->size;
}

// What all forms have, and how many PEs are on.
INLINE uint32_t start_tile(struct tile *tile, struct emu_core *core, const struct emu_op *op,
                           bool stores) {
    uint32_t size = isa_element_bits(element_of(op)) / 8;
    *tile = (struct tile){.core = core,
                          .ocm = core->ocm,
                          .guard = guard_of(core, op),
                          .size = size,
                          .count = 1,
                          .address = scalar_operand(core, op, !stores),
                          .step = size,
                          .lrm_step = size};
    uint32_t active = count_on(core, tile->guard);
    tile->guard.is_set = active < core->pes;
    return active;
}

#define FOR_SLICES(tile, pe, at)                                                                   \
    for (uint32_t pe = 0, n = (tile)->core->n, row = (tile)->address; (pe) < n * n;                \
         row += (tile)->row_stride)                                                                \
        for (uint32_t at = row, end = (pe) + n; (pe) < end;                                        \
             (pe) += WIDTH, (at) += WIDTH * (tile)->column_stride)

INLINE void load_register(const struct tile *tile, const struct emu_op *op, enum spacing spacing,
                          uint32_t size) {
    uint32_t *destination = operand_lanes(tile->core, op, 0), spare = 32 - 8 * size;
    bool is_signed = element_of(op) == ISA_I8 || element_of(op) == ISA_I16;
    const vector kept = splat(is_signed ? UINT32_MAX : UINT32_MAX >> spare);
    FOR_SLICES(tile, pe, at) {
        vector top = fetch(tile, spacing, size, at, pe) << spare;
        vector element = size == 4 ? top : (vector)((signed_vector)top >> (int32_t)spare) & kept;
        store_where_on(destination + pe, element, tile->guard, pe);
    }
}

INLINE void store_register(const struct tile *tile, const struct emu_op *op, enum spacing spacing,
                           uint32_t size) {
    uint32_t shared[WIDTH];
    struct source source = source_of(tile->core, op->instruction.operands[1].part[0], shared);
    FOR_SLICES(tile, pe, at) put(tile, spacing, size, at, pe, read_source(source, pe));
}

INLINE bool move_register(struct emu_core *core, const struct emu_op *op, bool stores) {
    const uint8_t *operands = op->instruction.form->operands;
    struct tile tile;
    uint32_t active = start_tile(&tile, core, op, stores);
    tile.row_stride = operands[2] ? scalar_operand(core, op, 2) : core->n * tile.size;
    tile.column_stride = operands[3] ? scalar_operand(core, op, 3) : tile.size;
    if (active == 0)
        return true;
    if (!admit(&tile, stores, false))
        return emu_reference_access(core, op);
    if (stores)
        WITH_CONSTANT_SHAPE(&tile, store_register, &tile, op);
    else
        WITH_CONSTANT_SHAPE(&tile, load_register, &tile, op);
    count_bytes(&tile, active, stores);
    return true;
}

static bool load_tile(struct emu_core *core, const struct emu_op *op) {
    return move_register(core, op, false);
}

static bool store_tile(struct emu_core *core, const struct emu_op *op) {
    return move_register(core, op, true);
}

INLINE bool is_sound_in_lrm(const struct tile *tile) {
    int64_t last = tile->lrm + (int64_t)(tile->count - 1) * (int32_t)tile->lrm_step;
    return fits_lrm(tile->core, tile->lrm, tile->size, tile->size) && last >= 0 &&
           last + tile->size <= tile->core->lrm_bytes &&
           (tile->count == 1 || (tile->lrm_step & (tile->size - 1)) == 0);
}

static bool move_runs(struct emu_core *core, const struct emu_op *op) {
    const uint8_t *operands = op->instruction.form->operands;
    bool stores = op->schedule.writes_ocm;
    struct tile tile;
    uint32_t active = start_tile(&tile, core, op, stores);
    tile.lrm = scalar_operand(core, op, stores);
    tile.count = scalar_operand(core, op, 2);
    tile.column_stride = scalar_operand(core, op, operands[4] ? 4 : 3);
    tile.row_stride = scalar_operand(core, op, 3) * (operands[4] ? 1 : core->n);
    tile.step = operands[5] ? scalar_operand(core, op, 5) : tile.size;
    tile.lrm_step = operands[6] ? scalar_operand(core, op, 6) : tile.size;
    if (active == 0 || tile.count == 0)
        return true;
    if (tile.count > core->lrm_bytes || !is_sound_in_lrm(&tile) || !admit(&tile, stores, true))
        return emu_reference_access(core, op);
    (stores ? VARIANT(store_runs) : VARIANT(load_runs))(&tile);
    count_bytes(&tile, active, stores);
    return true;
}

emu_handler *VARIANT(choose_tile)(const struct isa_instruction *instruction) {
    bool stores = instruction->form->action == ISA_ACTION_TILE_STORE;
    if (isa_operand_role(instruction->form, stores) == ISA_ROLE_LRM)
        return move_runs;
    return stores ? store_tile : load_tile;
}
