"""Statements other than loops."""

import ast
from collections.abc import Sequence

from .. import language
from . import arithmetic, arrays, library, loops, races, values, variables
from .arrays import Element
from .code import Line, for_assembly
from .conditions import Knowledge
from .expressions import blaming, evaluate, label_of, place_of, test, unsupported
from .frame import Edge, Frame, Scope
from .liveness import assigned_in, read_in
from .scalars import Scalar, constant
from .text import Refusal
from .values import NONE, Array, Group, Host, Value, number


def _unpacked(frame: Frame, value: Value, count: int) -> Sequence[Value]:
    if isinstance(value, Array):
        arrays.require_equal(frame, value.shape[0], constant(count), "the counts to unpack differ")
        return [frame.frozen(arrays.item(value, constant(place))) for place in range(count)]
    if not isinstance(value, Group) or len(value.items) != count:
        raise Refusal(f"{values.described(value)} cannot be unpacked into {count} names")
    return value.items


def _target(frame: Frame, node: ast.Subscript) -> Element | Array:
    container = evaluate(frame, node.value)
    if not isinstance(container, Array):
        raise Refusal(f"an item of {values.described(container)} cannot be assigned to")
    if container.is_read_only:
        raise Refusal(f"`{label_of(node)}` is an epu.In or a constant, so it cannot be written")
    return place_of(frame, node, container)


def _store(frame: Frame, place: Element | Array, value: Value) -> None:
    if isinstance(place, Element):
        place.write(frame, number(value))
    elif isinstance(value, Group) and len(place.shape) == 1:
        count = constant(len(value.items))
        arrays.require_equal(frame, place.shape[0], count, "the lengths differ")
        for at, item in enumerate(values.items_of(frame.frozen(value))):
            Element(place, (constant(at),)).write(frame, number(item))
    elif isinstance(value, Array):
        raise Refusal("an array cannot be copied by assignment; loop over it, or use DMA or a tile")
    else:
        arrays.fill(frame, place, number(value))


def assign(frame: Frame, target: ast.expr, value: Value, source: ast.expr | None = None) -> None:
    with blaming(frame, target):
        match target:
            case ast.Name(name):
                if name in frame.declared_types and isinstance(value, Scalar):
                    value = library.converted(frame, value, frame.declared_types[name])
                variables.assign(frame, name, value)
                frame.parts.discard(name)
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    if isinstance(part, ast.Starred):
                        raise unsupported(part)
                for part, item in zip(parts, _unpacked(frame, value, len(parts))):
                    assign(frame, part, item)
            case ast.Subscript():
                place = _target(frame, target)
                if source and isinstance(place, Element):
                    races.check_store(frame, place, source)
                _store(frame, place, value)
            case _:
                raise unsupported(target)


def _has_call(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))


def _assignment(frame: Frame, targets: list[ast.expr], source: ast.expr) -> None:
    first = targets[0]
    for target, part in zip(getattr(first, "elts", [first]), getattr(source, "elts", [source])):
        if isinstance(target, ast.Name):
            frame.labels[source if target is first else part] = target.id
    value = evaluate(frame, source)
    is_in_steps = len(targets) > 1 or len(values.leaves(value)) > 1
    writes_memory = any(
        isinstance(each, ast.Subscript) for part in targets for each in ast.walk(part)
    )
    may_change = writes_memory or assigned_in(*targets) & read_in(source) or len(targets) > 1
    if (is_in_steps and may_change) or _has_call(first):
        value = frame.frozen(value)
    for target in targets:
        assign(frame, target, value, source)


def _update(frame: Frame, node: ast.AugAssign) -> None:
    sign = arithmetic.SIGNS[type(node.op)]
    if isinstance(node.target, ast.Name):
        old, change = number(variables.read(frame, node.target.id)), evaluate(frame, node.value)
        assign(frame, node.target, arithmetic.binary(frame, old, sign, number(change)))
        return
    if not isinstance(node.target, ast.Subscript):
        raise unsupported(node.target)
    place = _target(frame, node.target)
    if not isinstance(place, Element):
        raise Refusal("a whole array cannot be updated at once; loop over its elements")
    races.check_store(frame, place, node.value)
    races.check_update(frame, place, node)
    place = Element(place.array, tuple(map(frame.simple, place.positions)))
    old = frame.copied(place.read()) if _has_call(node.value) else place.read()
    place.write(frame, arithmetic.binary(frame, old, sign, number(evaluate(frame, node.value))))


def _declaration(frame: Frame, node: ast.AnnAssign) -> None:
    if isinstance(node.target, ast.Name):
        declared = evaluate(frame, node.annotation)
        frame.declared_types[node.target.id] = library.storage_named(declared)
    if node.value:
        _assignment(frame, [node.target], node.value)


def _branch(frame: Frame, node: ast.If) -> None:
    decided = test(frame, node.test)
    if decided.value.constant is not None:
        with frame.inside(Scope()) as taken:  # in another turn of a loop it may be the other
            block(frame, node.body if decided.value.constant else node.orelse)
        frame.block.append(taken)
        return
    before, edges = frame.environment, list[Edge]()

    def side(body: list[ast.stmt], knowledge: Knowledge) -> None:
        frame.environment, frame.is_reachable = knowledge.applied_to(before), True
        frame.line = node.lineno
        with frame.inside(Scope(list(knowledge.facts))) as inner:
            block(frame, body)
            edges.extend(frame.leave())
        frame.block.append(inner)

    frame.emit(f"if ({decided.value.code}) {{")
    side(node.body, decided.if_true)
    frame.emit("} else {", makes_code=False)
    side(node.orelse, decided.if_false)
    frame.emit("}", makes_code=False)
    variables.meet(frame, edges, frame.liveness.after[node])


def _close_regions(frame: Frame, scopes: Sequence[Scope]) -> None:
    for scope in reversed(scopes):
        if scope.region:
            frame.emit(f'region_end("{scope.region}");')


def _jump(frame: Frame, is_break: bool) -> None:
    depth = max(at for at, scope in enumerate(frame.scopes) if scope.is_loop)
    loop = frame.scopes[depth]
    _close_regions(frame, frame.scopes[depth:])
    (loop.breaks if is_break else loop.continues).extend(frame.leave())
    line = frame.emit("break;" if is_break else "continue;")
    loop.break_lines += [line] if is_break else []


def _return(frame: Frame, node: ast.Return) -> None:
    value = evaluate(frame, node.value) if node.value else NONE
    if value != NONE and frame.is_kernel:
        raise Refusal("a kernel that Python calls gives its results through epu.Out arguments")
    if value != NONE and not all(isinstance(each, Scalar) for each in values.items_of(value)):
        raise Refusal(f"a function returns numbers, not {values.described(value)}")
    if any(scope.region or scope.is_loop for scope in frame.scopes):
        value = frame.frozen(value)
        frame.block += [scope.after for scope in frame.scopes]
        _close_regions(frame, frame.scopes)
    frame.returns.append((value, frame.emit("return;"), node))
    frame.is_reachable = False


def _message(node: ast.expr | None, otherwise: str) -> str:
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return for_assembly(getattr(node, "value", "") if is_text else otherwise)[:200]


def _assertion(frame: Frame, node: ast.Assert) -> None:
    decided = test(frame, node.test)
    message = _message(node.msg, ast.unparse(node.msg or node.test))
    frame.act(f'epu_assert({decided.value.code}, "{message}");')
    frame.environment = decided.if_true.applied_to(frame.environment)


def _raise(frame: Frame, node: ast.Raise) -> None:
    message = _message(None, ast.unparse(node.exc) if node.exc else "raise")
    frame.act(f'epu_assert(false, "{message}");')
    frame.leave()  # the trap ends the launch, so C may fall through


def _regions(frame: Frame, items: Sequence[ast.withitem], body: list[ast.stmt]) -> None:
    if not items:
        block(frame, body)
        return
    call = items[0].context_expr
    is_call = isinstance(call, ast.Call) and len(call.args) == 1 and not items[0].optional_vars
    if (
        not isinstance(call, ast.Call)
        or not is_call
        or evaluate(frame, call.func) != Host(language.region)
    ):
        raise Refusal('the only `with` that can be compiled is `with epu.region("name")`')
    line = frame.line
    scope = Scope(
        region=for_assembly(str(values.host(evaluate(frame, call.args[0]), "text"))) or "?"
    )
    frame.act(f'region_begin("{scope.region}");')
    with frame.inside(scope) as inner:
        _regions(frame, items[1:], body)
    frame.block.append(inner)
    if frame.is_reachable:
        frame.block.append(Line(f'region_end("{scope.region}");', line))


def _effect(frame: Frame, node: ast.expr) -> None:
    """What it reads may still trap."""
    for leaf in values.leaves(evaluate(frame, node)):
        if not leaf.is_stable and "(" in leaf.code:
            frame.emit(f"(void)({leaf.code});")


def _statement(frame: Frame, node: ast.stmt) -> None:
    match node:
        case ast.Assign(targets, value):
            _assignment(frame, targets, value)
        case ast.AugAssign():
            _update(frame, node)
        case ast.AnnAssign():
            _declaration(frame, node)
        case ast.If():
            _branch(frame, node)
        case ast.For():
            loops.for_loop(frame, node)
        case ast.While():
            loops.while_loop(frame, node)
        case ast.Break() | ast.Continue():
            _jump(frame, isinstance(node, ast.Break))
        case ast.Return():
            _return(frame, node)
        case ast.Assert():
            _assertion(frame, node)
        case ast.Raise():
            _raise(frame, node)
        case ast.With(items, body):
            _regions(frame, items, body)
        case ast.Expr(value):
            _effect(frame, value)
        case ast.Pass():
            pass
        case _:
            raise unsupported(node)


def block(frame: Frame, body: Sequence[ast.stmt]) -> None:
    for node in body:
        if frame.is_reachable:
            frame.line = node.lineno
            with blaming(frame, node):
                _statement(frame, node)
