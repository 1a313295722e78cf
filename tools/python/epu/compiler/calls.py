"""The table of functions that the compiler itself supplies."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from .frame import Frame
from .text import Refusal
from .values import NONE, Value

Handler = Callable[..., Value | None]
"""Takes the frame, and the call's arguments as Values."""

_Handler = TypeVar("_Handler", bound=Handler)
_handlers: dict[int, tuple[object, Handler]] = {}  # by identity, as not all objects can be hashed


def compiles(*functions: object) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _handlers.update({id(function): (function, handler) for function in functions})
        return handler

    return register


def handler_of(function: object) -> Handler | None:
    return _handlers[id(function)][1] if id(function) in _handlers else None


def bind(
    signature: inspect.Signature, name: str, values: Sequence[Any], named: Mapping[str, Any]
) -> inspect.BoundArguments:
    try:
        return signature.bind(*values, **named)
    except TypeError as mistake:
        raise Refusal(f"`{name}`: {mistake}") from None


def apply(
    frame: Frame, handler: Handler, name: str, values: Sequence[Value], named: Mapping[str, Value]
) -> Value:
    bind(inspect.signature(handler), name, [frame, *values], named)
    return handler(frame, *values, **named) or NONE
