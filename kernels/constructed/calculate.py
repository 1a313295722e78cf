"""Does arithmetic with a transformer that was never trained: its weights are a compiled program.

python calculate.py "12+34" "7-100" "999*999"
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from typing import no_type_check

import calculator
import epu
import numpy as np
from calculator import DIGITS, MOST_TOKENS, VOCABULARY


@epu.kernel
@no_type_check
def choose(logits: epu.In[np.float32, 1, "V"], token: epu.Out[np.int32, 1]):  # noqa: F821
    best = 0
    for candidate in range(logits.shape[1]):
        if logits[0, candidate] > logits[0, best]:
            best = candidate
    token[0] = best


class Transformer:
    def __init__(self, path: str, layers: int, device: epu.Device) -> None:
        caches = {f"delta_{side}_{i}": f"past_{side}_{i}" for i in range(layers) for side in "KV"}
        sizes = {"n_new": 1, "cache_slots": MOST_TOKENS}
        self.step = epu.load(path, device, precision="f32", dims=sizes, in_place=caches)
        self.choose = choose.on(device)
        self.caches = {}
        for name in caches.values():
            shape = [int(size) for size in self.step.arguments[name].shape]
            self.caches[name] = epu.Buffer.zeros(shape, np.float32)

    def generate(self, prompt: list[int], end: int) -> Iterator[int]:
        """The mask hides what an earlier prompt left in the caches."""
        tokens = list(prompt)
        for position in range(MOST_TOKENS):
            results = self.step.launch([tokens[position]], [position], **self.caches)
            if position + 1 < len(prompt):
                continue
            tokens.append(int(self.choose(results["logits"])[0]))
            if tokens[-1] == end:
                return
            yield tokens[-1]


def ids_of(problem: str) -> list[int]:
    number = f"([0-9]{{1,{DIGITS}}})"
    parts = re.fullmatch(rf"\s*{number}\s*([-+*])\s*{number}\s*=?\s*", problem)
    if not parts:
        raise epu.Error(
            f"{problem!r} is not A+B, A-B or A*B with whole numbers from 0 to {10**DIGITS - 1}"
        )
    return [VOCABULARY.index(token) for token in ["<bos>", *"".join(parts.groups()), "="]]


def main(arguments: argparse.Namespace, device: epu.Device) -> None:
    prompts = [ids_of(problem) for problem in arguments.problems]
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/calculator.onnx"
        with epu.script.status("constructing the transformer"):
            layers = calculator.export(path)
        transformer = Transformer(path, layers, device)
        for prompt in epu.script.track(prompts, "problem"):
            answer = transformer.generate(prompt, VOCABULARY.index("<eos>"))
            print("".join(VOCABULARY[token] for token in answer))


if __name__ == "__main__":
    parser = epu.script.parser(__doc__)
    parser.add_argument("problems", nargs="+", metavar="PROBLEM", help="such as 12+34")
    epu.script.run(parser, main)
