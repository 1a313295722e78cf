"""Language models on epu-llm: a trained one against transformers, and two larger shapes."""

import json
from pathlib import Path
from typing import Any

import compare
import torch
from rows import PROGRAMS, ROOT, Row, fetch, main

TRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHAPES = ROOT / "kernels/llm/shapes"
UNMEASURED = "Not measured: only the shape is timed"


def last_step(checker: compare.Checker, *words: object) -> dict[str, Any]:
    stats = checker.folder / "stats.json"
    checker.run(*words, "--stats", stats)
    return dict(json.loads(stats.read_text())["launches"][-1])


def trained(checker: compare.Checker) -> Row:
    model = fetch(TRAINED)
    ours, tokens = checker.score(model, "int8")
    with torch.no_grad():
        theirs = compare.load(model)(tokens[None]).logits[0]
    checker.compare("int8 and float", ours, theirs, tokens)
    accuracy = (
        f"Perplexity {compare.perplexity(ours, tokens):.2f} against "
        f"{compare.perplexity(theirs, tokens):.2f}; the same top token at "
        f"{compare.agreement(ours, theirs):.1%} of {len(tokens)}"
    )
    step = last_step(checker, "generate", model, "--prompt", compare.QUESTION)
    return Row(
        f"`{TRAINED}`, int8",
        "A token of an answer",
        accuracy,
        not checker.failures,
        step,
    )


def shape(
    checker: compare.Checker, name: str, weights: str, context: int, *machine: object
) -> Row:
    config = SHAPES / f"{name.lower()}.json"
    step = last_step(
        checker, "bench", config, "--weights", weights, "--context", context, *machine
    )
    return Row(
        f"{name}, random {weights} weights",
        f"A token after {context:,}",
        UNMEASURED,
        True,
        step,
    )


def measure(folder: Path) -> list[Row]:
    checker = compare.Checker(str(PROGRAMS / "epu-llm"), folder)
    return [
        trained(checker),
        shape(checker, "DeepSeek-R1-Distill-Qwen-1.5B", "int8", 128),
        shape(checker, "Qwen3-8B", "int4", 1024, "--target", "perform", "--cores", 4),
    ]


if __name__ == "__main__":
    main(measure)
