"""reduce.py EPU SOURCE LEVEL: shrinks a failing program of diverge.py or csmith.py, in place.

It takes out blocks and lines, and the lines that open and close a block, for as long as the device
fails in the same way and the host finds no undefined behaviour.
"""

import re
import sys
from pathlib import Path

import csmith
import diverge
import runs

STRICT = ["-Wno-all", "-Werror=return-type", "-Werror=implicit-function-declaration"]


def symptom(epu, source, level):
    """The failure without its numbers and names, or None."""
    is_csmith = "csmith.h" in source.read_text()
    try:
        if is_csmith:
            expected = csmith.on_host(
                source, *diverge.HOST_CHECKS, "-fno-sanitize=alignment"
            )
        else:
            expected = diverge.on_host(source)
        runs.run(
            "gcc",
            "-S",
            "-o",
            "-",
            *STRICT,
            "-DON_HOST",
            csmith.HEADERS,
            "-I",
            runs.HERE,
            source,
        )
    except runs.Failed:
        return None
    try:
        ours = (csmith if is_csmith else diverge).on_device(epu, source, level)
    except runs.Failed as failure:
        return re.sub(r"\S*[\d`]\S*", "", str(failure))
    return None if ours == expected else "a wrong result"


def block_end(lines, start):
    depth = 0
    for at in range(start, len(lines)):
        depth += lines[at].count("{") - lines[at].count("}")
        if depth <= 0:
            return at + 1 if depth == 0 else start
    return start


def cuts(lines, start):
    """Shorter programs, the shortest first."""
    ends = [start]
    while len(ends) < 17 and block_end(lines, ends[-1]) > ends[-1]:
        ends.append(block_end(lines, ends[-1]))
    for count in 16, 4, 1:
        if count < len(ends):
            yield lines[:start] + lines[ends[count] :]
    if len(ends) > 1 and ends[1] > start + 1 and lines[start].startswith(" "):
        yield lines[:start] + lines[start + 1 : ends[1] - 1] + lines[ends[1] :]


def one_pass(lines, still_fails):
    """From the end, so that uses go before their declarations."""
    start = len(lines) - 1
    while start >= 0:
        shorter = next(filter(still_fails, cuts(lines, start)), None)
        lines = shorter or lines
        start = min(start, len(lines)) - 1
    return lines


def main(epu, source, level):
    wanted = symptom(epu, source, level)
    if not wanted:
        return f"{source} does not fail at {level}"
    trial = source.with_suffix(".trial.c")

    def still_fails(lines):
        trial.write_text("\n".join(lines) + "\n")
        fails = symptom(epu, trial, level) == wanted
        if fails:
            trial.replace(source)
        return fails

    lines = [line for line in source.read_text().splitlines() if line.strip()]
    while len(shorter := one_pass(lines, still_fails)) < len(lines):
        lines = shorter
    trial.unlink(missing_ok=True)
    print(f"{source}: {len(lines)} lines give {wanted}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), sys.argv[3]))
