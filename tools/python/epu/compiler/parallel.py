"""What the PEs and the cores tell each other."""

import functools
from dataclasses import replace

from .. import language
from . import values
from .calls import compiles
from .frame import Frame
from .polynomials import Polynomial, Symbol
from .scalars import (
    BOOL,
    FLOAT,
    INT,
    UINT,
    Scalar,
    call,
    cast,
    common_type,
    convert,
    ranged,
    relabelled,
    stable,
    truth,
    unknown,
    with_symbol,
)
from .text import Refusal
from .values import NONE, Group, Value, int32, number

_MOST = 2**16  # above any machine's count of anything


def query(frame: Frame, name: str) -> Scalar:
    """One value for the whole function, so that proofs can relate its uses."""
    if name not in frame.queries:
        is_count = name in ("pe_count", "pe_side", "core_count")
        value = stable(INT, f"{name}()", int(is_count), _MOST)
        limit = {"pe_index": "pe_count", "core_index": "core_count"}.get(name, "pe_side")
        count = None if is_count else query(frame, limit).polynomial
        if count:
            symbol = Symbol(0, _MOST, value.code, (Polynomial.of(0), count - 1), name[0] == "p")
            value = replace(value, polynomial=Polynomial.of(symbol))
        frame.queries[name] = value
    return frame.queries[name]


def _query(name: str, frame: Frame) -> Scalar:
    return query(frame, name)


def _word(value: Value, name: str) -> Scalar:
    source = number(value)
    if source.type.bits == 64:
        raise Refusal(f"`{name}` takes 32 bits, not {source.type.name}")
    return convert(source, common_type(source))


def _bits(value: Scalar) -> Scalar:
    return call(INT, "py_bits", value) if value.type == FLOAT else value


def _from_bits(bits: Scalar, like: Scalar) -> Scalar:
    if like.type == FLOAT:
        return call(FLOAT, "py_real", bits)
    return cast(bits, UINT) if like.type == UINT else relabelled(bits, like.type)


def _moved(name: str, frame: Frame, value: Value, *rest: Scalar) -> Scalar:
    source = _word(value, name)
    return _from_bits(call(INT, name, _bits(source), *rest), source)


def _first(frame: Frame, value: Value) -> Scalar:
    return _moved("pe_first", frame, value)


def _from_place(name: str, frame: Frame, value: Value, place: Value) -> Scalar:
    return _moved(name, frame, value, int32(place))


def _neighbour(side: str, frame: Frame, value: Value, edge: Value = NONE) -> Scalar:
    if edge == NONE:
        return _moved(f"pe_wrap_{side}", frame, value)
    type_ = common_type(number(value), number(edge))
    return _moved(
        f"pe_{side}", frame, convert(number(value), type_), _bits(convert(number(edge), type_))
    )


def _vote(name: str, frame: Frame, value: Value) -> Scalar:
    return call(BOOL, name, truth(number(value)))


def _meeting(frame: Frame, name: str) -> list[str]:
    """The tensor through which cores pass a value."""
    if not name.startswith("core"):
        return []
    if not frame.is_kernel:
        raise Refusal(f"`{name}` can be called only by the kernel itself")
    frame.meeting = frame.meeting or frame.names.new("meeting")
    return [frame.meeting]


def _combined(name: str, frame: Frame, value: Value) -> Scalar:
    source, rest = _word(value, name), _meeting(frame, name)
    operation = name.rpartition("_")[2]
    if operation in ("and", "or", "xor"):
        return convert(call(UINT, name, values.integer(source)), source.type)
    if operation == "sum" and source.type == FLOAT:
        if rest or name == "pe_prefix_sum":
            raise Refusal(f"`{name}` takes integers or fixed point, not float32")
        return call(FLOAT, f"py_{name}_f", source)
    if operation == "sum" or source.type not in (FLOAT, UINT):
        result = _from_bits(call(INT, name, source, *rest), source)
    elif source.type == FLOAT:
        extreme = call(INT, name, call(INT, "py_ordered", _bits(source)), *rest)
        result = _from_bits(call(INT, "py_ordered", extreme), source)
    elif rest:
        flipped = call(INT, name, f"({source.code}) ^ 0x80000000u", *rest)
        result = unknown(UINT, f"({flipped.code} ^ 0x80000000u)")
    else:
        result = call(UINT, f"{name}u", source)
    return frame.copied(result) if rest else result


for _name in "pe_index pe_row pe_col pe_count pe_side core_index core_count".split():
    compiles(getattr(language, _name))(functools.partial(_query, _name))
for _name in ("pe_pick", "row_spread", "col_spread"):
    compiles(getattr(language, _name))(functools.partial(_from_place, _name))
for _name in ("north", "south", "west", "east"):
    compiles(getattr(language, f"pe_{_name}"))(functools.partial(_neighbour, _name))
for _name in ("pe_any", "pe_all"):
    compiles(getattr(language, _name))(functools.partial(_vote, _name))
for _name in (
    *(f"{who}_{what}" for who in ("pe", "row", "col", "core") for what in ("sum", "min", "max")),
    *("pe_and", "pe_or", "pe_xor", "pe_prefix_sum"),
):
    compiles(getattr(language, _name))(functools.partial(_combined, _name))
compiles(language.pe_first)(_first)


def _statement(name: str, frame: Frame) -> None:
    frame.act(f"{name}();")


for _name in ("pe_sync", "core_barrier", "dma_wait"):
    compiles(getattr(language, _name))(functools.partial(_statement, _name))


@compiles(language.core_share)
def _core_share(frame: Frame, total: Value) -> Group:
    count, name = int32(total), frame.temporary("share")
    frame.emit(f"epu_share {name} = core_share({count.code});")
    parts = (unknown(INT, f"{name}.{part}") for part in ("first", "count"))
    return Group(tuple(with_symbol(ranged(each, 0, max(count.high, 0))) for each in parts))
