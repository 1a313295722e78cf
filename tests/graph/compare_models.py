"""Runs whole models on the device, with default options, and compares them with onnxruntime.

Usage: compare_models.py EPU FOLDER [MODEL...] [-- OPTIONS OF EPU RUN]
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from node_tests import Arrays, run_on_device
from numpy.typing import NDArray

LEAST_COSINE = 0.995
# This file rounds its activations at run time, and each flip spreads. onnxruntime's own result has
# a cosine of about 0.99 to itself once the LayerNorm weights move by a millionth.
LEAST_COSINES = {"minilm-quantised": 0.98}

# With no options: 1.33, 1.5 and 1.5 times what the MAC units of `nano` alone need.
MOST_CYCLES = {"resnet18": 4_700_000, "vit": 102_900_000, "whisper": 108_200_000}


def cosine(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    a, b = actual.astype(np.float64).ravel(), expected.astype(np.float64).ravel()
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))


def top_classes_agree(actual: NDArray[Any], expected: NDArray[Any]) -> bool:
    """Wherever float32 is more than half sure."""
    is_sure = np.exp(expected - expected.max(-1, keepdims=True)).sum(-1) < 2
    return bool(np.all((actual.argmax(-1) == expected.argmax(-1))[is_sure]))


def reference(model: Path, inputs: Arrays) -> Arrays:
    session = onnxruntime.InferenceSession(model)
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs)))


@dataclass
class Comparison:
    cosine: float  # of the worst output
    stats: dict[str, Any]
    faults: list[str]


def compare(epu: str, folder: Path, options: list[str]) -> Comparison:
    inputs = dict(np.load(folder / "inputs.npz"))
    expected = reference(folder / "model.onnx", inputs)
    stats = folder / "stats.json"
    command = [epu, "run", str(folder / "model.onnx"), "--stats", str(stats), *options]
    actual = run_on_device(command, inputs, list(expected))
    if isinstance(actual, str):
        sys.exit(f"{folder.name}: {actual}")
    worst = min(cosine(actual[name], expected[name]) for name in expected)
    first = next(iter(expected))
    has_classes = expected[first].shape[-1] in (92, 1000)  # COCO's and ImageNet's
    counts = json.loads(stats.read_text())
    faults = {
        "too low a cosine": not worst >= LEAST_COSINES.get(folder.name, LEAST_COSINE),
        "another top class": has_classes
        and not top_classes_agree(actual[first], expected[first]),
        "too many cycles": not options
        and counts["cycles"] > MOST_CYCLES.get(folder.name, math.inf),
    }
    return Comparison(
        worst, counts, [fault for fault, is_so in faults.items() if is_so]
    )


def report(name: str, result: Comparison) -> bool:
    cycles, macs = result.stats["cycles"], result.stats["macs"]
    figures = f"{name:18}cosine {result.cosine:.5f}{cycles:14,} cycles{macs:17,} MACs"
    print(figures, *(f"and {fault}" for fault in result.faults), flush=True)
    return not result.faults


def main(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    epu, parent, *names = words[:split]
    folders = [Path(parent) / name for name in names] or sorted(Path(parent).iterdir())
    results = [
        report(each.name, compare(epu, each, words[split + 1 :])) for each in folders
    ]
    return int(not results or not all(results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
