// Integer dot products of a run of LRM and a run of OCM. The run of OCM, called the weights here,
// is the same for all PEs. So it is first rewritten into whatever form makes the inner loop
// shortest, with a word of it for each word of LRM, and zeros where the run covers only part of
// one.
#include "emu/fast/simd/mac.h"

enum {
    PIECE = 2048,                      // elements that are rewritten at a time
    ROOM = PIECE + 2 * sizeof(vector), // for those that precede the run in its first word, and junk
    ROW_BYTES = 4 * EMU_GROUP,         // of one word in a group
};

// A mask of the first `count` bytes, or of all.
INLINE vector first_bytes(size_t count) {
    const signed_bytes places = (signed_bytes)(LANE_NUMBERS * 0x04040404 + 0x03020100);
    return (vector)(places < (int8_t)(count < sizeof places ? count : sizeof places));
}

// Adds the products of a group's word `word` of the run, which is at `row`.
typedef void row_adder(vector sums[GROUP_VECTORS], const uint32_t *row, ptrdiff_t word,
                       struct runs runs, const void *job);

// VNNI adds in the instruction that multiplies, which takes several cycles. So two words are under
// way at once, in two sets of sums.
INLINE void add_rows(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                     struct runs runs, row_adder *add, const void *job) {
    const uint32_t *rows = emu_lrm_row(core, group, runs.addresses[0]);
    const ptrdiff_t step = runs.goes_backwards ? -1 : 1;
    ptrdiff_t left = (ptrdiff_t)(run_bytes(runs.elements[0], runs.count) + 3) / 4;
    ptrdiff_t word = runs.goes_backwards ? left - 1 : 0;
    struct emu_ahead ahead = core->deferred.ahead;
#ifdef EMU_FOR_AVX512
    vector others[GROUP_VECTORS] = {0};
    for (; left >= 2; left -= 2, word += 2 * step) {
        emu_fetch_ahead(&ahead, 2 * ROW_BYTES);
        add(sums, rows + word * EMU_GROUP, word, runs, job);
        add(others, rows + (word + step) * EMU_GROUP, word + step, runs, job);
    }
    FOR_SUMS(i) sums[i] += others[i];
#endif
    for (; left; left--, word += step) {
        emu_fetch_ahead(&ahead, ROW_BYTES);
        add(sums, rows + word * EMU_GROUP, word, runs, job);
    }
    core->deferred.ahead = ahead;
}

#ifdef EMU_FOR_AVX512

// ---- Bytes against bytes, with VNNI.
//
// The host multiplies unsigned bytes by signed ones. If both sides are of one kind, the top bits of
// the bytes of LRM are flipped. That moves them all by 128, which a constant makes up for.

struct byte_weights {
    _Alignas(vector) uint32_t words[ROOM / 4];
    uint32_t constant;
};

INLINE vector add_weighted(vector sum, vector held, vector weights, struct runs runs) {
    return runs.elements[1] == ISA_I8 ? add_byte_products(sum, held, weights)
                                      : add_byte_products(sum, weights, held);
}

INLINE void prepare_bytes(struct byte_weights *prepared, const uint8_t *run, struct runs runs) {
    vector of_zeros = {0}; // the products if LRM held only zeros
    for (size_t k = 0; k < runs.count; k += sizeof(vector)) {
        vector weights = load(run + k) & first_bytes(runs.count - k);
        store(prepared->words + k / 4, weights);
        of_zeros = add_weighted(of_zeros, splat(0x80808080), weights, runs);
    }
    prepared->constant = runs.elements[0] == runs.elements[1] ? -sum_lanes(of_zeros) : 0;
}

INLINE void add_byte_row(vector sums[GROUP_VECTORS], const uint32_t *row, ptrdiff_t word,
                         struct runs runs, const void *job) {
    const vector weights = splat(((const struct byte_weights *)job)->words[word]);
    const uint32_t flips = runs.elements[0] == runs.elements[1] ? 0x80808080 : 0;
    FOR_SUMS(i)
    sums[i] = finished(add_weighted(sums[i], load(row + i * WIDTH) ^ flips, weights, runs));
}

INLINE void add_bytes(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                      struct runs runs, const void *job) {
    add_rows(sums, core, group, runs, add_byte_row, job);
    FOR_SUMS(i) sums[i] += ((const struct byte_weights *)job)->constant;
}

// ---- The same, for this run of OCM and the next at once. foresight.h says why.

struct two_runs {
    struct byte_weights now, next;
};

INLINE void add_bytes_twice(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                            struct runs runs, const void *job) {
    const struct two_runs *both = job;
    const uint32_t *rows = emu_lrm_row(core, group, runs.addresses[0]);
    const uint32_t flips = runs.elements[0] == runs.elements[1] ? 0x80808080 : 0;
    const ptrdiff_t words = (runs.count + 3) / 4, step = runs.goes_backwards ? -1 : 1;
    vector nexts[GROUP_VECTORS];
    FOR_SUMS(i) nexts[i] = splat(both->next.constant);
    for (ptrdiff_t left = words, word = step < 0 ? words - 1 : 0; left; left--, word += step) {
        FOR_SUMS(i) {
            vector held = finished(load(rows + word * EMU_GROUP + i * WIDTH) ^ flips);
            sums[i] = finished(add_weighted(sums[i], held, splat(both->now.words[word]), runs));
            nexts[i] = finished(add_weighted(nexts[i], held, splat(both->next.words[word]), runs));
        }
    }
    FOR_SUMS(i) {
        sums[i] += both->now.constant;
        store(core->foresight.sums + group + i * WIDTH, nexts[i]);
    }
}

INLINE void add_foreseen(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                         struct runs runs, const void *job) {
    (void)runs, (void)job;
    FOR_SUMS(i) sums[i] += load(core->foresight.sums + group + i * WIDTH);
}

// Returns whether it did the product.
INLINE bool multiply_with_foresight(struct emu_core *core, const struct emu_op *op,
                                    struct runs runs) {
    struct emu_foresight *seen = &core->foresight;
    if ((size_t)runs.count * core->pes <= 2 * HALF_OF_FIRST_CACHE || !seen->is_allowed ||
        runs.count > EMU_LONGEST_FORESEEN || runs.addresses[0] % 4 ||
        count_on(core, guard_of(core, op)) < core->pes)
        return false;
    uint64_t run = (uint64_t)runs.addresses[0] << 32 | runs.count << 16 | runs.elements[0] << 8 |
                   runs.elements[1];
    uint32_t at = runs.addresses[1], next = 2 * at - seen->last;
    enum emu_foreseen known = seen->run == run ? seen->known : EMU_FORESEEN_NOTHING;
    seen->known = EMU_FORESEEN_RUN;
    seen->run = run;
    seen->last = at;
    if (known == EMU_FORESEEN_SUMS && memcmp(seen->bytes, core->ocm + at, runs.count) == 0) {
        add_to_groups(core, op, runs, add_foreseen, NULL);
        return true;
    }
    if (known != EMU_FORESEEN_RUN || next > core->ocm_bytes - runs.count)
        return false;
    struct two_runs both;
    prepare_bytes(&both.now, core->ocm + at, runs);
    prepare_bytes(&both.next, core->ocm + next, runs);
    memcpy(seen->bytes, both.next.words, runs.count);
    runs.goes_backwards = seen->goes_backwards = !seen->goes_backwards;
    add_to_groups(core, op, runs, add_bytes_twice, &both);
    seen->known = EMU_FORESEEN_SUMS;
    return true;
}

// ---- Nibbles against 16 bits, with VNNI.
//
// Cutting a word into bytes takes half the shifts that cutting it into halves does. So the weights'
// low and high bytes are summed apart. A nibble is made unsigned by adding 8, which a constant
// makes up for.

struct split_weights {
    // For each word of LRM: the low bytes for its even and its odd nibbles, and then the high ones.
    _Alignas(vector) uint32_t words[ROOM / 2];
    uint32_t constant;
};

INLINE void split_halves(struct split_weights *split, const uint8_t *run, struct runs runs) {
    const unsigned_bytes order = {
        IN_EACH_QUAD(0, 4, 8, 12, 2, 6, 10, 14, 1, 5, 9, 13, 3, 7, 11, 15)};
    vector of_eights = {0};
    for (size_t k = 0; k < runs.count; k += 2 * WIDTH) {
        vector weights = load(run + 2 * k) & first_bytes(2 * (runs.count - k));
        store(split->words + k / 2, shuffle_bytes(weights, order));
        of_eights = add_half_products(of_eights, weights, splat(0x00080008));
    }
    split->constant = -sum_lanes(of_eights);
}

INLINE void add_nibbles(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                        struct runs runs, const void *job) {
    const struct split_weights *split = job;
    const uint32_t *row = emu_lrm_row(core, group, runs.addresses[0]), *parts = split->words;
    struct emu_ahead ahead = core->deferred.ahead;
    vector highs[GROUP_VECTORS] = {0};
    for (size_t k = 0; k < runs.count; k += 8, row += EMU_GROUP, parts += 4) {
        emu_fetch_ahead(&ahead, ROW_BYTES);
        FOR_SUMS(i) {
            vector words = load(row + i * WIDTH);
            FOR_FIELDS(index, 2) {
                vector nibbles = ((words >> 4 * index) ^ 0x08080808) & 0x0f0f0f0f;
                sums[i] = add_byte_products(sums[i], splat(parts[index]), nibbles);
                highs[i] = add_byte_products(highs[i], nibbles, splat(parts[2 + index]));
            }
        }
    }
    FOR_SUMS(i) sums[i] += (highs[i] << 8) + split->constant;
    core->deferred.ahead = ahead;
}

#else

// ---- Bytes against bytes, without it.
//
// The host multiplies unsigned bytes by signed ones, and adds pairs of the products in 16 bits,
// which hold them only if the unsigned bytes are at most 128. A weight's magnitude is. Its sign
// moves to the other side, as w x = |w| (~x + 1) for a negative w, and the ones add up to a
// constant. So a word costs an exclusive or, two multiplications and an addition.

struct byte_weights {
    // An unsigned weight has no sign, but may exceed 128. The excess takes a second pass.
    _Alignas(vector) uint32_t magnitudes[ROOM / 4], flips[ROOM / 4], excess[ROOM / 4];
    uint32_t constant;
    bool has_excess;
};

// An unsigned x is flipped to x - 128, and the 128s join the constant too.
INLINE void prepare_bytes(struct byte_weights *split, const uint8_t *run, struct runs runs) {
    const vector top_bits = splat(0x80808080);
    vector constant = {0}, any_excess = {0};
    for (size_t k = 0; k < runs.count; k += sizeof(vector)) {
        vector weights = load(run + k) & first_bytes(runs.count - k);
        vector flips = {0}, magnitudes = least_bytes(weights, top_bits);
        if (runs.elements[1] == ISA_I8) {
            flips = (vector)((signed_bytes)weights < 0);
            magnitudes = (vector)((unsigned_bytes)(weights ^ flips) - (unsigned_bytes)flips);
        } else {
            store(split->excess + k / 4, weights - magnitudes);
            any_excess |= weights - magnitudes;
        }
        vector negative = sum_bytes(magnitudes & flips);
        constant += negative;
        if (runs.elements[0] == ISA_U8)
            constant += (sum_bytes(weights & ~flips) - negative) << 7;
        store(split->magnitudes + k / 4, magnitudes);
        store(split->flips + k / 4, runs.elements[0] == ISA_U8 ? flips ^ top_bits : flips);
    }
    split->constant = sum_lanes(constant);
    split->has_excess = any_bit(any_excess);
}

INLINE void add_byte_row(vector sums[GROUP_VECTORS], const uint32_t *row, vector magnitudes,
                         vector flips) {
    FOR_SUMS(i) sums[i] += byte_products(magnitudes, load(row + i * WIDTH) ^ flips);
}

INLINE void add_bytes(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                      struct runs runs, const void *job) {
    const struct byte_weights *split = job;
    const uint32_t *rows = emu_lrm_row(core, group, runs.addresses[0]);
    const size_t words = (runs.count + 3) / 4;
    const bool is_signed = runs.elements[1] == ISA_I8;
    const vector same_flips = splat(runs.elements[0] == ISA_U8 ? 0x80808080 : 0);
    FOR_SUMS(i) sums[i] += split->constant;
    for (size_t word = 0; word < words; word++)
        add_byte_row(sums, rows + word * EMU_GROUP, splat(split->magnitudes[word]),
                     is_signed ? splat(split->flips[word]) : same_flips);
    for (size_t word = 0; !is_signed && split->has_excess && word < words; word++)
        if (split->excess[word])
            add_byte_row(sums, rows + word * EMU_GROUP, splat(split->excess[word]), same_flips);
}

#endif

// ---- All other types.
//
// Each half of an LRM word is cut into fields, one element each, and the host multiplies a field of
// both halves by a pair of 16-bit weights.

INLINE vector in_pairs(vector weights, enum isa_element held) {
    const unsigned_bytes of_bytes = {
        IN_EACH_QUAD(0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15)};
    const unsigned_bytes of_nibbles = {
        IN_EACH_QUAD(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15)};
    return held == ISA_I16 ? weights
                           : shuffle_bytes(weights, held == ISA_I4 ? of_nibbles : of_bytes);
}

INLINE void make_pairs(uint32_t *pairs, const uint8_t *weights, struct runs runs) {
    for (size_t k = 0; k < runs.count; k += 2 * WIDTH) {
        vector wide = runs.elements[1] == ISA_I16
                          ? load(weights + 2 * k)
                          : load_bytes_as_halves(weights + k, runs.elements[1] == ISA_I8);
        store(pairs + k / 2, in_pairs(wide & first_bytes(2 * (runs.count - k)), runs.elements[0]));
    }
}

INLINE void add_field_row(vector sums[GROUP_VECTORS], const uint32_t *row, ptrdiff_t word,
                          struct runs runs, const void *job) {
    const enum isa_element held = runs.elements[0];
    const unsigned fields = 16 / isa_element_bits(held);
    const uint32_t *pairs = (const uint32_t *)job + word * fields;
    FOR_SUMS(i) {
        vector words = load(row + i * WIDTH);
        FOR_FIELDS(index, fields)
        sums[i] = add_half_products(sums[i], field(words, held, index), splat(pairs[index]));
        sums[i] = finished(sums[i]);
    }
}

INLINE void add_fields(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                       struct runs runs, const void *job) {
    add_rows(sums, core, group, runs, add_field_row, job);
}

// ---- Both.

static void unpack_nibbles(uint8_t *to, const uint8_t *from, size_t count) {
    for (size_t k = 0; k < count; k += sizeof(vector)) {
        vector both = load_bytes_as_halves(from + k / 2, false);
        unsigned_bytes biased = (unsigned_bytes)(((both | both << 4) & 0x0f0f0f0f) ^ 0x08080808);
        store(to + k, (vector)(biased - 8));
    }
}

// Makes the run start with a word of LRM and with whole bytes, by a copy to `room` if need be.
// Returns the weights. Junk may follow them.
INLINE const uint8_t *line_up(struct runs *runs, const uint8_t *weights, uint8_t *room) {
    bool are_nibbles = runs->elements[1] == ISA_I4;
    uint32_t lead = runs->addresses[0] % 4 * 8 / isa_element_bits(runs->elements[0]);
    if (lead == 0 && !are_nibbles)
        return weights;
    runs->elements[1] = are_nibbles ? ISA_I8 : runs->elements[1];
    uint8_t *start = room + run_bytes(runs->elements[1], lead);
    store(room, splat(0));
    if (are_nibbles)
        unpack_nibbles(start, weights, runs->count);
    else
        memcpy(start, weights, run_bytes(runs->elements[1], runs->count));
    runs->count += lead;
    return room;
}

INLINE void multiply_piece(struct emu_core *core, const struct emu_op *op, struct runs runs) {
    uint8_t room[2 * ROOM];
    const uint8_t *weights = line_up(&runs, core->ocm + runs.addresses[1], room);
    if (isa_element_bits(runs.elements[0]) == 8 && runs.elements[1] != ISA_I16) {
        struct byte_weights prepared;
        prepare_bytes(&prepared, weights, runs);
        add_to_groups(core, op, runs, add_bytes, &prepared);
#ifdef EMU_FOR_AVX512
    } else if (runs.elements[0] == ISA_I4 && runs.elements[1] == ISA_I16) {
        struct split_weights split;
        split_halves(&split, weights, runs);
        add_to_groups(core, op, runs, add_nibbles, &split);
#endif
    } else {
        _Alignas(vector) uint32_t pairs[ROOM / 2];
        make_pairs(pairs, weights, runs);
        add_to_groups(core, op, runs, add_fields, pairs);
    }
}

INLINE void multiply(struct emu_core *core, const struct emu_op *op, struct runs runs) {
#ifdef EMU_FOR_AVX512
    if (isa_element_bits(runs.elements[0]) == 8 && isa_element_bits(runs.elements[1]) == 8 &&
        multiply_with_foresight(core, op, runs))
        return;
#endif
    for (uint32_t left = runs.count; left; left -= runs.count) {
        runs.count = left < PIECE ? left : PIECE;
        multiply_piece(core, op, runs);
        for (size_t side = 0; side < 2; side++)
            runs.addresses[side] += (uint32_t)run_bytes(runs.elements[side], PIECE);
        runs.kept = UINT32_MAX;
    }
}

#define X(first, second) MAC_HANDLER(first, second, true, multiply)
INTEGER_MAC_TYPES(X)
#undef X

emu_handler *VARIANT(choose_broadcast_mac)(const struct isa_instruction *instruction) {
    static mac_handlers handlers = {INTEGER_MAC_TYPES(MAC_ENTRY)};
    return handlers[isa_suffix_of(instruction)->first][isa_suffix_of(instruction)->second];
}
