"""Runs Csmith's programs, unchanged, and compares each checksum with that of `gcc -m32`.

The programs and the host's checksums are kept in FOLDER/programs, so a second run costs only our
own compiler's time.
"""

import sys
import tempfile
from pathlib import Path

import runs

HEADERS = "-I/usr/include/csmith"
HOST_SECONDS = 0.1  # nearly every program that ends at all does so within milliseconds
MOST_CYCLES = "20G"
UNFINISHED = "unfinished"


def on_host(source, *flags):
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "host")
        runs.run("gcc", "-m32", "-w", HEADERS, *flags, source, "-o", program)
        return runs.run(program, seconds=HOST_SECONDS)


def on_device(epu, source, level):
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "device.epu")
        runs.run(epu, "cc", "-w", level, HEADERS, source, "-o", program)
        return runs.run(epu, "run", "-q", "--max-cycles", MOST_CYCLES, program)


def prepare(folder, seed):
    """Returns the program's path and what it should print."""
    source, answer = folder / f"{seed}.c", folder / f"{seed}.txt"
    if not answer.exists():
        with tempfile.TemporaryDirectory() as scratch:  # Csmith leaves a file where it runs
            source.write_text(runs.run("csmith", "--seed", seed, folder=scratch))
        try:
            printed = on_host(source)
        except runs.TooSlow:
            printed = UNFINISHED
        answer.write_text(printed)
    return source, answer.read_text()


def judge(epu, source, expected, levels):
    if expected == UNFINISHED:
        return "skipped", ""
    for level in levels:
        try:
            printed = on_device(epu, source, level)
        except runs.Failed as failure:
            return "wrong", f"{source} at {level}: {failure}"
        if printed != expected or not printed.startswith("checksum = "):
            return (
                "wrong",
                f"{source} at {level}: {printed[:60]!r}, and the host {expected!r}",
            )
    return "right", ""


def main():
    options = runs.options(__doc__).parse_args()
    log = runs.Log(options.folder / "csmith.log", options.resume)
    programs = options.folder / "programs"
    programs.mkdir(exist_ok=True)
    levels, seed = options.level or ["-O2"], options.first
    while log.counts["right"] + log.counts["wrong"] < options.count:
        if not log.is_settled(seed):
            log.add(seed, *judge(options.epu, *prepare(programs, seed), levels))
        seed += 1
    return log.finish(
        f"Csmith seeds {options.first} to {seed - 1} at {' and '.join(levels)}"
    )


if __name__ == "__main__":
    sys.exit(main())
