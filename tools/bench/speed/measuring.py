"""Times whole commands, as a user would type them, and prints the manual's tables.

The sides of a ratio take turns, and each counts its least CPU time, user and system, because a busy
host only ever makes a run slower.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROUNDS = int(os.environ.get("ROUNDS") or 5)


@dataclass(frozen=True)
class Folders:
    build: Path
    release: Path  # the first release's tree, built

    @property
    def scratch(self) -> Path:
        return self.build / "bench"

    @property
    def epu(self) -> Path:
        return self.build / "bin/epu"


@dataclass(frozen=True)
class Run:
    seconds: float
    status: int
    output: str  # standard output and standard error


def run(command: str, *, may_fail: bool = False) -> Run:
    with subprocess.Popen(
        shlex.split(command),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode and not may_fail:
        sys.exit(f"bench: {command} failed:\n{output}")
    return Run(usage.ru_utime + usage.ru_stime, child.returncode, output)


def timer(command: str, *, may_fail: bool = False) -> Callable[[], float]:
    return lambda: run(command, may_fail=may_fail).seconds


def least(*sides: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """Each side returns the seconds that one run of it took."""
    times = [[side() for side in sides] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def table(headings: Sequence[str]) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


def figure(value: float) -> str:
    """Three significant digits."""
    return f"{float(f'{value:.3g}'):,g}"


def milliseconds(seconds: float) -> str:
    return f"{figure(seconds * 1e3)} ms"


def ratio(value: float) -> str:
    return f"{value:.2f}x" if value < 10 else f"{value:.0f}x"
