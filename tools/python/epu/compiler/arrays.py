"""Making, indexing and slicing arrays. A slice is a view, as in NumPy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..elements import Array as HostArray
from . import bounds, values, variables
from .arithmetic import binary, extreme, plain
from .frame import Frame
from .polynomials import is_never_negative
from .scalars import (
    BOOL,
    CHOICE,
    FLOAT,
    INT,
    UNARY,
    ATOM,
    SUM,
    Scalar,
    cast,
    constant,
    convert,
    joined_type,
    pointer,
    ranged,
    unknown,
    with_symbol,
)
from .text import Refusal
from .values import Array, Place, Storage, Value


@dataclass(frozen=True)
class Index:
    value: Scalar
    is_from_end: bool = False  # it is written with a minus sign


@dataclass(frozen=True)
class Slice:
    start: Index | None = None
    stop: Index | None = None
    step: int = 1


def size_of(shape: Sequence[Scalar]) -> Scalar:
    total = constant(1)
    for size in shape:
        total = plain(total, "*", size)
    return total


def dense_strides(shape: Sequence[Scalar]) -> tuple[Scalar, ...]:
    return tuple(size_of(shape[axis + 1 :]) for axis in range(len(shape)))


def pointer_to(storage: Storage, code: str, is_read_only: bool, precedence: int = ATOM) -> Scalar:
    return Scalar(pointer(("const " if is_read_only else "") + storage.c), code, precedence)


def whole(
    name: str, shape: Sequence[Scalar], storage: Storage, place: Place, is_read_only: bool = False
) -> Array:
    """The C array of that name."""
    data = pointer_to(storage, name + "[0]" * (len(shape) - 1), is_read_only)
    data = replace(data, is_stable=True)
    return Array(
        data, tuple(shape), dense_strides(shape), storage, place, is_read_only, nested=name
    )


def brackets(shape: Sequence[object]) -> str:
    return "".join(f"[{size}]" for size in shape)


def allocate(frame: Frame, shape: Sequence[int], storage: Storage, place: Place) -> Array:
    if not shape or min(shape) < 1:
        raise Refusal(f"an array needs at least one element along each axis, not {tuple(shape)}")
    if math.prod(shape) * storage.bytes > INT.high:
        raise Refusal(f"an array of shape {tuple(shape)} is too large")
    name = frame.own_name(frame.label("array"))
    line = f"{storage.c} {name}{brackets(shape)};"
    frame.declare(name, f"EPU_BUFFER {line}" if place == "shared" else line)
    variables.forget_views(frame, name)
    made = whole(name, [constant(size) for size in shape], storage, place)
    return replace(made, owners=frozenset([name]))


def _initialiser(table: HostArray, storage: Storage) -> str:
    if table.ndim > 1:
        return "{" + ", ".join(_initialiser(row, storage) for row in table) + "}"
    return (
        "{" + ", ".join(convert(constant(each), storage.type).code for each in table.tolist()) + "}"
    )


def table(frame: Frame, source: HostArray, label: str, storage: Storage | None = None) -> Array:
    """A constant array in OCM. As for arguments, NumPy's default types are narrowed."""
    if source.dtype.kind not in "biuf" or not source.size:
        raise Refusal(f"`{label}` is not an array of numbers")
    if storage is None and source.dtype == np.float64:
        storage = values.storage_for(FLOAT)
    elif storage is None and source.dtype == np.int64:
        storage = values.storage_for(
            joined_type(*(constant(int(each)) for each in (source.min(), source.max())))
        )
    storage = storage or values.storage_of(source.dtype.newbyteorder("="))
    definition = f"{brackets(source.shape)} = {_initialiser(source, storage)};"
    name = frame.unit.constant_table(label, storage.c, definition)
    made = whole(name, [constant(size) for size in source.shape], storage, "shared", True)
    return replace(made, table=source if storage.type.kind != "fixed" else None)


def _position(frame: Frame, index: Index, size: Scalar) -> Scalar:
    """Counts from the end if it is a negative constant, or was written as -n."""
    value = values.integer(index.value)
    if value.constant is not None:
        return plain(size, "+", values.int32(value)) if value.constant < 0 else value
    if not index.is_from_end or value.low >= 0:
        return value
    value = frame.simple(values.int32(value))
    if value.high < 0:
        return plain(size, "+", value)
    code = f"{value.code} < 0 ? {size.at(SUM)} + {value.at(UNARY)} : {value.code}"
    return unknown(INT, code, CHOICE)


def is_at_most(frame: Frame, a: Scalar, b: Scalar) -> bool:
    if a.high <= b.low:
        return True
    return bool(
        a.polynomial
        and b.polynomial
        and is_never_negative(b.polynomial - a.polynomial, frame.facts())
    )


def _slice_end(frame: Frame, index: Index, size: Scalar, label: str) -> Scalar:
    position = _position(frame, index, size)
    if index.is_from_end or (index.value.constant or 0) < 0:
        return frame.simple(extreme("max", values.int32(position), constant(0)))
    position = with_symbol(frame.simple(values.int32(position)))
    if position.low < 0 and frame.unit.checks_bounds:
        kept = bounds.checked(frame, position, constant(INT.high), label)
        if kept is not position:
            frame.emit(f"{kept.code};")
    return position


def _cut(frame: Frame, part: Slice, size: Scalar, label: str) -> tuple[Scalar, Scalar]:
    """The first position and the count. As in Python, an end that is too far is drawn in."""
    if part.step < 0:
        if part.start or part.stop or part.step != -1:
            raise Refusal("of the slices that go backwards, only [::-1] can be compiled")
        return plain(size, "-", constant(1)), size
    start = _slice_end(frame, part.start, size, label) if part.start else constant(0)
    stop = _slice_end(frame, part.stop, size, label) if part.stop else size
    if not is_at_most(frame, stop, size):
        stop = extreme("min", stop, size)
    count = plain(stop, "-", start)
    if count.polynomial and not count.polynomial.symbols:
        count = constant(max(count.polynomial.least(), 0))
    elif not is_at_most(frame, start, stop):
        count = extreme("max", count, constant(0))
    count = count if count.constant is not None else ranged(count, 0, max(count.high, 0))
    if part.step > 1:
        rounded = plain(count, "+", constant(part.step - 1))
        count = binary(frame, rounded, "//", constant(part.step))
    return start, count


def _offset(array: Array, positions: Sequence[Scalar]) -> Scalar:
    total = constant(0)
    for position, stride in zip(positions, array.strides):
        if position.constant != 0:
            total = plain(total, "+", plain(position, "*", stride))
    return total


def _element(array: Array, positions: Sequence[Scalar]) -> str:
    if array.nested:
        return array.nested + brackets([each.bare for each in positions])
    return f"{array.data.at(ATOM)}[{_offset(array, positions).bare}]"


@dataclass(frozen=True)
class Element:
    """One element, which can be read or assigned to."""

    array: Array
    positions: tuple[Scalar, ...]

    def read(self) -> Scalar:
        array, storage = self.array, self.array.storage
        value = unknown(storage.type, _element(array, self.positions))
        if storage.name == "f16":
            return cast(value, FLOAT, "float")
        if array.table is not None and storage.type.is_whole:
            return ranged(value, int(array.table.min()), int(array.table.max()))
        return ranged(value, storage.low, storage.high)

    def write(self, frame: Frame, value: Scalar) -> None:
        storage = self.array.storage
        if self.array.is_read_only:
            raise Refusal("this array is an epu.In or a constant, so it cannot be written")
        if self.array.is_list and joined_type(self.read(), value) != storage.type:
            raise Refusal(
                f"this list holds {storage.type.name}, so it cannot take {value.type.name}; "
                "start it with numbers of that type"
            )
        is_exact = storage.name == "f16" and value.constant is None and value.type.kind == "float"
        stored = value if is_exact else convert(value, storage.type)
        frame.emit(f"{_element(self.array, self.positions)} = {stored.bare};")


def select(
    frame: Frame, array: Array, parts: Sequence[Index | Slice], label: str
) -> Element | Array:
    rank = len(array.shape)
    if len(parts) > rank:
        raise Refusal(
            f"`{label}` has {rank} dimension{'s' * (rank != 1)}, but {len(parts)} indices"
        )
    positions, shape, strides = [], [], []
    padded = [*parts, *[Slice()] * (rank - len(parts))]
    for part, size, stride in zip(padded, array.shape, array.strides):
        if isinstance(part, Index):
            if part.value.type == BOOL and part.value.constant is not None:
                raise Refusal("True and False are not indices")
            positions.append(bounds.checked(frame, _position(frame, part, size), size, label))
        else:
            start, count = _cut(frame, part, size, label)
            positions.append(start)
            shape.append(count)
            strides.append(plain(stride, "*", constant(part.step)))
    if not shape:
        return Element(array, tuple(positions))
    positions = [frame.simple(each) if "py_" in each.code else each for each in positions]
    is_stable = array.data.is_stable and all(each.is_stable for each in positions)
    data = replace(
        array.data, code=f"&{_element(array, positions)}", precedence=UNARY, is_stable=is_stable
    )
    if all(each.constant == 0 for each in positions):
        data = array.data
    nested = None
    if array.nested and all(isinstance(part, Index) for part in parts):
        nested = array.nested + brackets([each.bare for each in positions[: len(parts)]])
    return replace(
        array, data=data, shape=tuple(shape), strides=tuple(strides), nested=nested, table=None
    )


def item(array: Array, position: Scalar) -> Value:
    """array[position], for a position that is known to be in range."""
    if len(array.shape) == 1:
        return Element(array, (position,)).read()
    start = _element(array, [position, *[constant(0)] * (len(array.shape) - 1)])
    data = replace(array.data, code=f"&{start}", precedence=UNARY, is_stable=False)
    return replace(
        array, data=data, shape=array.shape[1:], strides=array.strides[1:], nested=None, table=None
    )


def is_equal(a: Scalar, b: Scalar) -> bool:
    return a.code == b.code or (a.polynomial is not None and a.polynomial == b.polynomial)


def is_dense(array: Array, first_axis: int = 0) -> bool:
    wanted = dense_strides(array.shape)
    return all(map(is_equal, array.strides[first_axis:], wanted[first_axis:]))


def dense(value: Value, what: str) -> Array:
    array = values.array(value)
    if not is_dense(array):
        raise Refusal(f"{what} needs an array whose elements lie one after another")
    return array


def reshaped(frame: Frame, value: Array, wanted: Sequence[Scalar]) -> Array:
    array, total = dense(value, "reshaping"), size_of(value.shape)
    shape = [frame.simple(each) for each in wanted]
    free = [axis for axis, size in enumerate(shape) if size.constant == -1]
    if len(free) > 1 or not shape:
        raise Refusal("a shape has at least one size, and at most one of -1")
    for axis in free:
        rest, others = list(array.shape), shape[:axis] + shape[axis + 1 :]
        for size in list(others):
            if same := next((each for each in rest if is_equal(each, size)), None):
                rest.remove(same)
                others.remove(size)
        quotient = binary(frame, size_of(rest), "//", size_of(others)) if others else size_of(rest)
        shape[axis] = frame.simple(quotient)
    require_equal(frame, size_of(shape), total, "the new shape has another number of elements")
    return replace(array, shape=tuple(shape), strides=dense_strides(shape), nested=None, table=None)


def require_equal(frame: Frame, a: Scalar, b: Scalar, message: str) -> None:
    if a.constant is not None and b.constant is not None and a.constant != b.constant:
        raise Refusal(f"{message}: {a.constant} and {b.constant}")
    if not is_equal(a, b) and frame.unit.checks_bounds:
        frame.emit(f'epu_assert({a.at(SUM)} == {b.at(SUM)}, "{message}");')


def fill(frame: Frame, array: Array, value: Scalar) -> None:
    """Every PE that is on stores every element."""
    value = value if value.is_stable else frame.copied(value)
    positions = []
    for size in array.shape:
        name = frame.temporary("k")
        frame.emit(f"for (int {name} = 0; {name} < {size.at(SUM)}; {name}++) {{")
        positions.append(unknown(INT, name))
    Element(array, tuple(positions)).write(frame, value)
    for _ in array.shape:
        frame.emit("}", makes_code=False)
