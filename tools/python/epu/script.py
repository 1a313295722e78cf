"""What a command-line script needs around its kernels: the machine options, progress, errors as
one line, and a closing table of cycles.

    def main(arguments, device):
        print(epu.load("model.onnx", device)(np.load(arguments.input)).argmax())

    parser = epu.script.parser("Classifies a picture.", target="perform")
    parser.add_argument("input")
    epu.script.run(parser, main)
"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import json
import os
import sys
import time
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from . import progress
from .device import Device
from .errors import Error
from .files import check_writable, write_text
from .profile import Profile
from .settings import NAMES, Settings, combined

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Item = TypeVar("_Item")
_INTERRUPTED = 130
_LOG_SECONDS = 2.0
_next_log_time = 0.0

# The values go on as text, so they get the checks and messages of `epu run`.
_OPTIONS = {
    "machine": [
        ("--target", "NAME", "nano, perform or ultra"),
        ("--machine", "FILE.json", "any other, as `epu machine` prints it"),
        ("--cores", "N", "1 to 64"),
        ("--side", "N", "of the array"),
        ("--macs", "M", "MAC units in each PE"),
        ("--lrm-size", "BYTES", "of each PE"),
        ("--ocm-size", "BYTES", "of each core, such as 4M"),
        ("--clock", "HZ", "such as 1.7GHz"),
        ("--dma-port", "BYTES", "that a core moves in a cycle"),
        ("--ddr-bandwidth", "RATE", "of all cores together, such as 96GB/s"),
    ],
    "emulator": [
        ("--engine", "NAME", "as for `epu run`"),
        ("--threads", "N", "host threads for the cores"),
        ("--max-cycles", "N", "stop a launch that takes longer"),
    ],
    "profiling": [
        ("--stats", "OUT.json", "write the counts of each launch, and their totals"),
        ("--report", "OUT.html", "write the profile as a page"),
        ("--trace", "OUT.json", "write a timeline that Perfetto opens"),
        ("--profile-json", "OUT.json", "write the profile as data"),
    ],
}


def _cost(text: str) -> tuple[str, str]:
    name, equals, cycles = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=N")
    return name, cycles


def parser(description: str | None = None, **defaults: Unpack[Settings]) -> argparse.ArgumentParser:
    """A parser with the options of a run. `defaults` hold unless the user names a machine."""
    made = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    usual = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in defaults.items())
    groups = {title: made.add_argument_group(title) for title in _OPTIONS}
    groups["machine"].description = f"by default, {usual or '--target nano'}"
    for title, options in _OPTIONS.items():
        for flag, value, meaning in options:
            groups[title].add_argument(flag, metavar=value, help=meaning)
    groups["machine"].add_argument(
        "--cost", type=_cost, action="append", metavar="NAME=N", help="a figure of the cost table"
    )
    groups["emulator"].add_argument("--check", action="store_true", help="run under the checker")
    groups["profiling"].add_argument(
        "--profile", action="store_true", help="print where the cycles went"
    )
    made.set_defaults(default_settings=defaults)
    return made


def _settings(arguments: argparse.Namespace) -> Settings:
    given: Any = {name: value for name in NAMES if (value := getattr(arguments, name, None))}
    if arguments.cost:
        given["costs"] = dict(arguments.cost)
    names_machine = arguments.target or arguments.machine
    return combined({} if names_machine else arguments.default_settings, given)


def _stats(device: Device) -> str:
    return json.dumps(
        {
            "launches": [json.loads(each) for each in device.session.recorded or ()],
            "kernels": {name: dataclasses.asdict(each) for name, each in device.totals.items()},
            "total": dataclasses.asdict(device.total),
        }
    )


def _check_outputs(arguments: argparse.Namespace, outputs: list[str]) -> None:
    values = [
        each
        for value in vars(arguments).values()
        for each in (value if isinstance(value, list) else [value])
    ]
    paths = [os.path.realpath(each) for each in values if isinstance(each, str | os.PathLike)]
    for output in outputs:
        if paths.count(os.path.realpath(output)) > 1:
            raise Error(f"{output} is named twice, so writing it would lose a file")
        check_writable(output)


def _run(arguments: argparse.Namespace, main: Callable[[argparse.Namespace, Device], None]) -> None:
    device = Device(**_settings(arguments))
    reports = [arguments.report, arguments.trace, arguments.profile_json]
    _check_outputs(arguments, [path for path in (arguments.stats, *reports) if path])
    if arguments.stats:
        device.session.recorded = []
    is_profiled = arguments.profile or any(reports)
    with device.profile() if is_profiled else contextlib.nullcontext(Profile()) as profile:
        main(arguments, device)
    sys.stdout.flush()
    if arguments.profile:
        print(profile.text, file=sys.stderr)
    print(device.summary(), file=sys.stderr)
    if arguments.stats:
        write_text(arguments.stats, _stats(device))
    for path, contents in zip(reports, [profile.html, profile.trace, json.dumps(profile.data)]):
        if path and profile.html:
            write_text(path, contents)


def run(
    parser: argparse.ArgumentParser, main: Callable[[argparse.Namespace, Device], None]
) -> NoReturn:
    """Calls `main` with the arguments and the machine that they name, and ends the process."""
    arguments = parser.parse_args()
    try:
        _run(arguments, main)
    except (Error, OSError) as mistake:
        parser.exit(1, f"{parser.prog}: error: {_worded(mistake)}\n")
    except KeyboardInterrupt:
        parser.exit(_INTERRUPTED, f"{parser.prog}: interrupted\n")
    sys.exit(0)


def _worded(mistake: Exception) -> str:
    if isinstance(mistake, OSError) and mistake.filename:
        return f"{mistake.filename}: {mistake.strerror}"
    return str(mistake)


def _log(text: str) -> None:
    """A log cannot redraw a line, so it gets a new one now and then."""
    global _next_log_time
    if time.monotonic() >= _next_log_time:
        _next_log_time = time.monotonic() + _LOG_SECONDS
        print(text, file=sys.stderr, flush=True)


def status(text: str | Callable[[], str]) -> contextlib.AbstractContextManager[None]:
    """Says on standard error what is being done inside a `with`."""
    describe = text if callable(text) else lambda: text
    is_watched = progress.is_wanted()
    if not is_watched:
        _log(describe())
    return progress.Job(describe, is_watched)


def track(items: Collection[_Item], text: str) -> Iterator[_Item]:
    """Gives the items, and says how many have gone."""
    number = 1

    def describe() -> str:
        return f"{text} {number} of {len(items)}"

    with status(describe):
        for number, item in enumerate(items, 1):
            if number > 1 and not progress.is_wanted():
                _log(describe())
            yield item
