"""A kernel that is loaded on a device, and one launch of it.

The device works on NumPy's memory: each tensor is wrapped as a DDR buffer for the length of the
launch, so an input that is dense and of the right type is not even copied.
"""

import json
import numbers
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .arguments import Argument, describe, fitted, shape_of, writable
from .buffer import Buffer
from .elements import Array, as_array
from .errors import Error
from .native import NULL, Pointer, c_string, ffi, lib, taken, text
from .session import Session

_BYTES = ffi.typeof("char[]")


class Program:
    """A binary on a device. It is unloaded once nothing uses it."""

    def __init__(self, session: Session, binary: Any, name: str) -> None:
        self.session, self.name = session, name
        self.pointer = session.load(binary, name)
        # The collector runs on any thread, perhaps during a launch, so it only leaves a note.
        weakref.finalize(self, session.retired.append, self.pointer)

    def kernel_names(self) -> list[str]:
        names: list[str] = []
        while kernel := lib.epu_program_kernel(self.pointer, len(names)):
            names.append(text(lib.epu_kernel_name(kernel)))
        return names


class _Slot:
    """An argument, with what C needs to hear of it."""

    def __init__(self, argument: Argument, c_name: bytes) -> None:
        self.argument, self.c_name = argument, c_name
        self.name, self.kind = argument.name, argument.kind
        self.layout = argument.new_layout()


class _Stats:
    """The last launch's statistics. Their JSON costs as much as a launch, so it is made late."""

    def __init__(self, session: Session, kernel: Pointer) -> None:
        self._session, self._kernel = session.pointer, kernel
        self.json: str | None = None

    def settle(self) -> None:
        self.json = taken(lib.epu_session_stats(self._session, self._kernel))


class Entry:
    """Hold the session's lock while using it."""

    def __init__(
        self, program: Program, name: str | None, known_as: Mapping[str, Argument] | None = None
    ) -> None:
        """`known_as` has the arguments of a kernel written in Python, by their names in C."""
        self.program = program
        self._session = session = program.session
        wanted = NULL if name is None else c_string(name)
        self._kernel = lib.epu_find_kernel(program.pointer, wanted, session.error)
        if not self._kernel:
            raise Error(f"{program.name}: {session.failure()}")
        self.name = text(lib.epu_kernel_name(self._kernel))
        self._is_python = bool(known_as)
        self._slots = self._read_slots(known_as or {})
        self.arguments = tuple(slot.argument for slot in self._slots.values())
        self._inputs = [slot for slot in self._slots.values() if slot.kind == "in"]
        self._results = [slot for slot in self._slots.values() if slot.kind in ("out", "inout")]
        self._scalars = [slot for slot in self._slots.values() if not slot.argument.is_tensor]
        self._required = {each.name for each in self.arguments if each.kind in ("in", "inout")}
        self.positional = [
            each.name for each in self.arguments if each.kind in ("in", "inout", "param")
        ]
        self.compiled_for: Mapping[str, Array] = {}  # the inputs that decided a model's shapes
        self.updates: Mapping[str, str] = {}
        """Each argument that a module writes, and the output with its new value. Neither is a result.

        The output is absent if the compiler has made the two one.
        """
        self._stats = _Stats(session, self._kernel)

    def _read_slots(self, known_as: Mapping[str, Argument]) -> dict[str, _Slot]:
        slots: list[_Slot] = []
        while found := lib.epu_kernel_argument(self._kernel, len(slots)):
            argument = describe(found)
            if known := known_as.get(argument.name):
                argument = replace(known, kind=argument.kind)
            slots.append(_Slot(argument, ffi.string(found.name)))
        return {slot.name: slot for slot in slots}

    def stats(self) -> dict[str, Any] | None:
        if self._session.pending_stats == self._stats.settle:
            self._session.settle_stats()
        return json.loads(self._stats.json) if self._stats.json else None

    def _wrong_usage(self, mistake: str) -> Error:
        listed = "".join(f"\n  {each!r}" for each in self.arguments if each.kind != "dimension")
        return Error(f"{mistake}. Kernel `{self.name}` takes{':' + listed if listed else ' none'}")

    def _named(self, values: Sequence[object], given: Mapping[str, object]) -> dict[str, object]:
        if len(values) > len(self.positional):
            raise self._wrong_usage(f"{len(values)} values without names are too many")
        named = dict(zip(self.positional, values))
        for name, value in given.items():
            if name not in self._slots:
                raise self._wrong_usage(f"there is no argument `{name}`")
            if name in named:
                raise Error(f"`{name}` is given twice")
            if value is not None:
                named[name] = value
        if not self._required <= named.keys():
            missing = next(name for name in self._slots if name in self._required - named.keys())
            raise self._wrong_usage(f"`{missing}` needs a value")
        return named

    def _hold(self, given: Mapping[str, object]) -> dict[str, Array]:
        """The bytes of each tensor that is given."""
        held: dict[str, Array] = {}
        try:
            for slot in self._results:
                if slot.name in given:
                    held[slot.name] = slot.argument.hold_result(given[slot.name])
            written = list(held.values())
            if len(written) > 1 and len(set(map(id, written))) < len(written):
                slot = next(
                    each for each in self._results if _is_twice(held.get(each.name), written)
                )
                raise Error("its buffer is given for another result too")
            for slot in self._inputs:
                array = slot.argument.hold(given[slot.name])
                # As in NumPy, an input that is also an output is read as it was at the start.
                is_written = written and any(np.may_share_memory(array, each) for each in written)
                held[slot.name] = array.copy() if is_written else array
        except Error as mistake:
            raise Error(f"{slot.name}: {mistake}") from None
        return held

    def _set_scalar(self, slot: _Slot, value: Any) -> None:
        if type(value) is not int and not isinstance(value, numbers.Real):
            try:
                value = as_array(value).item()
            except (Error, ValueError):
                raise Error(f"{slot.name}: {value!r} is not a number") from None
        try:
            number = float(value)
        except OverflowError:
            raise Error(f"{slot.name} is out of the range of {slot.argument.element}") from None
        if not lib.epu_set_scalar(self._kernel, slot.c_name, number, self._session.error):
            raise self._session.failure()

    def _set_tensor(self, slot: _Slot, array: Array, wrapped: list[Pointer]) -> None:
        session = self._session
        try:
            slot.layout.shape = array.shape
        except OverflowError:
            raise Error(f"{slot.name}: the shape {list(array.shape)} is too large") from None
        data = ffi.from_buffer(_BYTES, array)
        buffer = lib.epu_wrap(session.device, slot.layout, data, session.error)
        wrapped.append(buffer)
        if not buffer or not lib.epu_set_buffer(self._kernel, slot.c_name, buffer, session.error):
            raise session.failure()

    def _new_output(self, slot: _Slot) -> Array:
        if not lib.epu_argument_layout(self._kernel, slot.c_name, slot.layout, self._session.error):
            raise self._session.failure()
        try:
            return np.zeros(shape_of(slot.layout), slot.argument.element.held)
        except (MemoryError, ValueError):
            raise Error(f"{slot.name}: the shape {shape_of(slot.layout)} is too large") from None

    def _launch(self, given: Mapping[str, object], held: dict[str, Array]) -> None:
        """Adds the outputs that were not given to `held`."""
        session, wrapped = self._session, list[Pointer]()
        lib.epu_unset_arguments(self._kernel)
        try:
            for slot in self._scalars:
                if slot.name in given:
                    self._set_scalar(slot, given[slot.name])
            for name, array in held.items():
                self._set_tensor(self._slots[name], array, wrapped)
            for slot in self._results:
                if slot.name not in held:
                    held[slot.name] = self._new_output(slot)
                    self._set_tensor(slot, held[slot.name], wrapped)
            if self._is_python:
                lib.epu_forget_tensors(self._kernel)
            if session.pending_stats != self._stats.settle:
                session.settle_stats()
            session.pending_stats = self._stats.json = None
            session.launch(self._kernel, self.name.removesuffix(".onnx"))
            session.pending_stats = self._stats.settle
        finally:
            for buffer in wrapped:
                lib.epu_free(buffer)

    def run(self, values: Sequence[object], named: Mapping[str, object], stay: bool) -> Any:
        """One result, a dict of several, or None. With `stay` they are left in DDR."""
        given = self._named(values, named)
        for argument, output in self.updates.items():
            value = given[argument]
            if output in self._slots and (isinstance(value, Buffer) or writable(value) is not None):
                given[output] = value
        held = self._hold(given)
        self._launch(given, held)
        results: dict[str, Any] = {}
        returns: list[tuple[Array, Array]] = []
        for slot in self._results:
            element, value = slot.argument.element, given.get(slot.name)
            if isinstance(value, Buffer):
                results[slot.name] = value
                continue
            array = held[slot.name]
            results[slot.name] = Buffer.around(array, element) if stay else element.show(array)
            if value is not None and (target := writable(value)) is not None:
                try:
                    returns.append((target, fitted(element.show(array), target)))
                except Error as mistake:
                    raise Error(f"{slot.name}: {mistake}, the type of its array") from None
        for target, result in returns:  # only once all are known to fit
            target[...] = result
        for name in (*self.updates, *self.updates.values()):
            results.pop(name, None)
        return results.popitem()[1] if len(results) == 1 else results or None


def _is_twice(array: Array | None, arrays: list[Array]) -> bool:
    return sum(each is array for each in arrays) > 1
