"""Where a kernel comes from. A source can be loaded on any number of devices, and be pickled."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .arguments import Argument
from .entry import Entry, Program
from .session import Session

_KEPT_BYTES = 64 << 20


@dataclass
class Call:
    """The arguments of one call, from which a model learns its shapes."""

    values: Sequence[object] = ()
    named: Mapping[str, object] = field(default_factory=dict)


class Placement(ABC):
    """A source on one device."""

    @abstractmethod
    def entry(self, call: Call | None) -> Entry:
        """The kernel for that call, or with None for the last one."""

    @abstractmethod
    def binary(self) -> Any:
        """The kernel for the last call, as bytes or a Binary."""


class Source(ABC):
    name: str
    is_model = False
    """Whether it is compiled for one machine and for its inputs' shapes."""

    @abstractmethod
    def place(self, session: Session) -> Placement: ...

    def portable(self, session: Session, call: Call | None) -> "Source":
        """A form that pickles, and is cheap to load on many machines for calls like this one."""
        return self


@dataclass
class Fixture(Placement):
    """A kernel that serves every call."""

    loaded: Entry
    source: "Built"

    def entry(self, call: Call | None) -> Entry:
        return self.loaded

    def binary(self) -> Any:
        return self.source.binary(self.loaded.program.session)


@dataclass
class Built(Source):
    """Assembly, C, C++ or a binary. Only an LRM larger than the presets' makes it be built again."""

    path: str
    options: Sequence[str] = ()
    kernel: str | None = None
    known_as: Mapping[str, Argument] = field(default_factory=dict)
    positional: Sequence[str] | None = None
    kept: dict[int, bytes] = field(default_factory=dict)  # by the LRM that each may fill
    folder: str = field(default_factory=os.getcwd)

    def __post_init__(self) -> None:
        self.name = self.kernel or os.path.basename(self.path)

    def binary(self, session: Session) -> Any:
        if session.lrm_limit in self.kept:
            return self.kept[session.lrm_limit]
        has_moved = os.getcwd() != self.folder
        path = os.path.join(self.folder, self.path) if has_moved else self.path
        binary = session.build(path, self.options)
        contents = binary.contents()
        if len(contents) <= _KEPT_BYTES:  # a model's weights are better read again than held twice
            self.kept[session.lrm_limit] = bytes(contents)
        return binary

    def place_in(self, program: Program) -> Fixture:
        entry = Entry(program, self.kernel, self.known_as)
        if self.positional is not None:
            entry.positional = list(self.positional)
        return Fixture(entry, self)

    def place(self, session: Session) -> Fixture:
        return self.place_in(Program(session, self.binary(session), self.path))

    def portable(self, session: Session, call: Call | None) -> "Built":
        self.binary(session)
        return replace(self, kept=dict(self.kept))  # an executor may pickle it on another thread
