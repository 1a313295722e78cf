"""A function's source and the names around it, and errors that quote it."""

import ast
import builtins
import inspect
import linecache
import os
import sys
import tokenize
import types
from typing import Any

from .. import scratch
from ..errors import Error, suggestion


class Refusal(Exception):
    """Something that cannot be compiled. The nearest expression or statement gives it a place."""


def _lines_of(function: types.FunctionType) -> list[str]:
    name = function.__code__.co_filename
    linecache.checkcache(name)
    lines = linecache.getlines(name, function.__globals__)
    if not lines and name == "<string>" and sys.argv[:1] == ["-c"]:
        return sys.orig_argv[-len(sys.argv)].splitlines(keepends=True)
    return lines


def _cell_name(filename: str) -> str:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    label = shell and shell.compile.format_code_name(filename)
    if label:
        return "-".join(label).replace("In[", "").replace("]", "").lower()
    return os.path.basename(filename).strip("<>") or "string"


class Text:
    """Make it when the function is defined, as its file may be edited afterwards."""

    def __init__(self, function: types.FunctionType) -> None:
        self.function = function
        self.lines = _lines_of(function)
        self.name = function.__code__.co_filename
        self._cell_name = _cell_name(self.name)
        if not os.path.isfile(self.name):
            self.name = self._cell_name

    def path(self) -> str:
        """A file with these lines, for traps, the profiler and the debugger to quote."""
        try:
            with tokenize.open(self.name) as file:
                if file.read().rstrip("\n") == "".join(self.lines).rstrip("\n"):
                    return self.name
        except (OSError, SyntaxError, UnicodeError):
            pass
        return scratch.file(self._cell_name, "".join(self.lines))

    def tree(self) -> ast.FunctionDef:
        code = self.function.__code__
        for node in ast.walk(self._module()):
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
                if first == code.co_firstlineno:
                    return node
        is_plain = code.co_name != "<lambda>" and not code.co_flags & inspect.CO_COROUTINE
        raise Error(
            f"{self.name}:{code.co_firstlineno}: error: "
            + (
                f"the source of `{code.co_name}` cannot be read; define it in a file or a notebook"
                if is_plain
                else "a kernel is a plain `def`"
            )
        )

    def _module(self) -> ast.AST:
        try:
            return ast.parse("".join(self.lines))
        except SyntaxError:  # the file was edited after it was imported
            return ast.parse("")

    def around(self) -> dict[str, Any]:
        """The builtins, globals and closure, as they are now."""
        names = {**vars(builtins), **self.function.__globals__}
        for name, cell in zip(self.function.__code__.co_freevars, self.function.__closure__ or ()):
            try:
                names[name] = cell.cell_contents
            except ValueError:  # not assigned yet
                names.pop(name, None)
        return names

    def look_up(self, name: str) -> Any:
        names = self.around()
        if name not in names:
            known = [*self.function.__code__.co_varnames, *names]
            raise Refusal(f"`{name}` is not defined{suggestion(name, known)}")
        return names[name]

    def remark(self, node: ast.stmt | ast.expr | ast.arg, kind: str, message: str) -> str:
        """As the assembler words it: the place, the line, and a mark under the node."""
        line = self.lines[node.lineno - 1].rstrip("\r\n")
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        before, through = (
            line.encode()[:offset].decode().expandtabs() for offset in (node.col_offset, end)
        )
        column = len(line.encode()[: node.col_offset].decode()) + 1
        return (
            f"{self.name}:{node.lineno}:{column}: {kind}: {message}\n"
            f"{node.lineno:5} | {line.expandtabs()}\n"
            f"      | {' ' * len(before)}^{'~' * (len(through) - len(before) - 1)}"
        )

    def error(self, node: ast.stmt | ast.expr | ast.arg, message: object) -> Error:
        return Error(self.remark(node, "error", str(message)))
