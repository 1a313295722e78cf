"""An emulated machine, which several kernels may share."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from . import scratch
from .errors import Error
from .native import ffi, lib, taken, text
from .profile import Profile
from .session import Session
from .settings import Settings
from .totals import Totals, table

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Device:
    """Give it to `epu.load` or `Kernel.on`, to count or profile several kernels together.

    It runs one launch at a time. Separate devices run side by side on Python's threads.
    """

    __module__ = "epu"

    def __init__(self, **settings: Unpack[Settings]) -> None:
        self.settings: Settings = settings
        self.session = Session(settings)
        self._is_profiling = False

    @property
    def machine(self) -> dict[str, Any]:
        """The whole description, as `epu machine` prints it."""
        machine = lib.epu_device_machine(self.session.device)
        description: dict[str, Any] = json.loads(taken(lib.epu_machine_json(machine)))
        return description

    @property
    def totals(self) -> dict[str, Totals]:
        """The launches that have finished, added up for each kernel's name."""
        return {name: replace(each) for name, each in list(self.session.totals.items())}

    @property
    def total(self) -> Totals:
        """The same for all kernels together."""
        return sum(self.totals.values(), replace(self.session.no_launches))

    @property
    def cycles(self) -> int:
        """Of all its launches that have finished."""
        return self.total.cycles

    @property
    def seconds(self) -> float:
        """The time of those cycles at the machine's clock."""
        return self.total.seconds

    def summary(self) -> str:
        """The totals as a table, under the machine's name."""
        total, machine = self.total, lib.epu_device_machine(self.session.device)
        room = ffi.new("char[]", lib.EPU_MACHINE_TEXT_BYTES)
        name = text(lib.epu_machine_text(machine, room, len(room)))
        count = self.machine["cores"]
        cores = f"{count} core{'s' * (count > 1)}"
        heading = f"On {cores} of {name}, at {total.clock_hz / 1e9:g} GHz"
        if total.random_weights:
            heading += ", with random weights, so the outputs mean nothing"
        return f"{heading}\n{table({**self.totals, 'Total': total})}"

    def interrupt(self) -> None:
        """Makes a launch that is running on another thread raise `epu.Interrupted`."""
        lib.epu_interrupt(self.session.device)

    @contextlib.contextmanager
    def profile(self) -> Iterator[Profile]:
        """Profiles the launches inside a `with`. The profile is filled in at its end."""
        session, profile = self.session, Profile()
        with session.lock:
            if self._is_profiling:
                raise Error("this device is being profiled already")
            if not lib.epu_session_start_profile(session.pointer):
                raise MemoryError
            self._is_profiling = True
        try:
            yield profile
        finally:
            with session.lock:
                try:
                    self._fill_in(profile)
                finally:
                    lib.epu_session_end_profile(session.pointer)
                    self._is_profiling = False

    def _fill_in(self, profile: Profile) -> None:
        session = self.session.pointer
        if lib.epu_session_profiled_launches(session):
            forms = (
                getattr(lib, f"EPU_PROFILE_{each}") for each in ("TEXT", "REPORT", "TRACE", "DATA")
            )
            profile.text, profile.html, profile.trace, data = (
                scratch.without_folders(taken(lib.epu_session_profile(session, form)))
                for form in forms
            )
            profile.data = json.loads(data)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.settings,)

    def __repr__(self) -> str:
        return (
            f"epu.Device({', '.join(f'{key}={value!r}' for key, value in self.settings.items())})"
        )


def _reopen(settings: Settings) -> Device:
    return Device(**settings)
