// epu::fixed, and through it <epu/fx.h>. The kernel `formats` checks itself.
#include <assert.h>
#include <epu/kernel.h>

using epu::fixed;

static_assert(fixed<16>(1.5).raw == FX(1.5) && fixed<8>(-3).raw == -768);
static_assert(fixed<16>(1.5) * fixed<30>(0.25) / 3 == 0.125 && fixed<4>(1) / 0.25 == 4);

EPU_KERNEL void formats() {
    int pe = pe_index() % 64;
    fixed<16> x = fixed<16>(pe) + 0.75;
    fixed<30> quarter = 0.25;
    assert(x.floor() == pe && x.round() == pe + 1 && (-x).floor() == -pe - 1);
    assert(x.fraction() == 0.75 && x * quarter == x / 4 && x / quarter == 4 * x);
    assert(x * 0.5 == x >> 1 && x - x * 2 == -x && abs(-x) == x && max(x, 1) >= 1);
    assert(fixed<1>(x).raw == 2 * pe + 1 && x.rounded_to<1>().raw == 2 * pe + 2);
    assert(float(x) == float(pe) + 0.75F && fixed<16>::from_float(float(x)) == x);
    x *= x;
    assert(abs(sqrt(x) - fixed<16>(pe) - 0.75) < 0.001 && gelu(x + 5) == x + 5);
    assert(epu::exp<30>(x - x) == 1 && atan2(quarter, quarter) == fixed<16>(0.7853982));
    assert(divide_by(1000U, invert_divisor(unsigned(pe) + 1)) == 1000U / (unsigned(pe) + 1));
    assert(divide_by_constant(pe, 7) == unsigned(pe) / 7 && core_share(9).count == 9);
    assert(align_up(unsigned(pe), 64) == 64 * divide_up(unsigned(pe), 64));
}

EPU_KERNEL void with_class(EPU_INOUT(fixed<16>, x, [64]), fixed<30> gain) {
    fixed<16> value = x[pe_index()];
    x[pe_index()] = tanh(value * gain + 0.5) - value;
}

EPU_KERNEL void with_integers(EPU_INOUT(fx16_t, x, [64]), fx30_t gain) {
    int32_t value = x[pe_index()];
    x[pe_index()] = fx_tanh(fx_mul_bits(value, gain, 30) + FX(0.5)) - value;
}
