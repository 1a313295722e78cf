"""Integers as polynomials in values that never change, such as dimensions and a turn's counter.

They serve only to prove that an index is in range, or to move its check out of a loop.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

_ages = itertools.count()


@dataclass(eq=False)
class Symbol:
    low: int
    high: int
    code: str | None = None  # if it can be named anywhere in its function
    ends: tuple["Polynomial", "Polynomial"] | None = None  # between which it lies
    varies: bool = False  # it is a PE's place, or a counter that is dealt to them
    age: int = field(default_factory=lambda: next(_ages))


Term = tuple[Symbol, ...]  # a product, oldest first


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[tuple[Term, int], ...]  # with their factors

    @staticmethod
    def of(part: int | Symbol) -> "Polynomial":
        return _collected([((), part) if isinstance(part, int) else ((part,), 1)])

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        return _collected([*self.terms, *_lifted(other).terms])

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        return self + _lifted(other) * -1

    def __mul__(self, other: "Polynomial | int") -> "Polynomial":
        return _collected(
            (tuple(sorted(a + b, key=lambda symbol: symbol.age)), m * n)
            for a, m in self.terms
            for b, n in _lifted(other).terms
        )

    @property
    def symbols(self) -> set[Symbol]:
        return {symbol for term, _ in self.terms for symbol in term}

    @property
    def is_small(self) -> bool:
        return len(self.terms) <= 12 and all(len(term) <= 4 for term, _ in self.terms)

    def split(self, symbol: Symbol) -> tuple["Polynomial", "Polynomial"] | None:
        """As slope * symbol + rest, if it is linear in that symbol."""
        if any(term.count(symbol) > 1 for term, _ in self.terms):
            return None
        slope = _collected(
            (tuple(each for each in term if each is not symbol), factor)
            for term, factor in self.terms
            if symbol in term
        )
        return slope, self - slope * Polynomial.of(symbol)

    def least(self) -> int:
        """A lower bound, from each symbol's own."""
        total = 0
        for term, factor in self.terms:
            corners = [factor]
            for symbol in term:
                corners = [each * end for each in corners for end in (symbol.low, symbol.high)]
            total += min(corners)
        return total

    def code(self, names: Mapping[Symbol, str]) -> str | None:
        """None if some symbol has no name."""
        parts = []
        for term, factor in sorted(self.terms, key=lambda each: (each[1] < 0, not each[0])):
            factors = [symbol.code or names.get(symbol) or "" for symbol in term]
            if not all(factors):
                return None
            factors += [str(abs(factor))] if abs(factor) != 1 or not term else []
            parts.append(("- " if factor < 0 else "+ ") + " * ".join(factors))
        return " ".join(parts).removeprefix("+ ") or "0"


def _lifted(part: Polynomial | int) -> Polynomial:
    return Polynomial.of(part) if isinstance(part, int) else part


def _collected(terms: Iterable[tuple[Term, int]]) -> Polynomial:
    sums: dict[Term, int] = {}
    for term, factor in terms:
        sums[term] = sums.get(term, 0) + factor
    ordered = sorted(sums.items(), key=lambda each: [symbol.age for symbol in each[0]])
    return Polynomial(tuple(each for each in ordered if each[1]))


def is_never_negative(goal: Polynomial, facts: Sequence[Polynomial]) -> bool:
    """Whether that can be proved, given that no fact is negative."""
    if goal.least() >= 0 or any((goal - fact).least() >= 0 for fact in facts):
        return True
    counter = max((each for each in goal.symbols if each.ends), key=lambda s: s.age, default=None)
    parts = counter and goal.split(counter)
    if not counter or not counter.ends or not parts:
        return False
    slope, rest = parts  # a line is lowest at one of its ends
    ends = counter.ends[:1] if slope.least() >= 0 else counter.ends
    ends = counter.ends[1:] if (slope * -1).least() >= 0 else ends
    return all(is_never_negative(slope * end + rest, facts) for end in ends)
