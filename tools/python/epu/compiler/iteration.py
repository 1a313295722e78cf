"""What a `for` runs over: a counter, and the item for each of its values."""

import ast
import builtins
from collections.abc import Callable
from dataclasses import dataclass, replace

from .. import language
from . import arithmetic, arrays, library, values
from .arithmetic import plain
from .expressions import as_tuple, blaming, evaluate, in_order, label_of
from .frame import Frame
from .scalars import INT, Scalar, common_type, constant, convert, ranged, with_symbol
from .text import Refusal
from .values import Array, Group, Host, Stream, Value


@dataclass(frozen=True)
class Sequence:
    """As range(start, stop, step). Without `item`, its items are the counter's values."""

    start: Scalar
    stop: Scalar
    step: Scalar
    item: Callable[[Scalar], Value] | None = None
    is_dealt: bool = False  # to the PEs

    def at(self, counter: Scalar) -> Value:
        return self.item(counter) if self.item else counter


def _held(frame: Frame, value: Value, changed: frozenset[str]) -> Value:
    """As it is before the loop, whatever the body assigns to."""
    at_risk = {mark for (name, _), mark in frame.variables.items() if name.split()[0] in changed}
    leaves = (
        each
        if each.is_stable or (each.code.isidentifier() and each.code not in at_risk)
        else frame.copied(each, "end" if each.type.is_whole else "items")
        for each in values.leaves(value)
    )
    return values.rebuilt(value, map(with_symbol, leaves))


def _range(frame: Frame, given: list[Value], is_dealt: bool, changed: frozenset[str]) -> Sequence:
    if not 1 <= len(given) <= 3:
        raise Refusal(f"a range takes 1 to 3 integers, not {len(given)}")
    parts = [values.integer(each) for each in given]
    start, stop, step = [*([constant(0)] if len(parts) == 1 else []), *parts, constant(1)][:3]
    type_ = INT if is_dealt else common_type(start, stop, step, is_exact=True)
    start, stop, step = (
        values.number(_held(frame, each if each.type == type_ else convert(each, type_), changed))
        for each in (start, stop, step)
    )
    if step.low <= 0 <= step.high:
        frame.emit(f'epu_assert({step.code} != 0, "the step of a range is 0");')
    sequence = Sequence(start, stop, step)
    if not is_dealt:
        return sequence
    is_plain = start.constant == 0 and step.constant == 1
    return replace(sequence if is_plain else from_zero(frame, sequence), is_dealt=True)


def from_zero(frame: Frame, sequence: Sequence) -> Sequence:
    """The same items, with a counter that goes 0, 1, 2..."""
    start, stop, step = sequence.start, sequence.stop, sequence.step
    if start.constant == 0 and step.constant == 1:
        return replace(sequence, item=sequence.item or (lambda counter: counter))
    if start.type != INT:
        raise Refusal("this range must be of 32-bit integers")
    count = plain(stop, "-", start)
    if step.constant != 1:
        downwards = arithmetic.binary(frame, arithmetic.negative(count), "//", step)
        count = arithmetic.negative(downwards)
    count = with_symbol(count if count.is_stable else frame.copied(count, "count"))

    def item(counter: Scalar) -> Scalar:
        value = plain(start, "+", plain(counter, "*", step))
        low, high = (start.low, stop.high - 1) if step.low > 0 else (stop.low + 1, start.high)
        is_one_way = step.low > 0 or step.high < 0
        return ranged(value, low, high) if is_one_way and low < high else value

    return Sequence(constant(0), count, constant(1), item)


def _counted(frame: Frame, node: ast.expr, changed: frozenset[str]) -> Sequence:
    found = sequence_of(frame, node, changed)
    if isinstance(found, Stream):
        raise Refusal("a stream is looped over by itself; call `.read()` on any others")
    return from_zero(frame, found)


def _zip(frame: Frame, nodes: list[ast.expr], changed: frozenset[str]) -> Sequence:
    parts = [_counted(frame, each, changed) for each in nodes]
    count = parts[0].stop
    for part in parts[1:]:
        is_same = arrays.is_equal(count, part.stop)
        count = count if is_same else frame.copied(arithmetic.extreme("min", count, part.stop))
    return Sequence(
        constant(0),
        count,
        constant(1),
        lambda counter: Group(tuple(part.at(counter) for part in parts)),
        any(part.is_dealt for part in parts),
    )


def _enumerate(frame: Frame, nodes: list[ast.expr], changed: frozenset[str]) -> Sequence:
    inner = _counted(frame, nodes[0], changed)
    first = (
        values.int32(_held(frame, evaluate(frame, nodes[1]), changed)) if nodes[1:] else constant(0)
    )
    return replace(inner, item=lambda at: Group((plain(first, "+", at), inner.at(at))))


def _reversed(frame: Frame, node: ast.expr, changed: frozenset[str]) -> Sequence:
    inner = _counted(frame, node, changed)

    def item(counter: Scalar) -> Value:
        mirrored = plain(plain(inner.stop, "-", constant(1)), "-", counter)
        return inner.at(ranged(mirrored, 0, max(counter.high, 1)))

    return replace(inner, item=item)


def _of_call(frame: Frame, node: ast.Call, changed: frozenset[str]) -> Sequence | None:
    if not isinstance(node.func, (ast.Name, ast.Attribute)) or _is_method_call(node.func):
        return None
    callee = evaluate(frame, node.func)
    function = callee.object if isinstance(callee, Host) else None
    nodes = [*node.args, *(each.value for each in node.keywords if each.arg == "start")]
    if function is builtins.enumerate and 1 <= len(nodes) <= 2:
        return _enumerate(frame, nodes, changed)
    if not any(function is each for each in (range, language.pe_range, zip, reversed)):
        return None
    if node.keywords or not nodes or (function is reversed and len(nodes) > 1):
        raise Refusal(f"`{ast.unparse(node.func)}` cannot be compiled with these arguments")
    if function is zip:
        return _zip(frame, nodes, changed)
    if function is reversed:
        return _reversed(frame, nodes[0], changed)
    return _range(frame, in_order(frame, nodes), function is language.pe_range, changed)


def _is_method_call(node: ast.expr) -> bool:
    """Then evaluating it twice could matter."""
    return any(isinstance(each, (ast.Call, ast.Subscript)) for each in ast.walk(node))


def sequence_of(frame: Frame, node: ast.expr, changed: frozenset[str]) -> Sequence | Stream:
    """`changed` are the names that the loop assigns to."""
    with blaming(frame, node):
        if isinstance(node, ast.Call) and (found := _of_call(frame, node, changed)):
            return found
        value = evaluate(frame, as_tuple(node))
        if isinstance(value, Host) and isinstance(value.object, range):
            ends = (value.object.start, value.object.stop, value.object.step)
            return _range(frame, [constant(each) for each in ends], False, changed)
        frame.node = node
        value = (
            library.as_table(frame, value, label_of(node)) if isinstance(value, Group) else value
        )
        held = _held(frame, value, changed)
        if isinstance(held, Stream) and held.is_input:
            return held
        if not isinstance(held, Array):
            raise Refusal(f"a loop cannot run over {values.described(value)}")
        return Sequence(constant(0), held.shape[0], constant(1), lambda at: arrays.item(held, at))
