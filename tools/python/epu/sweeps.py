"""A kernel's counts on many machines, or for many arguments.

Each point is a function of plain data that opens its own device, so any executor can run it, and run
it again if a worker is lost.
"""

from __future__ import annotations

import concurrent.futures
import csv
import html
import io
import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from . import progress, settings
from .arguments import writable
from .buffer import Buffer
from .device import Device
from .errors import Error, Interrupted, suggestion
from .files import write_file
from .kernels import Kernel
from .loading import Options, source_of, split
from .native import Words, c_string, ffi, lib, new_error, taken, text
from .settings import Path, Settings
from .sources import Call, Source

if TYPE_CHECKING:
    from typing_extensions import Unpack

Row = dict[str, Any]

_RUN_SETTINGS = ("debug", "progress", "costs")  # which are no KEYs
_SHOWN_COLUMNS = ("cycles", "seconds", "instructions", "macs_done", "ddr_read", "ddr_write")


def _names(name_of: Any) -> list[str]:
    found = itertools.takewhile(bool, map(name_of, itertools.count()))
    return [text(name) for name in found]


def _count_columns() -> list[str]:
    return [
        *("cycles", "seconds", "instructions", "simd_instructions", "macs_done"),
        *("ddr_read", "ddr_write", "ocm_read", "ocm_write"),
        *(f"exec.{name}" for name in _names(lib.epu_exec_name)),
        *(f"stall.{name}" for name in _names(lib.epu_stall_name)),
    ]


def _counts(stats: Mapping[str, Any]) -> Row:
    split_up = {
        f"{part}.{name}": n for part in ("exec", "stall") for name, n in stats[part].items()
    }
    derived = {"seconds": stats["cycles"] / stats["clock_hz"], "macs_done": stats["macs"]}
    known = {**stats, **stats["bytes"], **split_up, **derived}
    return {column: known[column] for column in _count_columns()}


def _private(value: object) -> object:
    """So that a point cannot change what the others, or the caller, have."""
    if isinstance(value, Buffer):
        return Buffer.around(value.held.copy(), value.element)
    array = writable(value)
    return value if array is None else np.broadcast_to(array, array.shape)  # which is read-only


def _measure(source: Source, chosen: Settings, arguments: Mapping[str, object]) -> Row:
    try:
        kernel = Kernel(source, chosen)
        kernel.launch(**{name: _private(value) for name, value in arguments.items()})
    except Interrupted:
        raise
    except Error as mistake:
        return _failed(mistake)
    return {**_counts(kernel.stats), "error": None}


def _failed(mistake: Error) -> Row:
    return {**dict.fromkeys(_count_columns()), "error": str(mistake).partition("\n")[0]}


def _label(value: Any) -> object:
    """A tensor goes by its shape."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (str, int, float, Mapping)):
        return value
    return "x".join(map(str, np.shape(value)))


@dataclass(frozen=True, repr=False)
class Plot:
    """A notebook shows it as a picture."""

    svg: str

    def save(self, path: Path) -> None:
        write_file(path, self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True, repr=False)
class Sweep(Sequence[Row]):
    """A row for each point, with the columns of `epu sweep`. `pandas.DataFrame(rows)` takes them."""

    __module__ = "epu"

    name: str
    varied: tuple[str, ...]
    rows: list[Row]

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    @overload
    def __getitem__(self, index: str) -> list[Any]: ...
    def __getitem__(self, index: int | slice | str) -> Any:
        """A row by its number, or a column by its name."""
        if not isinstance(index, str):
            return self.rows[index]
        if index not in self.rows[0]:
            raise Error(f"there is no column `{index}`{suggestion(index, self.rows[0])}")
        return [row[index] for row in self.rows]

    def csv(self) -> str:
        table = io.StringIO()
        writer = csv.DictWriter(table, list(self.rows[0]), lineterminator="\n")
        writer.writeheader()
        for row in self.rows:
            writer.writerow({**row, "seconds": row["seconds"] and f"{row['seconds']:.9g}"})
        return table.getvalue()

    def save(self, path: Path) -> None:
        """Writes the table as CSV."""
        write_file(path, self.csv().encode())

    def plot(self, column: str = "cycles", title: str | None = None) -> Plot:
        """The picture that `epu sweep --plot` draws."""
        if column == "error" or column in self.varied:
            raise Error(f"`{column}` is not a count")
        heights = ffi.new("double[]", [math.nan if each is None else each for each in self[column]])
        keys = Words(self.varied)
        cells = Words(settings.word(row[key]) for row in self.rows for key in self.varied)
        words = [ffi.new("char[]", c_string(each)) for each in (title or self.name, column)]
        parts = (*words, keys.pointer, keys.count, cells.pointer, heights, len(self.rows))
        error = new_error()
        svg = lib.epu_sweep_plot(ffi.new("struct epu_sweep_table *", parts), error)
        if not svg:
            raise Error(text(error.message))
        return Plot(taken(svg))

    def _cells(self) -> list[list[str]]:
        columns = [*self.varied, *_SHOWN_COLUMNS, *(["error"] if any(self["error"]) else [])]
        return [columns, *([_cell(row[each]) for each in columns] for row in self.rows)]

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells)]
        aligns = [str.ljust if name == "error" else str.rjust for name in cells[0]]
        return "\n".join(
            "  ".join(
                align(cell, width) for align, cell, width in zip(aligns, row, widths)
            ).rstrip()
            for row in cells
        )

    def _repr_html_(self) -> str:
        tags = itertools.chain(["th"], itertools.repeat("td"))
        rows = (
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(tags, self._cells())
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _cell(value: object) -> str:
    if isinstance(value, (int, float)):
        return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
    return "" if value is None else str(value)


def _argument_names(kernel: Kernel) -> Iterable[str] | None:
    """None for a model, which has none until each point compiles it for its own machine."""
    if kernel.source.is_model:
        return None
    try:
        return kernel.arguments
    except Error:  # unless it fails here too, it only needs more room, which a point may have
        return kernel.on(target="nano", side=4, cores=1, lrm_size="64K", ocm_size="256M").arguments


class _Study:
    """Turns each combination into the arguments of `_measure`."""

    def __init__(
        self, kernel: Kernel, arguments: Mapping[str, object], keys: Iterable[str]
    ) -> None:
        self.kernel, self.arguments = kernel, arguments
        self.setting_keys = {*_names(lib.epu_machine_key), *settings.NAMES} - set(_RUN_SETTINGS)
        names = _argument_names(kernel)
        for key in set(keys) - self.setting_keys:
            if key.removeprefix("arg.") not in (arguments if names is None else names):
                hint = suggestion(key, [*self.setting_keys, *(names or arguments)])
                if names is not None or hint:
                    raise Error(f"`{key}` is not a key of a machine, nor an argument{hint}")

    def job(self, point: Mapping[str, Any]) -> tuple[Source, Settings, dict[str, object]]:
        arguments = dict(self.arguments)
        changed: Any = {"progress": False}
        for key, value in point.items():
            if key not in self.setting_keys:
                arguments[key.removeprefix("arg.")] = value
            elif key.startswith("costs."):
                changed.setdefault("costs", {})[key.removeprefix("costs.")] = value
            else:
                changed[key] = value
        chosen = settings.combined(self.kernel.settings, changed)
        machine = chosen.get("machine") or {}
        if not isinstance(machine, Mapping):  # a worker may not see the file
            machine = chosen["machine"] = Device(machine=machine).machine
        # Nor the source, so it is built here. Of the machine, only the size of LRM bears on that.
        builder = Device(lrm_size=chosen.get("lrm_size") or machine.get("lrm_size") or "4K")
        return self.kernel.source.portable(builder.session, Call((), arguments)), chosen, arguments


def _run(study: _Study, points: list[Row], executor: concurrent.futures.Executor) -> list[Row]:
    rows: dict[int, Row] = {}
    futures: dict[concurrent.futures.Future[Row], int] = {}
    is_shown = study.kernel.device.session.shows_progress
    try:
        with progress.Job(lambda: f"sweep: {len(rows)} of {len(points)} points", is_shown):
            for place, point in enumerate(points):
                try:
                    futures[executor.submit(_measure, *study.job(point))] = place
                except Error as mistake:
                    rows[place] = _failed(mistake)
            for future in concurrent.futures.as_completed(futures):
                rows[futures[future]] = future.result()
    finally:
        for future in futures:
            future.cancel()
    return [rows[place] for place in range(len(points))]


def _values(key: str, given: Iterable[object]) -> list[object]:
    if isinstance(given, (str, Mapping)) or not isinstance(given, Iterable):
        raise Error(f"`{key}` is varied over a list of values, not {given!r}")
    if not (listed := list(given)):
        raise Error(f"`{key}` is given no values")
    return listed


def sweep(
    program: Path | Kernel | Any,
    /,
    vary: Mapping[str, Iterable[object]],
    arguments: Mapping[str, object] | None = None,
    executor: concurrent.futures.Executor | None = None,
    **options: Unpack[Options],
) -> Sweep:
    """Runs a kernel, or anything that `epu.load` takes, for each combination of `vary`.

    A key is one of a machine file ("costs.divide" too), "target", or an argument, as "arg.NAME"
    if need be. A point that fails gets its message under "error", and the rest go on. Without an executor, a thread runs on
    each of the host's processors.
    """
    if not isinstance(vary, Mapping) or not vary:
        raise Error('`vary` takes a dict such as {"ocm_size": ["1M", "2M"]}')
    build, chosen = split(options)
    if not isinstance(program, Kernel):
        kernel = Kernel(source_of(program, build), chosen)
    elif build:
        raise Error(f"`{next(iter(build))}` would have no effect on a kernel that is built already")
    else:
        kernel = Kernel(program.source, settings.combined(program.settings, chosen))
    lists = {key: _values(key, given) for key, given in vary.items()}
    points = [dict(zip(lists, each)) for each in itertools.product(*lists.values())]
    study = _Study(kernel, arguments or {}, lists)
    if executor is None:
        with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            counts = _run(study, points, threads)
    elif hasattr(executor, "get_executor"):  # Dask's client, whose own futures are of another kind
        counts = _run(study, points, executor.get_executor())
    else:
        counts = _run(study, points, executor)
    labels = ({key: _label(value) for key, value in point.items()} for point in points)
    rows = [{**label, **row} for label, row in zip(labels, counts)]
    return Sweep(kernel.source.name, tuple(lists), rows)
