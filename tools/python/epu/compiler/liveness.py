"""Which names may still be read. Where paths meet, only those need to agree on a type."""

import ast
from collections.abc import Sequence

Names = frozenset[str]
_NONE: Names = frozenset()


def _names(node: ast.AST, context: type) -> Names:
    found = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return frozenset(each.id for each in found if isinstance(each.ctx, context))


def read_in(node: ast.AST) -> Names:
    return _names(node, ast.Load)


def assigned_in(*nodes: ast.AST) -> Names:
    return _NONE.union(*(_names(node, ast.Store) for node in nodes))


class Liveness:
    def __init__(self, function: ast.FunctionDef) -> None:
        self.after: dict[ast.stmt, Names] = {}
        self.at_head: dict[ast.stmt, Names] = {}
        self.at_end: dict[ast.stmt, Names] = {}  # where a loop has run out, before its `else`
        self._exposed: dict[ast.stmt, Names] = {}
        self._block(function.body, _NONE, (_NONE, _NONE))

    def _block(self, body: Sequence[ast.stmt], live: Names, jumps: tuple[Names, Names]) -> Names:
        """The names that are live before it. `jumps` are those for `break` and `continue`."""
        for node in reversed(body):
            self.after[node] = live
            live = self._statement(node, live, jumps)
        return live

    def _statement(self, node: ast.stmt, live: Names, jumps: tuple[Names, Names]) -> Names:
        match node:
            case ast.If(test, body, orelse):
                either = self._block(body, live, jumps) | self._block(orelse, live, jumps)
                return either | read_in(test)
            case ast.For() | ast.While():
                return self._loop(node, live, jumps)
            case ast.With(items, body):
                return self._block(body, live, jumps).union(*map(read_in, items))
            case ast.Break() | ast.Continue():
                return jumps[isinstance(node, ast.Continue)]
            case ast.Return():
                return read_in(node)
            case ast.AugAssign() | ast.AnnAssign(value=None):
                return live | read_in(node) | assigned_in(node)
        return live - assigned_in(node) | read_in(node)

    def _loop(self, node: ast.For | ast.While, live: Names, jumps: tuple[Names, Names]) -> Names:
        each_turn = node.target if isinstance(node, ast.For) else node.test
        if node not in self._exposed:
            self._exposed[node] = self._block(node.body, _NONE, (_NONE, _NONE))
        self.at_end[node] = self._block(node.orelse, live, jumps)
        in_body = (self._exposed[node] | live) - assigned_in(each_turn)
        head = self.at_head[node] = self.at_end[node] | in_body | read_in(each_turn)
        self._block(node.body, head, (live, head))
        return head | read_in(node.iter) if isinstance(node, ast.For) else head
