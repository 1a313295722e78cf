"""An emulated machine, which several kernels may share."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import scratch
from .errors import Error
from .native import lib, taken
from .profile import Profile
from .session import Session
from .settings import Settings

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
    def cycles(self) -> int:
        """Of all its launches that have finished."""
        return self.session.cycles

    @property
    def seconds(self) -> float:
        """The time of those cycles at the machine's clock."""
        return float(self.cycles / lib.epu_device_config(self.session.device).clock_hz)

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
