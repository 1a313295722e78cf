"""The state of one function's translation: the C so far, and what each name holds."""

from __future__ import annotations

import ast
import contextlib
import inspect
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from . import values
from .code import Block, Line, Names, lines_of
from .liveness import Liveness, assigned_in
from .polynomials import Polynomial, Symbol
from .scalars import ATOM, Scalar, Type, with_symbol
from .text import Text
from .values import Value

if TYPE_CHECKING:
    from .functions import Unit

Environment = dict[str, Value]


@dataclass
class Edge:
    """A path on its way to where others meet it. What it must convert first goes in `block`."""

    environment: Environment
    block: Block
    line: int


@dataclass
class Counter:
    """A counted loop that runs its whole body in every turn, so that checks can go before it."""

    symbol: Symbol
    ends: tuple[Polynomial, Polynomial]  # its least and greatest values
    has_turns: Polynomial  # unless this is negative


@dataclass
class Scope:
    """A branch, a loop or a region that the translation is inside."""

    facts: list[Polynomial] = field(default_factory=list)  # none is negative here
    counter: Counter | None = None
    pinned: dict[Symbol, str] = field(default_factory=dict)  # C that keeps its value inside
    names: dict[Symbol, str] | None = None  # in a counted loop: C for what is known before it
    before: Block = field(default_factory=list)  # checks, which run once
    after: Block = field(default_factory=list)
    watched: dict[Hashable, str] = field(default_factory=dict)  # see guards.py
    region: str | None = None
    is_loop: bool = False
    is_dealt: bool = False  # to the PEs
    breaks: list[Edge] = field(default_factory=list)
    continues: list[Edge] = field(default_factory=list)
    break_lines: list[Line] = field(default_factory=list)


def declaration(type_: Type, name: str) -> str:
    return f"{type_.c}{'' if type_.kind == 'pointer' else ' '}{name}"


class Frame:
    def __init__(self, unit: Unit, text: Text, tree: ast.FunctionDef) -> None:
        self.unit, self.text, self.tree = unit, text, tree
        self.liveness = Liveness(tree)
        self.own_variables = assigned_in(*tree.body) | set(
            inspect.signature(text.function).parameters
        )
        self.names = Names(unit.names)
        self.environment: Environment = {}
        self.is_reachable = True
        self.block: Block = []
        self.line = tree.lineno
        self.node: ast.AST = tree  # the call being translated
        self.labels: dict[ast.AST, str] = {}  # the name that each expression is assigned to
        self.scopes: list[Scope] = []
        self.returns: list[tuple[Value, Line, ast.Return]] = []
        self.variables: dict[tuple[str, Type], str] = {}
        self.declared_types: dict[str, values.Storage] = {}
        self.declarations: dict[str, Line] = {}  # by the name that each declares
        self.effects = 0  # counts the calls that may change memory
        self.is_kernel = False
        self.meeting: str | None = None  # the scratch tensor in which cores combine values
        self.counters: dict[str, str] = {}  # the C names of loops' own variables
        self.parts: set[str] = set()  # names in which each PE has built up its own value
        self.queries: dict[str, Scalar] = {}
        self._temporaries: list[str] = []
        self._own_names: dict[tuple[ast.AST, str], str] = {}

    def emit(self, text: str, makes_code: bool = True) -> Line:
        line = Line(text, self.line if makes_code else None)
        self.block.append(line)
        return line

    def act(self, text: str) -> None:
        """Emits a statement that may change memory."""
        self.effects += 1
        self.emit(text)

    def declare(self, name: str, text: str) -> None:
        """At the top of the function, as Python's names last to its end."""
        self.declarations[name] = Line(text, self.line)

    def label(self, otherwise: str) -> str:
        """What to call the thing that the node being translated makes."""
        return self.labels.get(self.node, otherwise)

    def own_name(self, wanted: str) -> str:
        """A name for the node being translated, the same each time that its loop is."""
        key = (self.node, wanted)
        if key not in self._own_names:
            self._own_names[key] = self.names.new(wanted)
        return self._own_names[key]

    def temporary(self, wanted: str) -> str:
        self._temporaries.append(self.names.new(wanted))
        return self._temporaries[-1]

    def copied(self, value: Scalar, wanted: str = "t") -> Scalar:
        """The value as it is now, in a C variable that nothing changes."""
        name = self.temporary(wanted)
        self.emit(f"{declaration(value.type, name)} = {value.bare};")
        return with_symbol(
            replace(value, code=name, precedence=ATOM, unsigned=None, is_stable=False)
        )

    def simple(self, value: Scalar) -> Scalar:
        """The value, with code that can be written twice."""
        return value if value.is_stable or value.code.isidentifier() else self.copied(value)

    def frozen(self, value: Value) -> Value:
        """The value, safe from later assignments and calls."""
        leaves = (
            each if each.is_stable or each.code in self._temporaries else self.copied(each)
            for each in values.leaves(value)
        )
        return values.rebuilt(value, leaves)

    @contextlib.contextmanager
    def inside(self, scope: Scope) -> Iterator[Block]:
        """Collects the statements of the `with` in a block of their own."""
        outer, self.block = self.block, []
        self.scopes.append(scope)
        try:
            yield self.block
        finally:
            self.scopes.pop()
            self.block = outer

    def leave(self) -> list[Edge]:
        """The path so far, if there is one. What follows cannot be reached until paths meet."""
        if not self.is_reachable:
            return []
        self.is_reachable = False
        edge = Edge(dict(self.environment), [], self.line)
        self.block.append(edge.block)
        return [edge]

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that forgets what has been translated since, so it can be done again."""
        lists: list[list[Any]] = [self.returns]
        lists += [each for scope in self.scopes for each in (scope.before, scope.after)]
        lengths, names = [len(each) for each in lists], len(self._temporaries)
        watched = [(scope, dict(scope.watched)) for scope in self.scopes]

        def forget() -> None:
            for each, length in zip(lists, lengths):
                del each[length:]
            for scope, before in watched:
                scope.watched = before
            while len(self._temporaries) > names:
                self.names.release(self._temporaries.pop())

        return forget

    def facts(self) -> list[Polynomial]:
        return [fact for scope in self.scopes for fact in scope.facts]


def after(block: Block, value: Scalar) -> Scalar:
    """One C expression that runs the statements and then gives the value."""
    statements = " ".join(line.text for line in lines_of(block))
    if not statements:
        return value
    code = f"({{ {statements} {value.code}; }})"
    return Scalar(value.type, code, ATOM, value.low, value.high)
