// What each arithmetic instruction computes for one lane. The scalar unit and every engine share
// these, and table.def words their results. Each takes a, b and c, and is defined for all values.
#ifndef ISA_LANES_H
#define ISA_LANES_H

#include "isa/floats.h"
#include "isa/forms.h"

typedef uint32_t isa_lane_function(uint32_t a, uint32_t b, uint32_t c);

extern isa_lane_function *const isa_lane_functions[ISA_FUNCTIONS];

static inline uint32_t isa_saturate(int64_t value) {
    return (uint32_t)(value > INT32_MAX ? INT32_MAX : value < INT32_MIN ? INT32_MIN : value);
}

static inline uint32_t isa_at_most(uint32_t value, uint32_t limit) {
    return value < limit ? value : limit;
}

#define UNUSED __attribute__((unused))
#define LANE(name)                                                                                 \
    static inline uint32_t lane_##name(uint32_t a, uint32_t b UNUSED, uint32_t c UNUSED)
#define SIGNED(value) ((int32_t)(value))
#define WIDE(value) ((int64_t)(int32_t)(value))

// clang-format off
LANE(mov)  { return a; }
LANE(add)  { return a + b; }
LANE(sub)  { return a - b; }
LANE(neg)  { return -a; }
LANE(abs)  { return SIGNED(a) < 0 ? -a : a; }
LANE(min)  { return (uint32_t)(SIGNED(a) < SIGNED(b) ? SIGNED(a) : SIGNED(b)); }
LANE(max)  { return (uint32_t)(SIGNED(a) > SIGNED(b) ? SIGNED(a) : SIGNED(b)); }
LANE(minu) { return a < b ? a : b; }
LANE(maxu) { return a > b ? a : b; }
LANE(sel)  { return a ? b : c; }

LANE(carry)    { return a + b < a; }
LANE(add_sat)  { return SIGNED((a ^ (a + b)) & (b ^ (a + b))) < 0 ? INT32_MAX + (a >> 31) : a + b; }
LANE(sub_sat)  { return SIGNED((a ^ b) & (a ^ (a - b))) < 0 ? INT32_MAX + (a >> 31) : a - b; }
LANE(addu_sat) { return a + isa_at_most(b, ~a); }
LANE(subu_sat) { return a - isa_at_most(b, a); }

LANE(and)      { return a & b; }
LANE(or)       { return a | b; }
LANE(xor)      { return a ^ b; }
LANE(andn)     { return a & ~b; }
LANE(not)      { return ~a; }
LANE(clz)      { return a ? (uint32_t)__builtin_clz(a) : 32; }
LANE(popcount) { return (uint32_t)__builtin_popcount(a); }

LANE(shl)       { return (a << (b & 31)) & -(uint32_t)(b < 32); }
LANE(shr)       { return (a >> (b & 31)) & -(uint32_t)(b < 32); }
LANE(sra)       { return (uint32_t)(SIGNED(a) >> isa_at_most(b, 31)); }
LANE(shl_sat)   { return isa_saturate(WIDE(a) * (INT64_C(1) << isa_at_most(b, 31))); }
LANE(shr_round) { return (lane_shr(a, b, 0) + (lane_shr(a, b - 1, 0) & 1)) & -(uint32_t)(b < 32); }
LANE(sra_round) { return (lane_sra(a, b, 0) + (lane_shr(a, b - 1, 0) & 1)) & -(uint32_t)(b < 32); }

LANE(pack8)  { return (a & 0xff) | (b & 0xff) << 8; }
LANE(pack16) { return (a & 0xffff) | b << 16; }
LANE(extu)   { return lane_shr(a, b, 0) & (lane_shl(1, c, 0) - 1); }
LANE(ext)    { return lane_sra(lane_shl(lane_sra(a, b, 0), 32 - c, 0), 32 - c, 0); }
LANE(satu)   { return isa_at_most(lane_max(a, 0, 0), lane_shl(1, b, 0) - 1); }
LANE(sat) {
    uint32_t greatest = lane_shr(INT32_MAX, 32 - isa_at_most(b, 32), 0);
    return lane_max(lane_min(a, greatest, 0), ~greatest, 0) & -(uint32_t)(b != 0);
}

LANE(mul)   { return a * b; }
LANE(mad)   { return a * b + c; }
LANE(mulh)  { return (uint32_t)(WIDE(a) * WIDE(b) >> 32); }
LANE(mulhu) { return (uint32_t)((uint64_t)a * b >> 32); }
LANE(fxmul) { return (uint32_t)(WIDE(a) * WIDE(b) >> isa_at_most(c, 63)); }

LANE(div)  { return b == 0 ? UINT32_MAX : b == UINT32_MAX ? -a : (uint32_t)(SIGNED(a) / SIGNED(b)); }
LANE(rem)  { return a - lane_div(a, b, 0) * b; }
LANE(divu) { return b ? a / b : UINT32_MAX; }
LANE(remu) { return b ? a % b : a; }
LANE(fxdiv) {
    int64_t scaled = WIDE(a) * (INT64_C(1) << isa_at_most(c, 32));
    if (b == 0)
        return INT32_MAX + (a >> 31);
    return b == UINT32_MAX && scaled == INT64_MIN ? INT32_MAX : isa_saturate(scaled / WIDE(b));
}

LANE(f32_from_f16) { return isa_f32_bits(isa_f16_value((uint16_t)a)); }
LANE(f16_from_f32) { return isa_f16_bits(isa_f32_value(a)); }
LANE(f32_from_fx)  { return isa_f32_bits((float)SIGNED(a) * isa_power_of_two(-SIGNED(isa_at_most(b, 63)))); }
LANE(fx_from_f32) {
    double scaled = rint((double)isa_f32_value(a) * isa_power_of_two(SIGNED(isa_at_most(b, 63))));
    return isnan(scaled) ? 0 : (uint32_t)(int32_t)fmin(fmax(scaled, INT32_MIN), INT32_MAX);
}

LANE(eq)  { return a == b; }
LANE(ne)  { return a != b; }
LANE(lt)  { return SIGNED(a) < SIGNED(b); }
LANE(le)  { return SIGNED(a) <= SIGNED(b); }
LANE(gt)  { return SIGNED(a) > SIGNED(b); }
LANE(ge)  { return SIGNED(a) >= SIGNED(b); }
LANE(ltu) { return a < b; }
LANE(leu) { return a <= b; }
LANE(gtu) { return a > b; }
LANE(geu) { return a >= b; }
// clang-format on

#undef UNUSED
#undef LANE
#undef SIGNED
#undef WIDE

#endif
