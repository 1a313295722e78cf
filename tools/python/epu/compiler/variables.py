"""Python's names as C's variables.

A name may hold an int here and a float there, so it has a C variable for each type. Where paths
meet, each converts to the type that holds them all. A stable value, such as a constant, is used as
it is until it meets another; only then is its assignment `claimed` for a variable of the right type.

A variable is written as a mark until the function is done. The one that is used most then gets the
Python name itself, which is what the debugger shows.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from . import values
from .code import Line
from .frame import Edge, Environment, Frame
from .scalars import ATOM, Scalar, Type, convert, joined_type, pointer, ranged, unknown, with_symbol
from .text import Refusal
from .values import Unusable, Value

MARK = re.compile(r"__variable_\d+")


def variable(frame: Frame, name: str, type_: Type) -> str:
    return frame.variables.setdefault((name, type_), f"__variable_{len(frame.variables)}")


def _assignment(frame: Frame, name: str, value: Scalar, type_: Type) -> str:
    return f"{variable(frame, name, type_)} = {convert(value, type_).bare};"


def _stored(frame: Frame, name: str, value: Scalar, is_shown: bool) -> Scalar:
    if value.is_stable:
        is_idle = not is_shown or value.code == name or value.low > value.type.high
        line = frame.emit("" if is_idle else _assignment(frame, name, value, value.type))
        return replace(with_symbol(value), home=line)
    code = variable(frame, name, value.type)
    if value.code != code:
        frame.emit(f"{code} = {value.bare};")
    return with_symbol(replace(value, code=code, precedence=ATOM, unsigned=None))


def assign(frame: Frame, name: str, value: Value) -> None:
    labelled = zip(values.leaf_labels(value), values.leaves(value))
    is_number = isinstance(value, Scalar)
    stored = [_stored(frame, _leaf_name(name, label), leaf, is_number) for label, leaf in labelled]
    frame.environment[name] = values.rebuilt(value, iter(stored))


def _leaf_name(name: str, label: str) -> str:
    return f"{name} {label}" if label else name  # the space keeps it apart from every Python name


def read(frame: Frame, name: str) -> Value:
    value = frame.environment.get(name)
    if value is None:
        raise Refusal(f"`{name}` has no value yet; give it one before the loop or branch")
    if isinstance(value, Unusable):
        raise Refusal(f"`{name}` {value.reason}")
    return value


def forget_views(frame: Frame, owner: str) -> None:
    """A local array that is made again takes the place of the one before."""
    for name, value in frame.environment.items():
        if any(owner in each.owners for each in values.arrays_in(value)):
            frame.environment[name] = Unusable(
                f"is the array of an earlier turn, whose memory line {frame.line} has used again; "
                "make both arrays before the loop"
            )


def _is_same(a: Scalar, b: Scalar) -> bool:
    """Whether they differ at most in what is known of their range."""
    is_same_constant = repr(a.constant) == repr(b.constant)  # 0 is not 0.0, nor that -0.0
    return (a.type, a.code, a.polynomial) == (b.type, b.code, b.polynomial) and is_same_constant


def _common_leaf(frame: Frame, name: str, leaves: Sequence[Scalar], widens: bool) -> Scalar:
    first = leaves[0]
    low, high = min(each.low for each in leaves), max(each.high for each in leaves)
    if widens:  # in big steps, so that a loop settles in a few rounds
        types = [each.type for each in leaves]
        low = first.low if low >= first.low else 0 if low >= 0 else min(each.low for each in types)
        high = first.high if high <= first.high else max(each.high for each in types)
    if all(_is_same(first, each) for each in leaves):
        home = first.home if all(each.home is first.home for each in leaves) else None
        return replace(first, low=low, high=high, home=home)
    if first.type.kind == "pointer":
        target = max((each.type.c for each in leaves), key=len)  # const, if any is
        type_ = pointer(target.removesuffix(" *"))
    else:
        type_ = joined_type(*leaves)
    common = unknown(type_, variable(frame, name, type_))
    return with_symbol(ranged(common, low, high))


def _common_value(frame: Frame, name: str, held: Sequence[Value], widens: bool) -> Value:
    first = held[0]
    for other in held:
        if isinstance(other, Unusable):
            return other
        if values.form(other) != values.form(first):
            return Unusable(f"may be {values.described(first)} or {values.described(other)} here")
        first = values.blended(first, other)
    columns = zip(values.leaf_labels(first), zip(*map(values.leaves, held)))
    try:
        leaves = [_common_leaf(frame, _leaf_name(name, at), each, widens) for at, each in columns]
    except Refusal as refusal:
        return Unusable(f"has no one type here: {refusal}")
    return values.rebuilt(first, iter(leaves))


def common(
    frame: Frame, environments: Sequence[Environment], live: Iterable[str], widens: bool = False
) -> Environment:
    """What is true of each live name on all the paths that give it a value."""
    held = {name: [each[name] for each in environments if name in each] for name in sorted(live)}
    return {name: _common_value(frame, name, each, widens) for name, each in held.items() if each}


def _outline(value: Value) -> object:
    leaves = [
        (each.type, each.code, each.low, each.high, each.home) for each in values.leaves(value)
    ]
    arrays = [(each.place, each.is_read_only, each.owners) for each in values.arrays_in(value)]
    return isinstance(value, Unusable) or (leaves, arrays)


def widened(frame: Frame, head: Environment, ends: list[Edge], live: Iterable[str]) -> Environment:
    """`head` itself if it covers the ends of the loop's turns, or else one that does."""
    wider = common(frame, [head, *(edge.environment for edge in ends)], live, widens=True)
    has_settled = head.keys() == wider.keys() and all(
        _outline(head[name]) == _outline(wider[name]) for name in head
    )
    return head if has_settled else wider


def _move(frame: Frame, edge: Edge, name: str, have: Scalar, want: Scalar) -> None:
    if want.is_stable or have.code == want.code:
        return
    if want.type.kind == "pointer":
        text = f"{want.code} = {have.code};"
    else:
        text = _assignment(frame, name, have, want.type)
    if have.home and (not have.home.is_claimed or have.home.text == text):
        have.home.text, have.home.is_claimed = text, True
    else:
        edge.block.append(Line(text, edge.line))


def arrive(frame: Frame, edges: Iterable[Edge], environment: Environment) -> None:
    """Has each path put its values where the environment has them."""
    for edge in edges:
        for name, want in environment.items():
            have = edge.environment.get(name)
            if have is not None and not isinstance(want, Unusable):
                columns = zip(values.leaf_labels(want), values.leaves(have), values.leaves(want))
                for label, old, new in columns:
                    _move(frame, edge, _leaf_name(name, label), old, new)


def meet(frame: Frame, edges: Sequence[Edge], live: Iterable[str]) -> None:
    """Goes on from where the paths meet."""
    frame.is_reachable = bool(edges)
    frame.environment = common(frame, [edge.environment for edge in edges], live)
    arrive(frame, edges, frame.environment)


def changing(value: Value) -> Value:
    """For a name that a loop assigns to: at the head it is no longer the value from before."""
    leaves = (
        each if each.is_stable else with_symbol(replace(each, polynomial=None))
        for each in values.leaves(value)
    )
    return values.rebuilt(value, leaves)
