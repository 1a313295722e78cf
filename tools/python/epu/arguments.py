"""What a kernel takes, and the bytes that it gets for each tensor that Python gives."""

import os
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .buffer import Buffer
from .elements import Array, Element, as_array, converted, element_of_code
from .errors import Error
from .native import Pointer, c_string, ffi, lib, new_error, text

Kind = Literal["in", "out", "inout", "param", "dimension"]
_KINDS: tuple[Kind, ...] = ("in", "out", "inout", "param", "dimension")  # as in epu_argument_kind


@dataclass(frozen=True)
class Argument:
    """One of a kernel's arguments, as it is declared."""

    __module__ = "epu"

    name: str
    kind: Kind
    element: Element
    shape: tuple[int | str, ...]
    """A size that the tensors decide is its name."""
    has_default: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.element.shown

    @property
    def is_tensor(self) -> bool:
        return self.kind not in ("param", "dimension")

    @property
    def declaration(self) -> str:
        return f"{self.element}{_shape_text(self.shape) if self.shape else ''}"

    def __repr__(self) -> str:
        default = " (optional)" if self.has_default else ""
        return f".{self.kind:6}{self.name}, {self.declaration}{default}"

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != self.shape and (
            len(shape) != len(self.shape)
            or any(type(size) is int and size != got for size, got in zip(self.shape, shape))
        ):
            raise Error(f"its shape is {_shape_text(shape)}, but {self.declaration} is wanted")

    def hold(self, value: object) -> Array:
        """The bytes for an input, which may be the value's own."""
        if isinstance(value, Buffer):
            is_same = self._is_held_as(value.element)
            held = value.held if is_same else self.element.hold(value.numpy())
        elif type(value) is not np.ndarray and isinstance(value, (str, os.PathLike)):
            held = self._read(os.fspath(value))
        else:
            held = self.element.hold(as_array(value))
        self.check_shape(held.shape)
        return held

    def hold_result(self, value: object) -> Array:
        """The bytes that the kernel is to write: a buffer's own, or else a copy."""
        if isinstance(value, Buffer):
            if not self._is_held_as(value.element):
                raise Error(f"it is {self.declaration}, so it cannot be written to {value!r}")
            self.check_shape(value.held.shape)
            return value.held
        if self.kind == "inout":
            return self.hold(value).copy()
        target = writable(value)
        if target is None:
            raise Error("an output takes an epu.Buffer or a writable array, or is left out")
        self.check_shape(target.shape)
        return np.zeros(target.shape, self.element.held)

    def _is_held_as(self, other: Element) -> bool:
        return (other.code, other.fraction_bits) == (self.element.code, self.element.fraction_bits)

    def _read(self, value: str) -> Array:
        """A file, or a generator such as "random:4x8", as on the command line."""
        layout, error = self.new_layout(), new_error()
        layout.shape = [size if isinstance(size, int) else 0 for size in self.shape]
        data = lib.epu_make_tensor(c_string(value), layout, error)
        if not data:
            raise Error(text(error.message))
        owned = ffi.gc(data, lib.epu_session_free_result)
        size = lib.epu_layout_elements(layout) * self.element.held.itemsize
        return np.frombuffer(ffi.buffer(owned, size), self.element.held).reshape(shape_of(layout))

    def new_layout(self) -> Pointer:
        element = self.element
        return ffi.new("epu_layout *", (element.code, element.fraction_bits, len(self.shape)))


def _shape_text(shape: tuple[int | str, ...]) -> str:
    return f"[{','.join(map(str, shape))}]"


def shape_of(layout: Pointer) -> list[int]:
    sizes: list[int] = ffi.unpack(layout.shape, layout.rank)
    return sizes


def describe(argument: Pointer, free: str | None = None) -> Argument:
    """From an epu_argument. `free` names each size of 0, for a model that is not compiled yet."""
    layout = argument.layout
    shape = tuple(
        text(name) if name else size or free or 0
        for name, size in zip(argument.shape_names, shape_of(layout))
    )
    element = element_of_code(layout.type, layout.fraction_bits, argument.file_type)
    return Argument(
        text(argument.name), _KINDS[argument.kind], element, shape, bool(argument.has_default)
    )


def writable(value: object) -> Array | None:
    """The value's own memory as an array, if it has any that a result can be written to."""
    if not isinstance(value, np.ndarray) and not hasattr(value, "__dlpack__"):
        return None
    array = as_array(value)
    return array if array.flags.writeable else None


def fitted(result: Array, target: Array) -> Array:
    """The result in the type of the array that it goes back to."""
    return (
        result
        if result.dtype == target.dtype
        else converted(result, target.dtype, str(target.dtype))
    )
