// Integer dot products of two runs of LRM. A step takes one word of the run with the narrower
// elements, and the one, two or four words of the other that hold as many.
#include "emu/fast/simd/mac.h"

// The words of a run, which need not start where one of LRM does.
struct stream {
    enum isa_element element;
    const uint32_t *rows;
    uint32_t shift; // how many bits up its first word the run starts
    size_t last;    // the last row that holds some of it
};

INLINE struct stream stream_of(const struct emu_core *core, uint32_t group, struct runs runs,
                               size_t side) {
    uint32_t address = runs.addresses[side];
    return (struct stream){runs.elements[side], emu_lrm_row(core, group, address), address % 4 * 8,
                           (address % 4 + run_bytes(runs.elements[side], runs.count) - 1) / 4};
}

// If `is_ragged`, the word may lie across two rows, or past the run's end, where it is junk.
INLINE vector word_of(struct stream stream, size_t word, size_t lane, bool is_ragged) {
    if (!is_ragged)
        return finished(load(stream.rows + word * EMU_GROUP + lane));
    size_t low = word < stream.last ? word : stream.last, high = low + (low < stream.last);
    return load(stream.rows + low * EMU_GROUP + lane) >> stream.shift |
           load(stream.rows + high * EMU_GROUP + lane) << 1 << (31 - stream.shift);
}

// Multiplies the fields of `wide` by as many of `narrow`, from field `first` on.
INLINE vector field_products(vector narrow, enum isa_element narrow_element, unsigned first,
                             vector wide, enum isa_element wide_element) {
    vector sum = {0};
    FOR_FIELDS(index, 16 / isa_element_bits(wide_element)) {
        sum += multiply_halves(field(narrow, narrow_element, first + index),
                               field(wide, wide_element, index));
    }
    return sum;
}

// If only one side is unsigned, it is the first.
INLINE vector products_of_bytes(vector a, enum isa_element first, vector b,
                                enum isa_element second) {
#ifdef EMU_FOR_AVX512
    // One side must be unsigned and the other signed. Flipping the top bits changes which a side
    // is, and moves it by 128.
    const vector zero = {0}, top_bits = splat(0x80808080);
    if (first != second)
        return add_byte_products(zero, a, b);
    if (first == ISA_I8)
        return add_byte_products(zero, a ^ top_bits, b) - add_byte_products(zero, top_bits, b);
    return add_byte_products(zero, a, b ^ top_bits) - add_byte_products(zero, a, top_bits);
#else
    return first == ISA_I8 && second == ISA_I8 ? -negated_byte_products(a, b)
                                               : field_products(a, first, 0, b, second);
#endif
}

// The host multiplies field by field within each half. The narrow word's upper half holds the
// second half of the step's elements, so the wide words' halves are first paired in the same way.
INLINE vector step_products(vector words, enum isa_element element, struct stream wide, size_t step,
                            size_t lane, bool is_ragged) {
    const unsigned ratio = isa_element_bits(wide.element) / isa_element_bits(element);
    const unsigned fields = 16 / isa_element_bits(wide.element);
    if (ratio == 1) {
        vector others = word_of(wide, step, lane, is_ragged);
        return element == ISA_I16 ? multiply_halves(words, others)
                                  : products_of_bytes(words, element, others, wide.element);
    }
    vector sum = {0};
    FOR_FIELDS(i, ratio / 2) {
        vector early = word_of(wide, step * ratio + i, lane, is_ragged);
        vector late = word_of(wide, step * ratio + i + ratio / 2, lane, is_ragged);
        sum += field_products(words, element, 2 * i * fields, join_halves(early, late << 16),
                              wide.element) +
               field_products(words, element, (2 * i + 1) * fields, join_halves(early >> 16, late),
                              wide.element);
    }
    return sum;
}

INLINE void add_streams(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                        struct runs runs, const void *job) {
    (void)job;
    const enum isa_element first = runs.elements[0], second = runs.elements[1];
    const bool swap = second == ISA_I4 || (first != ISA_I4 && first > second);
    struct stream narrow = stream_of(core, group, runs, swap);
    struct stream wide = stream_of(core, group, runs, !swap);
    size_t bits = (size_t)runs.count * isa_element_bits(narrow.element), step = 0;
    for (; narrow.shift + wide.shift == 0 && step < bits / 32; step++) {
        FOR_SUMS(i) {
            vector words = word_of(narrow, step, i * WIDTH, false);
            sums[i] = finished(sums[i] +
                               step_products(words, narrow.element, wide, step, i * WIDTH, false));
        }
    }
    for (; step * 32 < bits; step++) {
        uint32_t in_run = bits - step * 32 < 32 ? (1u << bits % 32) - 1 : UINT32_MAX;
        FOR_SUMS(i) {
            vector words = word_of(narrow, step, i * WIDTH, true) & in_run;
            sums[i] = finished(sums[i] +
                               step_products(words, narrow.element, wide, step, i * WIDTH, true));
        }
    }
}

INLINE void multiply(struct emu_core *core, const struct emu_op *op, struct runs runs) {
    add_to_groups(core, op, runs, add_streams, NULL);
}

#define X(first, second) MAC_HANDLER(first, second, false, multiply)
INTEGER_MAC_TYPES(X)
#undef X

emu_handler *VARIANT(choose_lrm_mac)(const struct isa_instruction *instruction) {
    static mac_handlers handlers = {INTEGER_MAC_TYPES(MAC_ENTRY)};
    return handlers[isa_suffix_of(instruction)->first][isa_suffix_of(instruction)->second];
}
