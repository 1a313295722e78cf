"""Runs ONNX's own node tests on the device, through `epu run`.

A test passes at the tolerance that ONNX gives it, or is refused by name. Anything else is a failure.
Usage: node_tests.py EPU [--least PASSES] [--match TEXT] [-- OPTIONS OF EPU RUN]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

TESTS = Path("/usr/share/libonnx-testdata/data/node")
RELATIVE, ABSOLUTE = 1e-3, 1e-7
REFUSALS = (
    "the compiler lacks",
    "is not supported",
    "are not supported",
    "needs a constant",
)

Arrays = dict[str, NDArray[Any]]


def has_plain_types(graph: onnx.GraphProto) -> bool:
    odd = (
        onnx.TensorProto.STRING,
        onnx.TensorProto.BFLOAT16,
        onnx.TensorProto.UNDEFINED,
    )
    return all(
        each.type.tensor_type.elem_type not in odd
        for each in [*graph.input, *graph.output]
    )


def read_tensors(folder: Path, role: str, names: list[str]) -> Arrays:
    files = [folder / "test_data_set_0" / f"{role}_{i}.pb" for i in range(len(names))]
    tensors = [onnx.load_tensor(file) for file in files]
    return {name: numpy_helper.to_array(each) for name, each in zip(names, tensors)}


def run_on_device(
    command: list[str], inputs: Arrays, outputs: list[str]
) -> Arrays | str:
    """Returns the outputs, or what `epu` printed if it failed."""
    with tempfile.TemporaryDirectory() as folder:
        files = {
            name: f"{folder}/{i}.npy" for i, name in enumerate([*inputs, *outputs])
        }
        for name, value in inputs.items():
            np.save(files[name], value)
        words = [f"{name}={file}" for name, file in files.items()]
        result = subprocess.run(
            command + words, capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            return f"status {result.returncode}: {result.stderr.strip()}"
        return {name: np.load(files[name]) for name in outputs}


def differences(actual: Arrays, expected: Arrays) -> Iterator[str]:
    for name, wanted in expected.items():
        got = actual[name]
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            yield f"{name} is {got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}"
        elif wanted.dtype.kind != "f" and not np.array_equal(got, wanted):
            yield f"{name} differs in {np.count_nonzero(got != wanted)} elements"
        elif not np.allclose(got, wanted, RELATIVE, ABSOLUTE, equal_nan=True):
            yield f"{name} is off by up to {np.max(np.abs(got - wanted))}"


def judge(folder: Path, epu: str, options: list[str]) -> tuple[str, str]:
    graph = onnx.load(folder / "model.onnx").graph
    if not has_plain_types(graph):
        return "not plain", ""
    inputs = read_tensors(folder, "input", [each.name for each in graph.input])
    expected = read_tensors(folder, "output", [each.name for each in graph.output])
    command = [epu, "run", str(folder / "model.onnx"), "--precision", "f32", *options]
    actual = run_on_device(command, inputs, list(expected))
    if isinstance(actual, str):
        is_refusal = actual.startswith("status 1:") and any(
            each in actual for each in REFUSALS
        )
        return ("refused" if is_refusal else "failed"), actual.split("model.onnx: ")[-1]
    faults = "; ".join(differences(actual, expected))
    return ("wrong" if faults else "passed"), faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("epu")
    parser.add_argument("options", nargs="*")
    parser.add_argument(
        "--least", type=int, default=1, help="the fewest passes that will do"
    )
    parser.add_argument(
        "--match", default="", help="a part of the names of the tests to run"
    )
    arguments = parser.parse_intermixed_args()
    folders = sorted(each for each in TESTS.iterdir() if arguments.match in each.name)
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = pool.map(
            lambda each: judge(each, arguments.epu, arguments.options), folders
        )
        for folder, (verdict, detail) in zip(folders, verdicts):
            counts[verdict] += 1
            if detail:
                print(f"{verdict:8}{folder.name}: {detail}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return int(
        counts["wrong"] + counts["failed"] > 0 or counts["passed"] < arguments.least
    )


if __name__ == "__main__":
    sys.exit(main())
