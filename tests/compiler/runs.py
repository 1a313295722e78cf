"""What the compiler's conformance runs share: starting programs, and a log to resume from."""

import argparse
import collections
import signal
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
LEVELS = ["-O0", "-O2"]
MOST_SECONDS = 120  # of CPU time, for any one process


class Failed(Exception):
    """A program ended badly."""


class TooSlow(Failed):
    pass


def run(*words, seconds=MOST_SECONDS, folder=None):
    """Returns the program's output. Its time is CPU time, so a busy host changes nothing."""
    done = subprocess.run(
        [str(word) for word in words],
        capture_output=True,
        cwd=folder,
        errors="replace",
        preexec_fn=lambda: signal.setitimer(signal.ITIMER_PROF, seconds),
    )
    name = Path(words[0]).name
    if done.returncode == -signal.SIGPROF:
        raise TooSlow(f"{name} took more than {seconds} s")
    if done.returncode:
        lines = done.stderr.strip().split("\n")
        cause = next((line for line in lines if "error" in line), lines[0])
        raise Failed(f"{name} ended with {done.returncode}: {cause[:300]}")
    return done.stdout


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("epu", type=Path, help="the epu program")
    parser.add_argument(
        "folder", type=Path, help="for the log, and the sources that fail"
    )
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, required=True, help="how many to compare")
    parser.add_argument(
        "--resume", action="store_true", help="skip what the log says is right"
    )
    parser.add_argument(
        "--level", action="append", help="an option such as --level=-O0"
    )
    return parser


class Log:
    """A line for each seed: the seed, `right`, `skipped` or `wrong`, and the reason."""

    def __init__(self, path, resume):
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = path.read_text().splitlines() if resume and path.exists() else []
        self.earlier = {int(line.split()[0]): line.split()[1] for line in lines}
        self.file = path.open("a" if resume else "w", buffering=1)
        self.counts = collections.Counter()

    def is_settled(self, seed):
        """Counts the seed if so."""
        verdict = self.earlier.get(seed, "wrong")
        self.counts[verdict] += verdict != "wrong"
        return verdict != "wrong"

    def add(self, seed, verdict, reason=""):
        self.counts[verdict] += 1
        print(seed, verdict, reason, file=self.file)
        if verdict == "wrong":
            print(f"FAIL seed {seed}: {reason}", flush=True)

    def finish(self, what):
        """Prints the counts and returns the exit status."""
        right, wrong, skipped = (
            self.counts[name] for name in ("right", "wrong", "skipped")
        )
        tail = (
            f", and {skipped} skipped that the host did not finish" if skipped else ""
        )
        print(f"{what}: {right} right, {wrong} wrong{tail}")
        return 1 if wrong or not right else 0
