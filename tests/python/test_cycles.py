"""A Python kernel, with its indices checked, takes at most 1.1 times the cycles of plain.c's.

`pytest -s` prints the ratios.
"""

import math
import pathlib

import epu
import numpy as np
import pytest
from epu import In, Out


@epu.kernel
def collatz(x: In[np.int32, "N"], y: Out[np.int32, "N"], most: int = 1000):
    for i in epu.pe_range(len(x)):
        n, count = x[i], 0
        while n != 1 and count < most:
            n = 3 * n + 1 if n % 2 else n // 2
            count += 1
        y[i] = count


@epu.kernel
def grayscale(x: In[np.uint8, "H", "W", 3], y: Out[np.uint8, "H", "W"]):
    for row in range(len(x)):
        for i in epu.pe_range(x.shape[1]):
            r, g, b = x[row, i]
            y[row, i] = (77 * r + 150 * g + 29 * b + 128) >> 8


@epu.kernel
def blur(x: In[np.uint8, "H", "W"], y: Out[np.uint8, "H", "W"]):
    H, W = x.shape
    for row in range(H):
        for i in epu.pe_range(W):
            total = 0
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    if 0 <= row + dy < H and 0 <= i + dx < W:
                        total += x[row + dy, i + dx]
            y[row, i] = total // 9


@epu.kernel
def product(x: In[np.int16, "N", "N"], y: Out[np.int32, "N", "N"]):
    n, flat = len(x), x.ravel()
    for row in range(n):
        for i in epu.pe_range(n):
            total = 0
            for k in range(n):
                total += x[row, k] * flat[k * n + i]
            y[row, i] = total


@epu.kernel
def sort(x: In[np.int32, 24, "N"], y: Out[np.int32, 24, "N"]):
    for i in epu.pe_range(x.shape[1]):
        own = np.empty(24, np.int32)
        for end in range(24):
            value, at = x[end, i], end
            while at > 0 and own[at - 1] > value:
                own[at] = own[at - 1]
                at -= 1
            own[at] = value
        for at in range(24):
            y[at, i] = own[at]


@epu.kernel
def euclid(a, b):
    while b:
        a, b = b, a % b
    return a


@epu.kernel
def gcd(x: In[np.int32, "N"], y: Out[np.int32, "N"]):
    for i in epu.pe_range(len(x)):
        y[i] = euclid(x[i], x[-1 - i])


@epu.kernel
def digits(x: In[np.int32, "N"], y: Out[np.int32, "N"]):
    for i in epu.pe_range(len(x)):
        n, total = x[i], 0
        while n:
            total += n % 10
            n //= 10
        y[i] = total


@epu.kernel
def histogram(x: In[np.int32, "N"], y: Out[np.int32, 16]):
    own = [0] * 16
    for i in epu.pe_range(len(x)):
        own[x[i] >> 6] += 1
    for at in range(16):
        y[at] = epu.pe_sum(own[at])


@epu.kernel
def mandelbrot(x: In[epu.Fixed[16], "N", 2], y: Out[np.int32, "N"]):
    for i in epu.pe_range(len(x)):
        re = im = epu.Fixed[16](0)
        count = 0
        while count < 50 and re * re + im * im < 4:
            re, im = re * re - im * im + x[i, 0], 2 * re * im + x[i, 1]
            count += 1
        y[i] = count


@epu.kernel
def logistic(x: In[np.float32, "N"], y: Out[np.float32, "N"]):
    for i in epu.pe_range(len(x)):
        y[i] = 1 / (1 + math.exp(-0.5 * x[i]))


@epu.kernel
def twice(x: In[np.int32, "N"], y: Out[np.int32, "N"]):
    first, count = epu.core_share(len(x))
    sink = epu.stream_out(y[first:], 4096)
    for chunk in epu.stream_in(x[first : first + count], 4096):
        out = sink.claim()
        for i in epu.pe_range(len(chunk)):
            out[i] = 2 * chunk[i]
        sink.write(len(chunk))


@epu.kernel
def lookup(x: In[np.int32, "N"], y: Out[np.int32, "N"]):
    for i in epu.pe_range(len(x)):
        y[i] = x[x[i]] // x[0]


@epu.kernel
def pixel(x, row, i):
    return x[min(max(row, 0), x.shape[0] - 1), min(max(i, 0), x.shape[1] - 1)]


@epu.kernel
def edges(x: In[np.uint8, "H", "W"], y: Out[np.int32, "H", "W"]):
    for row in range(len(x)):
        for i in epu.pe_range(x.shape[1]):
            y[row, i] = pixel(x, row, i + 1) - pixel(x, row - 1, i)


WHOLE = "random:20000:min=1:max=1023"
INPUTS = {
    collatz: WHOLE,
    grayscale: "random:60x320x3",
    blur: "random:60x320",
    product: "random:96x96:min=-99:max=99",
    sort: "random:24x2000",
    gcd: WHOLE,
    lookup: WHOLE,
    edges: "random:60x320",
    digits: WHOLE,
    histogram: WHOLE,
    mandelbrot: "random:5000x2:min=-1:max=1",
    logistic: "random:5000",
    twice: "random:100000:min=-999:max=999",
}


@pytest.fixture(scope="module")
def plain():
    return epu.load_all(pathlib.Path(__file__).with_name("plain.c"))


@pytest.mark.parametrize("kernel", INPUTS, ids=lambda kernel: kernel.__name__)
def test_it_is_as_fast_as_c(plain, kernel):
    for target in ("nano", "perform", "ultra"):
        python, c = (each.on(target=target) for each in (kernel, plain[kernel.__name__]))
        np.testing.assert_array_equal(python(INPUTS[kernel]), c(INPUTS[kernel]))
        ratio = python.stats["cycles"] / c.stats["cycles"]
        print(f"{kernel.__name__:12}{target:8}{ratio:.3f}")
        assert ratio <= 1.1
