"""What the package raises."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """A mistake in a program, an argument or a setting, in the command line's words."""

    __module__ = "epu"


class Trap(Error):
    """A launch that trapped, passed `max_cycles`, or has findings of the checker."""

    __module__ = "epu"

    kind: str = ""
    """Such as "assert" or "ocm-range"; also "cycle-limit" and "check"."""
    core: int | None = None
    pe: int | None = None
    """None for the scalar unit."""
    file: str | None = None
    line: int | None = None


class Interrupted(Error):
    """A launch that `Device.interrupt`, the debugger, or Ctrl-C in another thread has stopped."""

    __module__ = "epu"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    nearest = difflib.get_close_matches(name, list(known), 1)
    return f"; did you mean `{nearest[0]}`?" if nearest else ""
