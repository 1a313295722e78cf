"""Real kernels on the first release's emulator and on today's.

Both run the same binaries: those that the release assembled, and the release's epu-doom linked once
with each library. Their outputs and cycles must be equal.
"""

import re
import statistics
import sys
from dataclasses import dataclass

import numpy as np
from measuring import Folders, least, milliseconds, ratio, row, run, table, timer


@dataclass(frozen=True)
class Kernel:
    title: str
    name: str
    inputs: dict[str, tuple[int, ...]]
    output: str
    options: str = ""


KERNELS = [
    Kernel(
        "Product, 2048 x 2048 x 2048",
        "matmul",
        {"a": (2048, 2048), "b": (2048, 2048)},
        "c",
    ),
    Kernel(
        "Convolution on `perform`, 224 x 224 pixels, 128 channels",
        "conv",
        {"image": (224, 224, 128), "filters": (128, 3, 3, 128)},
        "result",
        "--target perform",
    ),
    Kernel(
        "Attention prefill, 8 heads of 2,048 keys",
        "attention",
        {"q": (8, 2048, 128), "k": (8, 2048, 128), "v": (8, 2048, 128)},
        "out",
        "scale=0.00003",
    ),
    Kernel(
        "Attention decode on `ultra`, 32 heads over 8 of 16,384 keys",
        "attention",
        {"q": (32, 1, 128), "k": (8, 16384, 128), "v": (8, 16384, 128)},
        "out",
        "scale=0.00003 --target ultra",
    ),
    Kernel("DDA, 500,000 rays", "dda", {"map": (64, 64), "rays": (500_000, 4)}, "hits"),
]

FRAMES = [
    ("Raycaster, 1,080 frames", "--frames 1080"),
    ("E1M1, 360 frames", "--frames 360 --map E1M1"),
    ("E1M1 under `--profile`", "--frames 360 --map E1M1 --profile"),
]


def write_input(folders: Folders, name: str, shape: tuple[int, ...]) -> str:
    """Random bytes, or a map with a wall in one cell of 16 and rays from all over it."""
    random = np.random.default_rng(list(name.encode()))
    path = folders.scratch / f"{name}.npy"
    if name == "map":
        np.save(path, (random.random(shape) < 1 / 16).astype(np.int32))
    elif name == "rays":
        np.save(
            path,
            random.uniform([0, 0, -1, -1], [64, 64, 1, 1], shape).astype(np.float32),
        )
    else:
        np.save(path, random.integers(-128, 128, shape, np.int8))
    return f"{name}={path}"


def compare(folders: Folders, title: str, commands: list[str]) -> list[float]:
    """The release's command and today's, which end where the name of the output goes."""
    files = [folders.scratch / f"{side}.npy" for side in ("release", "today", "avx2")]
    commands = [
        f"{commands[0]}{files[0]}",
        f"{commands[1]}{files[1]}",
        f"{commands[1]}{files[2]} --engine fast-avx2",
    ]
    cycles = [
        re.findall(r"([\d,]+) cycles", run(command).output)[:2] for command in commands
    ]
    if (
        not cycles[0]
        or any(each != cycles[0] for each in cycles)
        or len({file.read_bytes() for file in files}) > 1
    ):
        sys.exit(f"bench: {title}: the release gives other results or cycles: {cycles}")
    then, *times = least(*map(timer, commands))
    cells = [text for now in times for text in (milliseconds(now), ratio(then / now))]
    row(title, milliseconds(then), *cells)
    return [then / now for now in times]


def compare_kernel(folders: Folders, kernel: Kernel) -> list[float]:
    programs = [folders.release / "build/bin/epu", folders.epu]
    binary = folders.scratch / "released.epu"
    run(
        f"{programs[0]} as {folders.release}/kernels/{kernel.name}/{kernel.name}.s -o {binary}"
    )
    inputs = " ".join(write_input(folders, *each) for each in kernel.inputs.items())
    words = f"run {binary} {inputs} {kernel.options} {kernel.output}="
    return compare(
        folders, kernel.title, [f"{program} {words}" for program in programs]
    )


def compare_frames(folders: Folders, title: str, options: str) -> list[float]:
    programs = [
        folders.release / "build/bin/epu-doom",
        folders.build / "bin/bench-released-doom",
    ]
    return compare(
        folders, title, [f"{program} render {options} -o " for program in programs]
    )


def measure(folders: Folders) -> None:
    table(["Case", "Release", "Today", "Speed", "Held to AVX2", "Speed"])
    speeds = [compare_kernel(folders, kernel) for kernel in KERNELS]
    speeds += [compare_frames(folders, *case) for case in FRAMES]
    widest, avx2 = map(statistics.geometric_mean, zip(*speeds, strict=True))
    row("Geometric mean", "", "", ratio(widest), "", ratio(avx2))
