"""Kernels whose results NumPy, or the same function under Python, confirms."""

import math

import epu
import numpy as np
import pytest
from epu import In, InOut, Out

RNG = np.random.default_rng(0)
Q16, Q28 = epu.Fixed[16], epu.Fixed[28]


@epu.kernel
def collatz(start: epu.In[np.int32, "N"], steps: epu.Out[np.int32, "N"], most: int = 1000):
    for i in epu.pe_range(len(start)):
        n, count = start[i], 0
        while n != 1 and count < most:
            n = 3 * n + 1 if n % 2 else n // 2
            count += 1
        steps[i] = count


def in_python(kernel, out, *values):
    """For a kernel whose second argument is its output."""
    kernel.python(values[0], out, *values[1:])
    return out


def test_collatz_and_its_default():
    start = np.arange(1, 100)
    assert collatz(start=start)[26] == 111
    assert (collatz(start, 20) == in_python(collatz, np.zeros(99), start, 20)).all()
    assert (collatz(start) == in_python(collatz, np.zeros(99), start)).all()


@epu.kernel
def wide(x: In[np.int32, "N", 2], y: Out[np.uint32, "N", 12]):
    for i in epu.pe_range(len(x)):
        a, b = x[i]
        product, u = np.int64(a) * b, np.uint32(a)
        fnv = 2166136261
        for shift in range(0, 32, 8):
            fnv = (fnv ^ (a >> shift & 255)) * 16777619 & 0xFFFFFFFF
        y[i, :4] = product >> 32, product % 1000003, product // (b | 1), fnv
        y[i, 4:8] = u >> 3, u < b, u // 7, max(u, b)
        y[i, 8:] = np.int8(a), a.bit_length(), (a & 255).bit_count(), u % (b | 1)


def test_unsigned_and_64_bit_integers():
    x = RNG.integers(-(2**31), 2**31, (80, 2))

    def model(a, b):
        u, fnv = a % 2**32, 2166136261
        for byte in u.to_bytes(4, "little"):
            fnv = (fnv ^ byte) * 16777619 % 2**32
        return [a * b >> 32, a * b % 1000003, a * b // (b | 1), fnv, u >> 3, u < b, u // 7,
                max(u, b), (a + 128) % 256 - 128, a.bit_length(), bin(a & 255).count("1"), u % (b | 1)]  # fmt: skip

    assert wide(x).tolist() == [[each % 2**32 for each in model(*row)] for row in x.tolist()]


@epu.kernel
def reals(x: In[np.float32, "N", 2], y: Out[np.float32, "N", 16], lr: float = 0.75):
    for i in epu.pe_range(len(x)):
        a, b = x[i, 0], x[i, 1]
        total = 0  # an int until it meets a float
        for weight in (0.25, 0.5, 0.25):
            total += weight * a
        y[i, 0:4] = a * lr + b, a / b, a // b, a % b
        y[i, 4:8] = int(a), round(a), math.floor(a), np.ceil(b)
        y[i, 8:12] = math.sqrt(abs(a)), min(a, b), np.clip(a, -1, 2.5), total
        y[i, 12:] = np.float16(a), np.float64(a) * 0.1, a**2, i / 4


def test_floats_round_as_numpys_float32():
    x = (RNG.standard_normal((90, 2)) * 9).astype(np.float32)
    x[:6] = [[2.5, 1], [-2.5, -1], [3.5, 0.5], [-6, 3], [6, -3], [0, -2]]
    a, b, f = x[:, 0], x[:, 1], np.float32
    columns = [a * f(0.75) + b, a / b, a // b, a % b, np.trunc(a), np.rint(a), np.floor(a), np.ceil(b),
               np.sqrt(abs(a)), np.minimum(a, b), np.clip(a, -1, 2.5), f(0.25) * a + f(0.5) * a + f(0.25) * a,
               a.astype(np.float16), a.astype(float) * 0.1, a * a, np.arange(90) / 4]  # fmt: skip
    np.testing.assert_array_equal(reals(x), np.stack(columns, 1).astype(f))


@epu.kernel
def fixed(x: In[Q16, "N", 2], y: Out[Q16, "N", 14], z: Out[Q28, "N"], gain: Q28 = 0.3):
    for i in epu.pe_range(len(x)):
        a, b = x[i]
        y[i, :5] = a + b - 1, a * b, a / b, a * gain, 0.5 * a + 3 * b
        y[i, 5:10] = int(a), round(a), math.ceil(a), a % b, a // b
        y[i, 10:] = a < gain, Q16.from_raw(a.raw ^ 1), Q16(float(a) / 3), math.exp(-abs(a))
        z[i] = Q28(a / 16)


def test_fixed_point():
    raw = RNG.integers(-(2**20), 2**20, (70, 2))
    raw[:4] = [[5 << 15, 1 << 16], [-5 << 15, 3 << 16], [7 << 15, -1 << 16], [-1, 1 << 16]]
    raw[:, 1] += np.sign(raw[:, 1]) << 12
    (p, q), (a, b), gain = raw.T, raw.T / 2**16, round(0.3 * 2**28)
    result = fixed(raw / 2**16)
    bits = [p + q - 2**16, p * q >> 16, np.trunc(a / b * 2**16), p * gain >> 28, (p >> 1) + 3 * q]
    exact = [*(each / 2**16 for each in bits), np.trunc(a), np.rint(a), np.ceil(a), a % b, a // b,
             a < 0.3, (p ^ 1) / 2**16]  # fmt: skip
    np.testing.assert_array_equal(result["y"][:, :12], np.stack(exact, 1))
    np.testing.assert_allclose(result["y"][:, 12:].T, [a / 3, np.exp(-abs(a))], atol=2**-15)
    np.testing.assert_array_equal(result["z"], np.trunc(p / 16) / 2**16)


SQUARES = np.arange(16) ** 2


@epu.kernel
def sort(values):
    for end in range(1, len(values)):
        at = end
        while at > 0 and values[at - 1] > values[at]:
            values[at - 1], values[at] = values[at], values[at - 1]
            at -= 1


@epu.kernel
def extremes(values, scale=1):
    return values[0] * scale, values[-1] * scale


@epu.kernel
def fibonacci(n):
    if n < 2:
        return n
    return fibonacci(n - 1) + fibonacci(n - 2)


@epu.kernel
def arrays(x: In[np.int16, "N", 7], y: Out[np.int32, "N", 7], int: InOut[bool, "N"]):
    for é in epu.pe_range(1, len(x), 2):
        own, other = np.empty(7, np.int32), np.zeros(7, np.int32)
        for at, (a, b) in enumerate(zip(x[é], x.T[::-1, é - 1])):
            own[at] = a - b
        sort(own[1:])
        for _ in range(é % 3):
            own, other = other, own
        least, most = extremes(own, scale=2)
        y[é, :4] = least, most, SQUARES[x[é, 0] & 15], fibonacci(é % 9)
        y[é, 4:] = own[-(é % 2)], x.reshape(-1)[7 * é + 2], len(x[é:1000, ::2])
        int[é] = not int[é]


def test_arrays_views_and_calls():
    x, flags = RNG.integers(-999, 999, (131, 7)), RNG.random(131) < 0.5
    expected, toggled = np.zeros((131, 7), int), flags ^ (np.arange(131) % 2 == 1)
    for i in range(1, 131, 2):
        own = x[i] - x[i - 1, ::-1]
        own = np.array([own[0], *sorted(own[1:])]) * (i % 3 != 1)
        small = [0, 1, 1, 2, 3, 5, 8, 13, 21][i % 9]
        expected[i] = [
            2 * own[0],
            2 * own[-1],
            (x[i, 0] & 15) ** 2,
            small,
            own[-1],
            x[i, 2],
            131 - i,
        ]
    arrays(np.full((400, 7), -1), np.ones(400))  # what it leaves in OCM must not show
    result = arrays(x, int=flags)
    np.testing.assert_array_equal(result["y"], expected)
    assert (
        result["int"].dtype == bool
        and (result["int"] == toggled).all()
        and (flags == toggled).all()
    )


@epu.kernel
def neighbours(x: In[np.int32, 64], y: Out[np.int32, 10, 64], f: Out[np.float32, 4, 64]):
    me = epu.pe_index()
    own = x[me]
    y[:5, me] = (
        epu.pe_sum(own),
        epu.row_max(own),
        epu.col_min(own),
        epu.pe_north(own, -1),
        epu.pe_east(own),
    )
    y[5:8, me] = epu.pe_prefix_sum(own), epu.pe_pick(own, 9), epu.row_spread(own, 2)
    y[8:, me] = 0
    f[:, me] = 0
    if own % 3 == 0 and epu.pe_row() != 2:
        y[8:, me] = epu.pe_first(own), epu.pe_all(own % 3 == 0) + epu.pe_xor(own)
        f[:3, me] = epu.pe_sum(own / 4), epu.pe_min(own / 4), epu.col_sum(own / 4)
    f[3, me] = epu.pe_south(own / 4, 0.5)


def test_operations_across_the_pes():
    x = RNG.integers(-999, 999, (8, 8))
    result = neighbours(x.ravel())
    y, f = result["y"].reshape(10, 8, 8), result["f"].reshape(4, 8, 8)
    on = (x % 3 == 0) & (np.arange(8) != 2)[:, None]
    whole = [x.sum(), x.max(1)[:, None], x.min(0), np.vstack([[-1] * 8, x[:-1]]), np.roll(x, -1, 1),
             x.cumsum().reshape(8, 8), x[1, 1], x[:, 2:3], on * x[on][0],
             on * (1 + np.bitwise_xor.reduce(x[on]))]  # fmt: skip
    real = [on * x[on].sum(), on * x[on].min(), on * (on * x).sum(0), np.vstack([x[1:], [2] * 8])]
    for got, want in zip([*y, *(4 * f)], whole + real, strict=True):
        np.testing.assert_array_equal(got, np.broadcast_to(want, (8, 8)))


@epu.kernel
def streamed(
    a: In[np.uint8, "N", 3], b: In[np.int16, "N"], y: Out[np.int32, "N"], total: Out[np.int32, 1]
):
    first, count = epu.core_share(len(b))
    others, sink = epu.stream_in(b[first : first + count], 256, 2), epu.stream_out(y[first:], 256)
    own = 0
    with epu.region("chunks"):
        for pixels in epu.stream_in(a[first : first + count], 256, streams=2):
            offsets, out = others.read(), sink.claim()
            for i in epu.pe_range(len(pixels)):
                out[i] = pixels[i, 0] - pixels[i, 2] + offsets[i]
                own += offsets[i]
            sink.write(len(pixels))
    word = epu.shared(1, np.int32)
    word[0] = epu.core_sum(epu.pe_sum(own))
    if epu.core_index() == 0:
        epu.dma_out(total, word)


def test_streams_on_several_cores():
    def model(a, b):
        return a[:, 0].astype(int) - a[:, 2] + b, [b.sum()]

    epu.testing.check(
        streamed, model, {"N": range(3000)}, targets=["nano", "perform"], cores=[1, 3], shapes=12
    )
    kernel = streamed.on(cores=2)
    kernel("zeros:600x3", "ramp:600")
    assert [region["name"] for region in kernel.stats["regions"]] == ["chunks"]


@epu.kernel
def box(image: In[np.uint8, "H", "W"], sums: Out[np.uint16, "H", "W"]):
    sink = epu.tiles_out(sums, 8, 64)
    for tile in epu.tiles_in(image, 8, 64, halo=1):
        out = sink.claim()
        for y in range(out.shape[0]):
            for x in epu.pe_range(out.shape[1]):
                total = sink.y + y
                for dy in range(3):
                    for dx in range(3):
                        total += tile[y + dy, x + dx]
                out[y, x] = total
        sink.write()


def test_tiles_with_a_halo():
    def model(image, H, W):
        padded = np.pad(image.astype(int), 1, "edge")
        return (
            sum(padded[y : y + H, x : x + W] for y in range(3) for x in range(3))
            + np.arange(H)[:, None]
        )

    epu.testing.check(box, model, {"H": range(1, 30), "W": range(1, 200)}, cores=[1, 3], shapes=10)


@epu.kernel
def products(
    a: In[np.int8, 64, 40], b: In[np.int8, 5, 32], c: Out[np.int32, 64, 5], d: Out[np.int32, 5, 5]
):
    rows, others, results = (
        epu.shared((64, 32), np.int8),
        epu.shared((5, 32), np.int8),
        epu.shared(320, np.int32),
    )
    epu.dma_in(rows, a[:, 8:])
    epu.dma_in(others, b)
    epu.dma_wait()
    row, sums = np.empty(32, np.int8), np.empty(5, np.int32)
    epu.tile_load(row, rows)
    for at, other in enumerate(others):
        sums[at] = epu.dot(row, other)
    epu.tile_store(results, sums)
    epu.dma_out(c, results)
    epu.matmul(d, b, b, epu.shared(65536, np.uint8))
    print(f"{epu.pe_count():4d} PEs, 50%", 1.5, sums[0] == sums[0], (len(a), 2))


def test_dma_tiles_and_the_mac_units(capsys):
    a, b = RNG.integers(-128, 128, (64, 40)), RNG.integers(-128, 128, (5, 32))
    result = products(a, b)
    assert (result["c"] == a[:, 8:] @ b.T).all() and (result["d"] == b @ b.T).all()
    assert capsys.readouterr().out == "  64 PEs, 50% 1.5 True (64, 2)\n"
    with pytest.raises(epu.Trap, match="the tile passes its array's end"):
        products.on(target="perform")(a, b)
