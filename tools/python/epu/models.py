"""ONNX models. Every shape is fixed while compiling, so a model is compiled for each set of shapes
that it is called with, and the last few stay loaded.

The graph compiler asks for each input as it meets it. It is told only the shape, unless it says
that it needs the value too, as for the shape of a Reshape. That value then selects the kernel.
"""

import os
import re
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arguments import Argument, describe
from .elements import Array
from .entry import Entry, Program
from .errors import Error
from .native import Pointer, ffi
from .session import Session
from .sources import Call, Placement, Source

KEPT_VARIANTS = 4
_NEEDS_VALUE = re.compile(r"needs a constant, but the value depends on the input `(.*?)`\.")
_NOT_IN_PLACE = re.compile(r"(?:it reads|needs it to be the input) `(.*?)`(?: as it was| with sc)")


class _Undecided(Error):
    """The model cannot be compiled until it is called."""


@dataclass
class Model(Source):
    is_model = True

    path: str
    options: Sequence[str] = ()
    owner: object = None  # of the file, if it is temporary
    updates: Mapping[str, str] = field(default_factory=dict)  # as an Entry's

    def __post_init__(self) -> None:
        self.name = os.path.basename(self.path)
        # It may be compiled later, in another folder.
        self.whole_path = os.path.abspath(self.path)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "owner": None}

    def place(self, session: Session) -> "Variants":
        return Variants(self, session)


class Variants(Placement):
    """The kernels of one model on one device."""

    def __init__(self, model: Model, session: Session) -> None:
        self._model, self._session = model, session
        self._options = list(model.options)
        self._inputs: list[Argument] = []
        self._constants: set[str] = set()
        self._entries: OrderedDict[Hashable, Entry] = OrderedDict()
        self._last_inputs: dict[str, Array] = {}
        self._only: Entry | None = None
        try:
            self._only = self._load(self._build(None))
        except _Undecided:
            pass

    def _load(self, binary: Any) -> Entry:
        entry = Entry(Program(self._session, binary, self._model.path), None)
        entry.name, entry.updates = self._model.name, self._model.updates
        return entry

    def _build(self, call: Call | None) -> Any:
        path = self._model.whole_path
        while True:
            supplier = _Supplier(call, self._constants)
            try:
                binary = self._session.build(path, self._options, supplier.supply)
            except Error as mistake:
                if self._give_up_in_place(mistake):
                    continue
                needed = _NEEDS_VALUE.search(str(mistake))
                if needed and call is None:
                    raise _Undecided from None
                if not needed or needed[1] in self._constants or needed[1] not in supplier.held:
                    mistake.args = (str(mistake).replace(path, self._model.path),)
                    raise
                self._constants.add(needed[1])
            else:
                self._inputs = supplier.inputs
                self._last_inputs = self._outline(supplier.held)
                return binary

    def _give_up_in_place(self, mistake: Error) -> bool:
        """An argument that a module writes to can always be written whole instead."""
        found = _NOT_IN_PLACE.search(str(mistake))
        option = found and f"--in-place={self._model.updates.get(found[1])}={found[1]}"
        if not option or option not in self._options:
            return False
        self._options.remove(option)
        return True

    def _outline(self, held: dict[str, Array]) -> dict[str, Array]:
        """What decides the kernel, with the other values left out."""
        return {
            name: array.copy() if name in self._constants else _hollow(array)
            for name, array in held.items()
        }

    def _key(self, call: Call) -> Hashable:
        parts: list[Hashable] = []
        for place, argument in enumerate(self._inputs):
            value = _value_for(argument, place, call)
            if argument.name in self._constants:
                held = _held(argument, value)
                parts.append((held.shape, held.tobytes()))
            else:
                shape = getattr(value, "shape", None)
                parts.append(tuple(_held(argument, value).shape if shape is None else shape))
        return tuple(parts)

    def entry(self, call: Call | None) -> Entry:
        if self._only:
            return self._only
        if call is None:
            if not self._entries:
                raise Error(
                    f"{self._model.path} is compiled for its inputs; call it first, "
                    "or give `dims` or `shapes`"
                )
            return next(reversed(self._entries.values()))
        key = self._key(call)
        if key not in self._entries:
            while len(self._entries) >= KEPT_VARIANTS:
                self._entries.popitem(last=False)
            binary = self._build(call)
            key = self._key(call)  # now that more is known of the inputs
            self._entries[key] = self._load(binary)
            self._entries[key].compiled_for = self._last_inputs
        self._entries.move_to_end(key)
        return self._entries[key]

    def binary(self) -> Any:
        inputs = self.entry(None).compiled_for
        return self._build(None if self._only else Call((), inputs))


def _hollow(array: Array) -> Array:
    return np.broadcast_to(np.zeros((), array.dtype), array.shape)


def _value_for(argument: Argument, place: int, call: Call) -> object:
    value = call.values[place] if place < len(call.values) else call.named.get(argument.name)
    if value is None:
        raise Error(f"the input `{argument.name}` needs a value, {argument.declaration}")
    return value


def _held(argument: Argument, value: object) -> Array:
    try:
        return argument.hold(value)
    except Error as mistake:
        raise Error(f"{argument.name}: {mistake}") from None


class _Supplier:
    """Answers the graph compiler's questions about the inputs of one call."""

    def __init__(self, call: Call | None, constants: set[str]) -> None:
        self._call, self._constants = call, constants
        self.inputs: list[Argument] = []
        self.held: dict[str, Array] = {}

    def supply(self, declared: Pointer, layout: Pointer, data: Pointer) -> bool:
        argument = describe(declared, free="?")
        self.inputs.append(argument)
        if self._call is None:
            if "?" in argument.shape:
                raise _Undecided
            return True
        held = _held(argument, _value_for(argument, len(self.inputs) - 1, self._call))
        self.held[argument.name] = held
        layout.shape = held.shape
        if argument.name in self._constants or held.size == 0:
            data[0] = ffi.from_buffer(held)
        return True
