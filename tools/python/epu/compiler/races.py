"""Two mistakes that Python's own meaning invites, and that would give a wrong result in silence.

Each PE has its own copy of a variable, so a total that is made in `pe_range` is only a part. And
PEs that update one element at once all read its old value, so all but one update is lost.
"""

import ast
import warnings

from .arrays import Element
from .frame import Frame
from .polynomials import Polynomial
from .text import Refusal


def _is_uniform(value: Polynomial | None) -> bool:
    """Whether it is certain to be the same in all PEs."""
    return value is not None and all(
        not each.varies and (all(map(_is_uniform, each.ends)) if each.ends else each.code)
        for each in value.symbols
    )


def _is_one_place(frame: Frame, place: Element) -> bool:
    """Whether all PEs reach this, and with the same element."""
    is_in_branch = any(not scope.is_loop and not scope.region for scope in frame.scopes)
    return (
        frame.is_kernel
        and not is_in_branch
        and place.array.place in ("tensor", "shared")
        and place.array.data.is_stable
        and "pe_" not in place.array.data.code
        and all(_is_uniform(each.polynomial) for each in place.positions)
    )


def _plainly_read(node: ast.AST) -> set[str]:
    """The names outside any call, which might combine the PEs."""
    if isinstance(node, (ast.Name, ast.Call)):
        return {node.id} if isinstance(node, ast.Name) else set()
    return {name for child in ast.iter_child_nodes(node) for name in _plainly_read(child)}


def check_store(frame: Frame, place: Element, source: ast.expr) -> None:
    parts = sorted(_plainly_read(source) & frame.parts)
    if parts and _is_one_place(frame, place):
        raise Refusal(
            f"each PE has its own `{parts[0]}` after `pe_range`; combine them, "
            f"as in epu.pe_sum({parts[0]})"
        )


def check_update(frame: Frame, place: Element, node: ast.AugAssign) -> None:
    if not any(scope.is_dealt for scope in frame.scopes):
        return
    advice = "keep a local total in each PE, and combine them with epu.pe_sum"
    if _is_one_place(frame, place):
        raise Refusal(f"all PEs would update this element at once; {advice}")
    indices = node.target.slice if isinstance(node.target, ast.Subscript) else node.target
    depends_on_data = any(isinstance(each, ast.Subscript) for each in ast.walk(indices))
    if depends_on_data and place.array.place in ("tensor", "shared"):
        message = f"where PEs update the same element, all but one update is lost; {advice}"
        warnings.warn(frame.text.remark(node, "warning", message), stacklevel=1)
