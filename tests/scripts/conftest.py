import pathlib
import runpy
import subprocess
import sys

import pytest

KERNELS = pathlib.Path(__file__).parents[2] / "kernels"


@pytest.fixture
def script(monkeypatch, capfd):
    """Runs a script of kernels/ as `python` would, but in this process, which has PyTorch loaded."""

    def run(name, *words):
        path = KERNELS / name
        monkeypatch.setattr(sys, "argv", [str(path), *map(str, words)])
        monkeypatch.syspath_prepend(path.parent)
        capfd.readouterr()
        with pytest.raises(SystemExit) as end:
            runpy.run_path(str(path), run_name="__main__")
        return subprocess.CompletedProcess(
            sys.argv, end.value.code, *capfd.readouterr()
        )

    return run
