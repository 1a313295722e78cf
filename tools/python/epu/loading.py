"""From a file or a PyTorch module to a kernel."""

from __future__ import annotations

import glob
import os
import pathlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict

import _epu_system

from . import pytorch, weightless
from .device import Device
from .entry import Program
from .errors import Error, suggestion
from .kernels import Kernel
from .models import Model
from .settings import Path, Settings, check_names, word
from .sources import Built, Source

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BuildOptions(TypedDict, total=False):
    """The first four are for assembly, C and C++, and the rest for models."""

    kernel: str
    include: Path | Sequence[Path]
    defines: Mapping[str, object]
    optimise: bool
    precision: str | None
    shapes: Mapping[str, Sequence[int]]
    dims: Mapping[str, int]
    operators: Mapping[str, Path]
    in_place: Mapping[str, str]
    random_weights: bool
    emit: Path
    outputs: Sequence[str]


class Options(Settings, BuildOptions, total=False):
    pass


_BUILD_NAMES = tuple(BuildOptions.__annotations__)
_PROGRAM_NAMES = _BUILD_NAMES[:4]


def split(options: Mapping[str, Any]) -> tuple[BuildOptions, Settings]:
    given = {name: value for name, value in options.items() if value is not None}
    build: Any = {name: given.pop(name) for name in _BUILD_NAMES if name in given}
    check_names(given, _BUILD_NAMES)
    settings: Any = given
    for name in ("defines", "shapes", "dims", "operators", "in_place"):
        if not isinstance(build.get(name, {}), Mapping):
            raise Error(f"`{name}` takes a dict, not {build[name]!r}")
    return build, settings


def _examples() -> dict[str, str]:
    native = _epu_system.native_folder()
    here = os.path.dirname(os.path.abspath(__file__))
    is_installed = os.path.dirname(native) == here
    folder = f"{native}/share/epu/kernels" if is_installed else f"{here}/../../../kernels"
    paths = sorted(glob.glob(f"{glob.escape(os.path.normpath(folder))}/*/*.[sc]*"))
    return {os.path.basename(path): path for path in paths if _is_kernel(path)}


def _is_kernel(path: str) -> bool:
    text = pathlib.Path(path).read_bytes() if path.endswith((".s", ".c", ".cpp")) else b""
    return b".kernel" in text if path.endswith(".s") else b"EPU_KERNEL" in text


def example(name: str) -> pathlib.Path:
    """The path of a kernel that comes with the package, such as "matmul.s"."""
    examples = _examples()
    if name not in examples:
        ending = suggestion(name, examples) or f"; there are {', '.join(examples)}"
        raise Error(f"there is no example `{name}`{ending}")
    return pathlib.Path(examples[name])


def _located(path: str) -> str:
    if os.path.lexists(path) or path not in _examples():
        return path
    warnings.warn(f"there is no {path} here, so the example of that name is used", stacklevel=4)
    return str(example(path))


def _program_options(options: BuildOptions) -> list[str]:
    include = options.get("include", ())
    folders = [include] if isinstance(include, (str, os.PathLike)) else include
    words = [f"-I{word(folder)}" for folder in folders]
    for name, value in options.get("defines", {}).items():
        shown = int(value) if isinstance(value, bool) else value
        words.append(f"-D{name}" if value is None else f"-D{name}={shown}")
    return words + ([] if options.get("optimise", True) else ["-O0"])


def _model_options(options: BuildOptions) -> list[str]:
    words = [f"--precision={options['precision']}"] if "precision" in options else []
    words += [f"--emit={os.path.abspath(options['emit'])}"] if "emit" in options else []
    words += ["--random-weights"] if options.get("random_weights") else []
    for name, shape in options.get("shapes", {}).items():
        words.append(
            f"--shape={name}={shape if isinstance(shape, str) else 'x'.join(map(str, shape))}"
        )
    words += [f"--dim={name}={size}" for name, size in options.get("dims", {}).items()]
    words += [f"--in-place={new}={old}" for new, old in options.get("in_place", {}).items()]
    operators = options.get("operators", {})
    return words + [f"--op={name}={os.path.abspath(path)}" for name, path in operators.items()]


def _refuse_idle(options: BuildOptions, idle: Sequence[str], what: str) -> None:
    for name in options:
        if name in idle:
            raise Error(f"`{name}` would have no effect on {what}")


def source_of(program: object, options: BuildOptions) -> Source:
    if pytorch.is_module(program):
        _refuse_idle(options, [*_PROGRAM_NAMES, "shapes", "dims"], "a module")
        if weightless.lacks_weights(program) and not options.get("random_weights"):
            raise Error(
                f"{type(program).__name__} has tensors on the meta device, which hold no data. "
                "To time it without them, add random_weights=True"
            )
        return pytorch.Module(program, _model_options(options), options.get("outputs"))
    if not isinstance(program, (str, os.PathLike)):
        raise Error(f"a program is a path or a PyTorch module, not a {type(program).__name__}")
    path = _located(word(program))
    if path.lower().endswith(".onnx"):
        _refuse_idle(options, [*_PROGRAM_NAMES, "outputs"], "a model")
        return Model(path, _model_options(options))
    _refuse_idle(options, _BUILD_NAMES[len(_PROGRAM_NAMES) :], path)
    return Built(path, _program_options(options), options.get("kernel"))


def load(
    program: Path | Any, /, device: Device | None = None, **options: Unpack[Options]
) -> Kernel:
    """Builds and loads a .s, .c, .cpp, .epu or .onnx file, or a PyTorch module."""
    build, settings = split(options)
    return Kernel(source_of(program, build), settings, device).prepare()


def load_all(
    path: Path, /, device: Device | None = None, **options: Unpack[Options]
) -> dict[str, Kernel]:
    """Every kernel of a program, by name. They share a device, and the program's data in OCM."""
    build, settings = split(options)
    _refuse_idle(build, ["kernel"], "all of a program's kernels")
    source = source_of(path, build)
    if not isinstance(source, Built):
        raise Error("a model is one kernel, which `epu.load` gives")
    device = Kernel(source, settings, device).device
    with device.session.lock:
        program = Program(device.session, source.binary(device.session), source.path)
        sources = [replace(source, kernel=name) for name in program.kernel_names()]
        return {each.name: Kernel(each, {}, device, each.place_in(program)) for each in sources}
