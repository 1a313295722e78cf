"""What a kernel may call beyond Python's and NumPy's own functions.

The compiler knows each by its identity, so the bodies here run only outside a kernel. Those that
have a meaning for one PE on one core give it, which lets plain Python run a simple kernel.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol, TypeVar

from .elements import Array, ElementLike
from .errors import Error

_Number = TypeVar("_Number")


@dataclass(frozen=True)
class Tensor:
    """The annotation of a tensor argument."""

    direction: str
    dtype: object
    shape: tuple[object, ...]


class _Direction:
    def __class_getitem__(cls, parts: Any) -> Tensor:
        dtype, *sizes = parts if isinstance(parts, tuple) else (parts,)
        if len(sizes) == 1 and isinstance(sizes[0], tuple):
            sizes = list(sizes[0])
        spread = [
            each
            for size in sizes
            for each in (size.replace(",", " ").split() if isinstance(size, str) else [size])
        ]
        shape = (int(each) if isinstance(each, str) and each.isdigit() else each for each in spread)
        return Tensor(cls.__name__.lower(), dtype, tuple(shape))


class In(_Direction):
    """`In[np.uint8, "H", "W", 3]`: a tensor that the kernel reads. Text names a size."""


class Out(_Direction):
    """A tensor that the kernel writes, and the call returns."""


class InOut(_Direction):
    """A tensor that the kernel updates."""


def _only_on_device(name: str) -> NoReturn:
    raise Error(f"epu.{name} runs only on the device, in a function marked @epu.kernel")


class _Operation:
    def __init__(self, name: str, doc: str) -> None:
        self.__name__, self.__doc__ = name, doc

    def __repr__(self) -> str:
        return f"epu.{self.__name__}"


class _Query(_Operation):
    def __call__(self) -> int:
        _only_on_device(self.__name__)


class _OfValue(_Operation):
    def __call__(self, value: _Number) -> _Number:
        _only_on_device(self.__name__)


class _Neighbour(_Operation):
    def __call__(self, value: _Number, edge: float | None = None) -> _Number:
        _only_on_device(self.__name__)


class _From(_Operation):
    def __call__(self, value: _Number, place: int) -> _Number:
        _only_on_device(self.__name__)


def pe_range(start: int, stop: int | None = None, step: int = 1) -> range:
    """As `range`, but its values are dealt to the PEs, which take their turns together."""
    return range(0, start, step) if stop is None else range(start, stop, step)


pe_index = _Query("pe_index", "This PE's number, row by row.")
pe_row = _Query("pe_row", "This PE's row.")
pe_col = _Query("pe_col", "This PE's column.")
pe_count = _Query("pe_count", "The PEs of a core.")
pe_side = _Query("pe_side", "The PEs in a row.")
core_index = _Query("core_index", "This core's number.")
core_count = _Query("core_count", "The cores that run the kernel.")

pe_any = _OfValue("pe_any", "Whether it is true in any PE that is on.")
pe_all = _OfValue("pe_all", "Whether it is true in all PEs that are on.")
pe_first = _OfValue("pe_first", "The value in the first PE that is on.")
pe_sum = _OfValue("pe_sum", "The sum over the PEs that are on.")
pe_min = _OfValue("pe_min", "The least in the PEs that are on.")
pe_max = _OfValue("pe_max", "The greatest in the PEs that are on.")
pe_and = _OfValue("pe_and", "The bits that all PEs that are on have.")
pe_or = _OfValue("pe_or", "The bits that any PE that is on has.")
pe_xor = _OfValue("pe_xor", "The exclusive or of the PEs that are on.")
pe_prefix_sum = _OfValue("pe_prefix_sum", "The sum over this PE and those before it that are on.")
row_sum = _OfValue("row_sum", "As pe_sum, within this PE's row.")
row_min = _OfValue("row_min", "As pe_min, within this PE's row.")
row_max = _OfValue("row_max", "As pe_max, within this PE's row.")
col_sum = _OfValue("col_sum", "As pe_sum, within this PE's column.")
col_min = _OfValue("col_min", "As pe_min, within this PE's column.")
col_max = _OfValue("col_max", "As pe_max, within this PE's column.")
core_sum = _OfValue("core_sum", "The sum over the cores, which all make this call.")
core_min = _OfValue("core_min", "The least of the cores, which all make this call.")
core_max = _OfValue("core_max", "The greatest of the cores, which all make this call.")

pe_north = _Neighbour("pe_north", "The value in the row before. With no `edge` the array wraps.")
pe_south = _Neighbour("pe_south", "The value in the next row. With no `edge` the array wraps.")
pe_west = _Neighbour("pe_west", "The value in the column before. With no `edge` the array wraps.")
pe_east = _Neighbour("pe_east", "The value in the next column. With no `edge` the array wraps.")
pe_pick = _From("pe_pick", "The value in that PE.")
row_spread = _From("row_spread", "The value in that column of this PE's row.")
col_spread = _From("col_spread", "The value in that row of this PE's column.")

rsqrt = _OfValue("rsqrt", "1 / sqrt(value), for Fixed[16].")
sigmoid = _OfValue("sigmoid", "1 / (1 + exp(-value)), for Fixed[16].")
gelu = _OfValue("gelu", "GELU, for Fixed[16].")


def pe_sync() -> None:
    """After this, each PE sees what the others have stored."""


def core_barrier() -> None:
    """Waits for this core's DMA and for the other cores, whose writes to DDR then show."""


def core_share(total: int) -> tuple[int, int]:
    """The first of this core's even share of that many items, and their count."""
    return 0, total


def region(name: str) -> contextlib.AbstractContextManager[None]:
    """The profile and the statistics count the cycles inside the `with` under that name."""
    return contextlib.nullcontext()


def shared(shape: int | tuple[int, ...], dtype: ElementLike) -> Array:
    """An array in OCM, which a core's PEs share. It is not cleared."""
    _only_on_device("shared")


def dma_in(to: Array, tensor: Array) -> None:
    """Starts to copy part of a tensor to the start of a shared array."""
    _only_on_device("dma_in")


def dma_out(tensor: Array, source: Array) -> None:
    """Starts to fill part of a tensor from the start of a shared array."""
    _only_on_device("dma_out")


def dma_wait() -> None:
    """Waits until this core's transfers have finished."""


def tile_load(local: Array, source: Array, stride: int | None = None) -> None:
    """PE p fills `local` from source[p * stride:]. The stride is len(local) unless it is given."""
    _only_on_device("tile_load")


def tile_store(to: Array, local: Array, stride: int | None = None) -> None:
    """PE p stores `local` at to[p * stride:]."""
    _only_on_device("tile_store")


def broadcast_load(local: Array, source: Array) -> None:
    """Every PE fills `local` from the start of `source`."""
    _only_on_device("broadcast_load")


def dot(local: Array, other: Array) -> Any:
    """A dot product on the MAC units. `other` is local too, or is the same in every PE."""
    _only_on_device("dot")


def matmul(c: Array, a: Array, b: Array, work: Array) -> None:
    """c = a @ b.T, from int8 to int32 tensors, on all cores. `work` is a shared array."""
    _only_on_device("matmul")


class Source(Protocol):
    """Iterating gives its chunks, or tiles. Each lasts until the next is read."""

    y: int
    """Where a tile is in its tensor."""
    x: int

    def __iter__(self) -> Iterator[Array]: ...

    def read(self) -> Array:
        """Waits for the next chunk. Past the last, it has a length of 0."""


class Sink(Protocol):
    y: int
    x: int

    def claim(self) -> Array:
        """Waits for a free buffer, in which to make the next chunk or tile."""

    def write(self, count: int = ...) -> None:
        """Sends that many items of the claimed chunk, or the claimed tile."""


def stream_in(tensor: Array, chunk: int, streams: int = 1) -> Source:
    """Brings part of a tensor through OCM, `chunk` items of its first axis at a time."""
    _only_on_device("stream_in")


def stream_out(tensor: Array, chunk: int, streams: int = 1) -> Sink:
    """Fills part of a tensor from its start. `streams` is how many in this direction take turns."""
    _only_on_device("stream_out")


def tiles_in(
    tensor: Array, rows: int, columns: int, halo: int = 0, pad: int | None = None
) -> Source:
    """This core's share of a tensor's tiles. Beyond the tensor, a halo repeats the edge or `pad`."""
    _only_on_device("tiles_in")


def tiles_out(tensor: Array, rows: int, columns: int) -> Sink:
    """Fills this core's share of a tensor's tiles, in the order in which `tiles_in` gives them."""
    _only_on_device("tiles_out")
