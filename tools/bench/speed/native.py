"""Emulated networks beside the same work done natively on one thread, and what watching costs."""

import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from measuring import (
    ROUNDS,
    Folders,
    least,
    milliseconds,
    ratio,
    row,
    run,
    table,
    timer,
)
from networks import integer_product, resnet18
from numpy.typing import NDArray

QWEN_WEIGHT_BYTES = 3.98e9


def clocked(work: Callable[[], object]) -> Callable[[], float]:
    def seconds() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return seconds


def peer(
    model: onnx.ModelProto, inputs: dict[str, NDArray[np.generic]]
) -> Callable[[], float]:
    """One inference in a session that is open already."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    session.run(None, inputs)
    return clocked(lambda: session.run(None, inputs))


def saved(folders: Folders, name: str, array: NDArray[np.generic]) -> str:
    np.save(folders.scratch / f"{name}.npy", array)
    return f"{name}={folders.scratch}/{name}.npy"


def show(title: str, ours: float, other: float, name: str) -> None:
    row(
        title, milliseconds(ours), f"{name}, {milliseconds(other)}", ratio(ours / other)
    )


def measure_product(folders: Folders) -> None:
    """The peer gets an unsigned first factor, for which it has its fastest code."""
    a, b = np.random.default_rng(1).integers(-128, 128, (2, 2048, 4096), np.int8)
    inputs = f"{saved(folders, 'a', a)} {saved(folders, 'b', b)}"
    ours = timer(
        f"{folders.epu} run kernels/matmul/matmul.s {inputs} c={folders.scratch}/c.npy"
    )
    theirs = peer(integer_product(), {"a": a.view(np.uint8), "b": b.T.copy()})
    times = least(ours, theirs)
    show(
        "int8 product, 2048 x 4096 x 2048",
        times[0],
        times[1],
        "onnxruntime's MatMulInteger",
    )


def measure_resnet(folders: Folders) -> None:
    model, binary = resnet18(), folders.scratch / "resnet18.epu"
    onnx.save(model, binary.with_suffix(".onnx"))
    run(f"{folders.epu} compile {binary.with_suffix('.onnx')} -o {binary}")
    image = np.random.default_rng(1).standard_normal((1, 3, 224, 224), np.float32)
    words = f"{saved(folders, 'image', image)} logits={folders.scratch}/logits.npy"
    times = least(
        timer(f"{folders.epu} run {binary} {words}"), peer(model, {"image": image})
    )
    show("Compiled ResNet-18", times[0], times[1], "onnxruntime in float32")


def step_seconds(folders: Folders, threads: int) -> tuple[float, float]:
    """By the wall and by CPU time, as epu-llm reports them: without making the weights."""
    shape = Path("kernels/llm/shapes/qwen3-8b.json")
    options = (
        f"--context 1024 --weights int4 --target perform --cores 4 --threads {threads}"
    )
    output = run(f"{folders.build}/bin/epu-llm bench {shape} {options}").output
    wall, cpu = re.findall(r"emulated in ([\d.]+) s \(([\d.]+) s", output)[0]
    return float(wall), float(cpu)


def copy_seconds() -> float:
    """Copies 1 GB, far more than any cache holds, and scales that to the weights."""
    source, target = np.ones((2, 1 << 30), np.uint8)
    return (
        least(clocked(lambda: np.copyto(target, source)))[0]
        * QWEN_WEIGHT_BYTES
        / source.size
    )


def measure_model(folders: Folders) -> None:
    rounds = min(ROUNDS, 3)
    turns = [(*step_seconds(folders, 1), copy_seconds()) for _ in range(rounds)]
    wall, cpu, copy = map(min, zip(*turns, strict=True))
    show("A Qwen3-8B step", cpu, copy, "`memcpy` of its weights")
    two = least(lambda: step_seconds(folders, 2)[0], rounds=rounds)[0]
    show("The same on two threads, by wall time", two, wall, "one thread")


def measure_watching(folders: Folders) -> None:
    doom = f"{folders.build}/bin/epu-doom render -o {folders.scratch}/frame.npy --frames 360"
    cases = {
        "E1M1, 360 frames": f"{doom} --map E1M1",
        "Raycaster, 360 frames": doom,
        "Raycaster in C++": f"{doom} --raycaster cpp",
        "Attention prefill, 4 heads of 1,024 keys": (
            f"{folders.epu} run kernels/attention/attention.s scale=0.00003 "
            + " ".join(
                f"{name}=random:4x1024x128:seed={i}" for i, name in enumerate("qkv")
            )
            + f" out={folders.scratch}/out.npy"
        ),
    }
    table(["Case", "Plain", "`--profile`", "`--check`"])
    for title, command in cases.items():
        plain, profiled = least(timer(command), timer(f"{command} --profile"))
        checked = least(timer(f"{command} --check"), rounds=1)[0]
        row(title, milliseconds(plain), ratio(profiled / plain), ratio(checked / plain))
