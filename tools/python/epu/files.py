"""Writing a file as the command does: whole or not at all."""

import os
from typing import Any

from .errors import Error
from .native import c_string, ffi, lib, new_error, text
from .settings import Path


def write_file(path: Path, contents: Any) -> None:
    """`contents` is anything that holds bytes."""
    error, data = new_error(), ffi.from_buffer(contents)
    if not lib.epu_write_file(c_string(os.fspath(path)), data, len(data), error):
        raise Error(text(error.message))
