"""Keyword settings, which become the options of `epu run` and so get its checks and messages."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from . import scratch
from .errors import Error, suggestion

Path: TypeAlias = str | os.PathLike[str]
Quantity: TypeAlias = int | float | str
"""A number, or text with a unit such as "2M" or "1.2GHz"."""


class Settings(TypedDict, total=False):
    """The machine, and how to run on it. The sizes apply on top of `target` or `machine`."""

    target: str
    machine: Path | Mapping[str, Any]
    cores: int
    side: int
    macs: int
    lrm_size: Quantity
    ocm_size: Quantity
    clock: Quantity
    dma_port: int
    ddr_bandwidth: Quantity
    costs: Mapping[str, int]
    engine: str
    threads: int
    max_cycles: Quantity
    check: bool
    debug: bool | Sequence[str]
    progress: bool


NAMES = tuple(Settings.__annotations__)


def check_names(settings: Mapping[str, object], others: Sequence[str] = ()) -> None:
    for name in settings:
        if name not in NAMES:
            raise Error(f"there is no setting `{name}`{suggestion(name, [*NAMES, *others])}")


def combined(old: Settings, new: Settings) -> Settings:
    """`new` on top of `old`. A target replaces a machine, and the reverse."""
    check_names(new)
    merged: Any = {**old, **new}
    for one, other in (("target", "machine"), ("machine", "target")):
        if one in new and other not in new:
            merged.pop(other, None)
    if old.get("costs") and new.get("costs"):
        merged["costs"] = {**old["costs"], **new["costs"]}
    result: Settings = merged
    return result


def word(value: object) -> str:
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _plain(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "item"):  # one of NumPy's numbers
        return value.item()
    raise Error(f"machine: {value!r} is not a number or text")


def _options_of(name: str, value: Any) -> list[str]:
    if name == "machine" and isinstance(value, Mapping):
        return ["--machine", scratch.file("machine.json", json.dumps(value, default=_plain))]
    if name == "costs":
        if not isinstance(value, Mapping):
            raise Error(f"`costs` takes a dict such as {{'divide': 16}}, not {value!r}")
        return [f"--cost={cost}={word(cycles)}" for cost, cycles in value.items()]
    if name == "debug" and not isinstance(value, bool):
        commands = [value] if isinstance(value, str) else value
        return ["--batch", *(each for command in commands for each in ("-ex", command))]
    if name in ("check", "debug"):
        return [f"--{name}"] if value else []
    return [] if name == "progress" else [f"--{name.replace('_', '-')}", word(value)]


def options(settings: Settings) -> list[str]:
    check_names(settings)
    given = ((name, value) for name, value in settings.items() if value is not None)
    return [each for name, value in given for each in _options_of(name, value)]
