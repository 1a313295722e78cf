"""Generates functions that diverge, and compares each PE's results with the host compiler's.

Many go in one file. If the file fails, each of its functions is tried alone, and the source of any
that fails is left in FOLDER. The host checks for undefined behaviour as it runs them.
"""

import re
import sys
import tempfile
from pathlib import Path

import functions
import runs

TO_A_FILE = 10
PES, ROWS, SALT = 64, 4, 12345
MOST_CYCLES = "2G"
HOST_FLAGS = ["-w", "-DON_HOST", "-fsigned-char", "-ffp-contract=off"]
HOST_CHECKS = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]


def numbers(text):
    return [int(word) for word in re.findall(r"\d+", text)]


def on_host(source, *flags):
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "host")
        runs.run(
            "gcc",
            *HOST_FLAGS,
            *HOST_CHECKS,
            *flags,
            "-I",
            runs.HERE,
            source,
            "-o",
            program,
        )
        return numbers(runs.run(program, SALT, seconds=5))


def on_device(epu, source, level):
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "device.epu")
        runs.run(epu, "cc", "-w", level, "-I", runs.HERE, source, "-o", program)
        limit = ["--target", "nano", "--max-cycles", MOST_CYCLES]
        return numbers(
            runs.run(epu, "run", "-q", *limit, program, f"salt={SALT}", "results=-")
        )


def difference(ours, theirs):
    if len(ours) != len(theirs):
        return f"{len(ours)} results for {len(theirs)}"
    wrong = [at for at in range(len(ours)) if ours[at] != theirs[at]]
    return wrong and (
        f"results differ: {len(wrong)}, first in PE {wrong[0] % PES}, row {wrong[0] // PES % ROWS}"
    )


def fault_in(epu, source, levels):
    """What is wrong, if anything."""
    expected = on_host(source)
    for level in levels:
        try:
            fault = difference(on_device(epu, source, level), expected)
        except runs.Failed as failure:
            fault = failure
        if fault:
            return f"{source} at {level}: {fault}"
    return None


def check(options, log, seeds):
    name = str(seeds[0]) if len(seeds) == 1 else f"{seeds[0]}-{seeds[-1]}"
    source = options.folder / f"diverge-{name}.c"
    source.write_text(functions.source(seeds, options.without))
    fault = fault_in(options.epu, source, options.level or runs.LEVELS)
    if fault and len(seeds) > 1:
        alone = [check(options, log, [seed]) for seed in seeds]
        if any(alone):
            source.unlink()
        else:
            log.add(seeds[0], "wrong", f"only together with others: {fault}")
        return fault
    for seed in seeds:
        log.add(seed, "wrong" if fault else "right", fault or "")
    if not fault:
        source.unlink()
    return fault


def main():
    parser = runs.options(__doc__)
    parser.add_argument("--without", nargs="+", default=[], choices=functions.FEATURES)
    options = parser.parse_args()
    log = runs.Log(options.folder / "diverge.log", options.resume)
    every = range(options.first, options.first + options.count)
    seeds = [seed for seed in every if not log.is_settled(seed)]
    for at in range(0, len(seeds), TO_A_FILE):
        check(options, log, seeds[at : at + TO_A_FILE])
    levels = " and ".join(options.level or runs.LEVELS)
    return log.finish(f"Divergent functions {every[0]} to {every[-1]} at {levels}")


if __name__ == "__main__":
    sys.exit(main())
