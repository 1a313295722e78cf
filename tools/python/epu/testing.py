"""Checks a kernel against a model in NumPy, and finds the smallest shape on which they differ.

def test_twice():
    epu.testing.check(twice, lambda x: 2 * x, targets=["nano", "ultra"], cores=[1, 3])
"""

from __future__ import annotations

import heapq
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .arguments import Argument
from .elements import Array
from .errors import Error, Trap, suggestion
from .kernels import Kernel
from .loading import load
from .settings import Path, Settings

# Sizes at which tiles, arrays and chunks tend to end, less and plus one.
_EDGES = sorted({2**power + step for power in range(16) for step in (-1, 0, 1)} - {0})
_USUAL_SIZES = range(1, 1101)
_USUAL_ELEMENTS = 20_000
_SEARCHED = 2_000  # smaller shapes that are tried in order, once one has failed

Shape = tuple[int, ...]
"""The size of each of the kernel's dimensions."""


class Mismatch(AssertionError):
    """It has what is needed to run the failing case again."""

    def __init__(
        self, message: str, sizes: dict[str, int], settings: Settings, arguments: dict[str, Any]
    ) -> None:
        super().__init__(message)
        self.sizes, self.settings, self.arguments = sizes, settings, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return Mismatch, (str(self), self.sizes, self.settings, self.arguments)


def _random(argument: Argument, shape: Shape, given: object, rng: np.random.Generator) -> Any:
    element = argument.element
    if callable(given):
        return given(rng, shape)
    if given is not None and not isinstance(given, tuple):
        return given
    if element.shown.kind == "f":
        most = min(1.0, 2.0 ** (31 - element.fraction_bits) - 2.0**-element.fraction_bits)
        least, most = given or (-most, most)
        drawn = np.asarray(rng.uniform(least, most, shape))
        return element.show(element.hold(drawn))[()]  # so that the model gets what the device does
    held = np.iinfo(element.held)
    usual = (held.min, held.max) if held.bits < 32 else (max(held.min, -1000), 1000)
    low, high = given or ((0, 1) if element.shown.kind == "b" else usual)
    return np.asarray(rng.integers(low, high, shape, endpoint=True)).astype(element.shown)[()]


def _difference(name: str, actual: Array, wanted: object, rtol: float, atol: float) -> str | None:
    expected = np.asarray(wanted)
    if actual.shape != expected.shape:
        return f"`{name}` has the shape {actual.shape}, but the model gives {expected.shape}"
    agrees = np.isclose(actual.astype(float), expected.astype(float), rtol, atol, equal_nan=True)
    if agrees.all():
        return None
    first = np.unravel_index(int(np.argmin(agrees)), actual.shape)
    return (
        f"{name}[{', '.join(map(str, first))}] is {actual[first]}, but the model gives "
        f"{expected[first]}; {agrees.size - np.count_nonzero(agrees)} of {agrees.size} differ"
    )


class _Trials:
    def __init__(
        self,
        kernels: Sequence[Kernel],
        model: Callable[..., Any],
        given: Mapping[str, object],
        seed: int,
        tolerances: tuple[float, float],
    ) -> None:
        self.kernels, self.model, self.given = kernels, model, given
        self.seed, self.tolerances = seed, tolerances
        self.declared = kernels[0].arguments
        named = (size for each in self.declared.values() for size in each.shape)
        self.dimensions = list(dict.fromkeys(size for size in named if isinstance(size, str)))
        self.results = [
            each.name for each in self.declared.values() if each.kind in ("out", "inout")
        ]
        self.tried: dict[Shape, Mismatch | None] = {}
        _check_names(given, self.declared, "argument")
        if not self.results:
            raise Error("the kernel has no output to compare")

    def _arguments(self, sizes: dict[str, int]) -> dict[str, Any]:
        rng, arguments = np.random.default_rng([self.seed, *sizes.values()]), {}
        for name, each in self.declared.items():
            shape = tuple(sizes[size] if isinstance(size, str) else size for size in each.shape)
            if each.kind in ("in", "inout") or (name in self.given and name not in sizes):
                value = _random(each, shape, self.given.get(name), rng)
                arguments[name] = value if each.is_tensor else np.asarray(value).item()
        return arguments

    def _expected(self, arguments: dict[str, Any], sizes: dict[str, int]) -> Mapping[str, object]:
        try:
            taken = set(inspect.signature(self.model).parameters)
        except ValueError:  # such as a ufunc
            taken = set()
        copies = _copied(arguments)
        if taken >= copies.keys():
            result = self.model(**copies, **{name: sizes[name] for name in sizes.keys() & taken})
        else:
            result = self.model(*copies.values())
        if isinstance(result, Mapping):
            _check_names(result, self.results, "output")
            listed: Sequence[object] = list(result.values())
        else:
            listed = result if isinstance(result, tuple) and len(self.results) > 1 else [result]
        if result is None or len(listed) != len(self.results):
            raise Error(f"the model must return {', '.join(self.results)}")
        return result if isinstance(result, Mapping) else dict(zip(self.results, listed))

    def _fault(
        self, kernel: Kernel, arguments: dict[str, Any], expected: Mapping[str, object]
    ) -> str | None:
        try:
            result = kernel(**_copied(arguments))
        except Trap as trap:
            return str(trap)
        results = result if isinstance(result, dict) else {self.results[0]: result}
        found = (
            _difference(name, results[name], expected[name], *self.tolerances) for name in results
        )
        return next(filter(None, found), None)

    def failure(self, shape: Shape) -> Mismatch | None:
        if shape not in self.tried:
            self.tried[shape] = self._try(dict(zip(self.dimensions, shape)))
        return self.tried[shape]

    def _try(self, sizes: dict[str, int]) -> Mismatch | None:
        arguments = self._arguments(sizes)
        expected = self._expected(arguments, sizes)
        for kernel in self.kernels:
            if fault := self._fault(kernel, {**arguments, **sizes}, expected):
                case = ", ".join(
                    f"{key}={value!r}" for key, value in [*sizes.items(), *kernel.settings.items()]
                )
                message = f"`{kernel.source.name}` fails with {case or 'its one shape'}:\n{fault}"
                return Mismatch(message, sizes, kernel.settings, arguments)
        return None


def _copied(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: each.copy() if isinstance(each, np.ndarray) else each
        for name, each in arguments.items()
    }


def _check_names(given: Iterable[str], known: Iterable[str], what: str) -> None:
    for name in given:
        if name not in known:
            hint = suggestion(name, known) or f"; it has {', '.join(known) or 'none'}"
            raise Error(f"the kernel has no {what} `{name}`{hint}")


def _order(shape: Shape) -> tuple[int, Shape]:
    return math.prod(max(size, 1) for size in shape), shape


def _ascending(choices: Sequence[Sequence[int]]) -> Iterator[Shape]:
    """Every shape, those with the fewest elements first."""
    start = (0,) * len(choices)
    heap, seen = [(_order(tuple(each[0] for each in choices)), start)], {start}
    while heap:
        (_, shape), places = heapq.heappop(heap)
        yield shape
        for axis, place in enumerate(places):
            moved = (*places[:axis], place + 1, *places[axis + 1 :])
            if place + 1 < len(choices[axis]) and moved not in seen:
                seen.add(moved)
                heapq.heappush(
                    heap, (_order(tuple(each[at] for each, at in zip(choices, moved))), moved)
                )


def _samples(choices: Sequence[Sequence[int]], count: int, most: float, seed: int) -> list[Shape]:
    """All the shapes if there are few, and otherwise mostly those at edges."""
    if math.prod(map(len, choices)) <= count:
        return list(_ascending(choices))
    rng, least = np.random.default_rng(seed), tuple(each[0] for each in choices)
    edges = [
        sorted({each[0], each[-1], *(size for size in _EDGES if size in each)}) for each in choices
    ]
    found = {
        least,
        *((*least[:axis], each[-1], *least[axis + 1 :]) for axis, each in enumerate(choices)),
    }
    for _ in range(100 * count):
        pools = (edge if rng.random() < 0.6 else every for edge, every in zip(edges, choices))
        shape = tuple(pool[int(rng.integers(len(pool)))] for pool in pools)
        if len(found) < count and _order(shape)[0] <= most:
            found.add(shape)
    return sorted(found, key=_order)


def _shrunk(trials: _Trials, choices: Sequence[Sequence[int]], shape: Shape) -> Shape:
    """A shape that fails, and that bisecting no one dimension makes smaller."""
    before = None
    while shape != before:
        before = shape
        for axis, sizes in enumerate(choices):
            passes, fails = -1, sizes.index(shape[axis])
            while fails - passes > 1:
                middle = (passes + fails) // 2 if passes >= 0 else 0
                smaller = (*shape[:axis], sizes[middle], *shape[axis + 1 :])
                if trials.failure(smaller):
                    fails, shape = middle, smaller
                else:
                    passes = middle
    return shape


def _smallest(trials: _Trials, choices: Sequence[Sequence[int]], shape: Shape) -> Mismatch:
    shape = _shrunk(trials, choices, shape)
    searched = itertools.chain(itertools.islice(_ascending(choices), _SEARCHED), [None])
    found = next(each for each in searched if each is None or trials.failure(each))
    mismatch = trials.failure(shape if found is None else found)
    assert mismatch
    ending = "It is the smallest that was found." if found is None else "No smaller shape fails."
    mismatch.args = (f"{mismatch}\n{ending}" if choices else str(mismatch),)
    return mismatch


def _choices(given: int | Iterable[int]) -> Sequence[int]:
    if isinstance(given, range) and given.step > 0:
        listed: Sequence[int] = given
    else:
        listed = sorted({int(size) for size in (given if isinstance(given, Iterable) else [given])})
    if not listed or listed[0] < 0:
        raise Error(f"{given!r} are not sizes")
    return listed


def check(
    kernel: Kernel | Path,
    model: Callable[..., Any],
    /,
    sizes: Mapping[str, int | Iterable[int]] | None = None,
    *,
    arguments: Mapping[str, object] | None = None,
    targets: str | Iterable[str] | None = None,
    cores: int | Iterable[int] | None = None,
    shapes: int = 40,
    rtol: float = 0,
    atol: float = 0,
    seed: int = 0,
    settings: Settings | None = None,
) -> int:
    """Raises `Mismatch`, an AssertionError, unless the kernel gives what the model returns.

    `sizes` has the values that each dimension may take; 1 to 1,100 if it is left out. Up to `shapes`
    combinations are run, on every target with every count of cores. An entry of `arguments` is a
    value, a tuple (least, greatest), or a function of a NumPy generator and a shape. Other inputs
    are random. Returns the number of launches.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    base = (kernel if isinstance(kernel, Kernel) else load(kernel)).on(**(settings or {}))
    axes: dict[str, Any] = {"target": targets, "cores": cores}
    lists = {
        key: [each] if isinstance(each, (str, int)) else list(each)
        for key, each in axes.items()
        if each is not None
    }
    machines: list[Any] = [dict(zip(lists, each)) for each in itertools.product(*lists.values())]
    if not machines or shapes < 1:
        raise Error("there is nothing to check: `targets`, `cores` or `shapes` is empty")
    trials = _Trials(
        [base.on(**each) for each in machines], model, arguments or {}, seed, (rtol, atol)
    )
    given = sizes or {}
    _check_names(given, trials.dimensions, "dimension")
    choices = [_choices(given.get(name, _USUAL_SIZES)) for name in trials.dimensions]
    stated = math.prod(each[-1] for name, each in zip(trials.dimensions, choices) if name in given)
    samples = _samples(choices, shapes, max(stated, _USUAL_ELEMENTS), seed)
    for shape in samples:
        if trials.failure(shape):
            raise _smallest(trials, choices, shape)
    return len(samples) * len(machines)
