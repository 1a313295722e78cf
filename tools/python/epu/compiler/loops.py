"""Loops. The body is translated again until what is known at the head holds for every turn."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from . import statements, streams, values, variables
from .code import Line, lines_of
from .expressions import test
from .frame import Counter, Edge, Frame, Scope
from .iteration import Sequence, sequence_of
from .liveness import assigned_in, read_in
from .polynomials import Polynomial, Symbol
from .scalars import ATOM, SUM, UNARY, Scalar, ranged, unknown
from .values import Stream


@dataclass
class _Start:
    """How a turn begins."""

    opening: str  # the C that opens the loop
    exits: list[Edge] = field(default_factory=list)  # from within the turn, if it tests there
    runs_out_at_head: bool = False


def _run(
    frame: Frame,
    node: ast.For | ast.While,
    new_scope: Callable[[], Scope],
    begin: Callable[[Scope], _Start],
) -> None:
    live, changed = frame.liveness.at_head[node], assigned_in(node)
    entry = frame.leave()
    head = variables.common(frame, [entry[0].environment], live)
    head = {
        name: variables.changing(held) if name in changed else held for name, held in head.items()
    }
    while True:
        forget = frame.checkpoint()
        frame.environment, frame.is_reachable, frame.line = dict(head), True, node.lineno
        scope = replace(new_scope(), is_loop=True)
        with frame.inside(scope) as body:
            start = begin(scope)
            statements.block(frame, node.body)
            scope.continues += frame.leave()
        wider = variables.widened(frame, head, scope.continues, live)
        if wider is head:
            break
        head = wider
        forget()
    variables.arrive(frame, entry + scope.continues, head)
    frame.line = node.lineno
    frame.block += [
        scope.before,
        Line(start.opening, node.lineno),
        body,
    ]
    frame.emit("}", makes_code=False)
    ends = start.exits
    if start.runs_out_at_head:
        frame.environment, frame.is_reachable = dict(head), True
        ends = frame.leave()
    _finish(frame, node, ends, scope)


def _finish(frame: Frame, node: ast.For | ast.While, ends: list[Edge], scope: Scope) -> None:
    """`ends` are the ways in which it runs out. A `break` must pass over what only they do."""
    mark = len(frame.block) - bool(ends and frame.block[-1] is ends[0].block)
    if node.orelse:
        frame.block.append(scope.after)
        variables.meet(frame, ends, frame.liveness.at_end[node])
        statements.block(frame, node.orelse)
        ends = frame.leave()
    variables.meet(frame, ends + scope.breaks, frame.liveness.after[node])
    if scope.breaks and any(line.text for line in lines_of(frame.block[mark:])):
        label = frame.names.new("done")
        for line in scope.break_lines:
            line.text = f"goto {label};"
        frame.emit(f"{label}:;", makes_code=False)
    frame.block.append(scope.after)


def _leave_unless(frame: Frame, condition: Scalar) -> list[Edge]:
    frame.emit(f"if (!{condition.at(UNARY)}) {{")
    exits = frame.leave()
    frame.emit("break;")
    frame.emit("}", makes_code=False)
    frame.is_reachable = True
    return exits


def while_loop(frame: Frame, node: ast.While) -> None:
    def begin(scope: Scope) -> _Start:
        decided = test(frame, node.test)
        if decided.value.constant:
            return _Start("for (;;) {")
        start = _Start(f"while ({decided.value.code}) {{", runs_out_at_head=True)
        if frame.block:  # the test needs statements of its own
            start = _Start("for (;;) {", _leave_unless(frame, decided.value))
        scope.facts += decided.if_true.facts
        frame.environment = decided.if_true.applied_to(frame.environment)
        return start

    _run(frame, node, Scope, begin)


def _over_stream(frame: Frame, node: ast.For, stream: Stream) -> None:
    def begin(scope: Scope) -> _Start:
        chunk = streams.read(frame, stream)
        exits = _leave_unless(frame, chunk.shape[0])
        statements.assign(frame, node.target, chunk)
        return _Start("for (;;) {", exits)

    _run(frame, node, Scope, begin)


def _names_before(frame: Frame) -> dict[Symbol, str]:
    """C for each symbol that some variable holds here."""
    names = {symbol: code for scope in frame.scopes for symbol, code in scope.pinned.items()}
    for value in frame.environment.values():
        names.update(_names_in(values.leaves(value)))
    return names


def _names_in(leaves: list[Scalar]) -> dict[Symbol, str]:
    """Of those that are one symbol and a constant."""
    names = {}
    for leaf in leaves:
        if leaf.polynomial and len(leaf.polynomial.symbols) == 1:
            (symbol,) = leaf.polynomial.symbols
            rest = leaf.polynomial - Polynomial.of(symbol)
            if not rest.symbols:
                offset = rest.least()
                names[symbol] = f"({leaf.at(SUM)} - ({offset}))" if offset else leaf.at(ATOM)
    return names


def _has_jumps(body: list[ast.stmt], kinds: tuple[type, ...]) -> bool:
    for node in body:
        is_loop = isinstance(node, (ast.For, ast.While))
        if isinstance(node, kinds) or _has_jumps(getattr(node, "orelse", []), kinds):
            return True
        if _has_jumps(getattr(node, "body", []), (ast.Return,) if is_loop else kinds):
            return True
    return False


class _Counting:
    """A loop's counter, and what is known of it."""

    def __init__(self, frame: Frame, sequence: Sequence, name: str) -> None:
        self.sequence, self.name = sequence, name
        start, stop, step = sequence.start, sequence.stop, sequence.step
        self.direction = 1 if step.low > 0 else -1 if step.high < 0 else 0
        low = {1: start.low, -1: stop.low + 1, 0: min(start.low, stop.low)}[self.direction]
        high = {1: stop.high - 1, -1: start.high, 0: max(start.high, stop.high)}[self.direction]
        self.value = ranged(unknown(start.type, name), low, max(high, low + 1))
        self.pinned = _names_in([start, stop])
        self.before = {**_names_before(frame), **self.pinned}
        self.counter: Counter | None = None
        if self.direction and start.polynomial and stop.polynomial:
            self._relate(start.polynomial, stop.polynomial - self.direction)

    def _relate(self, first: Polynomial, limit: Polynomial) -> None:
        ends = (first, limit)[:: self.direction]
        bounds = (ends[0], ends[1])
        last = self._last(first, limit, bounds)
        exact = (first, last)[:: self.direction]
        symbol = Symbol(self.value.low, self.value.high, ends=(exact[0], exact[1]))
        symbol.varies = self.sequence.is_dealt
        self.value = replace(self.value, polynomial=Polynomial.of(symbol))
        self.pinned[symbol] = self.name
        self.counter = Counter(symbol, (exact[0], exact[1]), bounds[1] - bounds[0])

    def _last(
        self, first: Polynomial, limit: Polynomial, bounds: tuple[Polynomial, Polynomial]
    ) -> Polynomial:
        """The counter's value in the last turn."""
        start, stop, step = self.sequence.start, self.sequence.stop, self.sequence.step
        if step.constant in (1, -1):
            return limit
        if step.constant and not (limit - first).symbols:
            return first + (limit - first).least() // int(step.constant) * int(step.constant)
        symbol = Symbol(self.value.low, self.value.high, ends=bounds)
        reach = f"({stop.at(SUM)} {'-+'[self.direction < 0]} 1 - {start.at(UNARY)})"
        self.before[symbol] = f"({start.at(SUM)} + {reach} / {step.at(UNARY)} * {step.at(UNARY)})"
        self.pinned[symbol] = self.before[symbol]
        return Polynomial.of(symbol)

    def opening(self) -> str:
        sequence, name = self.sequence, self.name
        stop, step = sequence.stop.at(SUM), sequence.step
        if sequence.is_dealt:
            return f"pe_for ({name}, {sequence.stop.code}) {{"
        goes_on = {
            1: f"{name} < {stop}",
            -1: f"{name} > {stop}",
            0: f"{step.code} > 0 ? {name} < {stop} : {name} > {stop}",
        }[self.direction]
        advance = {1: f"{name}++", -1: f"{name}--"}.get(
            int(step.constant or 0), f"{name} += {step.code}"
        )
        return f"for ({self.value.type.c} {name} = {sequence.start.code}; {goes_on}; {advance}) {{"

    def scope(self, is_whole: bool) -> Scope:
        facts = [self.counter.has_turns] if self.counter else []
        counter = self.counter if is_whole else None
        return Scope(facts, counter, self.pinned, self.before, is_dealt=self.sequence.is_dealt)


def _counter_name(frame: Frame, node: ast.For, sequence: Sequence) -> tuple[str, bool]:
    """The counter is the Python variable itself if nothing could tell them apart."""
    wanted = node.target.id if isinstance(node.target, ast.Name) else "item"
    others = frame.liveness.after[node] | frame.liveness.at_end[node] | read_in(node.iter)
    is_own = sequence.item is None and wanted not in others | assigned_in(*node.body)
    is_own &= isinstance(node.target, ast.Name)
    if not is_own:
        frame.node = node
        name = frame.own_name(f"{wanted}_turn")
    else:
        if wanted not in frame.counters:
            frame.counters[wanted] = frame.names.new(wanted)
        name = frame.counters[wanted]
    if sequence.is_dealt:  # pe_for declares these too
        for ending in ("end", "first"):
            frame.names.reserve(f"{name}_{ending}")
    return name, is_own


def _built_up(loop: ast.For) -> set[str]:
    """The names that it works out from their own last values."""
    return {
        name
        for node in ast.walk(loop)
        if isinstance(node, (ast.Assign, ast.AugAssign))
        for name in assigned_in(node)
        if isinstance(node, ast.AugAssign) or name in read_in(node)
    }


def for_loop(frame: Frame, node: ast.For) -> None:
    sequence = sequence_of(frame, node.iter, assigned_in(node))
    if isinstance(sequence, Stream):
        _over_stream(frame, node, sequence)
        return
    name, is_own = _counter_name(frame, node, sequence)
    counting = _Counting(frame, sequence, name)
    is_whole = not _has_jumps(node.body, (ast.Break, ast.Continue, ast.Return))

    def begin(scope: Scope) -> _Start:
        if is_own and isinstance(node.target, ast.Name):
            frame.environment[node.target.id] = counting.value
        else:
            statements.assign(frame, node.target, counting.sequence.at(counting.value))
        return _Start(counting.opening(), runs_out_at_head=True)

    _run(frame, node, lambda: counting.scope(is_whole), begin)
    if sequence.is_dealt:
        frame.parts |= _built_up(node)
