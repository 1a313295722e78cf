"""Streams of chunks and of tiles. The compiler makes their two buffers in OCM."""

import math
from dataclasses import replace

from .. import language
from . import arrays, values
from .calls import compiles
from .frame import Frame
from .scalars import INT, UNARY, Scalar, call, constant, pointer, ranged, unknown, with_symbol
from .text import Refusal
from .transfers import lying_in, require_at_most
from .values import NONE, Array, Stream, Value, known_integer


def _new(
    frame: Frame, tensor: Array, is_input: bool, sizes: list[int], halo: int | None
) -> tuple[Stream, str]:
    """The stream, and the name of its buffers."""
    rest = tensor.shape[len(sizes) :]
    if len(tensor.shape) < len(sizes) or any(each.constant is None for each in rest):
        raise Refusal(
            f"a stream takes {'one axis' if halo is None else 'two axes'} of any size, and the "
            "rest must be constants; reshape the tensor"
        )
    chunk = (*sizes, *(known_integer(each, "a size") for each in rest))
    if min(chunk) < 1 or 2 * math.prod(chunk) * tensor.storage.bytes > INT.high:
        raise Refusal(f"a stream's buffer cannot have the shape {chunk}")
    label = frame.label("source" if is_input else "sink")
    name, buffers = frame.own_name(label), frame.own_name(f"{label}_buffers")
    struct = "struct stream" if halo is None else "struct stream2d"
    frame.declare(buffers, f"EPU_BUFFER {tensor.storage.c} {buffers}[2]{arrays.brackets(chunk)};")
    frame.declare(name, f"{'' if halo is None else 'EPU_BUFFER '}{struct} {name};")
    handle = Scalar(pointer(struct), f"&{name}", UNARY, is_stable=True)
    return Stream(handle, is_input, tensor.storage, chunk, halo), buffers


def _member(stream: Stream, name: str) -> str:
    handle = stream.handle.code
    return f"{handle[1:]}.{name}" if handle.startswith("&") else f"{handle}->{name}"


def _chunks(frame: Frame, tensor: Value, chunk: Value, streams: Value, is_input: bool) -> Stream:
    far = arrays.dense(lying_in("tensor", tensor, "tensor", not is_input), "a stream")
    stream, buffers = _new(frame, far, is_input, [known_integer(chunk, "`chunk`")], None)
    name, count = stream.handle.code[1:], far.shape[0].code
    if is_input:
        frame.act(f"{name} = stream_in({far.data.code}, {count}, {buffers});")
    else:
        frame.act(f"{name} = stream_out({far.data.code}, {buffers});")
    if (turns := known_integer(streams, "`streams`")) != 1:
        frame.emit(f"{name}.streams = {turns};")
    return stream


@compiles(language.stream_in)
def _stream_in(frame: Frame, tensor: Value, chunk: Value, streams: Value = constant(1)) -> Stream:
    return _chunks(frame, tensor, chunk, streams, True)


@compiles(language.stream_out)
def _stream_out(frame: Frame, tensor: Value, chunk: Value, streams: Value = constant(1)) -> Stream:
    return _chunks(frame, tensor, chunk, streams, False)


def _tiles(
    frame: Frame, tensor: Value, is_input: bool, rows: Value, columns: Value, halo: int
) -> tuple[Stream, str]:
    """The stream, and the arguments that start it."""
    far = arrays.dense(lying_in("tensor", tensor, "tensor", not is_input), "a stream")
    sizes = [known_integer(rows, "`rows`"), known_integer(columns, "`columns`")]
    if halo < 0 or min(sizes) < 1:
        raise Refusal("a tile has at least one element, and its halo cannot be negative")
    stream, buffers = _new(frame, far, is_input, [size + 2 * halo for size in sizes], halo)
    parts = (stream.handle, far.data, *far.shape[:2])
    return stream, f"{', '.join(each.code for each in parts)}, {buffers}"


@compiles(language.tiles_in)
def _tiles_in(
    frame: Frame,
    tensor: Value,
    rows: Value,
    columns: Value,
    halo: Value = constant(0),
    pad: Value = NONE,
) -> Stream:
    stream, start = _tiles(frame, tensor, True, rows, columns, known_integer(halo, "`halo`"))
    byte = None if pad == NONE else known_integer(pad, "`pad`")
    if byte and (stream.storage.bytes > 1 or not stream.storage.low <= byte <= stream.storage.high):
        raise Refusal("`pad` is 0, or for elements of one byte any that fits")
    edge = "STREAM2D_CLAMP" if byte is None else byte % 256
    frame.act(f"stream2d_in({start}, {stream.halo}, {edge});")
    return stream


@compiles(language.tiles_out)
def _tiles_out(frame: Frame, tensor: Value, rows: Value, columns: Value) -> Stream:
    stream, start = _tiles(frame, tensor, False, rows, columns, 0)
    frame.act(f"stream2d_out({start});")
    return stream


def _view(frame: Frame, stream: Stream, address: str, sizes: list[Scalar]) -> Array:
    whole = [constant(size) for size in stream.chunk]
    frame.effects += 1
    data = frame.copied(arrays.pointer_to(stream.storage, address, False), "buffer")
    shape = (*sizes, *whole[len(sizes) :])
    return Array(data, shape, arrays.dense_strides(whole), stream.storage, "shared")


def _tile(frame: Frame, stream: Stream, action: str) -> Array:
    view = _view(frame, stream, f"epu_stream2d_{action}({stream.handle.code})", [])
    sizes, margin = [], 2 * (stream.halo or 0)
    for part, most in zip(("rows", "columns"), stream.chunk):
        size = _member(stream, f"tile.{part}")
        code = (
            f"{size} ? {size} + {margin} : 0"
            if margin and part == "rows"
            else f"{size} + {margin}"
            if margin
            else size
        )
        sizes.append(frame.copied(ranged(unknown(INT, code), 0, most), part))
    return replace(view, shape=(*sizes, *view.shape[2:]))


def read(frame: Frame, stream: Stream) -> Array:
    if stream.halo is not None:
        return _tile(frame, stream, "read")
    frame.effects += 1
    count = frame.copied(
        ranged(call(INT, "stream_read", stream.handle), 0, stream.chunk[0]), "count"
    )
    return _view(frame, stream, f"stream_chunk({stream.handle.code})", [count])


def claim(frame: Frame, stream: Stream) -> Array:
    if stream.halo is not None:
        return _tile(frame, stream, "claim")
    return _view(frame, stream, f"stream_claim({stream.handle.code})", [])


def write(frame: Frame, stream: Stream, count: Value = NONE) -> None:
    if stream.halo is not None and count != NONE:
        raise Refusal("a tile is written whole, so `write` takes no count")
    if stream.halo is not None:
        frame.act(f"stream2d_write({stream.handle.code});")
        return
    if count == NONE:
        raise Refusal("`write` needs the count of items to send")
    items = frame.simple(values.int32(count))
    require_at_most(frame, items, constant(stream.chunk[0]), "more is written than a chunk holds")
    frame.act(f"stream_write({stream.handle.code}, {items.code});")


def position(stream: Stream, axis: str) -> Scalar:
    return with_symbol(ranged(unknown(INT, _member(stream, f"tile.{axis}")), 0, INT.high))
