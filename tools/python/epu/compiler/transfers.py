"""Shared arrays, DMA, tiles and the MAC units."""

from .. import language
from . import arrays, values
from .arithmetic import plain
from .calls import compiles
from .frame import Frame
from .library import known_shape, storage_named
from .parallel import query
from .scalars import FLOAT, INT, SUM, Scalar, call, constant
from .text import Refusal
from .values import NONE, Array, Place, Value

_PLACES = {
    "tensor": "a tensor argument",
    "shared": "an array from epu.shared or a stream",
    "local": "a local array",
}


@compiles(language.shared)
def _shared(frame: Frame, shape: Value, dtype: Value) -> Array:
    return arrays.allocate(frame, known_shape(shape), storage_named(dtype), "shared")


def lying_in(place: Place, value: Value, name: str, is_written: bool = False) -> Array:
    array = values.array(value)
    if array.place != place:
        raise Refusal(f"`{name}` must be {_PLACES[place]}")
    if is_written and array.is_read_only:
        raise Refusal(f"`{name}` is an epu.In or a constant, so it cannot be written")
    return array


def _in_ocm(value: Value, name: str, is_written: bool = False) -> Array:
    array = values.array(value)
    return lying_in("tensor" if array.place == "tensor" else "shared", array, name, is_written)


def _require_same_elements(a: Array, b: Array) -> None:
    if a.storage.name != b.storage.name:
        raise Refusal(f"a transfer cannot convert between {a.storage.name} and {b.storage.name}")


def require_at_most(frame: Frame, need: Scalar, room: Scalar, message: str) -> None:
    if need.constant is not None and room.constant is not None and need.constant > room.constant:
        raise Refusal(f"{message}: {need.constant} elements, where there are {room.constant}")
    if frame.unit.checks_bounds and not arrays.is_at_most(frame, need, room):
        frame.emit(f'epu_assert({need.at(SUM)} <= {room.at(SUM)}, "{message}");')


def _bytes(array: Array, elements: Scalar) -> str:
    return plain(elements, "*", constant(array.storage.bytes)).code


def _dma(frame: Frame, name: str, to: Array, source: Array, tensor: Array) -> None:
    """The part of the tensor decides how much is moved."""
    near = source if tensor is to else to
    _require_same_elements(to, source)
    ends, message = f"{to.data.code}, {source.data.code}", "the transfer passes its array's end"
    has_same_rows = len(near.shape) == len(tensor.shape) and all(
        map(arrays.is_equal, near.shape[1:], tensor.shape[1:])
    )
    is_flat = len(near.shape) == 1 or len(tensor.shape) == 1 or has_same_rows
    if arrays.is_dense(tensor) and arrays.is_dense(near) and is_flat:
        count = arrays.size_of(tensor.shape)
        require_at_most(frame, count, arrays.size_of(near.shape), message)
        frame.act(f"{name}({ends}, {_bytes(tensor, count)});")
        return
    if len(near.shape) != len(tensor.shape) or not all(
        arrays.is_dense(each, 1) for each in (to, source)
    ):
        raise Refusal("DMA moves rows of adjacent elements, between arrays of one rank")
    for need, room in zip(tensor.shape[:2], near.shape):
        require_at_most(frame, need, room, message)
    for need, room in zip(tensor.shape[2:], near.shape[2:]):
        arrays.require_equal(frame, need, room, "the arrays have different shapes")
    sizes = (arrays.size_of(tensor.shape[1:]), to.strides[0], source.strides[0])
    row, to_stride, from_stride = (_bytes(tensor, each) for each in sizes)
    frame.act(f"{name}_2d({ends}, {row}, {tensor.shape[0].code}, {to_stride}, {from_stride});")


@compiles(language.dma_in)
def _dma_in(frame: Frame, to: Value, tensor: Value) -> None:
    far = lying_in("tensor", tensor, "tensor")
    _dma(frame, "dma_in", lying_in("shared", to, "to", True), far, far)


@compiles(language.dma_out)
def _dma_out(frame: Frame, tensor: Value, source: Value) -> None:
    far = lying_in("tensor", tensor, "tensor", True)
    _dma(frame, "dma_out", far, lying_in("shared", source, "source"), far)


def _run(frame: Frame, local: Array, shared: Array, stride: Value) -> tuple[Scalar, Scalar]:
    """Each PE's count, and the distance between PEs."""
    _require_same_elements(arrays.dense(local, "a tile"), arrays.dense(shared, "a tile"))
    if local.storage.bytes > 4:
        raise Refusal("a tile's elements have up to 32 bits")
    count = arrays.size_of(local.shape)
    return count, count if stride == NONE else values.int32(stride)


def _require_room(frame: Frame, shared: Array, count: Scalar, stride: Scalar) -> None:
    reach = plain(plain(query(frame, "pe_index"), "*", stride), "+", count)
    require_at_most(frame, reach, arrays.size_of(shared.shape), "the tile passes its array's end")


@compiles(language.tile_load)
def _tile_load(frame: Frame, local: Value, source: Value, stride: Value = NONE) -> None:
    to, shared = lying_in("local", local, "local", True), _in_ocm(source, "source")
    count, distance = _run(frame, to, shared, stride)
    _require_room(frame, shared, count, distance)
    frame.act(f"tile_load({to.data.code}, {shared.data.code}, {count.code}, {distance.code});")


@compiles(language.tile_store)
def _tile_store(frame: Frame, to: Value, local: Value, stride: Value = NONE) -> None:
    source, shared = lying_in("local", local, "local"), _in_ocm(to, "to", True)
    count, distance = _run(frame, source, shared, stride)
    _require_room(frame, shared, count, distance)
    frame.act(f"tile_store({shared.data.code}, {source.data.code}, {count.code}, {distance.code});")


@compiles(language.broadcast_load)
def _broadcast_load(frame: Frame, local: Value, source: Value) -> None:
    to, shared = lying_in("local", local, "local", True), _in_ocm(source, "source")
    count, _ = _run(frame, to, shared, NONE)
    _require_room(frame, shared, count, constant(0))
    frame.act(f"broadcast_load({to.data.code}, {shared.data.code}, {count.code});")


@compiles(language.dot)
def _dot(frame: Frame, local: Value, other: Value) -> Scalar:
    a, b = (arrays.dense(each, "`dot`") for each in (lying_in("local", local, "local"), other))
    kinds = {a.storage.name, b.storage.name}
    if kinds != {"f16"} and not kinds <= {"i8", "u8", "i16"}:
        raise Refusal(
            f"the MAC units take i8, u8 and i16, or two of f16, not {' and '.join(sorted(kinds))}"
        )
    count = arrays.size_of(a.shape)
    arrays.require_equal(frame, count, arrays.size_of(b.shape), "the arrays have different lengths")
    result = call(INT, "mac_dot", f"{a.storage.name}.{b.storage.name}", a.data, b.data, count)
    return call(FLOAT, "py_real", result) if kinds == {"f16"} else result


@compiles(language.matmul)
def _matmul(frame: Frame, c: Value, a: Value, b: Value, work: Value) -> None:
    result, left, right = (
        arrays.dense(lying_in("tensor", value, name, name == "c"), "`matmul`")
        for value, name in ((c, "c"), (a, "a"), (b, "b"))
    )
    forms = [(each.storage.name, len(each.shape)) for each in (result, left, right)]
    if forms != [("i32", 2), ("i8", 2), ("i8", 2)]:
        raise Refusal("`matmul` takes c as i32[R,C], a as i8[R,K] and b as i8[C,K]")
    sizes = (*result.shape, left.shape[1])
    for want, have in zip(sizes, (left.shape[0], *right.shape)):
        arrays.require_equal(frame, want, have, "the matrices' shapes do not agree")
    room = arrays.dense(lying_in("shared", work, "work", True), "`matmul`")
    parts = [each.code for each in (result.data, left.data, right.data, *sizes, room.data)]
    frame.act(f"epu_matmul({', '.join(parts)}, {_bytes(room, arrays.size_of(room.shape))});")
