"""Lines of C, the Python lines that they stand for, and names that C accepts."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(eq=False)
class Line:
    text: str
    number: int | None  # in the Python source; None for a line that makes no code
    is_claimed: bool = False  # see variables.py


Block = list["Line | Block"]
"""An inner list is a place that may be filled in later. Braces alone decide the indentation."""

_WIDTH = 100
_KEYWORDS = """alignas alignof asm auto bool break case char const constexpr continue default do
    double else enum extern false float for goto if inline int long nullptr register restrict
    return short signed sizeof static static_assert struct switch thread_local true typedef typeof
    union unsigned void volatile while"""
_HEADERS = """NULL FX FX_BITS main offsetof printf memset memcpy memmove requantise align_up divide_up
    divide_by divide_by_constant invert_divisor leading_zeros pack8 pack16 mul_high mulu_high
    add_carry sat_bits satu_bits float_from_f16 f16_from_float float_from_fx broadcast_load mac_dot
    mac_add region_begin region_end ocm_size lrm_size matrix_place_of"""
_RESERVED = re.compile(
    "|".join((_KEYWORDS + " " + _HEADERS).split())
    + r"|(_[_A-Z]|(pe|py|epu|fx|dma|core|stream|stream2d|attention|EPU|PY|STREAM2D)_).*"
    + r"|(?i:[svp]a?\d+|sp|lr|ocm|lrm)"  # the assembler's registers
    + r"|(row|col)_(sum|minu?|maxu?|and|x?or|spread)|tile_(load|store).*|.*_(t|job_for)|(add|sub|shl)u?_sat|s(ra|hr)_round"
    + r"|(U?INT|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC).*_(MIN|MAX|C|WIDTH)"
)


class Names:
    """Hands out C names, each as near to the Python one as it can be."""

    def __init__(self, outer: "Names | None" = None) -> None:
        self._taken: set[str] = set()
        self._outer = outer
        self._inner: set[str] = set()  # which a new name must not be hidden by

    def _is_taken(self, name: str) -> bool:
        is_outer = self._outer is not None and name in self._outer._taken
        return is_outer or name in self._taken or name in self._inner

    def new(self, wanted: str) -> str:
        stem = "".join(each if each.isascii() else f"u{ord(each):x}" for each in wanted)
        if _RESERVED.fullmatch(stem):
            stem = f"my{stem}" if stem.startswith("_") else f"{stem}_"
        name, count = stem, 1
        while self._is_taken(name):
            count += 1
            name = f"{stem}_{count}"
        self.reserve(name)
        return name

    def reserve(self, name: str) -> None:
        self._taken.add(name)
        if self._outer:
            self._outer._inner.add(name)

    def release(self, name: str) -> None:
        self._taken.remove(name)


def lines_of(block: Block) -> Iterator[Line]:
    for item in block:
        if isinstance(item, Line):
            yield item
        else:
            yield from lines_of(item)


def quoted(text: str) -> str:
    """A C string."""
    escapes = {ord('"'): '\\"', ord("\\"): "\\\\", ord("\n"): "\\n"}
    parts = (
        escapes.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}")
        for byte in os.fsencode(text)
    )
    return f'"{"".join(parts)}"'


def for_assembly(text: str) -> str:
    """Text that passes unchanged through a macro, an `asm` and the assembler."""
    return re.sub(r"[\\%${}|\x00-\x1f\x7f]", " ", text.replace('"', "'"))


def render(block: Block, path: str) -> str:
    """With a #line wherever counting lines would not arrive at the Python one."""
    out: list[str] = []
    depth, expected = 0, None
    for line in _tidied(block):
        is_same_line = line.number is not None and line.number + 1 == expected
        if (
            is_same_line
            and out[-1][-1] == line.text[-1] == ";"
            and len(out[-1] + line.text) < _WIDTH
        ):
            out[-1] += f" {line.text}"
            continue
        if line.number is not None and line.number != expected:
            out.append(f"#line {line.number}" + (f" {quoted(path)}" if expected is None else ""))
            expected = line.number
        depth -= line.text.startswith("}")
        out.append("    " * depth + line.text)
        depth += line.text.endswith("{")
        expected = expected and expected + 1
    return "\n".join(out) + "\n"


def _tidied(block: Block) -> list[Line]:
    """Without empty lines and empty `else`s."""
    kept: list[Line] = []
    for line in lines_of(block):
        if line.text == "}" and kept[-1].text == "} else {":
            kept.pop()
        if line.text:
            kept.append(line)
    return kept
