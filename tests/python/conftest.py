import importlib.util
import pathlib
import subprocess
import textwrap

import _epu_system
import pytest

ROOT = pathlib.Path(__file__).parents[2]


@pytest.fixture
def command():
    """Runs `epu`, whose words and results Python's must equal."""

    def run(*words):
        program = f"{_epu_system.native_folder()}/bin/epu"
        return subprocess.run([program, *map(str, words)], capture_output=True, text=True)

    return run


def module_from(path, source):
    path.write_text("import math\nimport epu\nimport numpy as np\n" + textwrap.dedent(source))
    specification = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


@pytest.fixture
def define(tmp_path):
    """Imports source text, whose first line is the file's fourth."""
    paths = (tmp_path / f"case{count}.py" for count in range(1000))
    return lambda source: module_from(next(paths), source)
