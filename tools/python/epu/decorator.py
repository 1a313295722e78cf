"""`@epu.kernel`."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from . import scratch
from .compiler.functions import Compilable
from .compiler.signature import Translation, translate
from .compiler.text import Text
from .errors import Error
from .kernels import Kernel
from .session import Session
from .settings import Settings
from .sources import Built, Call, Placement, Source

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Function(Source):
    """It is compiled when it is first needed, by which time the names that it uses are defined."""

    def __init__(self, text: Text, checks_bounds: bool, optimise: bool) -> None:
        self.name = text.function.__name__
        self._text, self._checks_bounds, self._optimise = text, checks_bounds, optimise

    @functools.cached_property
    def translation(self) -> Translation:
        return translate(self._text, self._checks_bounds)

    @functools.cached_property
    def _built(self) -> Built:
        made = self.translation
        path = scratch.file(f"{made.name}.c", made.c)
        options = [] if self._optimise else ["-O0"]
        return Built(path, options, made.name, made.arguments, made.positional)

    def place(self, session: Session) -> Placement:
        return self._built.place(session)

    def portable(self, session: Session, call: Call | None) -> Source:
        return self._built.portable(session, call)


class PythonKernel(Kernel, Compilable):
    """A kernel that is written in Python. Other such kernels may call it."""

    __module__ = "epu"

    def __init__(
        self, function: Callable[..., Any], bounds: bool, optimise: bool, settings: Settings
    ) -> None:
        if not isinstance(function, types.FunctionType):
            raise Error(f"@epu.kernel marks a function, not {function!r}")
        self.text = Text(function)
        self._function = _Function(self.text, bounds, optimise)
        super().__init__(self._function, settings)
        functools.update_wrapper(self, function, updated=())
        self.python = function
        """The function itself, for Python to run."""

    @property
    def c_source(self) -> str:
        """The C that it becomes, which `epu cc` compiles as it is."""
        return self._function.translation.c


@overload
def kernel(function: Callable[..., Any], /) -> PythonKernel: ...


@overload
def kernel(
    *, bounds: bool = True, optimise: bool = True, **settings: Unpack[Settings]
) -> Callable[[Callable[..., Any]], PythonKernel]: ...


def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    bounds: bool = True,
    optimise: bool = True,
    **settings: Unpack[Settings],
) -> Any:
    """Compiles a function for the device, when it is first called.

    `bounds=False` leaves indices unchecked, and `optimise=False` keeps every variable for the
    debugger. The settings choose the machine, as for `epu.load`.
    """
    mark = functools.partial(PythonKernel, bounds=bounds, optimise=optimise, settings=settings)
    return mark if function is None else mark(function)
