// FP16 dot products. The sum is rounded after each product, so a PE's elements are taken in order,
// and none can stand in for a missing one. A product of two FP16 numbers is exact in FP32, so a
// fused multiply-add gives the same bits as a separate one. A NaN stays one, and is made canonical
// at the end.
#include "emu/fast/simd/mac.h"
#include "isa/floats.h"

// The two elements of a vector of LRM words.
struct pair {
    floats of[2];
};

#ifdef EMU_FOR_X86

// Each quad has two lanes from each half of the words, which saves moving any between the quads.
INLINE struct pair load_pair(const uint32_t *words) {
    floats low = HOST(cvtph_ps)(load_half(words)),
           high = HOST(cvtph_ps)(load_half(words + WIDTH / 2));
    return (struct pair){{HOST(shuffle_ps)(low, high, 0x88), HOST(shuffle_ps)(low, high, 0xdd)}};
}

INLINE vector to_pair_order(vector lanes) {
    return permute(lanes, LANE_NUMBERS / 4 * 2 + (LANE_NUMBERS & 2) * QUADS + (LANE_NUMBERS & 1));
}

INLINE vector from_pair_order(vector lanes) {
    const vector in_half = LANE_NUMBERS % (WIDTH / 2);
    return permute(lanes, in_half / 2 * 4 + LANE_NUMBERS / (WIDTH / 2) * 2 + (in_half & 1));
}

INLINE floats load_shared(const uint8_t *element) {
    return HOST(cvtph_ps)(half_of((vector)HOST(broadcastw_epi16)(_mm_loadu_si32(element)), false));
}

INLINE vector add_product(vector sum, floats a, floats b) {
    return finished((vector)HOST(fmadd_ps)(a, b, (floats)sum));
}

#else

// Scaling by 2^112 moves FP16's exponent to FP32's, for subnormals too.
INLINE floats from_f16(vector bits) {
    vector magnitude = (bits & 0x7fff) << 13;
    vector finite = (vector)((floats)magnitude * 0x1p112f);
    vector not_finite = (vector)((bits & ISA_F16_INFINITY) == ISA_F16_INFINITY);
    return (floats)(blend(not_finite, magnitude | 0x7f800000, finite) | (bits & 0x8000) << 16);
}

INLINE struct pair load_pair(const uint32_t *words) {
    return (struct pair){{from_f16(load(words)), from_f16(load(words) >> 16)}};
}

INLINE vector to_pair_order(vector lanes) {
    return lanes;
}

INLINE vector from_pair_order(vector lanes) {
    return lanes;
}

INLINE floats load_shared(const uint8_t *element) {
    return from_f16(splat(emu_load_element(element, ISA_U16)));
}

INLINE vector add_product(vector sum, floats a, floats b) {
    return (vector)((floats)sum + a * b);
}

#endif

INLINE floats load_element(const uint32_t *rows, size_t address) {
    struct pair pair = load_pair(rows + address / 4 * EMU_GROUP);
    return address % 4 ? pair.of[1] : pair.of[0];
}

// `rows` is the group's LRM, and `first` and `second` are the two elements' addresses.
INLINE void add_one(vector sums[GROUP_VECTORS], const uint32_t *rows, const uint8_t *ocm,
                    bool is_broadcast, size_t first, size_t second) {
    floats shared = is_broadcast ? load_shared(ocm + second) : (floats){0};
    FOR_SUMS(i) {
        sums[i] = add_product(sums[i], load_element(rows + i * WIDTH, first),
                              is_broadcast ? shared : load_element(rows + i * WIDTH, second));
    }
}

INLINE void add_two(vector sums[GROUP_VECTORS], const uint32_t *rows, const uint8_t *ocm,
                    bool is_broadcast, size_t first, size_t second) {
    struct pair b = {0};
    if (is_broadcast)
        b = (struct pair){{load_shared(ocm + second), load_shared(ocm + second + 2)}};
    FOR_SUMS(i) {
        struct pair a = load_pair(rows + first / 4 * EMU_GROUP + i * WIDTH);
        if (!is_broadcast)
            b = load_pair(rows + second / 4 * EMU_GROUP + i * WIDTH);
        sums[i] = add_product(add_product(sums[i], a.of[0], b.of[0]), a.of[1], b.of[1]);
    }
}

INLINE void add_in_order(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,
                         struct runs runs, bool is_broadcast) {
    const uint32_t *rows = emu_lrm_row(core, group, 0);
    const uint8_t *ocm = core->ocm;
    size_t first = runs.addresses[0], second = runs.addresses[1];
    const size_t end = first + 2 * (size_t)runs.count;
    FOR_SUMS(i) sums[i] = to_pair_order(sums[i]);
    while (first < end) {
        bool starts_word = first % 4 == 0 && (is_broadcast || second % 4 == 0);
        for (; starts_word && first + 4 <= end; first += 4, second += 4)
            add_two(sums, rows, ocm, is_broadcast, first, second);
        if (first < end)
            add_one(sums, rows, ocm, is_broadcast, first, second);
        first += 2;
        second += 2;
    }
    FOR_SUMS(i) {
        vector is_nan = (vector)((signed_vector)(sums[i] & INT32_MAX) > 0x7f800000);
        sums[i] = from_pair_order(blend(is_nan, splat(ISA_F32_NAN), sums[i]));
    }
}

#define FLOAT_MAC(name, is_broadcast)                                                              \
    INLINE void add_##name(vector sums[GROUP_VECTORS], struct emu_core *core, uint32_t group,      \
                           struct runs runs, const void *job) {                                    \
        (void)job;                                                                                 \
        add_in_order(sums, core, group, runs, is_broadcast);                                       \
    }                                                                                              \
    INLINE void multiply_##name(struct emu_core *core, const struct emu_op *op,                    \
                                struct runs runs) {                                                \
        add_to_groups(core, op, runs, add_##name, NULL);                                           \
    }                                                                                              \
    static bool F16_by_##name(struct emu_core *core, const struct emu_op *op) {                    \
        return run_mac(core, op, ISA_F16, ISA_F16, is_broadcast, multiply_##name);                 \
    }
FLOAT_MAC(broadcast, true)
FLOAT_MAC(lrm, false)

emu_handler *VARIANT(choose_float_mac)(const struct isa_instruction *instruction) {
    return isa_operand_role(instruction->form, 2) == ISA_ROLE_OCM ? F16_by_broadcast : F16_by_lrm;
}
