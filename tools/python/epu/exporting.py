"""PyTorch's exporter, made quiet, with short errors, and with the writes to arguments kept."""

import contextlib
import importlib
import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TextIO, cast

from . import weightless
from .errors import Error

_OPSET = 20


class _Muted:
    """A stream that drops what this thread writes. Progress is drawn by another."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._thread = stream, threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self._thread else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns of its own insides, and prints whole graphs when it fails."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(), contextlib.redirect_stderr(cast(Any, _Muted(sys.stderr))):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)


@contextlib.contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = [(each, each.training) for each in module.modules()]
    try:
        module.eval()
        with sys.modules["torch"].no_grad():
            yield
    finally:
        for each, was_training in modes:
            each.training = was_training


def _reason(cause: BaseException) -> str:
    """The first line of what went wrong, and the line of the innermost `forward` that it was in."""
    cause = cause.__cause__ or cause
    frames = [
        frame
        for frame in traceback.extract_tb(cause.__traceback__)
        if frame.name == "forward" and "/torch/" not in frame.filename
    ]
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return (str(cause).strip().partition("\n")[0] or type(cause).__name__) + place


@dataclass
class _Watcher:
    """PyTorch leaves what a module writes to its arguments out of the graph, so this returns it."""

    names: list[str]
    keys: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    _before: dict[str, tuple[Any, int]] = field(default_factory=dict)

    def enter(self, _: Any, values: tuple[Any, ...], named: dict[str, Any]) -> None:
        arguments = {**dict(zip(self.names, values)), **named}
        self._before = {name: (value, value._version) for name, value in arguments.items()}

    def leave(self, _: Any, __: Any, result: Any) -> Any:
        self.keys = [str(key) for key in result] if isinstance(result, Mapping) else []
        self.written = [name for name, (x, version) in self._before.items() if x._version > version]
        return result, [self._before[name][0] for name in self.written]


@dataclass
class Export:
    program: Any
    """An ONNXProgram."""
    results: list[Any]
    """The outputs for what the module returns, and their keys if that is a dict."""
    keys: list[str]
    writes: dict[str, Any]
    """The output for each argument that it writes to."""
    stand_ins: list[Any]
    """For the weights that it lacks."""

    def save(self, path: str) -> None:
        with _quiet():
            weightless.save(self.program.model, path, self.stand_ins)


def _tidy(model: Any) -> None:
    """The exporter's optimiser is slow, and the graph compiler does all of it but this."""
    passes = importlib.import_module("onnx_ir.passes.common")
    passes.ClearMetadataAndDocStringPass()(model)
    passes.CommonSubexpressionEliminationPass()(model)


def _free_outputs(graph: Any) -> list[Any]:
    """Makes each output a value of its own, which may take any name but an input's."""
    for value in (value for node in graph for value in node.outputs if value.name):
        value.name = f"%{value.name}"
    for place, value in enumerate(graph.outputs):
        copy = importlib.import_module("onnx_ir").node("Identity", [value])
        graph.append(copy)
        graph.outputs[place] = output = copy.outputs[0]
        output.type, output.shape = value.type, value.shape
    return list(graph.outputs)


def export(module: Any, examples: Mapping[str, Any], by_position: int) -> Export:
    items, watcher = list(examples.items()), _Watcher(list(examples))
    try:
        with (
            _quiet(),
            _evaluating(module),
            weightless.standing_in(module) as stand_ins,
            module.register_forward_pre_hook(watcher.enter, with_kwargs=True),
            module.register_forward_hook(watcher.leave),
        ):
            program = importlib.import_module("torch.onnx").export(
                module,
                tuple(value for _, value in items[:by_position]),
                kwargs=dict(items[by_position:]),
                input_names=list(examples),
                opset_version=_OPSET,
                dynamo=True,
                optimize=False,
                verbose=False,
            )
    except ImportError as cause:
        raise Error(f"exporting a module needs {cause.name}: pip install onnxscript") from cause
    except Exception as cause:
        raise Error(f"{type(module).__name__} cannot be exported: {_reason(cause)}") from cause
    _tidy(program.model)
    outputs = _free_outputs(program.model.graph)
    count = len(outputs) - len(watcher.written)
    keys = watcher.keys if len(watcher.keys) == count else []
    writes = dict(zip(watcher.written, outputs[count:]))
    return Export(program, outputs[:count], keys, writes, stand_ins)


def is_scattered(output: Any) -> bool:
    """Whether an ONNX value comes from a scatter, perhaps through views."""
    node = output.producer()
    while node and node.op_type in ("Identity", "Transpose", "Reshape"):
        node = node.inputs[0].producer()
    return bool(node and node.op_type in ("ScatterND", "ScatterElements"))
