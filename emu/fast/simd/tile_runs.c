// Tiles that move a run of elements for each PE, between OCM and LRM.
//
// The host keeps one LRM word of all a group's PEs together. So a run that is dense at both ends
// moves as whole words whatever its type, transposed four words of a slice at a time.
#include "emu/fast/simd/tile.h"

enum { QUAD_BYTES = 16 };

INLINE bool is_dense(const struct tile *tile) {
    return tile->step == tile->size && tile->lrm_step == tile->size;
}

// ---- Loads. They take a group at a time, so that they write whole lines of the host's cache.

INLINE void load_quad(const struct tile *tile, uint32_t *row, const uint8_t *from, size_t pe) {
    vector words[4];
    load_transposed(words, from, (int32_t)tile->column_stride);
    for (size_t i = 0; i < 4; i++)
        store_where_on(row + i * EMU_GROUP, words[i], tile->guard, pe);
}

// From byte `first` of the run, which starts a word of LRM, up to byte `end`.
INLINE void load_whole_quads(struct tile tile, uint32_t group, uint32_t first, uint32_t end,
                             bool guarded) {
    tile.guard.is_set = guarded;
    const uint8_t *starts[GROUP_VECTORS];
    for (size_t i = 0; i < GROUP_VECTORS; i++)
        starts[i] = tile.ocm + slice_address(&tile, group + i * WIDTH);
    uint32_t *rows = emu_lrm_row(tile.core, group, tile.lrm + first);
    for (size_t line = first; line < end;
         line += EMU_CACHE_LINE, rows += EMU_CACHE_LINE / 4 * EMU_GROUP) {
        size_t bytes = end - line < EMU_CACHE_LINE ? end - line : EMU_CACHE_LINE;
        for (size_t i = 0; i < GROUP_VECTORS; i++)
            for (size_t done = 0; done < bytes; done += QUAD_BYTES)
                load_quad(&tile, rows + done / 4 * EMU_GROUP + i * WIDTH, starts[i] + line + done,
                          group + i * WIDTH);
    }
}

// Loads the bytes from `done` on that fall in one word of LRM, and returns how many.
INLINE uint32_t load_part_of_word(const struct tile *tile, uint32_t group, uint32_t done) {
    uint32_t address = tile->lrm + done, left = tile->count * tile->size - done;
    uint32_t bytes = left < 4 - address % 4 ? left : 4 - address % 4;
    uint32_t *row = emu_lrm_row(tile->core, group, address);
    for (size_t pe = group; pe < group + EMU_GROUP; pe += WIDTH, row += WIDTH) {
        uint32_t from = slice_address(tile, pe) + done;
        vector words = tile->spacing == ASTRAY ? fetch(tile, ASTRAY, 4, from, pe)
                                               : fetch(tile, SPACED, 4, from, pe);
        deposit(row, address, bytes, words, tile->guard, pe);
    }
    return bytes;
}

static void load_dense(const struct tile *tile, uint32_t group) {
    uint32_t bytes = tile->count * tile->size;
    uint32_t done = tile->lrm % 4 ? load_part_of_word(tile, group, 0) : 0;
    uint32_t end = tile->spacing == ASTRAY ? done : bytes - (bytes - done) % QUAD_BYTES;
    if (done < end && tile->guard.is_set)
        load_whole_quads(*tile, group, done, end, true);
    else if (done < end)
        load_whole_quads(*tile, group, done, end, false);
    for (done = end; done < bytes;)
        done += load_part_of_word(tile, group, done);
}

// The elements that fill a word of LRM, from the one at `address` on.
INLINE vector fetch_word(const struct tile *tile, enum spacing spacing, uint32_t size,
                         uint32_t address, size_t pe) {
    vector word = {0};
    for (uint32_t part = 0; part < 4 / size; part++) {
        vector element = fetch(tile, spacing, size, address + part * tile->step, pe);
        word |= (spacing == ADJACENT ? element : element & UINT32_MAX >> (32 - 8 * size))
                << part * size * 8;
    }
    return word;
}

INLINE void load_elements_in_turn(struct tile tile, uint32_t group, uint32_t first, uint32_t end,
                                  enum spacing spacing, uint32_t size) {
    const uint32_t per_word = 4 / size;
    uint32_t starts[GROUP_VECTORS], *const rows = emu_lrm_row(tile.core, group, 0);
    for (size_t i = 0; i < GROUP_VECTORS; i++)
        starts[i] = slice_address(&tile, group + i * WIDTH);
    for (uint32_t k = first; k < end;) {
        uint32_t address = tile.lrm + k * tile.lrm_step, offset = k * tile.step;
        uint32_t *row = rows + (size_t)address / 4 * EMU_GROUP;
        bool fills_word =
            size == 4 || (tile.lrm_step == size && address % 4 == 0 && k + per_word <= end);
        for (size_t i = 0, pe = group; !fills_word && i < GROUP_VECTORS; i++, pe += WIDTH)
            deposit(row + i * WIDTH, address, size,
                    fetch(&tile, spacing, size, starts[i] + offset, pe), tile.guard, pe);
        for (size_t i = 0, pe = group; fills_word && i < GROUP_VECTORS; i++, pe += WIDTH)
            store_where_on(row + i * WIDTH,
                           fetch_word(&tile, spacing, size, starts[i] + offset, pe), tile.guard,
                           pe);
        k += fills_word ? per_word : 1;
    }
}

// A tile of words that is the array's own shape, step after step, is a plain copy for each group.
static void copy_words(const struct tile *tile) {
    const struct tile copy = *tile;
    const size_t groups = emu_groups(copy.core),
                 group_words = (size_t)copy.core->lrm_bytes / 4 * EMU_GROUP;
    uint32_t *const lrm = copy.core->lrm;
    for (uint32_t k = 0; k < copy.count; k++) {
        const uint8_t *from = copy.ocm + (copy.address + k * copy.step);
        uint32_t *row = lrm + (size_t)(copy.lrm + k * copy.lrm_step) / 4 * EMU_GROUP;
        for (size_t group = 0; group < groups; group++, row += group_words)
            for (size_t lane = 0; lane < EMU_GROUP; lane += WIDTH, from += sizeof(vector))
                store(row + lane, load(from));
    }
}

// Where the PEs' elements lie side by side, all groups take a few steps before any takes more, so
// that OCM is read in order.
void VARIANT(load_runs)(const struct tile *tile) {
    enum { STEP_BYTES = 16 };
    if (tile->spacing == ADJACENT && tile->size == 4 && tile->row_stride == 4 * tile->core->n &&
        !tile->guard.is_set) {
        copy_words(tile);
        return;
    }
    bool in_steps = tile->spacing == ADJACENT && tile->core->pes > EMU_GROUP && !is_dense(tile);
    for (uint32_t first = 0, end; first < tile->count; first = end) {
        end = first + (STEP_BYTES - (first ? 0 : tile->lrm % 4)) / tile->size;
        end = in_steps && end < tile->count ? end : tile->count;
        for (uint32_t group = 0; group < tile->core->pes; group += EMU_GROUP) {
            if (tile->guard.is_set && !is_group_on(tile->guard, group))
                continue;
            if (is_dense(tile))
                load_dense(tile, group);
            else
                WITH_CONSTANT_SHAPE(tile, load_elements_in_turn, *tile, group, first, end);
        }
    }
}

// ---- Stores. They take a slice at a time, since the last PE's last element must win.

// Elements `first` up to `end`.
INLINE void store_elements_in_turn(struct tile tile, size_t pe, uint32_t first, uint32_t end,
                                   enum spacing spacing, uint32_t size) {
    const uint32_t *rows = emu_lrm_row(tile.core, (uint32_t)pe, 0),
                   start = slice_address(&tile, pe);
    for (uint32_t k = first; k < end; k++) {
        uint32_t from = tile.lrm + k * tile.lrm_step;
        put(&tile, spacing, size, start + k * tile.step, pe,
            load(rows + from / 4 * EMU_GROUP) >> from % 4 * 8);
    }
}

static void store_elements_of(const struct tile *tile, size_t pe, uint32_t first, uint32_t end) {
    WITH_CONSTANT_SHAPE(tile, store_elements_in_turn, *tile, pe, first, end);
}

// The quads of PEs that are off go to OCM's padding.
static void store_quads(const struct tile *tile, size_t pe, uint32_t first, uint32_t end) {
    const uint32_t *row = emu_lrm_row(tile->core, (uint32_t)pe, tile->lrm + first);
    const vector on = on_mask(tile->guard, pe);
    vector addresses = blend(on, lane_addresses(tile, slice_address(tile, pe) + first),
                             splat(tile->core->ocm_bytes));
    uint8_t *ocm = tile->ocm;
    for (uint32_t done = first; done < end; done += QUAD_BYTES, row += 4 * EMU_GROUP) {
        vector words[4];
        for (size_t i = 0; i < 4; i++)
            words[i] = load(row + i * EMU_GROUP);
        store_transposed(ocm, addresses, words);
        addresses += on & QUAD_BYTES;
    }
}

static void store_dense(const struct tile *tile, size_t pe) {
    uint32_t bytes = tile->count * tile->size, head = -tile->lrm % 4;
    head = head < bytes ? head : bytes;
    uint32_t end = bytes - (bytes - head) % QUAD_BYTES, done = end;
    if (head)
        store_elements_of(tile, pe, 0, head / tile->size);
    store_quads(tile, pe, head, end);
    for (; done + 4 <= bytes; done += 4)
        put(tile, SPACED, 4, slice_address(tile, pe) + done, pe,
            load(emu_lrm_row(tile->core, (uint32_t)pe, tile->lrm + done)));
    if (done < bytes)
        store_elements_of(tile, pe, done / tile->size, tile->count);
}

static void store_pe_by_pe(const struct tile *tile, uint32_t first) {
    for (uint32_t pe = first, to = slice_address(tile, first); pe < first + WIDTH;
         pe++, to += tile->column_stride)
        for (uint32_t k = 0; is_on(tile->guard, pe) && k < tile->count; k++)
            copy_element(tile->ocm + (to + k * tile->step),
                         emu_lrm_byte(tile->core, pe, tile->lrm + k * tile->lrm_step), tile->size);
}

static uint64_t magnitude(uint32_t stride) {
    int64_t distance = (int32_t)stride;
    return (uint64_t)(distance < 0 ? -distance : distance);
}

void VARIANT(store_runs)(const struct tile *tile) {
    uint64_t column_stride = magnitude(tile->column_stride), step = magnitude(tile->step);
    bool runs_lie_apart = column_stride >= (tile->count - 1) * step + tile->size;
    bool steps_lie_apart = step >= (WIDTH - 1) * column_stride + tile->size;
    // Strides that wrap round could meet in other ways too.
    bool is_in_order =
        tile->spacing != ASTRAY || (column_stride < (1u << 31) / WIDTH && step < 1 << 28);
    for (uint32_t pe = 0; pe < tile->core->pes; pe += WIDTH) {
        if (!any_bit(on_mask(tile->guard, pe)))
            continue;
        if (is_in_order && runs_lie_apart && is_dense(tile))
            store_dense(tile, pe);
        else if (is_in_order && (runs_lie_apart || steps_lie_apart))
            store_elements_of(tile, pe, 0, tile->count);
        else
            store_pe_by_pe(tile, pe);
    }
}
