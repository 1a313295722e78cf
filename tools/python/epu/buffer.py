"""Tensors that stay in DDR from one launch to the next."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .elements import Array, Element, ElementLike, as_array, element_of
from .errors import Error


class Buffer:
    """A tensor in DDR, which any kernel takes as it is and updates in place.

    Indexing reads and writes its elements between launches, as for an array. The emulator's DDR is
    the host's memory, so a buffer serves on every device.
    """

    __module__ = "epu"
    __slots__ = ("element", "held")

    def __init__(self, values: ArrayLike, dtype: ElementLike | None = None) -> None:
        """Copies the values in. `dtype` may be an `epu.Fixed`."""
        array = as_array(values)
        self.element = element_of(array.dtype if dtype is None else dtype)
        self.held: Array = self.element.hold(array)
        """The elements as the device has them."""
        if np.may_share_memory(self.held, array):
            self.held = self.held.copy()

    @classmethod
    def around(cls, held: Array, element: Element) -> "Buffer":
        buffer = cls.__new__(cls)
        buffer.element, buffer.held = element, held
        return buffer

    @classmethod
    def zeros(cls, shape: int | Sequence[int], dtype: ElementLike) -> "Buffer":
        element = element_of(dtype)
        try:
            return cls.around(np.zeros(shape, element.held), element)
        except (TypeError, ValueError) as cause:
            raise Error(f"{shape!r} is not a buffer's shape: {cause}") from None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.held.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type in which Python gets its elements."""
        return self.element.shown

    @property
    def nbytes(self) -> int:
        """What it takes of DDR."""
        return self.held.nbytes

    def numpy(self) -> Array:
        """A copy of the elements, which later launches leave alone."""
        return self.element.show(self.held.copy())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an epu.Buffer is read by copying it")
        return np.asarray(self.numpy(), dtype)

    def __len__(self) -> int:
        return len(self.held)

    def __getitem__(self, index: Any) -> Any:
        return self.element.show(np.array(self.held[index]))[()]

    def __setitem__(self, index: Any, values: ArrayLike) -> None:
        self.held[index] = self.element.hold(as_array(values))

    def __repr__(self) -> str:
        return f"<epu.Buffer {self.element}[{','.join(map(str, self.shape))}]>"
