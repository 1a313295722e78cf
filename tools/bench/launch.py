"""What a launch from Python costs beyond one from C, in CPU time, for an 8 x 8 image.

Usage: launch.py BENCH_LAUNCH
"""

import itertools
import subprocess
import sys
import time
import timeit
from collections.abc import Callable

import epu
import numpy as np

LAUNCHES = 1000


def microseconds(launch: Callable[[], object]) -> float:
    rounds = timeit.repeat(launch, timer=time.process_time, number=LAUNCHES, repeat=20)
    return min(rounds) / LAUNCHES * 1e6


def main() -> None:
    path = epu.example("grayscale.s")
    from_c = float(subprocess.check_output([sys.argv[1], path, str(LAUNCHES)])) * 1e6
    kernel, image = epu.load(path, progress=True), np.zeros((8, 8, 3), np.uint8)
    wide = np.zeros((8, 16, 3), np.int64)[:, ::2]
    held, gray = epu.Buffer(image), epu.Buffer.zeros((8, 8), np.uint8)
    shared = itertools.cycle([kernel, kernel.on(kernel.device)])
    cases = {
        "arrays": lambda: kernel(image=image),
        "a strided array of int64": lambda: kernel(image=wide),
        "buffers": lambda: kernel(image=held, gray=gray),
        "two programs on one device": lambda: next(shared)(image=image),
    }
    print(f"{'A launch from C':50}{from_c:6.1f} us")
    for name, launch in cases.items():
        extra = microseconds(launch) - from_c
        print(f"{'More from Python, with ' + name:50}{extra:6.1f} us")


if __name__ == "__main__":
    main()
