"""Expressions. Each becomes a C expression, after any statements that it needs first."""

import ast
import contextlib
import functools
import inspect
import typing
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..elements import Fixed
from ..errors import Error
from . import arithmetic, arrays, calls, library, printing, values, variables
from .arithmetic import SIGNS
from .arrays import Element, Index, Slice
from .attributes import Method, attribute, lifted
from .code import Block
from .conditions import Knowledge, Test, of_comparison
from .frame import Frame, Scope, after
from .scalars import (
    BOOL,
    BOTH,
    CHOICE,
    EITHER,
    RELATION,
    Scalar,
    common_type,
    constant,
    convert,
    joined_type,
    ranged,
    truth,
    unknown,
)
from .text import Refusal
from .values import Array, Group, Host, Value, number

_Result = TypeVar("_Result")

_NAMES: dict[type[ast.AST], str] = {
    ast.ListComp: "a list comprehension", ast.SetComp: "a set comprehension",
    ast.DictComp: "a dict comprehension", ast.GeneratorExp: "a generator expression",
    ast.Lambda: "`lambda`", ast.Dict: "a dict", ast.Set: "a set", ast.Await: "`await`",
    ast.Yield: "`yield`", ast.YieldFrom: "`yield from`", ast.NamedExpr: "`:=`",
    ast.Starred: "unpacking with `*`", ast.Try: "`try`", ast.ClassDef: "a class",
    ast.FunctionDef: "a function inside a function", ast.Import: "`import`",
    ast.ImportFrom: "`import`", ast.Delete: "`del`", ast.Attribute: "assigning to an attribute",
}  # fmt: skip


def unsupported(node: ast.AST) -> Refusal:
    what = _NAMES.get(type(node)) or f"`{type(node).__name__.lower()}`"
    return Refusal(f"{what} cannot be compiled for the device")


@contextlib.contextmanager
def blaming(frame: Frame, node: ast.stmt | ast.expr | ast.arg) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise frame.text.error(node, refusal) from None


def label_of(node: ast.expr) -> str:
    """The name that an array goes by in messages."""
    while isinstance(node, (ast.Subscript, ast.Attribute, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else "table"


def in_order(frame: Frame, nodes: Sequence[ast.expr]) -> list[Value]:
    """From left to right: a call that changes memory comes after what is read before it."""
    done: list[Value] = []
    for node in nodes:
        mark, effects = len(frame.block), frame.effects
        value = evaluate(frame, node)
        if frame.effects != effects:
            later, frame.block[mark:] = frame.block[mark:], []
            done = [frame.frozen(each) for each in done]
            frame.block += later
        done.append(value)
    return done


def _given(frame: Frame, knowledge: Knowledge, run: Callable[[], _Result]) -> tuple[Block, _Result]:
    """Translates what runs only if a test has come out one way."""
    outer, frame.environment = frame.environment, knowledge.applied_to(frame.environment)
    with frame.inside(Scope(list(knowledge.facts))) as block:
        result = run()
    frame.environment = outer
    return block, result


def _chain(frame: Frame, is_and: bool, parts: Sequence[Callable[[], Test]]) -> Test:
    """Tests that stop at the first to decide the matter."""
    first = parts[0]()
    if first.value.constant is not None and len(parts) > 1:
        return _chain(frame, is_and, parts[1:]) if first.value.constant == is_and else first
    if len(parts) == 1:
        return first
    going_on = first.if_true if is_and else first.if_false
    effects = frame.effects
    block, rest = _given(frame, going_on, lambda: _chain(frame, is_and, parts[1:]))
    level = BOTH if is_and else EITHER
    left, right = first.value.at(BOTH), after(block, rest.value).at(level)
    value = unknown(BOOL, f"{left} {'&&' if is_and else '||'} {right}", level)
    value = frame.copied(value) if frame.effects != effects else value
    if is_and:
        return Test(value, if_true=going_on + rest.if_true)
    return Test(value, if_false=going_on + rest.if_false)


def _of_hosts(a: Value, operator: ast.cmpop, b: Value) -> Scalar:
    if not isinstance(operator, (ast.Is, ast.IsNot, ast.Eq, ast.NotEq)):
        number(a), number(b)
    if not isinstance(a, Host) and not isinstance(b, Host):
        raise Refusal(f"{values.described(a)} cannot be compared with {values.described(b)} so")
    is_same = isinstance(a, Host) and isinstance(b, Host) and bool(a.object == b.object)
    return constant(is_same == isinstance(operator, (ast.Is, ast.Eq)))


def _membership(frame: Frame, a: Value, b: Value) -> Test:
    if not isinstance(b, Group) or not b.items:
        raise Refusal(f"`in` takes a tuple, not {values.described(b)}")
    left = frame.simple(number(a))
    tests = [Test(arithmetic.compared(left, "==", number(item))) for item in b.items]
    return _chain(frame, False, [functools.partial(lambda each: each, each) for each in tests])


def _negated(test: Test) -> Test:
    return Test(arithmetic.denied(test.value), test.if_false, test.if_true)


def _comparison(frame: Frame, node: ast.Compare) -> Test:
    nodes, operands = (
        [node.left, *node.comparators],
        in_order(frame, [node.left, node.comparators[0]]),
    )

    def link(place: int) -> Test:
        if place:
            operands.append(evaluate(frame, nodes[place + 1]))
        a, operator, b = operands[place], node.ops[place], operands[place + 1]
        if place + 1 < len(node.ops):
            b = operands[place + 1] = frame.simple(number(b))
        if isinstance(operator, (ast.In, ast.NotIn)):
            found = _membership(frame, a, b)
            return found if isinstance(operator, ast.In) else _negated(found)
        if type(operator) not in SIGNS or isinstance(a, Host) or isinstance(b, Host):
            return Test(_of_hosts(a, operator, b))
        sign, left, right = SIGNS[type(operator)], number(a), number(b)
        result = arithmetic.compared(left, sign, right)
        return of_comparison(result, (nodes[place], left), sign, (nodes[place + 1], right))

    return _chain(frame, True, [functools.partial(link, place) for place in range(len(node.ops))])


def test(frame: Frame, node: ast.expr) -> Test:
    """An expression of which only the truth matters."""
    with blaming(frame, node):
        match node:
            case ast.Compare():
                return _comparison(frame, node)
            case ast.BoolOp(operator, operands):
                parts = [functools.partial(test, frame, each) for each in operands]
                return _chain(frame, isinstance(operator, ast.And), parts)
            case ast.UnaryOp(ast.Not(), operand):
                return _negated(test(frame, operand))
        value = evaluate(frame, node)
        if isinstance(value, Host):
            return Test(constant(bool(value.object)))
        return of_comparison(
            truth(number(value)), (node, number(value)), "!=", (ast.Constant(0), constant(0))
        )


def _choice(
    frame: Frame, decided: Test, yes: Callable[[], Value], no: Callable[[], Value]
) -> Value:
    if decided.value.constant is not None:
        return yes() if decided.value.constant else no()
    effects = frame.effects
    sides = [_given(frame, decided.if_true, yes), _given(frame, decided.if_false, no)]
    if not all(isinstance(value, Scalar) for _, value in sides):
        raise Refusal("this form of `if` chooses between numbers; use the statement")
    numbers = [number(value) for _, value in sides]
    type_ = joined_type(*numbers)
    a, b = (after(block, convert(value, type_)) for (block, _), value in zip(sides, numbers))
    result = unknown(
        type_, f"{decided.value.at(EITHER)} ? {a.at(RELATION)} : {b.at(CHOICE)}", CHOICE
    )
    result = ranged(result, min(a.low, b.low), max(a.high, b.high))
    return frame.copied(result) if frame.effects != effects else result


def _either(frame: Frame, is_and: bool, nodes: Sequence[ast.expr]) -> Value:
    """`and` and `or` as values, which give one of their operands."""
    first = number(evaluate(frame, nodes[0]))
    if len(nodes) == 1:
        return first
    first = frame.simple(first)
    sides = (lambda: _either(frame, is_and, nodes[1:]), lambda: first)
    return _choice(frame, Test(truth(first)), *(sides if is_and else sides[::-1]))


def _is_test(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(_is_test, node.values))
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)


def _is_negated(node: ast.expr) -> bool:
    """Such as -k or -k - 1."""
    while isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Sub)):
        node = node.left
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)


def _parts(frame: Frame, node: ast.expr, rank: int) -> list[Index | Slice]:
    parts: list[Index | Slice] = []
    nodes = node.elts if isinstance(node, ast.Tuple) else [node]
    for each in nodes:
        if isinstance(each, ast.Slice):
            start, stop = (
                Index(values.integer(evaluate(frame, end)), _is_negated(end)) if end else None
                for end in (each.lower, each.upper)
            )
            step = values.known_integer(evaluate(frame, each.step), "a step") if each.step else 1
            if not step:
                raise Refusal("a step cannot be 0")
            parts.append(Slice(start, stop, step))
        elif isinstance(each, ast.Constant) and each.value is Ellipsis:
            parts += [Slice()] * (rank - len(nodes) + 1)
        else:
            with blaming(frame, each):
                found = values.items_of(evaluate(frame, each))
                parts += [Index(values.integer(item), _is_negated(each)) for item in found]
    return parts


def place_of(frame: Frame, node: ast.Subscript, array: Array) -> Element | Array:
    parts = _parts(frame, node.slice, len(array.shape))
    written = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    for each, size in zip(written if len(written) == len(parts) else (), array.shape):
        literal = each.value if isinstance(each, ast.Constant) else None
        if isinstance(literal, int) and size.constant is not None and literal >= size.constant:
            raise Refusal(f"index {literal} is out of range for an axis of {size.constant}")
    return arrays.select(frame, array, parts, label_of(node))


def _as_host(value: Value) -> object:
    if isinstance(value, Group):
        return tuple(map(_as_host, value.items))
    found = value.object if isinstance(value, Host) else number(value).constant
    if found is None:
        raise Refusal("only arrays and tuples take an index that is not a constant")
    return found


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    container = evaluate(frame, node.value)
    if isinstance(container, Array):
        place = place_of(frame, node, container)
        return place.read() if isinstance(place, Element) else place
    if not isinstance(container, (Group, Host)):
        raise Refusal(f"{values.described(container)} cannot be indexed")
    if isinstance(node.slice, ast.Slice):
        ends = (node.slice.lower, node.slice.upper, node.slice.step)
        key: Any = slice(*(each and _as_host(evaluate(frame, each)) for each in ends))
    else:
        index = evaluate(frame, node.slice)
        if isinstance(container, Group) and isinstance(index, Scalar) and index.constant is None:
            frame.node = node
            table = library.as_table(frame, container, label_of(node))
            part = Index(index, _is_negated(node.slice))
            place = arrays.select(frame, table, [part], label_of(node))
            return place.read() if isinstance(place, Element) else place
        key = _as_host(index)
    try:
        if isinstance(container, Host):
            return lifted(frame, container.object[key], label_of(node))
        found = container.items[key]
        return Group(found) if isinstance(found, tuple) else typing.cast(Value, found)
    except (LookupError, TypeError, Error) as mistake:
        raise Refusal(f"{values.described(container)} has no [{key!r}]: {mistake}") from None


def _refuse_call(function: object, name: str) -> Refusal:
    if function in (range, enumerate, zip, reversed) or name.endswith("pe_range"):
        return Refusal(f"`{name}` can be compiled only as what a `for` runs over")
    if name.endswith(".region"):
        return Refusal(f"`{name}` can be compiled only in a `with`")
    is_own = inspect.isfunction(function) and not function.__module__.startswith(("numpy", "epu"))
    hint = "; mark it @epu.kernel" if is_own else ""
    return Refusal(f"`{name}` cannot be called on the device{hint}")


def _call(frame: Frame, node: ast.Call) -> Value:
    callee, name = evaluate(frame, node.func), ast.unparse(node.func)
    if not isinstance(callee, Host):
        raise Refusal(f"{values.described(callee)} cannot be called")
    function, handler = callee.object, calls.handler_of(callee.object)
    is_type = isinstance(function, (Fixed, np.dtype)) or (
        isinstance(function, type) and issubclass(function, np.generic)
    )
    if not (handler or is_type or isinstance(function, Method) or frame.unit.can_call(function)):
        raise _refuse_call(function, name)
    if any(each.arg is None for each in node.keywords):
        raise Refusal("unpacking with `**` cannot be compiled for the device")
    operands = [*node.args, *(each.value for each in node.keywords)]
    if function is np.array and operands:
        operands[0] = as_tuple(operands[0])
    given = in_order(frame, operands)
    placed, named = given[: len(node.args)], given[len(node.args) :]
    by_name = {each.arg or "": value for each, value in zip(node.keywords, named)}
    frame.node = node
    if isinstance(function, Method):
        return calls.apply(frame, function.handler, name, [function.receiver, *placed], by_name)
    if is_type:
        handler = functools.partial(library.converted, storage=values.storage_of(function))
    if handler:
        return calls.apply(frame, handler, name, placed, by_name)
    return frame.unit.call(frame, function, node, placed, by_name)


def as_tuple(node: ast.expr) -> ast.expr:
    """A list display where it is only read, and so need not be an array."""
    if not isinstance(node, (ast.List, ast.Tuple)):
        return node
    return ast.copy_location(ast.Tuple([as_tuple(each) for each in node.elts], ast.Load()), node)


def _list(frame: Frame, node: ast.expr, display: ast.List, times: ast.expr | None) -> Array:
    items = values.items_of(evaluate(frame, as_tuple(display)))
    count = values.known_integer(evaluate(frame, times), "the length of a list") if times else 1
    frame.node = node
    if len(items) == 1 and isinstance(items[0], Scalar):
        made = library.full(frame, constant(count), items[0])
    else:
        made = library.local_array(frame, Group(items * min(count, 1 << 16)))
    return replace(made, is_list=True)


def _text(frame: Frame, node: ast.JoinedStr) -> Host:
    result = printing.literal("")
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            pieces = getattr(part.format_spec, "values", ())
            specification = "".join(str(getattr(each, "value", "?")) for each in pieces)
            result += printing.formatted(frame.frozen(evaluate(frame, part.value)), specification)
        else:
            result += printing.formatted(evaluate(frame, part))
    return Host(result)


def _unary(frame: Frame, operator: ast.unaryop, operand: Scalar) -> Scalar:
    if isinstance(operator, ast.UAdd):
        return operand if operand.type != BOOL else convert(operand, common_type(operand))
    return (arithmetic.negative if isinstance(operator, ast.USub) else arithmetic.inverted)(operand)


def _translate(frame: Frame, node: ast.expr) -> Value:
    if _is_test(node):
        return test(frame, node).value
    match node:
        case ast.Constant(found) if not isinstance(found, complex):
            return lifted(frame, found, "table")
        case ast.Constant():
            raise Refusal("complex numbers cannot be compiled for the device")
        case ast.Name(name) if name in frame.own_variables:
            return variables.read(frame, name)
        case ast.Name(name):
            return lifted(frame, frame.text.look_up(name), name)
        case ast.Attribute(owner, name):
            return attribute(frame, evaluate(frame, owner), name)
        case ast.Subscript():
            return _subscript(frame, node)
        case ast.Call():
            return _call(frame, node)
        case ast.BinOp(ast.List() as display, ast.Mult(), times):
            return _list(frame, node, display, times)
        case ast.BinOp(left, operator, right):
            a, b = in_order(frame, [left, right])
            return arithmetic.binary(frame, number(a), SIGNS[type(operator)], number(b))
        case ast.UnaryOp(operator, operand):
            return _unary(frame, operator, number(evaluate(frame, operand)))
        case ast.BoolOp(operator, operands):
            return _either(frame, isinstance(operator, ast.And), operands)
        case ast.IfExp(condition, yes, no):
            decided = test(frame, condition)
            return _choice(
                frame, decided, lambda: evaluate(frame, yes), lambda: evaluate(frame, no)
            )
        case ast.Tuple(items):
            return Group(tuple(in_order(frame, items)))
        case ast.List():
            return _list(frame, node, node, None)
        case ast.JoinedStr():
            return _text(frame, node)
    raise unsupported(node)


def evaluate(frame: Frame, node: ast.expr) -> Value:
    with blaming(frame, node):
        return _translate(frame, node)
