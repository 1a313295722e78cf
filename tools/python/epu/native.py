"""The C libraries, through cffi. Their declarations are read from the headers themselves.

cffi releases the GIL for the length of each call.
"""

import os
from collections.abc import Callable, Iterable
from typing import Any

import _epu_system
import cffi

from .errors import Error

Pointer = Any
"""Any of cffi's values."""


def _open() -> tuple[Any, Any]:
    folder = _epu_system.native_folder()
    interface = cffi.FFI()
    try:
        with open(f"{folder}/share/epu/python/declarations.h", encoding="ascii") as declarations:
            interface.cdef(declarations.read())
        return interface, interface.dlopen(f"{folder}/lib/libepu-python.so")
    except FileNotFoundError as cause:
        raise ImportError(f"epu has not been built in {folder}; run `make python`") from cause
    except OSError as cause:
        raise ImportError(f"epu: {_epu_system.missing_packages() or cause}") from cause


ffi, lib = _open()
NULL = ffi.NULL


def text(string: Pointer) -> str:
    return os.fsdecode(ffi.string(string))


def c_string(string: str) -> bytes:
    if "\0" in string:
        raise Error(f"{string!r} holds a zero byte")
    return os.fsencode(string)


def taken(string: Pointer) -> str:
    """Text that the caller was to free."""
    if not string:
        raise MemoryError
    try:
        return str(ffi.string(string), "utf-8", "replace")
    finally:
        lib.epu_session_free_result(string)


def new_error() -> Pointer:
    return ffi.new("epu_error *")


class Words:
    """A list of C strings that ends in NULL. It lasts as long as this object."""

    def __init__(self, words: Iterable[str]) -> None:
        self._strings = [ffi.new("char[]", c_string(word)) for word in words]
        self.count = len(self._strings)
        self.pointer = ffi.new("char *[]", [*self._strings, NULL])


class Callbacks:
    """Python functions for C to call. An exception cannot cross C, so it waits here."""

    def __init__(self) -> None:
        self.raised: list[BaseException] = []

    def wrap(
        self, signature: str, function: Callable[..., object], stop: Pointer = NULL
    ) -> Pointer:
        """An exception also interrupts the device `stop`."""
        raised = self.raised

        def keep(_kind: object, exception: BaseException, _traceback: object) -> None:
            raised.append(exception)
            if stop:
                lib.epu_interrupt(stop)

        return ffi.callback(signature, function, onerror=keep)

    def raise_kept(self) -> None:
        if self.raised:
            first = self.raised[0]
            self.raised.clear()
            raise first
