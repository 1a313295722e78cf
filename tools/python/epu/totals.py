"""Launches added up, beside what the machine's roofline allows."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass
class Totals:
    __module__ = "epu"

    clock_hz: int
    launches: int = 0
    cycles: int = 0
    macs: int = 0
    ddr_bytes: int = 0
    roofline_cycles: int = 0
    """For each launch, what its products or its DDR bytes would take alone, whichever is longer."""
    random_weights: bool = False

    @property
    def seconds(self) -> float:
        return self.cycles / self.clock_hz

    @property
    def roofline_share(self) -> float:
        return self.roofline_cycles / self.cycles if self.cycles else 0.0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.clock_hz,
            self.launches + other.launches,
            self.cycles + other.cycles,
            self.macs + other.macs,
            self.ddr_bytes + other.ddr_bytes,
            self.roofline_cycles + other.roofline_cycles,
            self.random_weights or other.random_weights,
        )


def _duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:,.2f} s"
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.2f} us"


def table(rows: Mapping[str, Totals]) -> str:
    cells = [("Kernel", "launches", "cycles", "time", "of roofline")]
    cells += [
        (
            name,
            f"{each.launches:,}",
            f"{each.cycles:,}",
            _duration(each.seconds),
            f"{each.roofline_share:.1%}",
        )
        for name, each in rows.items()
    ]
    first, *others = (max(map(len, column)) for column in zip(*cells))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, figures, others)]) for name, *figures in cells
    )
