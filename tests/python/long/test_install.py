"""pip installs the package and the command from each source, in a new venv outside the checkout."""

import os
import pathlib
import shutil
import subprocess
import sys

import pytest

ROOT = pathlib.Path(__file__).parents[3]
CLEAN = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PYTHON", "MAKE", "MFLAGS"))
}

EXAMPLE = """\
import epu
import numpy as np

grayscale = epu.load("grayscale.s", target="perform", cores=4)      # or .c, .cpp, .epu, .onnx
gray = grayscale(image=np.zeros((480, 640, 3), np.uint8))           # one output: the array. Several: a dict
grayscale.stats["cycles"]                                           # the keys of --stats


@epu.kernel
def collatz(start: epu.In[np.int32, "N"], steps: epu.Out[np.int32, "N"], most: int = 1000):
    for i in epu.pe_range(len(start)):
        n, count = start[i], 0
        while n != 1 and count < most:
            n = 3 * n + 1 if n % 2 else n // 2
            count += 1
        steps[i] = count


collatz(start=np.arange(1, 100))
"""
REPORT = """
assert epu.__file__.startswith(__import__("sys").prefix) and gray.shape == (480, 640)
print(f"{grayscale.stats['cycles']:,} cycles", collatz(start=[27])[0], sep=";")
"""


def run(*words, folder, **environment):
    return subprocess.run(
        words, cwd=folder, env={**CLEAN, **environment}, capture_output=True, text=True
    )


def succeed(*words, folder):
    done = run(*words, folder=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
def venv(tmp_path):
    succeed(sys.executable, "-m", "venv", "a venv", folder=tmp_path)
    return tmp_path / "a venv/bin"


@pytest.mark.parametrize("source", ["checkout", "wheel", "git"])
def test_it_installs_and_runs_the_example(source, venv, tmp_path):
    wanted = f"git+{ROOT.as_uri()}" if source == "git" else ROOT
    if source == "wheel":
        succeed(venv / "pip", "wheel", "--no-deps", ROOT, folder=tmp_path)
        (wanted,) = tmp_path.glob("epu-*-py3-none-linux_*.whl")
    succeed(venv / "pip", "install", wanted, folder=tmp_path)
    (tmp_path / "example.py").write_text(EXAMPLE + REPORT)
    cycles, steps = succeed(venv / "python", "example.py", folder=tmp_path).stdout.split(";")
    assert steps == "111\n"
    assert (
        succeed(venv / "python", "-c", EXAMPLE + REPORT, folder=tmp_path).stdout
        == f"{cycles};111\n"
    )
    shutil.copy(ROOT / "kernels/grayscale/grayscale.s", tmp_path)
    words = ("run", "grayscale.s", "image=zeros:480x640x3", "--target=perform", "--cores=4")
    assert cycles in succeed(venv / "epu", *words, folder=tmp_path).stderr

    # As on a machine that lacks a library which the wheel was built with.
    (listed,) = venv.parent.glob("lib/*/site-packages/epu/_native/libraries.txt")
    listed.write_text(listed.read_text().replace("libjansson.so.4", "libjansson.so.99"))
    assert "apt-get install libjansson4" in run(venv / "epu", "--version", folder=tmp_path).stderr


def test_it_names_the_missing_system_packages(venv, tmp_path):
    (tmp_path / "jansson.h").write_text("#error as if it were not there\n")
    (tmp_path / "bin").mkdir()
    for name in ("make", "cc", "flex"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name, path="/usr/bin"))
    done = run(
        venv / "pip",
        "install",
        ROOT,
        folder=tmp_path,
        PATH=str(tmp_path / "bin"),
        CPPFLAGS=f"-I{tmp_path}",
    )
    assert done.returncode and "apt-get install bison libjansson-dev\n" in done.stdout + done.stderr
