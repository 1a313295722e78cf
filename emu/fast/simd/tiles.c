// Any access in which each PE has its own run of OCM: tiles, scatters, and the rarer gathers.
//
// It first finds each PE's address and checks the span that they cover. A run that is dense at both
// ends then moves as whole words, whatever its element type.
#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/vectors.h"
#include "emu/machine/device.h"
#include "emu/reference/reference.h"

struct plan {
    struct emu_core *core;
    struct isa_access access;
    struct guard guard;
    bool is_adjacent;         // all PEs are on, and each row's elements lie side by side
    int64_t before, after;    // how far a PE's run reaches from its address
    uint32_t lowest, highest; // of the addresses of the PEs that are on
    _Alignas(vector) uint32_t addresses[EMU_MAX_PES];
};

INLINE bool is_on(const struct plan *plan, size_t pe) {
    return plan->guard.lanes[pe] ^ plan->guard.negation;
}

// False if an address is misaligned.
static bool find_addresses(struct plan *plan) {
    const struct emu_core *core = plan->core;
    const struct isa_access *access = &plan->access;
    uint32_t shared[WIDTH];
    struct source own = source_of(core, (struct isa_value){.reg = access->per_pe}, shared);
    vector lowest = splat(UINT32_MAX), highest = {0};
    vector all_bits = splat(access->count > 1 ? access->step : 0);
    // A vector is part of a row, or on the smallest array two rows.
    vector columns = load(emu_lanes(core, ISA_COL)) * access->column_stride +
                     load(emu_lanes(core, ISA_ROW)) * access->row_stride;
    for (uint32_t row = 0, pe = 0, n = core->n; row < n; row += n < WIDTH ? 2 : 1) {
        for (uint32_t column = 0; column < n; column += WIDTH, pe += WIDTH) {
            vector on = on_mask(plan->guard, pe);
            vector address =
                columns + read_source(own, pe) +
                (access->ocm + row * access->row_stride + column * access->column_stride);
            store(plan->addresses + pe, address);
            lowest = least(lowest, address | ~on);
            highest = greatest(highest, address & on);
            all_bits |= address & on;
        }
    }
    plan->lowest = UINT32_MAX;
    plan->highest = 0;
    for (size_t lane = 0; lane < WIDTH; lane++) {
        plan->lowest = lowest[lane] < plan->lowest ? lowest[lane] : plan->lowest;
        plan->highest = highest[lane] > plan->highest ? highest[lane] : plan->highest;
    }
    for (size_t padding = core->pes; padding < EMU_GROUP; padding += WIDTH)
        store(plan->addresses + padding, splat(plan->lowest));
    return !any_bit(all_bits & (access->size - 1));
}

static bool is_sound_in_ocm(struct plan *plan) {
    const struct isa_access *access = &plan->access;
    int64_t reach = (int64_t)(access->count - 1) * (int32_t)access->step;
    plan->before = reach < 0 ? reach : 0;
    plan->after = (reach > 0 ? reach : 0) + access->size;
    if (!find_addresses(plan) || plan->lowest + plan->before < 0)
        return false;
    if (is_free_ocm(plan->core, (uint64_t)(plan->lowest + plan->before),
                    (uint64_t)(plan->highest + plan->after), access->stores))
        return true;
    // The span may straddle a DMA that no PE touches.
    for (size_t pe = 0; pe < plan->core->pes; pe++)
        if (is_on(plan, pe) &&
            !is_free_ocm(plan->core, (uint64_t)(plan->addresses[pe] + plan->before),
                         (uint64_t)(plan->addresses[pe] + plan->after), access->stores))
            return false;
    return true;
}

static bool is_sound_in_lrm(const struct emu_core *core, const struct isa_access *access) {
    int64_t last = access->lrm + (int64_t)(access->count - 1) * (int32_t)access->lrm_step;
    return fits_lrm(core, access->lrm, access->size, access->size) && last >= 0 &&
           last + access->size <= core->lrm_bytes &&
           (access->count == 1 || (access->lrm_step & (access->size - 1)) == 0);
}

// Eight PEs' elements at `offset` from their addresses, in the low bits of each lane.
INLINE vector fetch(const struct plan *plan, size_t pe, uint32_t offset, uint32_t size) {
    if (plan->is_adjacent && size == plan->access.size)
        return load_elements(plan->core->ocm + (plan->addresses[pe] + offset), size);
    return gather_words(plan->core->ocm,
                        (load(plan->addresses + pe) + offset) & on_mask(plan->guard, pe));
}

static void load_register(const struct plan *plan) {
    const struct isa_access *access = &plan->access;
    uint32_t *destination = emu_lanes(plan->core, access->data.reg);
    for (size_t pe = 0; pe < plan->core->pes; pe += WIDTH)
        store_where_on(destination + pe,
                       extract(fetch(plan, pe, 0, access->size), access->element, 0), plan->guard,
                       pe);
}

// Moves eight words of each of a group's PEs, which are all on.
static void move_square(const struct plan *plan, uint32_t group, uint32_t offset) {
    uint32_t *rows = emu_lrm_row(plan->core, group, plan->access.lrm + offset);
    uint8_t *ocm = plan->core->ocm + offset;
    for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH) {
        vector square[WIDTH];
        const uint32_t *addresses = plan->addresses + group + lane;
        for (size_t i = 0; i < WIDTH; i++)
            square[i] = load(ocm + addresses[i]);
        transpose(square);
        for (size_t i = 0; i < WIDTH; i++)
            store(rows + i * EMU_GROUP + lane, square[i]);
    }
}

static bool is_dense(const struct isa_access *access) {
    return access->step == access->size && access->lrm_step == access->size && access->lrm % 4 == 0;
}

// Returns how many of the run's elements it has loaded.
static uint32_t load_dense_words(const struct plan *plan, uint32_t group) {
    uint32_t bytes = plan->access.count * plan->access.size, done = 0;
    for (; !plan->guard.is_set && done + sizeof(vector) <= bytes; done += sizeof(vector))
        move_square(plan, group, done);
    for (; done + 4 <= bytes; done += 4) {
        uint32_t *row = emu_lrm_row(plan->core, group, plan->access.lrm + done);
        for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH)
            store_where_on(row + lane, fetch(plan, group + lane, done, 4), plan->guard,
                           group + lane);
    }
    return done / plan->access.size;
}

// The same for adjacent PEs, whose LRM words are made of 4 / size plain loads.
INLINE uint32_t load_adjacent_words(const struct plan *plan, uint32_t group, uint32_t size) {
    const uint32_t per_word = 4 / size, step = plan->access.step, count = plan->access.count;
    const uint8_t *ocm = plan->core->ocm;
    uint32_t *row = emu_lrm_row(plan->core, group, plan->access.lrm), starts[GROUP_VECTORS], k = 0;
    for (size_t i = 0; i < GROUP_VECTORS; i++)
        starts[i] = plan->addresses[group + i * WIDTH];
    for (; k + per_word <= count; k += per_word, row += EMU_GROUP) {
        for (size_t i = 0; i < GROUP_VECTORS; i++) {
            vector word = {0};
            for (uint32_t part = 0; part < per_word; part++)
                word |= load_elements(ocm + (starts[i] + (k + part) * step), size)
                        << part * size * 8;
            store(row + i * WIDTH, word);
        }
    }
    return k;
}

static uint32_t load_words(const struct plan *plan, uint32_t group) {
    const struct isa_access *access = &plan->access;
    if (plan->is_adjacent && access->lrm_step == access->size && access->lrm % 4 == 0)
        return access->size == 4   ? load_adjacent_words(plan, group, 4)
               : access->size == 2 ? load_adjacent_words(plan, group, 2)
                                   : load_adjacent_words(plan, group, 1);
    return is_dense(access) ? load_dense_words(plan, group) : 0;
}

static void load_lrm(const struct plan *plan) {
    const struct isa_access *access = &plan->access;
    for (uint32_t group = 0; group < plan->core->pes; group += EMU_GROUP) {
        for (uint32_t k = load_words(plan, group); k < access->count; k++) {
            uint32_t address = access->lrm + k * access->lrm_step;
            uint32_t *row = emu_lrm_row(plan->core, group, address);
            for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH)
                deposit(row + lane, address, access->size,
                        fetch(plan, group + lane, k * access->step, access->size), plan->guard,
                        group + lane);
        }
    }
}

// Stores go PE by PE, so that the last PE's last element wins.
INLINE void store_register(const struct plan *plan, uint32_t size) {
    uint32_t shared[WIDTH];
    struct source source = source_of(plan->core, plan->access.data, shared);
    uint8_t *ocm = plan->core->ocm;
    for (size_t first = 0, pes = plan->core->pes; first < pes; first += WIDTH) {
        vector values = read_source(source, first);
        if (plan->is_adjacent) {
            store_elements(ocm + plan->addresses[first], values, size);
            continue;
        }
        for (size_t lane = 0; lane < WIDTH; lane++) {
            uint32_t value = values[lane];
            if (is_on(plan, first + lane))
                memcpy(ocm + plan->addresses[first + lane], &value, size);
        }
    }
}

INLINE void store_lrm(const struct plan *plan, uint32_t size) {
    const struct isa_access access = plan->access;
    uint32_t words = is_dense(&access) ? access.count * size / 4 : 0;
    uint8_t *ocm = plan->core->ocm;
    for (uint32_t pe = 0; pe < plan->core->pes; pe++) {
        if (!is_on(plan, pe))
            continue;
        const uint32_t *lrm = emu_lrm_row(plan->core, pe, 0), to = plan->addresses[pe];
        for (size_t word = 0; word < words; word++)
            memcpy(ocm + to + word * 4, lrm + (access.lrm / 4 + word) * EMU_GROUP, 4);
        for (uint32_t k = words * 4 / size; k < access.count; k++) {
            uint32_t from = access.lrm + k * access.lrm_step;
            memcpy(ocm + (to + k * access.step),
                   (const uint8_t *)(lrm + from / 4 * EMU_GROUP) + from % 4, size);
        }
    }
}

INLINE void store_sized(const struct plan *plan, uint32_t size) {
    if (plan->access.uses_lrm)
        store_lrm(plan, size);
    else
        store_register(plan, size);
}

// Reports the whole span at once, unless it is mostly gaps.
static void tell_watcher(const struct plan *plan) {
    enum { SMALL_SPAN = 16384 };
    const struct emu_core *core = plan->core;
    uint32_t run = (uint32_t)(plan->after - plan->before), spread = plan->highest - plan->lowest;
    if (spread < SMALL_SPAN) {
        emu_before_ocm_write(core, (uint32_t)(plan->lowest + plan->before), spread + run);
        return;
    }
    for (size_t pe = 0; pe < core->pes; pe++)
        if (is_on(plan, pe))
            emu_before_ocm_write(core, (uint32_t)(plan->addresses[pe] + plan->before), run);
}

static void store_any(const struct plan *plan) {
    if (plan->core->device->watcher.before_ocm_write)
        tell_watcher(plan);
    if (plan->access.size == 4)
        store_sized(plan, 4);
    else if (plan->access.size == 2)
        store_sized(plan, 2);
    else
        store_sized(plan, 1);
}

bool VARIANT(array_access)(struct emu_core *core, const struct emu_op *op) {
    struct plan plan;
    plan.core = core;
    plan.access = isa_access(&op->instruction, core->state.scalars);
    plan.guard = guard_of(core, op);
    const struct isa_access *access = &plan.access;
    uint64_t active = count_on(core, plan.guard);
    if (active == 0 || access->count == 0)
        return true;
    plan.guard.is_set = active < core->pes;
    plan.is_adjacent =
        !plan.guard.is_set && access->column_stride == access->size && core->n >= WIDTH;
    if (access->count > core->lrm_bytes || (access->uses_lrm && !is_sound_in_lrm(core, access)) ||
        !is_sound_in_ocm(&plan))
        return emu_reference_access(core, op);

    if (access->stores)
        store_any(&plan);
    else if (access->uses_lrm)
        load_lrm(&plan);
    else
        load_register(&plan);
    struct emu_traffic *traffic = &core->state.traffic;
    *(access->stores ? &traffic->ocm_write : &traffic->ocm_read) +=
        active * access->count * access->size;
    return true;
}
