"""What a test tells about its integers, in the code that runs only if it came out one way."""

import ast
from dataclasses import dataclass, field, replace

from .frame import Environment
from .polynomials import Polynomial
from .scalars import INT, Scalar

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


@dataclass(frozen=True)
class Knowledge:
    facts: tuple[Polynomial, ...] = ()  # none is negative
    ranges: tuple[tuple[str, int, int], ...] = ()  # of names

    def __add__(self, other: "Knowledge") -> "Knowledge":
        return Knowledge(self.facts + other.facts, self.ranges + other.ranges)

    def applied_to(self, environment: Environment) -> Environment:
        narrowed = dict(environment)
        for name, low, high in self.ranges:
            value = narrowed.get(name)
            if isinstance(value, Scalar) and value.constant is None:
                low, high = max(low, value.low), min(high, value.high)
                if low < high:  # a single value would pass for a literal
                    narrowed[name] = replace(value, low=low, high=high)
        return narrowed


@dataclass(frozen=True)
class Test:
    value: Scalar
    if_true: Knowledge = field(default_factory=Knowledge)
    if_false: Knowledge = field(default_factory=Knowledge)


def _ordered(low: tuple[ast.expr, Scalar], gap: int, high: tuple[ast.expr, Scalar]) -> Knowledge:
    """From low + gap <= high."""
    (low_node, a), (high_node, b) = low, high
    facts = (b.polynomial - a.polynomial - gap,) if a.polynomial and b.polynomial else ()
    limits = ((low_node, INT.low, b.high - gap), (high_node, a.low + gap, INT.high))
    ranges = ((node.id, least, most) for node, least, most in limits if isinstance(node, ast.Name))
    return Knowledge(facts, tuple(ranges))


def _known(a: tuple[ast.expr, Scalar], sign: str, b: tuple[ast.expr, Scalar]) -> Knowledge:
    if sign == "==":
        return _ordered(a, 0, b) + _ordered(b, 0, a)
    if sign == "!=":
        return _ordered(b, 1, a) if a[1].low == b[1].low == b[1].high else Knowledge()
    gap = int(len(sign) == 1)
    return _ordered(a, gap, b) if sign[0] == "<" else _ordered(b, gap, a)


def of_comparison(
    result: Scalar, a: tuple[ast.expr, Scalar], sign: str, b: tuple[ast.expr, Scalar]
) -> Test:
    if a[1].type != INT or b[1].type != INT:
        return Test(result)
    return Test(result, _known(a, sign, b), _known(a, _OPPOSITE[sign], b))
