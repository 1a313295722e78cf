"""Checks of values that are known only while the kernel runs.

An assertion takes no cycle, but no load may pass it, and that would stall a loop. So inside `for`
loops a value is only folded into the worst so far, which is asserted once they have ended.
"""

from dataclasses import dataclass

from .code import Line, for_assembly
from .frame import Frame, Scope
from .scalars import INT, Scalar, call


@dataclass(frozen=True)
class Rule:
    """A comparison with a limit, as unsigned numbers."""

    relation: str  # of `assert`
    watcher: str  # which keeps the worst
    best: str


_BELOW = Rule("ltu", "py_watch_most", "0")
_ABOVE = Rule("gtu", "py_watch_least", "-1")


def _loop_for(frame: Frame, limit: Scalar) -> tuple[Scope, str] | None:
    """The outermost of the nearest `for` loops before which the limit is known, and its C there."""
    found = None
    for scope in reversed(frame.scopes):
        if scope.is_loop:
            if scope.names is None:
                break
            code = (
                limit.code
                if limit.is_stable
                else limit.polynomial and limit.polynomial.code(scope.names)
            )
            found = (scope, code) if code else found
    return found


def _guarded(frame: Frame, value: Scalar, rule: Rule, limit: Scalar, message: str) -> Scalar:
    message = f'"{for_assembly(message)}"'
    found = None if value.is_stable and value.low == value.high else _loop_for(frame, limit)
    if found is None:
        return call(INT, "py_check", value.bare, rule.relation, limit, message)
    scope, bound = found
    key = (frame.line, rule, bound, message)
    if key not in scope.watched:
        name = scope.watched[key] = frame.temporary("worst")
        scope.before.append(Line(f"unsigned {name} = {rule.best};", frame.line))
        if not limit.is_stable:
            kept = frame.temporary("limit")
            scope.before.append(Line(f"int {kept} = {bound};", frame.line))
            bound = kept
        if rule is _BELOW and limit.low < 1:
            bound = f"py_max({bound}, 1)"  # the loop may never have got here
        scope.after.append(
            Line(f"py_check({name}, {rule.relation}, {bound}, {message});", frame.line)
        )
    return call(INT, rule.watcher, f"&{scope.watched[key]}", value.bare)


def below(frame: Frame, value: Scalar, limit: Scalar, message: str) -> Scalar:
    """The value, which traps unless it is from 0 to limit - 1."""
    return _guarded(frame, value, _BELOW, limit, message)


def not_zero(frame: Frame, value: Scalar, message: str) -> Scalar:
    return _guarded(frame, value, _ABOVE, Scalar(INT, "0", is_stable=True), message)
