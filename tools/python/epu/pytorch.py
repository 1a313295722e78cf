"""PyTorch modules, each exported to ONNX for the shapes that it is called with."""

import inspect
import os
import shutil
import sys
import weakref
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import exporting, progress, scratch
from .elements import as_array
from .entry import Entry
from .errors import Error
from .models import KEPT_VARIANTS, Model
from .session import Session
from .sources import Call, Placement, Source


def is_module(program: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(program, torch.nn.Module)


class _Folder:
    """Holds an exported model for as long as anything refers to it."""

    def __init__(self) -> None:
        self.path = scratch.new_folder()
        weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


@dataclass
class Module(Source):
    is_model = True

    module: Any
    options: Sequence[str] = ()
    outputs: Sequence[str] | None = None

    def __post_init__(self) -> None:
        self.name = type(self.module).__name__
        self._parameters = inspect.signature(self.module.forward).parameters.values()
        self._exported: OrderedDict[Hashable, Model] = OrderedDict()

    def __reduce__(self) -> tuple[Any, ...]:
        return Module, (self.module, self.options, self.outputs)

    def place(self, session: Session) -> Placement:
        return _Exports(self, session)

    def portable(self, session: Session, call: Call | None) -> Source:
        return self.model_for(call) if call else self

    def _is_output(self, name: str) -> bool:
        if any(name == each.name for each in self._parameters):
            return False
        return name in self.outputs if self.outputs else name.partition("_")[0] == "output"

    def _inputs(self, call: Call) -> dict[str, Any]:
        """By name, in the order of `forward`, so that a later call may give them by position."""
        names = [each.name for each in self._parameters if each.kind < each.VAR_POSITIONAL]
        names += [f"input_{place}" for place in range(len(names), len(call.values))]
        inputs = dict(zip(names, call.values))
        for name in [*(each.name for each in self._parameters), *call.named]:
            if call.named.get(name) is not None and not self._is_output(name):
                inputs[name] = call.named[name]
        return inputs

    def model_for(self, call: Call) -> Model:
        inputs = self._inputs(call)
        key = tuple(sorted((name, *_outline(name, value)) for name, value in inputs.items()))
        if key not in self._exported:
            self._exported[key] = self._export(inputs, len(call.values))
            while len(self._exported) > KEPT_VARIANTS:
                self._exported.popitem(last=False)
        self._exported.move_to_end(key)
        return self._exported[key]

    def _export(self, inputs: dict[str, Any], by_position: int) -> Model:
        examples = {name: _example(value, self.module) for name, value in inputs.items()}
        exported = exporting.export(self.module, examples, by_position)
        for output, name in zip(exported.results, self._output_names(exported)):
            output.name = name
        options, updates = list(self.options), {}
        asked = {word.rpartition("=")[2] for word in options if word.startswith("--in-place=")}
        for argument, output in exported.writes.items():
            if argument in asked:
                output.graph.outputs.remove(output)
                continue
            output.name = updates[argument] = f"new {argument}"
            if exporting.is_scattered(output):
                options.append(f"--in-place={output.name}={argument}")
        folder = _Folder()
        path = os.path.join(folder.path, f"{self.name}.onnx")
        exported.save(path)
        return Model(path, options, folder, updates)

    def _output_names(self, exported: exporting.Export) -> Sequence[str]:
        count = len(exported.results)
        if self.outputs is not None:
            if len(self.outputs) != count:
                raise Error(f"{self.name} has {count} outputs, but {len(self.outputs)} are named")
            return self.outputs
        numbered = [f"output_{place}" for place in range(count)]
        return exported.keys or (["output"] if count == 1 else numbered)


def _outline(name: str, value: Any) -> tuple[tuple[int, ...], str]:
    try:
        array = value if hasattr(value, "shape") and hasattr(value, "dtype") else as_array(value)
    except Error as mistake:
        raise Error(f"{name}: {mistake}") from None
    return tuple(array.shape), str(array.dtype).removeprefix("torch.").replace("float64", "float32")


def _example(value: Any, module: Any) -> Any:
    """NumPy's default float becomes PyTorch's, and float32 stands for bfloat16, which it lacks."""
    torch, array = sys.modules["torch"], as_array(value)
    dtype = np.dtype(np.float32) if array.dtype == np.float64 else array.dtype.newbyteorder("=")
    example = torch.from_numpy(np.array(array, dtype, order="C"))
    if isinstance(value, torch.Tensor) and value.dtype == torch.bfloat16:
        return example.bfloat16()
    takes_bfloat16 = {each.dtype for each in module.parameters()} == {torch.bfloat16}
    return example.bfloat16() if takes_bfloat16 and dtype == np.float32 else example


class _Exports(Placement):
    def __init__(self, module: Module, session: Session) -> None:
        self._module, self._session = module, session
        self._placed: OrderedDict[str, Placement] = OrderedDict()

    def _last(self) -> Placement:
        if not self._placed:
            raise Error(f"{self._module.name} is exported for its inputs; call it first")
        return next(reversed(self._placed.values()))

    def entry(self, call: Call | None) -> Entry:
        if call is not None:
            name, is_shown = self._module.name, self._session.shows_progress
            with progress.Job(lambda: f"exporting {name}", is_shown):
                model = self._module.model_for(call)
            if model.path not in self._placed:
                while len(self._placed) >= KEPT_VARIANTS:
                    self._placed.popitem(last=False)
                self._placed[model.path] = model.place(self._session)
            self._placed.move_to_end(model.path)
        return self._last().entry(call)

    def binary(self) -> Any:
        return self._last().binary()
