"""Rewrites the tables of the page of all models from the rows that the checks have left.

Usage: page.py FOLDER PAGE. A line `<!-- CHECK... -->` in the page says whose rows follow it.
"""

import json
import re
import sys
from pathlib import Path

from rows import Row

HEADINGS = ["Model", "Accuracy", "Work", "Cores", "Million cycles", "ms", "Of roofline"]


def figure(value: float) -> str:
    """Three significant digits, or all that are whole."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def cells(row: Row) -> list[str]:
    first, cycles = row.launches()[0], row.total("cycles")
    return [
        row.model,
        row.accuracy if row.passed else f"{row.accuracy} (**its check fails**)",
        row.work,
        f"{first['cores']} `{first['target']}`",
        figure(cycles / 1e6),
        figure(cycles / first["clock_hz"] * 1e3),
        f"{row.total('roofline_cycles') / cycles:.0%}",
    ]


def table(folder: Path, checks: list[str]) -> str:
    rows = [
        Row(**each)
        for check in checks
        for each in json.loads((folder / check / "rows.json").read_text())
    ]
    lines = [HEADINGS, ["---"] * len(HEADINGS), *map(cells, rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main(folder: Path, page: Path) -> None:
    def rewritten(found: re.Match[str]) -> str:
        return f"<!-- {found[1]} -->\n\n{table(folder, found[1].split())}\n"

    page.write_text(
        re.sub(r"<!-- ([a-z ]+) -->\n\n(?:(?:\|.*\n)+\n)?", rewritten, page.read_text())
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
