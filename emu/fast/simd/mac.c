// Dot products. A vector holds one LRM word of eight PEs. Each of its 16-bit halves is cut into
// fields, one element each, and the host multiplies and adds a pair of fields at a time. So sums
// never cross lanes.
#include "emu/fast/simd/handlers.h"
#include "emu/fast/simd/vectors.h"
#include "emu/reference/reference.h"
#include "isa/floats.h"

enum { LONGEST_RUN = 2 * ISA_LRM_BYTES, PER_WORD_AT_MOST = 8 };

typedef vector group_sums[GROUP_VECTORS];

// Field `index` of every half, extended to the whole half.
INLINE vector field(vector words, enum isa_element element, unsigned index) {
    unsigned bits = isa_element_bits(element), spare = 16 - bits;
    halves top = (halves)words << (spare - index * bits);
    return element == ISA_U8 ? (vector)(top >> spare) : (vector)((signed_halves)top >> spare);
}

static void widen(int16_t *to, const uint8_t *from, size_t count, enum isa_element element) {
    if (element == ISA_I16) {
        memcpy(to, from, count * sizeof *to);
    } else if (element == ISA_I4) {
        for (size_t k = 0; k < count; k++)
            to[k] = (int16_t)(((from[k / 2] >> k % 2 * 4 & 0xf) ^ 8) - 8);
    } else {
        // OCM and `to` both have room past the run.
        int16_t sign = element == ISA_I8 ? 0x80 : 0;
        for (size_t k = 0; k < count; k += 2 * WIDTH)
            for (size_t i = 0; i < 2 * WIDTH; i++)
                to[k + i] = (int16_t)((from[k + i] ^ sign) - sign);
    }
}

// `weights` has one element for each in the words, so zeros cover ragged ends.
INLINE void add_weighted(group_sums sums, const uint32_t *row, size_t words, const int16_t *weights,
                         enum isa_element element) {
    const unsigned fields = 16 / isa_element_bits(element);
    group_sums local;
    memcpy(local, sums, sizeof local);
    for (; words; words--, row += EMU_GROUP, weights += 2 * fields) {
        vector pairs[PER_WORD_AT_MOST / 2];
        for (unsigned index = 0; index < fields; index++)
            pairs[index] =
                splat((uint16_t)weights[index] | (uint32_t)weights[fields + index] << 16);
        for (size_t i = 0; i < GROUP_VECTORS; i++)
            for (unsigned index = 0; index < fields; index++)
                local[i] +=
                    multiply_halves(field(load(row + i * WIDTH), element, index), pairs[index]);
    }
    memcpy(sums, local, sizeof local);
}

// The broadcast run, laid out like the LRM words that it meets, with zeros past its ends.
struct weights {
    size_t words;
    bool are_bytes; // int8 against int8 needs no widening
    union {
        int16_t values[LONGEST_RUN + 4 * WIDTH];
        uint8_t bytes[ISA_LRM_BYTES + WIDTH];
    };
};

static void make_weights(struct weights *weights, const struct emu_core *core,
                         const struct isa_mac *mac) {
    const uint8_t *run = core->ocm + mac->runs[1].address;
    uint32_t bits = isa_element_bits(mac->runs[0].element), skipped = mac->runs[0].address % 4;
    weights->words = (skipped + mac->runs[0].bytes + 3) / 4;
    weights->are_bytes = mac->runs[0].element == ISA_I8 && mac->runs[1].element == ISA_I8;
    memset(weights->values, 0, PER_WORD_AT_MOST * sizeof *weights->values);
    if (weights->are_bytes) {
        memcpy(weights->bytes + skipped, run, mac->count);
        memset(weights->bytes + skipped + mac->count, 0, 4);
        return;
    }
    int16_t *first = weights->values + (skipped * 8 >> __builtin_ctz(bits));
    widen(first, run, mac->count, mac->runs[1].element);
    memset(first + mac->count, 0, PER_WORD_AT_MOST * sizeof *first);
}

// The other side is a second run of LRM rows, or else one word of `shared` for each row.
INLINE void add_signed_bytes(group_sums sums, const uint32_t *row, const uint32_t *other_row,
                             const uint8_t *shared, size_t words) {
    group_sums local;
    memcpy(local, sums, sizeof local);
    for (size_t word = 0; word < words; word++) {
        uint32_t weight = 0;
        if (shared)
            memcpy(&weight, shared + 4 * word, sizeof weight);
        for (size_t i = 0; i < GROUP_VECTORS; i++) {
            size_t at = word * EMU_GROUP + i * WIDTH;
            vector other = shared ? splat(weight) : load_once(other_row + at);
            local[i] -= negated_byte_products(other, load_once(row + at));
        }
    }
    memcpy(sums, local, sizeof local);
}

static void add_broadcast(group_sums sums, const uint32_t *row, const struct weights *weights,
                          enum isa_element element) {
    if (weights->are_bytes)
        add_signed_bytes(sums, row, NULL, weights->bytes, weights->words);
    else if (element == ISA_I4)
        add_weighted(sums, row, weights->words, weights->values, ISA_I4);
    else if (element == ISA_I8)
        add_weighted(sums, row, weights->words, weights->values, ISA_I8);
    else if (element == ISA_U8)
        add_weighted(sums, row, weights->words, weights->values, ISA_U8);
    else
        add_weighted(sums, row, weights->words, weights->values, ISA_I16);
}

// Two runs of one width, both starting on a word.
INLINE void add_words(group_sums sums, const uint32_t *a, enum isa_element a_element,
                      const uint32_t *b, enum isa_element b_element, size_t words) {
    group_sums local;
    memcpy(local, sums, sizeof local);
    for (; words; words--, a += EMU_GROUP, b += EMU_GROUP)
        for (size_t i = 0; i < GROUP_VECTORS; i++)
            for (unsigned index = 0; index < 16 / isa_element_bits(a_element); index++)
                local[i] += multiply_halves(field(load(a + i * WIDTH), a_element, index),
                                            field(load(b + i * WIDTH), b_element, index));
    memcpy(sums, local, sizeof local);
}

// A word of bytes against two of int16.
INLINE void add_mixed_words(group_sums sums, const uint32_t *bytes, enum isa_element element,
                            const uint32_t *shorts, size_t words) {
    for (; words; words--, bytes += EMU_GROUP, shorts += 2 * EMU_GROUP) {
        for (size_t i = 0; i < GROUP_VECTORS; i++) {
            vector word = load(bytes + i * WIDTH), low = load(shorts + i * WIDTH);
            vector high = load(shorts + EMU_GROUP + i * WIDTH);
            sums[i] += multiply_halves(field(word, element, 0), (low & 0xffff) | high << 16) +
                       multiply_halves(field(word, element, 1), low >> 16 | (high & ~0xffffu));
        }
    }
}

// Returns how many elements it has taken.
static uint32_t add_whole_words(group_sums sums, const struct emu_core *core, uint32_t group,
                                const struct isa_mac *mac) {
    bool swap = mac->runs[0].element > mac->runs[1].element;
    const struct isa_mac_run *a = &mac->runs[swap], *b = &mac->runs[!swap];
    if (a->address % 4 || b->address % 4 || b->element == ISA_I4)
        return 0;
    const uint32_t *first = emu_lrm_row(core, group, a->address);
    const uint32_t *second = emu_lrm_row(core, group, b->address);
    size_t words = a->bytes / 4;
    if (a->element == ISA_I16)
        add_words(sums, first, ISA_I16, second, ISA_I16, words);
    else if (b->element == ISA_I16 && a->element == ISA_I8)
        add_mixed_words(sums, first, ISA_I8, second, words);
    else if (b->element == ISA_I16)
        add_mixed_words(sums, first, ISA_U8, second, words);
    else if (a->element == ISA_I8)
        add_signed_bytes(sums, first, second, NULL, words);
    else if (b->element == ISA_I8)
        add_words(sums, first, ISA_U8, second, ISA_I8, words);
    else
        add_words(sums, first, ISA_U8, second, ISA_U8, words);
    return (uint32_t)words * (a->element == ISA_I16 ? 2 : 4);
}

INLINE vector element_at(const struct emu_core *core, const struct isa_mac_run *run, uint32_t pe,
                         uint32_t k) {
    uint32_t bit = run->address * 8 + k * isa_element_bits(run->element);
    if (run->in_ocm)
        return splat(emu_load_element(core->ocm + bit / 8, run->element));
    return extract(load(emu_lrm_row(core, pe, bit / 8)), run->element, bit % 32);
}

typedef float floats __attribute__((vector_size(32)));

// Scaling by 2^112 moves FP16's exponent to FP32's, for subnormals too.
INLINE floats from_f16(vector bits) {
    vector magnitude = (bits & 0x7fff) << 13;
    vector finite = (vector)((floats)magnitude * 0x1p112f);
    vector not_finite = (vector)((bits & ISA_F16_INFINITY) == ISA_F16_INFINITY);
    return (floats)(blend(not_finite, magnitude | 0x7f800000, finite) | (bits & 0x8000) << 16);
}

static void add_elements(group_sums sums, const struct emu_core *core, uint32_t group,
                         const struct isa_mac *mac, uint32_t first) {
    for (uint32_t k = first; k < mac->count; k++) {
        for (uint32_t i = 0; i < GROUP_VECTORS; i++) {
            vector a = element_at(core, &mac->runs[0], group + i * WIDTH, k);
            vector b = element_at(core, &mac->runs[1], group + i * WIDTH, k);
            if (mac->runs[0].element != ISA_F16) {
                sums[i] += a * b;
                continue;
            }
            vector sum = (vector)((floats)sums[i] + from_f16(a) * from_f16(b));
            sums[i] = blend((vector)((sum & INT32_MAX) > 0x7f800000), splat(ISA_F32_NAN), sum);
        }
    }
}

INLINE bool is_sound(const struct emu_core *core, const struct isa_mac_run *run) {
    uint32_t size = (isa_element_bits(run->element) + 7) / 8;
    if (!run->in_ocm)
        return fits_lrm(run->address, run->bytes, size);
    return (run->address & (size - 1)) == 0 &&
           is_free_ocm(core, run->address, run->address + run->bytes, false);
}

bool VARIANT(mac)(struct emu_core *core, const struct emu_op *op) {
    struct isa_mac mac = isa_mac(&op->instruction, core->state.scalars);
    if (mac.count == 0 || !is_sound(core, &mac.runs[0]) || !is_sound(core, &mac.runs[1]))
        return emu_reference_mac(core, op);
    bool is_float = mac.runs[0].element == ISA_F16, is_weighted = mac.runs[1].in_ocm && !is_float;
    struct weights weights;
    if (is_weighted)
        make_weights(&weights, core, &mac);

    uint32_t *destination = operand_lanes(core, op, 0);
    struct guard guard = guard_of(core, op);
    for (uint32_t group = 0; group < core->pes; group += EMU_GROUP) {
        group_sums sums;
        uint32_t kept = op->instruction.form->action == ISA_ACTION_MAC ? UINT32_MAX : 0;
        vector any_on = {0};
        for (size_t lane = 0; guard.is_set && lane < EMU_GROUP; lane += WIDTH)
            any_on |= on_mask(guard, group + lane);
        if (guard.is_set && !any_bit(any_on))
            continue;
        for (size_t i = 0; i < GROUP_VECTORS; i++)
            sums[i] = load(destination + group + i * WIDTH) & kept;
        if (is_weighted)
            add_broadcast(sums, emu_lrm_row(core, group, mac.runs[0].address), &weights,
                          mac.runs[0].element);
        else
            add_elements(sums, core, group, &mac,
                         is_float ? 0 : add_whole_words(sums, core, group, &mac));
        for (size_t i = 0; i < GROUP_VECTORS; i++)
            store_where_on(destination + group + i * WIDTH, sums[i], guard, group + i * WIDTH);
    }
    uint64_t active = count_on(core, guard);
    core->state.traffic.macs += active * mac.count;
    core->state.traffic.ocm_read += active && mac.runs[1].in_ocm ? mac.runs[1].bytes : 0;
    return true;
}
