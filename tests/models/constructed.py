"""The constructed transformer on 100 problems, against Python's arithmetic."""

import operator
import random
from pathlib import Path

from rows import Row, main, run_script

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
# Zeros, carries and borrows through every place, the largest operands, and a change of sign.
EDGES = [
    (0, 0),
    (0, 999),
    (999, 0),
    (999, 999),
    (999, 1),
    (1, 999),
    (100, 1),
    (99, 100),
    (100, 100),
    (500, 500),
]


def problems() -> list[tuple[int, str, int]]:
    chosen = [(a, sign, b) for a, b in EDGES for sign in OPERATIONS]
    generator = random.Random(1)
    while len(chosen) < 100:
        a, b = (
            generator.randrange(10 ** generator.choice([1, 2, 3, 3, 3])) for _ in "ab"
        )
        problem = (a, generator.choice("+-*"), b)
        if problem not in chosen:
            chosen.append(problem)
    return chosen


def measure(folder: Path) -> list[Row]:
    texts = {f"{a}{sign}{b}": OPERATIONS[sign](a, b) for a, sign, b in problems()}
    answers, stats = run_script("constructed/calculate.py", *texts)
    right = 0
    for (text, wanted), answer in zip(texts.items(), answers.split("\n"), strict=True):
        right += answer == str(wanted)
        if answer != str(wanted):
            print(f"{text} is {wanted}, not {answer}")
    return [
        Row(
            "A calculator that torchwright constructed, at `f32`",
            f"{len(texts)} problems",
            f"{right} of {len(texts)} answers are right",
            right == len(texts),
            stats,
        )
    ]


if __name__ == "__main__":
    main(measure)
