"""A kernel's arguments, from its annotations, and the translation of the whole."""

import ast
import inspect
import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import language
from ..arguments import Argument, Kind
from ..elements import element_of
from . import arrays, parallel, printing, statements, streams, transfers, values
from .expressions import blaming
from .frame import Frame
from .functions import Unit, annotation_of, definition, receive
from .scalars import FLOAT, INT, Scalar, constant, raw_of, stable
from .text import Refusal, Text
from .values import Storage

_ = parallel, printing, streams, transfers  # they add to the table of calls

_MOST_AXES = 8
_KINDS: dict[str, Kind] = {"in": "in", "out": "out", "inout": "inout"}


@dataclass(frozen=True)
class Translation:
    name: str  # of the kernel in the C
    c: str
    arguments: dict[str, Argument]  # as Python knows them, by their names in the C
    positional: list[str]


def _storage(dtype: object) -> Storage:
    storage = values.storage_of(dtype)
    if storage.bytes > 4:
        narrow = "np.float32" if storage.type.kind == "float" else "np.int32"
        raise Refusal(
            f"an argument has up to 32 bits, so declare it {narrow}; "
            "a wider array converts if its values fit"
        )
    return storage


class _Signature:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.parameters = inspect.signature(frame.text.function).parameters
        self.arguments: dict[str, Argument] = {}
        self.dimensions: dict[str, Scalar] = {}
        self.dimension_code: list[str] = []  # C wants these before the tensors that name them
        self.code: list[str] = []
        self.c_names = {name: frame.names.new(name) for name in self.parameters}

    def _node(self, name: str) -> ast.arg:
        listed = self.frame.tree.args
        return next(
            each for each in ast.walk(listed) if isinstance(each, ast.arg) and each.arg == name
        )

    def read(self) -> None:
        annotations = {}
        for name, parameter in self.parameters.items():
            with blaming(self.frame, self._node(name)):
                if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                    raise Refusal(f"`*{name}` cannot be compiled for the device")
                annotations[name] = annotation_of(self.frame.text, name)
        tensors = {
            name: each for name, each in annotations.items() if isinstance(each, language.Tensor)
        }
        for name, tensor in tensors.items():
            with blaming(self.frame, self._node(name)):
                self._tensor(name, tensor, set(tensors))
        for name, annotation in annotations.items():
            if name not in tensors:
                with blaming(self.frame, self._node(name)):
                    self._scalar(name, annotation)

    def _size(self, size: object, tensors: set[str]) -> Scalar:
        if isinstance(size, numbers.Integral) and 0 < int(size) <= INT.high:
            return constant(int(size))
        if not isinstance(size, str) or not size.isidentifier() or size in tensors:
            raise Refusal(f"a size is a positive integer or a name, not {size!r}")
        if size not in self.dimensions:
            name = self.c_names.get(size) or self.frame.names.new(size)
            self.dimensions[size] = stable(INT, name, 0)
            self.arguments[name] = Argument(size, "dimension", element_of(np.int32), ())
            self.dimension_code += [] if size in self.parameters else [f"int {name}"]
        return self.dimensions[size]

    def _tensor(self, name: str, tensor: language.Tensor, tensors: set[str]) -> None:
        if not 1 <= len(tensor.shape) <= _MOST_AXES:
            raise Refusal(f'a tensor has 1 to {_MOST_AXES} sizes, as in epu.In[np.int32, "N"]')
        storage, shape = (
            _storage(tensor.dtype),
            [self._size(each, tensors) for each in tensor.shape],
        )
        c_name, sizes = self.c_names[name], arrays.brackets([each.code for each in shape])
        self.code.append(f"EPU_{tensor.direction.upper()}({storage.c}, {c_name}, {sizes})")
        array = arrays.whole(c_name, shape, storage, "tensor", tensor.direction == "in")
        self.frame.environment[name] = array
        declared: Any = tuple(size.constant or str(each) for each, size in zip(tensor.shape, shape))
        element = element_of(values.dtype_of(storage))
        self.arguments[c_name] = Argument(name, _KINDS[tensor.direction], element, declared)

    def _scalar(self, name: str, annotation: object) -> None:
        default, c_name = self.parameters[name].default, self.c_names[name]
        has_default = default is not inspect.Parameter.empty
        if annotation in (language.In, language.Out, language.InOut, np.ndarray):
            raise Refusal('a tensor needs a type and a shape, as in epu.In[np.int32, "N"]')
        if annotation is inspect.Parameter.empty and not has_default:
            raise Refusal(f'`{name}` needs an annotation, such as int or epu.In[np.int32, "N"]')
        storage = _storage(type(default) if annotation is inspect.Parameter.empty else annotation)
        code = f"{storage.c} {c_name}"
        if has_default:
            code = f"EPU_PARAM({storage.c}, {c_name}, {_default(default, storage)})"
        element = element_of(values.dtype_of(storage))
        self.arguments[c_name] = Argument(name, "param", element, (), has_default)
        if name in self.dimensions:
            if storage != values.storage_for(INT):
                raise Refusal(f"`{name}` is a size, so it must be an int")
            self.dimension_code.append(code)
            self.frame.environment[name] = self.dimensions[name]
            return
        self.code.append(code)
        if storage.bytes == 4:
            receive(self.frame, name, stable(storage.type, c_name))
        else:  # its C parameter is too narrow to be a variable
            widened = f"(float){c_name}" if storage.type == FLOAT else c_name
            widened = f"{c_name} != 0" if storage.type.kind == "bool" else widened
            code = widened if widened == c_name else f"({widened})"
            self.frame.environment[name] = stable(storage.type, code, storage.low, storage.high)


def _default(value: object, storage: Storage) -> str:
    if not isinstance(value, (numbers.Real, np.bool_)) or not math.isfinite(number := float(value)):
        raise Refusal(f"a default is a finite number, not {value!r}")
    if storage.type.kind == "fixed":
        raw_of(number, storage.type)
    elif storage.type.is_whole and not (
        number.is_integer() and storage.low <= number <= storage.high
    ):
        raise Refusal(f"the default {value} does not fit {storage.name}")
    return str(int(number)) if storage.type.is_whole else repr(number)


def translate(text: Text, checks_bounds: bool) -> Translation:
    unit = Unit(checks_bounds)
    frame = Frame(unit, text, text.tree())
    frame.is_kernel = True
    signature = _Signature(frame)
    name = unit.names.new(text.function.__name__)
    try:
        signature.read()
        statements.block(frame, frame.tree.body)
    except RecursionError:
        raise text.error(frame.tree, "this function is nested too deeply to compile") from None
    parameters = signature.dimension_code + signature.code
    if frame.meeting:
        parameters.append(f"EPU_SCRATCH(int32_t, {frame.meeting}, [core_count()][1])")
    kernel = definition(frame, f"EPU_KERNEL void {name}({', '.join(parameters) or 'void'})")
    kinds = {each.name: each.kind for each in signature.arguments.values()}
    positional = [
        each.name
        for each in signature.parameters.values()
        if each.kind != each.KEYWORD_ONLY and kinds[each.name] != "out"
    ]
    origin = f"`{text.function.__name__}` in {text.name!r}"
    return Translation(name, unit.file(kernel, origin), signature.arguments, positional)
