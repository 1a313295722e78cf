"""Measures the emulator, and prints the tables of docs/internals/performance.md.

Usage: main.py BUILD_FOLDER RELEASE_FOLDER PART...   from the checkout's root
"""

import sys
from pathlib import Path

import native
import qemu
import release
from measuring import Folders, run, table

NATIVE_PARTS = {
    "product": native.measure_product,
    "resnet": native.measure_resnet,
    "model": native.measure_model,
}


def measure_forms(folders: Folders) -> None:
    print("\n" + run(f"{folders.build}/bin/bench-forms").output, end="")


PARTS = {
    "release": release.measure,
    **NATIVE_PARTS,
    "watching": native.measure_watching,
    "forms": measure_forms,
    "loops": qemu.measure,
}


def main(build: str, release_tree: str, *wanted: str) -> None:
    if unknown := set(wanted) - PARTS.keys():
        sys.exit(
            f"bench: no part is called {min(unknown)}; they are {', '.join(PARTS)}"
        )
    vectors = run(f"{build}/bin/bench-vectors").output.strip()
    print(f"On this host the emulator uses {vectors}.")
    first_native = next((name for name in NATIVE_PARTS if name in wanted), None)
    for name, measure in PARTS.items():
        if name == first_native:
            table(["Case", "Ours", "Peer", "Time"])
        if name in wanted:
            measure(Folders(Path(build), Path(release_tree)))


if __name__ == "__main__":
    main(*sys.argv[1:])
