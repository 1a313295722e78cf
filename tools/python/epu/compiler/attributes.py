"""Python's objects as values, and the attributes and methods of values."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..elements import Fixed
from ..errors import suggestion
from . import arrays, library, streams, values
from .calls import Handler
from .frame import Frame
from .scalars import FLOAT, Scalar, constant, convert, fixed, raw, relabelled
from .text import Refusal
from .values import Array, Group, Host, Stream, Value


@dataclass(frozen=True)
class Method:
    handler: Handler
    receiver: Value


def lifted(frame: Frame, found: Any, label: str) -> Value:
    """Something from outside the function, as it is while compiling."""
    if isinstance(found, np.ndarray) and found.ndim:
        return arrays.table(frame, found, label)
    if isinstance(found, bytes):
        return arrays.table(frame, np.frombuffer(found, np.uint8), label)
    if isinstance(found, (np.ndarray, np.generic)) and found.dtype.kind in "biuf":
        storage, plain = values.storage_of(found.dtype), constant(found.item())
        # NumPy's default types say nothing of what is wanted.
        is_typed = storage.type == FLOAT or storage.name in ("u32", "u64")
        return convert(plain, storage.type) if is_typed else plain
    for kind in (bool, int, float):
        if isinstance(found, kind):
            return constant(kind(found))
    if isinstance(found, (tuple, list)):
        return Group(tuple(lifted(frame, item, label) for item in found))
    return Host(found)


def _reshape(frame: Frame, array: Array, *shape: Value) -> Array:
    sizes = values.items_of(shape[0]) if len(shape) == 1 else shape
    return arrays.reshaped(frame, array, [values.int32(size) for size in sizes])


def _ravel(frame: Frame, array: Array) -> Array:
    return arrays.reshaped(frame, array, [constant(-1)])


def _fill(frame: Frame, array: Array, value: Value) -> None:
    frame.effects += 1
    arrays.fill(frame, array, values.number(value))


def _from_raw(frame: Frame, type_: Host, raw: Value) -> Scalar:
    return relabelled(values.int32(raw), fixed(type_.object.bits))


def _members(value: Value) -> dict[str, Value | Handler]:
    match value:
        case Array(shape=shape, strides=strides):
            turned = replace(
                value, shape=shape[::-1], strides=strides[::-1], nested=None, table=None
            )
            return {
                "shape": Group(shape),
                "size": arrays.size_of(shape),
                "ndim": constant(len(shape)),
                "dtype": Host(values.dtype_of(value.storage)),
                "T": turned,
                "reshape": _reshape,
                "ravel": _ravel,
                "fill": _fill,
            }
        case Stream():
            axes = "yx" if value.halo is not None else ""
            places = {axis: streams.position(value, axis) for axis in axes}
            if value.is_input:
                return {"read": streams.read, **places}
            return {"claim": streams.claim, "write": streams.write, **places}
        case Scalar() if value.type.kind == "fixed":
            return {"raw": raw(value)}
        case Scalar() if value.type.is_whole:
            return {"bit_length": library.bit_length, "bit_count": library.bit_count}
        case Host(Fixed(bits=bits)):
            return {"from_raw": _from_raw, "bits": constant(bits)}
    return {}


def attribute(frame: Frame, value: Value, name: str) -> Value:
    members = _members(value)
    if name in members:
        member = members[name]
        return Host(Method(member, value)) if callable(member) else member
    if not isinstance(value, Host):
        known = f"; it has {', '.join(members)}" if members else ""
        raise Refusal(f"`.{name}` cannot be compiled for {values.described(value)}{known}")
    try:
        return lifted(frame, getattr(value.object, name), name)
    except AttributeError:
        hint = suggestion(name, dir(value.object))
        raise Refusal(f"{values.described(value)} has no `{name}`{hint}") from None
