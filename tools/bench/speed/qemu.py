"""Synthetic loops beside qemu-user, which runs the same loops in RISC-V with 64 vector lanes."""

import sys
from dataclasses import dataclass

from measuring import ROUNDS, Folders, figure, least, ratio, row, run, table, timer

QEMU = "qemu-riscv64 -cpu rv64,v=true,vlen=1024,vext_spec=v1.0"
LOOPS = "tools/bench/loops"


@dataclass(frozen=True)
class Loop:
    title: str
    name: str
    units: int  # in a turn
    peer_turns: int
    turns: int
    options: str = ""


LOOP_CASES = [
    Loop("ALU loop, million SIMD instructions/s", "alu", 8, 250_000, 6_000_000),
    Loop(
        "The same with `--engine interpreter`",
        "alu",
        8,
        250_000,
        2_000_000,
        "--engine interpreter",
    ),
    Loop("Gather loop, million look-ups/s", "gather", 64, 150_000, 2_000_000),
    Loop(
        "int8 MAC loop in runs of 256, million products/s",
        "mac",
        256,
        96_000,
        32_000_000,
    ),
    Loop(
        "The same in runs of 4, as the peer's are",
        "mac",
        256,
        96_000,
        6_400_000,
        "length=4",
    ),
    Loop("Scalar loop, million instructions/s", "scalar", 10, 30_000_000, 20_000_000),
]


def build_peer(folders: Folders, name: str, turns: int) -> str:
    program = folders.scratch / "peer"
    flags = f"-march=rv64gv -I {LOOPS}/riscv --defsym N={turns}"
    run(f"riscv64-linux-gnu-as {flags} {LOOPS}/riscv/{name}.s -o {program}.o")
    run(f"riscv64-linux-gnu-ld {program}.o -o {program}")
    return f"{QEMU} {program}"


def show(title: str, ours: float, peer: float) -> None:
    row(title, figure(ours), figure(peer), ratio(ours / peer))


def measure_loop(folders: Folders, loop: Loop) -> None:
    """The peer's exit status is a checksum, which ours prints."""
    peer = build_peer(folders, loop.name, loop.peer_turns)
    ours = f"{folders.epu} run {LOOPS}/{loop.name}.s {loop.options} turns="
    checksum = int(run(f"{ours}{loop.peer_turns}").output.split()[0])
    if loop.name != "scalar" and checksum != run(peer, may_fail=True).status:
        sys.exit(f"bench: the checksum of the {loop.name} loop differs from QEMU's")
    times = least(timer(f"{ours}{loop.turns}"), timer(peer, may_fail=True))
    millions = loop.units / 1e6
    show(
        loop.title,
        loop.turns * millions / times[0],
        loop.peer_turns * millions / times[1],
    )


def measure(folders: Folders) -> None:
    table(["Case", "Ours", "QEMU", "Speed"])
    for loop in LOOP_CASES:
        measure_loop(folders, loop)
    sides = (
        timer(f"{folders.epu} run {LOOPS}/empty.s"),
        timer(build_peer(folders, "empty", 1)),
    )
    ours, peer = least(*sides, rounds=8 * ROUNDS)
    show("Empty kernel from source, runs/s", 1 / ours, 1 / peer)
