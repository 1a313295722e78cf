"""What an expression can be besides a number.

An array is a pointer, sizes and strides, each a Scalar. Those are its leaves: assigning an array or
passing it to a function does so leaf by leaf, and no element is copied.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from ..elements import Array as HostArray
from ..elements import Fixed
from . import scalars
from .scalars import BOOL, DOUBLE, FLOAT, INT, LONG, UINT, ULONG, Scalar, Type
from .text import Refusal


@dataclass(frozen=True)
class Storage:
    """The type of an array's elements. Narrow ones are widened as they are read."""

    name: str  # as the assembly language has it
    c: str
    type: Type
    bytes: int
    low: int = 0
    high: int = 0


_STORAGE = {
    np.dtype(bool): Storage("u8", "uint8_t", BOOL, 1, 0, 1),
    np.dtype("u1"): Storage("u8", "uint8_t", INT, 1, 0, 255),
    np.dtype("i1"): Storage("i8", "int8_t", INT, 1, -128, 127),
    np.dtype("u2"): Storage("u16", "uint16_t", INT, 2, 0, 65535),
    np.dtype("i2"): Storage("i16", "int16_t", INT, 2, -32768, 32767),
    np.dtype("u4"): Storage("u32", "uint32_t", UINT, 4, UINT.low, UINT.high),
    np.dtype("i4"): Storage("i32", "int32_t", INT, 4, INT.low, INT.high),
    np.dtype("u8"): Storage("u64", "uint64_t", ULONG, 8, ULONG.low, ULONG.high),
    np.dtype("i8"): Storage("i64", "int64_t", LONG, 8, LONG.low, LONG.high),
    np.dtype("f2"): Storage("f16", "_Float16", FLOAT, 2),
    np.dtype("f4"): Storage("f32", "float", FLOAT, 4),
    np.dtype("f8"): Storage("f64", "double", DOUBLE, 8),
}


def storage_of(dtype: object) -> Storage:
    """Python's own `int` and `float` have 32 bits here."""
    if isinstance(dtype, Storage):
        return dtype
    if isinstance(dtype, Fixed):
        return storage_for(scalars.fixed(dtype.bits))
    if isinstance(dtype, (type, np.dtype, str)):
        try:
            return _STORAGE[np.dtype("i4" if dtype is int else "f4" if dtype is float else dtype)]
        except (KeyError, TypeError):
            pass
    raise Refusal(f"{getattr(dtype, '__name__', repr(dtype))} is not a type that the device has")


def storage_for(type_: Type) -> Storage:
    if type_.kind == "fixed":
        return Storage(f"fx{type_.bits}", type_.c, type_, 4)
    return _STORAGE[np.dtype(type_.name)]


def dtype_of(storage: Storage) -> np.dtype[Any] | Fixed:
    if storage.type.kind == "fixed":
        return Fixed(storage.type.bits)
    return next(dtype for dtype, each in _STORAGE.items() if each == storage)


Place = Literal["tensor", "shared", "local", "any"]


@dataclass(frozen=True)
class Array:
    data: Scalar  # points to its first element
    shape: tuple[Scalar, ...]
    strides: tuple[Scalar, ...]  # in elements
    storage: Storage
    place: Place
    is_read_only: bool = False
    is_list: bool = False  # Python's would take a number of any type
    nested: str | None = None  # C that takes one [index] for each axis, if there is any
    owners: frozenset[str] = frozenset()  # the local arrays that it may lie in
    table: HostArray | None = field(default=None, compare=False)  # its values, if constant


@dataclass(frozen=True)
class Group:
    """A tuple."""

    items: tuple["Value", ...]


@dataclass(frozen=True)
class Stream:
    handle: Scalar
    is_input: bool
    storage: Storage
    chunk: tuple[int, ...]  # the shape of one of its two buffers
    halo: int | None = None  # unless it has one dimension


@dataclass(frozen=True, eq=False)
class Host:
    """A Python object that is used while compiling: a module, a function, a type, text or None."""

    object: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Host):
            return False
        is_plain = isinstance(self.object, (str, Fixed, Storage, range))
        return self.object is other.object or (is_plain and bool(self.object == other.object))

    def __hash__(self) -> int:
        return hash(type(self.object))


@dataclass(frozen=True)
class Unusable:
    """What a name holds when paths give it values that have no common form."""

    reason: str


Value: TypeAlias = Scalar | Array | Group | Stream | Host | Unusable
NONE = Host(None)


def leaves(value: Value) -> list[Scalar]:
    match value:
        case Scalar():
            return [value]
        case Array():
            return [value.data, *value.shape, *value.strides]
        case Group(items):
            return [leaf for item in items for leaf in leaves(item)]
        case Stream(handle):
            return [handle]
    return []


def leaf_labels(value: Value) -> list[str]:
    """What follows a variable's name, in the C variable of each leaf."""
    match value:
        case Array(shape=shape):
            return [
                "",
                *(f"_{part}{axis}" for part in ("size", "stride") for axis in range(len(shape))),
            ]
        case Group(items):
            return [f"_{at}{label}" for at, item in enumerate(items) for label in leaf_labels(item)]
    return [""] * len(leaves(value))


def rebuilt(value: Value, new: Iterator[Scalar]) -> Value:
    """The value with other leaves."""
    match value:
        case Scalar():
            return next(new)
        case Array():
            data = next(new)
            shape, strides = (tuple(next(new) for _ in value.shape) for _ in range(2))
            is_same = [data, *shape, *strides] == leaves(value)
            kept = value if is_same else replace(value, nested=None, table=None)
            return replace(kept, data=data, shape=shape, strides=strides)
        case Group(items):
            return Group(tuple(rebuilt(item, new) for item in items))
        case Stream():
            return replace(value, handle=next(new))
    return value


def form(value: Value) -> Hashable:
    """Values of one form differ only in their leaves, and in where their arrays lie."""
    match value:
        case Scalar():
            return "number"
        case Array():
            return value.storage, len(value.shape)
        case Group(items):
            return tuple(map(form, items))
        case Stream():
            return value.is_input, value.storage, value.chunk, value.halo
    return value


def blended(a: Value, b: Value) -> Value:
    """`a`, with only what is true of the arrays of `b` too. They have one form."""
    if isinstance(a, Group) and isinstance(b, Group):
        return Group(tuple(map(blended, a.items, b.items)))
    if not isinstance(a, Array) or not isinstance(b, Array):
        return a
    return replace(
        a,
        place=a.place if a.place == b.place else "any",
        is_read_only=a.is_read_only or b.is_read_only,
        owners=a.owners | b.owners,
    )


def arrays_in(value: Value) -> list[Array]:
    if isinstance(value, Group):
        return [each for item in value.items for each in arrays_in(item)]
    return [value] if isinstance(value, Array) else []


def described(value: Value) -> str:
    match value:
        case Scalar(type=type_):
            return f"{'an' if type_.name[0] == 'i' else 'a'} {type_.name}"
        case Array(shape=shape, storage=storage):
            return f"a {len(shape)}-D array of {storage.name}"
        case Group(items):
            return f"a tuple of {len(items)}"
        case Stream():
            return "a stream"
        case Host(None):
            return "None"
        case Host(found) if isinstance(found, str):
            return "text"
        case Host(found) if hasattr(found, "__name__"):
            return f"`{found.__name__}`"
    return f"a {type(getattr(value, 'object', value)).__name__}"


def number(value: Value) -> Scalar:
    if isinstance(value, Array):
        raise Refusal("a whole array cannot be used as a number; loop over its elements")
    if not isinstance(value, Scalar):
        raise Refusal(f"a number is needed here, not {described(value)}")
    return value


def integer(value: Value) -> Scalar:
    if not number(value).type.is_whole:
        raise Refusal(f"an integer is needed here, not {described(value)}")
    return number(value)


def int32(value: Value) -> Scalar:
    whole = integer(value)
    if isinstance(whole.constant, bool):
        return scalars.constant(int(whole.constant))
    return whole if whole.type == INT else scalars.convert(whole, INT)


def known_integer(value: Value, what: str) -> int:
    found = integer(value).constant
    if found is None:
        raise Refusal(f"{what} must be a constant")
    return int(found)


def array(value: Value) -> Array:
    if not isinstance(value, Array):
        raise Refusal(f"an array is needed here, not {described(value)}")
    return value


def host(value: Value, what: str) -> Any:
    if not isinstance(value, Host):
        raise Refusal(f"{what} is needed here, not {described(value)}")
    return value.object


def items_of(value: Value) -> tuple[Value, ...]:
    """A tuple's items, or the value alone."""
    return value.items if isinstance(value, Group) else (value,)
