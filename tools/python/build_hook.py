"""Builds the C half of the wheel with make, and lays it out under epu/_native/ as a prefix."""

import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# What the build needs, and the Debian package of each.
_PROGRAMS = {"make": "make", "flex": "flex", "bison": "bison"}
_HEADERS = {
    "stdio.h": "libc6-dev",
    "zlib.h": "zlib1g-dev",
    "libelf.h": "libelf-dev",
    "elfutils/libdw.h": "libdw-dev",
    "png.h": "libpng-dev",
    "jansson.h": "libjansson-dev",
    "histedit.h": "libedit-dev",
}
_C_COMPILER = "clang-19 llvm-19-dev libc++-19-dev"
_GRAPH_COMPILER = "libprotobuf-c-dev protobuf-c-compiler libonnx-dev"

_PROGRAM_FILES = ("bin/epu", "bin/epu-cc", "lib/libepu-python.so")
_DEVICE_FILES = ("lib/libc-epu.a", "lib/libc-epu.bc")
_EXAMPLE_ENDINGS = (".s", ".inc", ".c", ".cpp", ".h")


def _missing_packages() -> list[str]:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    missing = [package for program, package in _PROGRAMS.items() if not shutil.which(program)]
    if not shutil.which(compiler[0]):
        return [*missing, "gcc", *_HEADERS.values()]
    probe = [*compiler, *shlex.split(os.environ.get("CPPFLAGS", "")), "-E", "-x", "c", os.devnull]
    for header, package in _HEADERS.items():
        if subprocess.run([*probe, "-include", header], capture_output=True).returncode:
            missing.append(package)
    return missing


def _needed_libraries(path: pathlib.Path) -> list[str]:
    dynamic = subprocess.check_output(["readelf", "-dW", path], text=True)
    return re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic)


def _lay_out(root: pathlib.Path, build: pathlib.Path, prefix: pathlib.Path) -> None:
    shutil.copytree(build / "share/epu", prefix / "share/epu")
    for folder in ("bin", "lib"):
        (prefix / folder).mkdir()
    for name in (*_PROGRAM_FILES, *_DEVICE_FILES):
        if (build / name).exists():
            shutil.copy(build / name, prefix / name)
            if name in _PROGRAM_FILES:
                subprocess.run(["strip", "--strip-debug", prefix / name], check=True)
    # Traps and profiles quote the library's source, and `epu.example` names the kernels.
    for path in (*root.glob("libc-epu/src/**/*"), *root.glob("kernels/*/*")):
        if path.suffix in _EXAMPLE_ENDINGS:
            target = prefix / "share/epu" / path.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
    programs = ("bin/epu", "lib/libepu-python.so")
    libraries = sorted({each for name in programs for each in _needed_libraries(prefix / name)})
    (prefix / "libraries.txt").write_text("".join(f"{each}\n" for each in libraries))


class NativeBuild(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if missing := _missing_packages():
            raise SystemExit(
                f"epu: system packages are missing. On Debian, run:\n"
                f"    apt-get install {' '.join(missing)}\n"
                f"C and Python kernels also need {_C_COMPILER}, and models {_GRAPH_COMPILER}."
            )
        root, build = pathlib.Path(self.root), os.environ.get("EPU_BUILD", "build")
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        if subprocess.run(["make", jobs, f"BUILD={build}", "python"], cwd=root).returncode:
            raise SystemExit("epu: the build failed; its messages are above")
        if not (root / build / "bin/epu-cc").exists():
            self.app.display_warning(f"epu: C and Python kernels need the packages {_C_COMPILER}")
        if version == "editable":  # it uses the checkout's build where it lies
            return
        self._stage = tempfile.TemporaryDirectory()
        _lay_out(root, root / build, pathlib.Path(self._stage.name))
        build_data["force_include"][self._stage.name] = "epu/_native"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
