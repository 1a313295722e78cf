"""`print`, which becomes `printf`."""

import re
from dataclasses import dataclass

from . import values
from .calls import compiles
from .code import quoted
from .frame import Frame
from .scalars import BOOL, DOUBLE, RELATION, convert
from .text import Refusal
from .values import Group, Host, Value


@dataclass(frozen=True)
class Formatted:
    """An f-string, as printf takes it."""

    format: str
    arguments: tuple[str, ...] = ()

    def __add__(self, other: "Formatted") -> "Formatted":
        return Formatted(self.format + other.format, self.arguments + other.arguments)


def literal(text: str) -> Formatted:
    return Formatted(text.replace("%", "%%"))


def formatted(value: Value, specification: str = "") -> Formatted:
    if isinstance(value, Host) and not specification:
        found = value.object
        return found if isinstance(found, Formatted) else literal(str(found))
    if isinstance(value, Group) and not specification:
        result = literal("(")
        for place, item in enumerate(value.items):
            result += literal(", " * bool(place)) + formatted(item)
        return result + literal(",)" if len(value.items) == 1 else ")")
    number = values.number(value)
    parts = re.fullmatch(r"([+ ]?0?\d*(?:\.\d+)?)([dxXoeEfg]?)", specification)
    if not parts or (parts[2] in ("d", "x", "X", "o") and not number.type.is_whole):
        raise Refusal(f"the format `{specification}` cannot be compiled for {number.type.name}")
    if number.type == BOOL and not specification:
        return Formatted("%s", (f'{number.at(RELATION)} ? "True" : "False"',))
    if not number.type.is_whole or parts[2] in ("e", "E", "f", "g"):
        return Formatted(f"%{parts[1]}{parts[2] or 'g'}", (convert(number, DOUBLE).code,))
    letter = parts[2] if parts[2] not in ("", "d") else "d" if number.type.low < 0 else "u"
    return Formatted(f"%{parts[1]}{'ll' * (number.type.bits == 64)}{letter}", (number.code,))


@compiles(print)
def _print(frame: Frame, *items: Value, sep: Value = Host(" "), end: Value = Host("\n")) -> None:
    line = literal("")
    for place, item in enumerate(items):
        line += (formatted(sep) if place else literal("")) + formatted(item)
    line += formatted(end)
    frame.unit.prints = True
    frame.act(f"printf({', '.join([quoted(line.format), *line.arguments])});")
