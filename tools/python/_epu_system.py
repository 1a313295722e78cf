"""Where the native programs are, and which system packages they lack.

This is also the `epu` command. It stands outside the package so that it starts without NumPy.
"""

import os
import sys

_LIBRARIES = {
    "libz.so": "zlib1g",
    "libelf.so": "libelf1",
    "libdw.so": "libdw1",
    "libpng16.so": "libpng16-16",
    "libjansson.so": "libjansson4",
    "libedit.so": "libedit2",
    "libZydis.so": "libzydis4.0",
    "libprotobuf-c.so": "libprotobuf-c1",
}


def native_folder() -> str:
    """The folder with bin/, lib/ and share/: a wheel's own, or else the checkout's build."""
    here = os.path.dirname(os.path.abspath(__file__))
    packaged = os.path.join(here, "epu", "_native")
    if os.path.isdir(packaged):
        return packaged
    checkout = os.path.dirname(os.path.dirname(here))
    return os.path.join(checkout, os.environ.get("EPU_BUILD", "build"))


def missing_packages() -> str | None:
    """Advice, if a library that the wheel was linked with cannot be loaded here."""
    import ctypes

    try:
        with open(os.path.join(native_folder(), "libraries.txt"), encoding="ascii") as listed:
            libraries = listed.read().split()
    except FileNotFoundError:
        return None
    packages = []
    for library in libraries:
        try:
            ctypes.CDLL(library)
        except OSError:
            packages.append(_LIBRARIES.get(library.partition(".so")[0] + ".so", library))
    if not packages:
        return None
    return f"system packages are missing. On Debian, run: apt-get install {' '.join(packages)}"


def main() -> None:
    advice = missing_packages()
    if advice:
        sys.exit(f"epu: error: {advice}")
    program = os.path.join(native_folder(), "bin", "epu")
    os.execv(program, [program, *sys.argv[1:]])
