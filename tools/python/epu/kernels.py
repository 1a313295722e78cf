"""A kernel as Python calls it, whatever it was written in."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .arguments import Argument
from .device import Device
from .entry import Entry
from .errors import Error
from .files import write_file
from .profile import Profile
from .settings import Path, Settings, check_names, combined
from .sources import Call, Placement, Source

if TYPE_CHECKING:
    from typing_extensions import Unpack

_opening = threading.Lock()


class Kernel:
    """A kernel on a device. `epu.load` and `@epu.kernel` make them."""

    __module__ = "epu"

    def __init__(
        self,
        source: Source,
        settings: Settings,
        device: Device | None = None,
        placement: Placement | None = None,
    ) -> None:
        check_names(settings)
        if device and settings:
            raise Error(f"`{next(iter(settings))}` cannot go with `device`, which has its own")
        self.source = source
        self.settings: Settings = device.settings if device else settings
        self._device = device
        self._placement = placement
        self._last: Entry | None = None

    @property
    def device(self) -> Device:
        if self._device is None:
            with _opening:
                self._device = self._device or Device(**self.settings)
        return self._device

    def prepare(self) -> Kernel:
        """Builds and loads it now, as far as can be done without its arguments."""
        with self.device.session.lock:
            self._placed()
        return self

    def _placed(self) -> Placement:
        if self._placement is None:
            self._placement = self.source.place(self.device.session)
        return self._placement

    def _run(self, values: Sequence[object], named: Mapping[str, object], stay: bool) -> Any:
        with self.device.session.lock:
            self._last = None
            entry = self._placed().entry(Call(values, named))
            result = entry.run(values, named, stay)
            self._last = entry
            return result

    def __call__(self, /, *values: object, **named: object) -> Any:
        """Runs it, and gives its one result as an array, or several as a dict.

        A result that is given as an `epu.Buffer` is written there, and that buffer is returned.
        """
        return self._run(values, named, False)

    def launch(self, /, *values: object, **named: object) -> Any:
        """The same, but every result stays on the device, as an `epu.Buffer`."""
        return self._run(values, named, True)

    def profile(self, /, *values: object, **named: object) -> Profile:
        """Runs it under the profiler."""
        with self.device.profile() as profile:
            profile.result = self(*values, **named)
        return profile

    @property
    def stats(self) -> dict[str, Any]:
        """The last launch's counts, under the keys of `--stats`."""
        with self.device.session.lock:
            stats = self._last and self._last.stats()
        if not stats:
            raise Error(f"`{self.source.name}` has no statistics until a launch has finished")
        return stats

    @property
    def arguments(self) -> dict[str, Argument]:
        """What it takes and gives. A model's are those of its last call."""
        with self.device.session.lock:
            return {each.name: each for each in self._placed().entry(None).arguments}

    def on(self, device: Device | None = None, /, **settings: Unpack[Settings]) -> Kernel:
        """The same kernel on that device, or on a new one with these settings changed."""
        if device is not None and not isinstance(device, Device):
            raise Error(f"{device!r} is not an epu.Device; give settings by name, as in target=")
        chosen = settings if device else combined(self.settings, settings)
        return Kernel(self.source, chosen, device).prepare()

    def save(self, path: Path) -> None:
        """Writes the binary, which `epu run` and `epu debug` take. A model's is for its last call."""
        with self.device.session.lock:
            binary = self._placed().binary()
            write_file(path, binary if isinstance(binary, bytes) else binary.contents())

    def __reduce__(self) -> tuple[Any, ...]:
        with self.device.session.lock:
            return Kernel, (self.source.portable(self.device.session, None), self.settings)

    def __repr__(self) -> str:
        settings = "".join(f" {key}={value!r}" for key, value in self.settings.items())
        return f"<epu.Kernel {self.source.name}{settings}>"
