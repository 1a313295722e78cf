"""One line that says how a long job is going, on a terminal or in a notebook.

The job's own thread is inside C, so one thread for the whole process draws the line. Starting a job
only adds it to a list, which keeps short launches cheap.
"""

import functools
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import TextIO

_FIRST_SECONDS = 1.0
_TICK_SECONDS = 0.25

_jobs: list["Job"] = []  # the oldest has the line, and adds what the newest is doing
_drawing = threading.Lock()


def is_wanted() -> bool:
    """Whether anyone is watching."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if hasattr(shell, "kernel"):
        return True
    is_terminal = getattr(sys.stderr, "isatty", lambda: False)()
    return is_terminal and os.environ.get("TERM", "dumb") != "dumb"


def _stream() -> TextIO:
    # A notebook shows standard error as an alarm.
    return sys.stdout if "ipykernel" in type(sys.stdout).__module__ else sys.stderr


class Job:
    """Within a `with`, its description is shown after the first second."""

    def __init__(self, describe: Callable[[], str], is_shown: bool) -> None:
        self._describe = describe
        self._is_shown = is_shown
        self._started = 0.0
        self._line = ""

    def __enter__(self) -> None:
        if self._is_shown:
            _start_drawing()
            self._started = time.monotonic()
            _jobs.append(self)

    def __exit__(self, *_: object) -> None:
        if self._is_shown:
            with _drawing:
                _jobs.remove(self)
                self._show("")

    def _show(self, line: str) -> None:
        if line != self._line:
            stream = _stream()
            stream.write(f"\r{line:{len(self._line)}}" + ("" if line else "\r"))
            stream.flush()
            self._line = line

    def _draw(self) -> None:
        seconds = time.monotonic() - self._started
        if seconds >= _FIRST_SECONDS:
            inner = "" if _jobs[-1] is self else f": {_jobs[-1]._describe()}"
            self._show(f"{self._describe()}{inner}, {seconds:.0f} s")


def write(text: str) -> None:
    """Prints a kernel's text, clear of the line."""
    with _drawing:
        for job in _jobs[:1]:
            job._show("")
        sys.stdout.write(text)


def _draw_for_ever() -> None:
    while True:
        time.sleep(_TICK_SECONDS)
        with _drawing:
            for job in _jobs[:1]:
                job._draw()


@functools.cache
def _start_drawing() -> None:
    threading.Thread(target=_draw_for_ever, name="epu progress", daemon=True).start()


def _start_afresh() -> None:
    global _drawing
    _drawing = threading.Lock()
    _jobs.clear()
    _start_drawing.cache_clear()


os.register_at_fork(after_in_child=_start_afresh)
