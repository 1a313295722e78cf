"""Writing a file as the command does: whole or not at all."""

import gzip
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


def write_text(path: Path, contents: str) -> None:
    """A name that ends in .gz gets it compressed."""
    is_compressed = os.fspath(path).lower().endswith(".gz")
    data = contents.encode()
    write_file(path, gzip.compress(data, mtime=0) if is_compressed else data)


def check_writable(path: Path) -> None:
    """So that a long job does not end with nowhere to put its result."""
    error = new_error()
    if not lib.epu_check_output(c_string(os.fspath(path)), error):
        raise Error(text(error.message))
