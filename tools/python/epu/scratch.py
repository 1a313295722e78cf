"""Temporary files for the C tools, which read only from disk. They go when the process ends."""

import atexit
import functools
import hashlib
import os
import re
import shutil
import tempfile

# Each file has a folder of its own, so that it can keep the name by which users know it.
_FOLDER = re.compile(re.escape(tempfile.gettempdir()) + r"/epu-python-\w+/\w+/")


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def _root() -> str:
    folder = tempfile.mkdtemp(prefix="epu-python-")
    atexit.register(_remove, folder, os.getpid())
    return folder


def new_folder() -> str:
    return tempfile.mkdtemp(dir=_root())


def file(name: str, text: str) -> str:
    """The path of a file with that name and text."""
    contents = text.encode(errors="surrogateescape")
    folder = os.path.join(_root(), hashlib.sha256(contents).hexdigest()[:12])
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            draft.write(contents)
        os.replace(draft.name, path)  # another thread may be reading it already
    return path


def without_folders(message: str) -> str:
    return _FOLDER.sub("", message)
