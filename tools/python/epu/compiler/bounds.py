"""Keeps every index in range, at nearly no cost.

Most indices are proved to be. One that is linear in a loop's counter is checked at the loop's two
ends, before it starts, and so on outwards. guards.py checks the rest.
"""

from dataclasses import dataclass, replace

from . import guards
from .code import Line, for_assembly, lines_of
from .frame import Counter, Frame, Scope
from .polynomials import Polynomial, Symbol, is_never_negative
from .scalars import Scalar
from .values import int32


@dataclass(frozen=True)
class _Probe:
    """A value that the index takes if no guard is negative, and the sides it may be out on."""

    index: Polynomial
    size: Polynomial
    may_be_under: bool
    may_be_over: bool
    guards: tuple[Polynomial, ...] = ()

    def narrowed(self, facts: list[Polynomial]) -> "_Probe":
        known = [*facts, *self.guards]
        return replace(
            self,
            may_be_under=self.may_be_under and not is_never_negative(self.index, known),
            may_be_over=self.may_be_over
            and not is_never_negative(self.size - self.index - 1, known),
        )

    @property
    def is_needed(self) -> bool:
        return self.may_be_under or self.may_be_over

    def code(self, names: dict[Symbol, str], label: str) -> str | None:
        counts = (each + 1 for each in self.guards)
        parts = [each.code(names) for each in (self.index, self.size, *counts)]
        if None in parts:
            return None
        check = f'py_index({parts[0]}, {parts[1]}, "{label}");'
        tests = " && ".join(f"{each} > 0" for each in parts[2:])
        return f"if ({tests}) {check}" if tests else check


def _at_ends(probe: _Probe, counter: Counter, facts: list[Polynomial]) -> list[_Probe] | None:
    parts = probe.index.split(counter.symbol)
    if parts is None:
        return None
    slope, rest = parts
    rises, falls = (is_never_negative(each, facts) for each in (slope, slope * -1))
    tests = probe.guards
    if not is_never_negative(counter.has_turns, facts):
        tests = (counter.has_turns, *tests)
    ends = []
    for end, is_least, is_most in zip(counter.ends, (rises, falls), (falls, rises)):
        under = probe.may_be_under and (is_least or not is_most)
        over = probe.may_be_over and (is_most or not is_least)
        ends.append(_Probe(slope * end + rest, probe.size, under, over, tests).narrowed(facts))
    return [each for each in ends if each.is_needed]


def _hoist(frame: Frame, probe: _Probe, depth: int, label: str) -> bool:
    """Checks it before the loop that is that many scopes deep, or further out, if it can."""
    while depth and frame.scopes[depth - 1].region:
        depth -= 1
    scope = frame.scopes[depth - 1] if depth else Scope()
    counter = scope.counter
    facts = [fact for scope in frame.scopes[: max(depth - 1, 0)] for fact in scope.facts]
    ends = _at_ends(probe, counter, facts) if counter else None
    if counter is None or ends is None:
        return False
    codes = [end.code(scope.names or {}, label) for end in ends]
    if None in codes:
        return False
    for end, code in zip(ends, codes):
        is_new = all(line.text != code for line in lines_of(scope.before))
        if not _hoist(frame, end, depth - 1, label) and code and is_new:
            scope.before.append(Line(code, frame.line))
    return True


def checked(frame: Frame, index: Scalar, size: Scalar, label: str) -> Scalar:
    """The index as an int32, which traps unless it is from 0 to size - 1."""
    label = for_assembly(label)
    if index.type.bits == 64 and frame.unit.checks_bounds:
        index = frame.simple(index)
        is_small = f"(uint64_t){index.code} <= INT32_MAX"
        frame.emit(f'epu_assert({is_small}, "an index of `{label}` is out of range");')
    index = int32(index)
    may_be_under, may_be_over = index.low < 0, index.high >= size.low
    if not frame.unit.checks_bounds or not (may_be_under or may_be_over):
        return index
    if index.polynomial and size.polynomial:
        probe = _Probe(index.polynomial, size.polynomial, may_be_under, may_be_over)
        probe = probe.narrowed(frame.facts())
        if not probe.is_needed or _hoist(frame, probe, len(frame.scopes), label):
            return index
    result = guards.below(frame, index, size, f"an index of `{label}` is out of range")
    return replace(result, polynomial=index.polynomial)
