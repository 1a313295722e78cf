"""Calls between `@epu.kernel` functions, and the C file that holds them all.

A function is translated once for each mix of arguments that it is called with: their types, and
the values of those that are constants.
"""

import ast
import collections
import inspect
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..errors import Error
from . import calls, library, statements, values, variables
from .attributes import lifted
from .code import Block, Line, Names, lines_of, render
from .frame import Frame, declaration
from .liveness import assigned_in
from .scalars import Scalar, Type, convert, joined_type, stable, unknown, with_symbol
from .text import Refusal, Text
from .values import NONE, Array, Group, Storage, Value

_MOST_NESTED_CALLS = 24


class Compilable:
    """What `@epu.kernel` makes."""

    text: Text


def annotation_of(text: Text, name: str) -> object:
    found = text.function.__annotations__.get(name, inspect.Parameter.empty)
    if not isinstance(found, str):
        return found
    try:
        return eval(found, text.around())  # as under `from __future__ import annotations`
    except Exception as mistake:
        raise Refusal(f"the annotation `{found}` fails: {mistake}") from None


def _declared(text: Text, name: str) -> Storage | None:
    """The type of a number, if the annotation is one."""
    try:
        return values.storage_of(annotation_of(text, name))
    except Refusal:
        return None


def receive(frame: Frame, name: str, parameter: Scalar) -> None:
    """Gives a name its C parameter. If the function assigns to it, that is its variable."""
    if name in assigned_in(*frame.tree.body):
        frame.variables[name, parameter.type] = parameter.code
        parameter = with_symbol(replace(parameter, is_stable=False, polynomial=None))
    frame.environment[name] = parameter


def _name_variables(frame: Frame, body: Block) -> None:
    """Replaces the marks, and declares the variables that are used."""
    uses = collections.Counter(
        mark for line in lines_of(body) for mark in variables.MARK.findall(line.text)
    )
    keys = {mark: key for key, mark in frame.variables.items()}
    names: dict[str, str] = {}
    for mark, _ in uses.most_common():
        name, type_ = keys[mark]
        is_second = any(keys[other][0] == name for other in names)
        ending = "_" + re.sub(r"\W", "", type_.name.lower()) if is_second else ""
        names[mark] = frame.names.new(name.replace(" ", "") + ending)
    for line in lines_of(body):
        line.text = variables.MARK.sub(lambda found: names[found[0]], line.text)
    by_type = collections.defaultdict(list)
    for mark in keys:
        if mark in names:
            type_ = keys[mark][1]
            by_type[type_.c.removesuffix(" *")].append(
                "*" * (type_.kind == "pointer") + names[mark]
            )
    for c, listed in by_type.items():
        frame.declarations[c] = Line(
            f"{c} {', '.join(f'{each} = 0' for each in listed)};", frame.tree.lineno
        )


def definition(frame: Frame, heading: str) -> str:
    _name_variables(frame, frame.block)
    line = frame.tree.lineno
    body: Block = [
        Line(f"{heading} {{", line),
        *frame.declarations.values(),
        frame.block,
        Line("}", line),
    ]
    return render(body, frame.text.path())


@dataclass
class _Version:
    name: str
    result: tuple[Type, ...] | None = None  # as far as it is known
    gives_tuple: bool = False
    frame: Frame | None = None  # while it is being translated
    has_effects: bool = True
    is_recursive: bool = False
    prototype: str = ""
    text: str = ""

    @property
    def result_code(self) -> str:
        if self.gives_tuple:
            return f"struct {self.name}"
        return self.result[0].c if self.result else "void"


def _is_passed(leaf: Scalar) -> bool:
    return leaf.constant is None


def _outline(value: Value) -> Hashable:
    """What a version of a function may take for granted of an argument."""
    leaves = values.leaves(value)
    codes = [each.code for each in leaves]
    about = [
        (each.type, codes.index(each.code), each.low >= 0)
        if _is_passed(each)
        else repr(each.constant)
        for each in leaves
    ]
    arrays = [(each.place, each.is_read_only, each.is_list) for each in values.arrays_in(value)]
    return values.form(value), tuple(about), tuple(arrays)


def _passed(value: Value) -> list[tuple[str, Scalar]]:
    """The leaves that go to the function, with their labels. One that repeats goes once."""
    chosen: dict[str, tuple[str, Scalar]] = {}
    for label, leaf in zip(values.leaf_labels(value), values.leaves(value)):
        if _is_passed(leaf):
            chosen.setdefault(leaf.code, (label, leaf))
    return list(chosen.values())


def _take(frame: Frame, name: str, value: Value) -> list[str]:
    """Declares the parameters of one argument."""
    inner = {
        leaf.code: stable(leaf.type, frame.names.new(name + label), 0 if leaf.low >= 0 else None)
        for label, leaf in _passed(value)
    }
    leaves = (
        inner[each.code] if _is_passed(each) else replace(each, home=None)
        for each in values.leaves(value)
    )
    received = _detached(values.rebuilt(value, leaves))
    if isinstance(received, Scalar) and inner:
        receive(frame, name, received)
    else:
        frame.environment[name] = received
    return [declaration(each.type, each.code) for each in inner.values()]


def _detached(value: Value) -> Value:
    """Without what only the caller can name."""
    if isinstance(value, Group):
        return Group(tuple(map(_detached, value.items)))
    return (
        replace(value, nested=None, table=None, owners=frozenset())
        if isinstance(value, Array)
        else value
    )


def _settle_result(frame: Frame, version: _Version) -> None:
    """From the annotation, or else from the `return`s that have been met so far."""
    declared = _declared(frame.text, "return")
    given = [(value, node) for value, _, node in frame.returns if value != NONE]
    if declared:
        version.result = (declared.type,)
    elif given:
        for value, node in given:
            if values.form(value) != values.form(given[0][0]):
                raise frame.text.error(
                    node, "this `return` gives another count of numbers than the first"
                )
        columns = zip(*(values.leaves(value) for value, _ in given))
        try:
            version.result = tuple(joined_type(*column) for column in columns)
        except Refusal as refusal:
            raise frame.text.error(given[-1][1], refusal) from None
        version.gives_tuple = isinstance(given[0][0], Group)
    elif not any(isinstance(each, ast.Return) and each.value for each in ast.walk(frame.tree)):
        version.result = ()


def _write_returns(frame: Frame, version: _Version) -> None:
    result, declared = version.result or (), _declared(frame.text, "return")
    if result and frame.is_reachable:
        raise frame.text.error(
            frame.tree.body[-1], "the function can end after this with no `return`"
        )
    for value, line, node in frame.returns:
        leaves = values.leaves(value)
        if len(leaves) != len(result) or isinstance(value, Group) != version.gives_tuple:
            raise frame.text.error(
                node, f"the function returns {len(result)} number(s), but not here"
            )
        leaves = (
            [library.converted(frame, each, declared) for each in leaves] if declared else leaves
        )
        codes = ", ".join(convert(each, type_).bare for each, type_ in zip(leaves, result))
        codes = f"({version.result_code}){{{codes}}}" if version.gives_tuple else codes
        line.text = f"return {codes};" if codes else "return;"


class Unit:
    """One kernel, and all that it calls."""

    def __init__(self, checks_bounds: bool) -> None:
        self.checks_bounds = checks_bounds
        self.prints = False
        self.names = Names()
        self._versions: dict[Hashable, _Version] = {}
        self._tables: dict[tuple[str, str], str] = {}
        self._active: list[Text] = []

    def constant_table(self, label: str, element: str, rest: str) -> str:
        if (element, rest) not in self._tables:
            self._tables[element, rest] = self.names.new(label)
        return self._tables[element, rest]

    def can_call(self, function: object) -> bool:
        return isinstance(function, Compilable)

    def _arguments(
        self, frame: Frame, text: Text, placed: Sequence[Value], named: Mapping[str, Value]
    ) -> dict[str, Value]:
        signature, name = inspect.signature(text.function), text.function.__name__
        given = calls.bind(signature, name, placed, named).arguments
        arguments = {}
        for each in signature.parameters.values():
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                raise Refusal(f"`{name}` takes `*{each.name}`, which cannot be compiled")
            value = (
                given[each.name] if each.name in given else lifted(frame, each.default, each.name)
            )
            if isinstance(value, Scalar):
                value = self._number_for(frame, text, each.name, value)
            arguments[each.name] = value
        return arguments

    def _number_for(self, frame: Frame, text: Text, name: str, value: Scalar) -> Scalar:
        declared = _declared(text, name)
        if declared and not (
            value.constant is not None and declared == values.storage_for(value.type)
        ):
            value = library.converted(frame, value, declared)
        if text in self._active:  # constants would make a version for each depth of a recursion
            value = unknown(value.type, value.code, value.precedence)
        return value

    def call(
        self,
        frame: Frame,
        function: Compilable,
        node: ast.Call,
        placed: Sequence[Value],
        named: Mapping[str, Value],
    ) -> Value:
        text = function.text
        arguments = self._arguments(frame, text, placed, named)
        key = (text, tuple(map(_outline, arguments.values())))
        try:
            version = self._versions.get(key) or self._new_version(key, text, arguments)
        except Error as mistake:
            note = frame.text.remark(node, "note", f"in `{text.function.__name__}`, called here")
            raise Error(f"{mistake}\n{note}") from None
        if version.frame:
            version.is_recursive = True
            if version.result is None:
                _settle_result(version.frame, version)
            if version.result is None:
                raise Refusal(
                    f"the result of `{text.function.__name__}` is not known yet; annotate it, "
                    "as in `-> int`, or put first a `return` that does not call it"
                )
        passed = [leaf for value in arguments.values() for _, leaf in _passed(value)]
        return _result(frame, version, f"{version.name}({', '.join(each.code for each in passed)})")

    def _new_version(self, key: Hashable, text: Text, arguments: Mapping[str, Value]) -> _Version:
        if len(self._active) >= _MOST_NESTED_CALLS:
            raise Refusal(f"calls are nested more than {_MOST_NESTED_CALLS} deep")
        version = self._versions[key] = _Version(self.names.new(text.function.__name__))
        known = list(self._versions)
        self._active.append(text)
        try:
            while not self._translate(version, text, arguments):
                self._versions = {each: self._versions[each] for each in known}
        finally:
            self._active.pop()
        return version

    def _translate(self, version: _Version, text: Text, arguments: Mapping[str, Value]) -> bool:
        """False if it called itself expecting another type of result than it turned out to have."""
        frame = version.frame = Frame(self, text, text.tree())
        parameters = [
            each for name, value in arguments.items() for each in _take(frame, name, value)
        ]
        statements.block(frame, frame.tree.body)
        assumed = version.result
        _settle_result(frame, version)
        if version.is_recursive and assumed != version.result:
            return False
        _write_returns(frame, version)
        takes_memory = any(
            leaf.type.kind == "pointer"
            for each in arguments.values()
            for leaf in values.leaves(each)
        )
        # DMA must see which tensor it is given, and a stream must stay in registers.
        storage = "EPU_INLINE" if takes_memory and not version.is_recursive else "static"
        heading = (
            f"{storage} {version.result_code} {version.name}({', '.join(parameters) or 'void'})"
        )
        members = " ".join(f"{each.c} item{at};" for at, each in enumerate(version.result or ()))
        version.prototype = (
            f"struct {version.name} {{ {members} }};\n" * version.gives_tuple + f"{heading};\n"
        )
        version.text, version.frame = definition(frame, heading), None
        version.has_effects = takes_memory or frame.effects > 0
        return True

    def file(self, kernel: str, origin: str) -> str:
        """The C file, with only those functions and tables that the kernel's text leads to."""
        used: list[_Version] = []
        texts = [kernel]
        for text in texts:
            words = set(re.findall(r"\w+", text))
            for version in self._versions.values():
                if version.name in words and version not in used:
                    used.append(version)
                    texts.append(version.text)
        words = set(re.findall(r"\w+", "\n".join(texts)))
        formats = sorted(each for each in words if re.fullmatch(r"fx\d+_t", each))
        head = [
            f"// Written by the epu package from {origin}.\n#include <epu/python.h>\n",
            "#include <stdio.h>\n" * self.prints,
            *(f"typedef int32_t {each};\n" for each in formats),
            *(
                f"static const {element} {name}{rest}\n"
                for (element, rest), name in self._tables.items()
                if name in words
            ),
            *(version.prototype for version in used),
        ]
        return "\n".join(["".join(head), *reversed(texts)])


def _result(frame: Frame, version: _Version, code: str) -> Value:
    if not version.result:
        frame.act(f"{code};")
        return NONE
    frame.effects += version.has_effects
    if version.gives_tuple:
        name = frame.temporary("result")
        frame.emit(f"{version.result_code} {name} = {code};")
        return Group(
            tuple(unknown(each, f"{name}.item{at}") for at, each in enumerate(version.result))
        )
    value = unknown(version.result[0], code)
    return frame.copied(value) if version.has_effects else value
