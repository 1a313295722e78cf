"""The types of a tensor's elements, and the way from any array to the bytes that the device holds.

As on the command line, an array of another type converts if every value fits.
"""

import functools
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .errors import Error

Array: TypeAlias = NDArray[Any]

# In the order of epu_type and epu_file_type.
_NAMES = ("u8", "i8", "u16", "i16", "u32", "i32", "f16", "f32", "fx")
_HELD = tuple(np.dtype(code) for code in ("u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "i4"))
_SHOWN = (None, np.dtype(bool), np.dtype("i8"), np.dtype("u8"), np.dtype("f8"))
_FIXED = _NAMES.index("fx")


class Fixed:
    """`Fixed[16]` is the type of signed 32-bit numbers with 16 fraction bits.

    In a kernel, calling it converts a number. Python sees such tensors as float64.
    """

    def __init__(self, bits: int) -> None:
        if not isinstance(bits, int) or not 0 <= bits <= 31:
            raise Error(f"a fixed-point number has 0 to 31 fraction bits, not {bits!r}")
        self.bits = bits

    def __class_getitem__(cls, bits: int) -> "Fixed":
        return cls(bits)

    def __call__(self, value: float) -> float:
        """The nearest number of this format."""
        return float(round(value * 2.0**self.bits) / 2.0**self.bits)

    def from_raw(self, raw: int) -> float:
        """The number that these 32 bits stand for."""
        return raw / 2.0**self.bits

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and other.bits == self.bits

    def __hash__(self) -> int:
        return self.bits

    def __repr__(self) -> str:
        return f"epu.Fixed[{self.bits}]"


ElementLike: TypeAlias = DTypeLike | Fixed


@dataclass(frozen=True)
class Element:
    """A type of the device, and the NumPy type that Python sees it as."""

    code: int  # an epu_type
    fraction_bits: int
    held: np.dtype[Any]
    shown: np.dtype[Any]

    @property
    def is_fixed(self) -> bool:
        return self.code == _FIXED

    def __str__(self) -> str:
        return f"fx{self.fraction_bits}" if self.is_fixed else _NAMES[self.code]

    def show(self, held: Array) -> Array:
        """Values from the device's bytes, which they share if the types are the same."""
        if self.is_fixed:
            return np.asarray(held * 2.0**-self.fraction_bits)
        return held.astype(self.shown, copy=False)

    def hold(self, values: Array) -> Array:
        """Dense bytes for the device, which are those of `values` if they will do."""
        if values.dtype != self.held or self.code == _FIXED:
            values = self._convert(values)
        elif self.shown.kind == "b":
            check_fit(values, values <= 1, "bool")
        flags = values.flags
        return values if flags.c_contiguous and flags.aligned else values.copy(order="C")

    def _convert(self, values: Array) -> Array:
        if self.is_fixed:
            with np.errstate(all="ignore"):
                scaled = np.rint(values.astype(np.float64) * 2.0**self.fraction_bits)
            check_fit(values, (scaled >= -(2.0**31)) & (scaled < 2.0**31), str(self))
            return np.asarray(scaled).astype(self.held, order="C")
        if self.shown.kind == "b":
            return converted(values, self.shown, "bool").astype(self.held)
        if self.shown.kind == "u" and self.held.kind == "i":
            check_fit(values, values >= 0, "uint64")
        return converted(values, self.held, str(self))


@functools.cache
def element_of_code(code: int, fraction_bits: int = 0, file_type: int = 0) -> Element:
    shown = np.dtype("f8") if code == _FIXED else _SHOWN[file_type]
    return Element(code, fraction_bits, _HELD[code], _HELD[code] if shown is None else shown)


def element_of(dtype: ElementLike) -> Element:
    """As in an ONNX model, bool is held in 8 bits, and the 64-bit types in 32."""
    if isinstance(dtype, Fixed):
        return element_of_code(_FIXED, dtype.bits)
    try:
        native = np.dtype(dtype).newbyteorder("=")
    except TypeError as cause:
        raise Error(f"{dtype!r} is not a NumPy type or an epu.Fixed") from cause
    if native in _HELD:
        return element_of_code(_HELD.index(native))
    for file_type, name in enumerate(("u8", "i32", "i32", "f32"), 1):
        if native == _SHOWN[file_type]:
            return element_of_code(_NAMES.index(name), 0, file_type)
    raise Error(f"the device has no type for {native}")


def check_fit(values: Array, fits: Any, name: str) -> None:
    if not fits.all():
        index = np.unravel_index(int(np.argmin(fits)), values.shape)
        place = ",".join(str(each) for each in index)
        raise Error(f"element [{place}] is {values[index]}, which does not fit {name}")


def converted(values: Array, dtype: np.dtype[Any], name: str) -> Array:
    """A dense copy in another type. Floats round to nearest, and integers must be exact."""
    if np.can_cast(values.dtype, dtype):
        return values.astype(dtype, order="C")
    with np.errstate(all="ignore"):
        result = values.astype(dtype, order="C")
    if dtype.kind != "f":
        check_fit(values, result == values, name)
    elif not np.isfinite(result).all():
        check_fit(values, np.isfinite(result) | ~np.isfinite(values), name)
    return result


def as_array(value: Any) -> Array:
    """An array of real numbers from anything that converts to one."""
    if type(value) is not np.ndarray:
        value = _from_foreign(value)
    if value.dtype.kind not in "biuf":
        raise Error(f"it needs real numbers, but was given {value.dtype}")
    array: Array = value
    return array


def _from_foreign(value: Any) -> Array:
    if isinstance(value, np.ma.MaskedArray) and np.ma.getmaskarray(value).any():
        raise Error("it has masked elements; give them a value with .filled()")
    if hasattr(value, "detach"):  # NumPy cannot take all of PyTorch's tensors as they are
        value = value.detach().cpu()
        value = value.float() if "bfloat16" in str(value.dtype) else value
    try:
        if isinstance(value, bytes):
            return np.frombuffer(value, np.uint8)
        if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            return np.from_dlpack(value)
        array = np.asarray(value)
        if array.dtype.kind == "O" and not any(each is None for each in array.flat):
            return array.astype(np.float64)  # such as fractions, or a table's mixed columns
        return array
    except (TypeError, ValueError, OverflowError) as cause:
        raise Error(f"a {type(value).__name__} does not convert to an array: {cause}") from None
