"""An open device, as the bridge has it: it builds, loads and launches, and words each failure."""

import codecs
import dataclasses
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from . import progress, scratch, settings
from .errors import Error, Interrupted, Trap
from .native import NULL, Callbacks, Pointer, Words, c_string, ffi, lib, new_error, taken, text
from .totals import Totals

InputSource = Callable[[Pointer, Pointer, Pointer], bool]
"""Takes an epu_argument, and fills in its layout and perhaps its data. False ends the build."""

_PRESET_LRM_BYTES = 4096
_STOPS = {
    lib.EPU_TRAPPED: "",
    lib.EPU_CYCLE_LIMIT: "cycle-limit",
    lib.EPU_CHECK_FAILED: "check",
}


# Advice that the C tools give, and what a Python user needs to hear besides.
_ADVICE = {
    "add --random-weights": "add random_weights=True",
    "run make again": "install epu again",
    "<epu/stream.h>": "<epu/stream.h>, or in Python with epu.stream_in",
    "a large array static,": "a large array static, or in Python with epu.shared,",
}


def _for_python(message: str) -> str:
    for theirs, ours in _ADVICE.items():
        message = message.replace(theirs, ours)
    return scratch.without_folders(message).rstrip("\n")


def _printer() -> Callable[[Pointer, Pointer, int], None]:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    return lambda _, bytes_, length: progress.write(decoder.decode(ffi.unpack(bytes_, length)))


class Binary:
    """What a build gives. Loading takes its bytes, so that a model's weights are held once."""

    def __init__(self, pointer: Pointer) -> None:
        self.pointer = ffi.gc(pointer, lib.epu_binary_free)

    def contents(self) -> Any:
        """Something that holds the bytes, until the binary is loaded."""
        size = ffi.new("size_t *")
        start = lib.epu_binary_bytes(self.pointer, size)
        return ffi.buffer(ffi.gc(start, lambda _: self), size[0])


class Session:
    """Hold `lock` while using it, as a device serves one thread at a time."""

    def __init__(self, chosen: settings.Settings) -> None:
        self.lock = threading.RLock()
        self.error = new_error()
        self._options = Words(["epu", *settings.options(chosen)])
        opened = lib.epu_session_open(self._options.count, self._options.pointer, self.error)
        if not opened:
            raise Error(_for_python(text(self.error.message)))
        self.pointer = ffi.gc(opened, lib.epu_session_close)
        self.device = lib.epu_session_device(opened)
        machine = lib.epu_device_machine(self.device)
        self.lrm_limit: int = max(lib.epu_machine_get(machine, b"lrm_size"), _PRESET_LRM_BYTES)
        clock_hz = lib.epu_device_config(self.device).clock_hz
        self.no_launches = Totals(clock_hz)
        self.totals: dict[str, Totals] = {}  # by the kernels' names
        self.recorded: list[str] | None = None  # each launch's JSON, if it is wanted
        self.pending_stats: Callable[[], None] | None = None
        self.retired: list[Pointer] = []  # programs to unload
        wanted = chosen.get("progress")
        self.shows_progress = not chosen.get("debug") and (
            progress.is_wanted() if wanted is None else wanted
        )
        self._stats = lib.epu_last_stats(self.device)
        self._callbacks = Callbacks()
        self._print = self._callbacks.wrap("epu_print_handler", _printer(), self.device)
        lib.epu_on_print(self.device, self._print, NULL)

    def _messages(self) -> str:
        messages = lib.epu_session_take_messages(self.pointer)
        return _for_python(text(messages)) if messages else ""

    def _warn(self) -> None:
        messages = self._messages()
        if messages:
            warnings.warn(messages, stacklevel=2)

    def failure(self) -> Error:
        """The exception for the call that has just failed."""
        status, message = self.error.status, _for_python(text(self.error.message))
        if status in _STOPS or status == lib.EPU_INTERRUPTED:
            lib.epu_session_report(self.pointer, self.error)
            message = self._messages().replace(f"epu: {message}", message) or message
            return self._trap(message, _STOPS[status]) if status in _STOPS else Interrupted(message)
        said = self._messages()
        if status == lib.EPU_NOT_ASSEMBLED and said:
            return Error(said)
        return Error(f"{said}\n{message}" if said else message)

    def _trap(self, message: str, kind: str) -> Trap:
        trap, found = Trap(message), lib.epu_last_trap(self.device)
        trap.kind = kind
        if not kind:
            trap.kind = text(lib.epu_trap_name(found.kind))
            trap.core, trap.pe = found.core, found.pe if found.pe >= 0 else None
            if found.file:
                trap.file, trap.line = scratch.without_folders(text(found.file)), found.line
        return trap

    def build(self, path: str, options: Sequence[str], inputs: InputSource | None = None) -> Binary:
        words, callbacks, status = Words(options), Callbacks(), ["compiling"]

        def note(_: Pointer, step: Pointer, done: int, total: int) -> None:
            status[0] = f"{text(step)} {100 * done // max(total, 1)}%"

        def ask(_: Pointer, argument: Pointer, layout: Pointer, data: Pointer, _e: Pointer) -> bool:
            return inputs is None or inputs(argument, layout, data)

        source = callbacks.wrap("epu_input_source", ask)
        watcher = callbacks.wrap("epu_build_watcher", note)
        with progress.Job(lambda: status[0], self.shows_progress):
            built = lib.epu_session_build(
                self.pointer, c_string(path), words.pointer, source, watcher, self.error
            )
        binary = Binary(built)
        failure = None if built else self.failure()
        callbacks.raise_kept()
        if failure:
            raise failure
        self._warn()
        return binary

    def load(self, binary: Binary | bytes, name: str) -> Pointer:
        self.settle_stats()
        while self.retired:
            lib.epu_unload(self.retired.pop())
        if isinstance(binary, Binary):
            program = lib.epu_session_load(self.pointer, binary.pointer, c_string(name), self.error)
        else:
            data = ffi.from_buffer(binary)
            program = lib.epu_load(self.device, data, len(data), c_string(name), self.error)
        if not program:
            raise self.failure()
        return program

    def settle_stats(self) -> None:
        """Lets the last kernel to run copy its statistics, before the device loses them."""
        pending, self.pending_stats = self.pending_stats, None
        if pending:
            pending()

    def launch(self, kernel: Pointer, name: str) -> None:
        def describe() -> str:
            return f"{name}: {lib.epu_cycles_so_far(self.device):,} cycles"

        try:
            with progress.Job(describe, self.shows_progress):
                launched = lib.epu_session_launch(self.pointer, kernel, self.error)
            self._callbacks.raise_kept()
        except BaseException as stop:
            self._callbacks.raised.clear()
            if self.error.status == lib.EPU_INTERRUPTED and isinstance(stop, KeyboardInterrupt):
                stop.args = self.failure().args  # says where the kernel was
            self._messages()
            raise
        if not launched:
            raise self.failure()
        self._count(kernel, name)
        self._warn()

    def _count(self, kernel: Pointer, name: str) -> None:
        if name not in self.totals:
            self.totals[name] = dataclasses.replace(self.no_launches)
        totals, stats = self.totals[name], self._stats
        totals.launches += 1
        totals.random_weights |= lib.epu_has_random_weights(kernel)
        totals.cycles += stats.cycles
        totals.macs += stats.macs
        totals.ddr_bytes += stats.ddr_read + stats.ddr_write
        totals.roofline_cycles += lib.epu_session_roofline_cycles(self.pointer)
        if self.recorded is not None:
            self.recorded.append(taken(lib.epu_session_stats(self.pointer, kernel)))
