"""Compiles and runs a model with over 4 GiB of rounded weights, and checks the host's memory.

Usage: large_model.py EPU FOLDER. It needs 5 GiB of memory and 7 GiB in the folder.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from graphs import Graph, external

ROWS, WIDTH, HIDDEN, LAYERS = 257_152, 2048, 16384, 62
WEIGHTS = ROWS * WIDTH + LAYERS * 2 * WIDTH * HIDDEN
ALLOWANCE = 400 << 20  # beyond a byte for each weight
IDS = np.array([ROWS - 1, 12_345])


def write_data(path):
    """The table. Every layer is another stretch of it, which keeps the file small."""
    block = np.random.default_rng(1).standard_normal(10_000_019, np.float32) / 64
    with open(path, "wb") as file:
        for _ in range(ROWS * WIDTH // block.size + 1):
            block.tofile(file)
    return np.memmap(path, np.float32, "r")


def write_model(path, data):
    g = Graph()

    def weights(start, *shape):
        name = f"w{len(g.constants)}"
        g.constants.append(external(name, shape, "m.data", offset=4 * start))
        return name, data[start : start + shape[0] * shape[1]].reshape(shape)

    name, table = weights(0, ROWS, WIDTH)
    x, wanted = g.Gather(name, g.input("ids", IDS)), table[IDS]
    eighth = np.float32(1 / 8)
    for layer in range(LAYERS):
        up, ups = weights(layer * 7_000_003, WIDTH, HIDDEN)
        down, downs = weights(layer * 7_000_003 + 5_000_011, WIDTH, HIDDEN)
        change = g.Gemm(g.Relu(g.MatMul(x, up)), down, transB=1)
        x = g.Add(x, g.Mul(change, eighth))
        wanted = wanted + np.maximum(wanted @ ups, 0) @ downs.T * eighth
    g.expect("y", x, wanted)
    Path(path).write_bytes(g.model().SerializeToString())
    return wanted


def measure(what, *command):
    process = subprocess.Popen([*command, "--target", "perform", "--cores", "4", "-q"])
    _, status, usage = os.wait4(process.pid, 0)
    peak, seconds = usage.ru_maxrss << 10, usage.ru_utime + usage.ru_stime
    print(f"{what}: {seconds:.1f} s of CPU, {peak >> 20:,} MiB", flush=True)
    assert status == 0, "it failed"
    assert peak < WEIGHTS + ALLOWANCE, "it took too much memory"


def check(wanted):
    actual = np.load("y.npy").ravel()
    cosine = actual @ wanted.ravel() / np.linalg.norm(actual) / np.linalg.norm(wanted)
    print(f"  cosine to float32: {cosine:.5f}")
    assert cosine > 0.999


def main(epu):
    wanted = write_model("m.onnx", write_data("m.data"))
    np.save("ids.npy", IDS)
    print(f"{WEIGHTS:,} weights, {WEIGHTS >> 20:,} MiB once rounded")
    measure("compile", epu, "compile", "m.onnx", "-o", "m.epu")
    measure("run the binary", epu, "run", "m.epu", "ids=ids.npy", "y=y.npy")
    check(wanted)
    os.remove("m.epu")
    os.remove("m.data")
    words = ["m.onnx", "ids=ids.npy", "y=y.npy", "--random-weights"]
    measure("compile and run with random weights", epu, "run", *words)
    assert np.isfinite(np.load("y.npy")).all()


if __name__ == "__main__":
    command = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=Path(sys.argv[2]).resolve()) as folder:
        os.chdir(folder)
        main(command)
