"""Numbers: their types, their C code, and conversions.

A Python constant has no type of its own until it meets one, so `x * 0.5` is fixed point if x is.
Each integer carries the range that it lies in, which lets most of Python's operators be C's own.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from .code import Line
from .polynomials import Polynomial, Symbol
from .text import Refusal

# C's precedences, as far as they are told apart.
CHOICE, EITHER, BOTH, RELATION, BITS, SUM, PRODUCT, UNARY, ATOM = range(9)

Number = int | float


@dataclass(frozen=True)
class Type:
    name: str  # in messages
    c: str
    kind: Literal["bool", "int", "float", "fixed", "pointer"]
    bits: int = 32  # of a fixed-point type, those of its fraction
    suffix: str = ""  # of the functions in <epu/python.h>
    low: int = 0
    high: int = 0

    @property
    def is_whole(self) -> bool:
        return self.kind in ("bool", "int")


BOOL = Type("bool", "bool", "bool", 1, "", 0, 1)
INT = Type("int32", "int", "int", 32, "", -(2**31), 2**31 - 1)
UINT = Type("uint32", "unsigned", "int", 32, "_u", 0, 2**32 - 1)
LONG = Type("int64", "int64_t", "int", 64, "_64", -(2**63), 2**63 - 1)
ULONG = Type("uint64", "uint64_t", "int", 64, "_u64", 0, 2**64 - 1)
FLOAT = Type("float32", "float", "float", 32, "_f")
DOUBLE = Type("float64", "double", "float", 64, "_d")
_INTEGERS = (INT, UINT, LONG, ULONG)


def fixed(bits: int) -> Type:
    return Type(f"Fixed[{bits}]", f"fx{bits}_t", "fixed", bits)


def pointer(to: str) -> Type:
    return Type("pointer", f"{to} *", "pointer")


@dataclass(frozen=True)
class Scalar:
    type: Type
    code: str
    precedence: int = ATOM
    low: int = 0
    high: int = 0
    polynomial: Polynomial | None = None
    constant: Number | None = None
    is_stable: bool = False  # its code has this value anywhere in the function
    unsigned: "Scalar | None" = None  # the same bits, if its code is a cast of this
    home: Line | None = field(default=None, compare=False)  # the assignment of a stable value

    def at(self, precedence: int) -> str:
        """Its code as an operand."""
        return self.code if self.precedence >= precedence else f"({self.code})"

    @property
    def bare(self) -> str:
        """Its code where C converts it anyway."""
        return (self.unsigned or self).code


def unknown(type_: Type, code: str, precedence: int = ATOM) -> Scalar:
    return Scalar(type_, code, precedence, type_.low, type_.high)


def ranged(value: Scalar, low: int, high: int) -> Scalar:
    """With that range, if its type holds it. Otherwise it may have wrapped to anything."""
    fits = value.type.is_whole and value.type.low <= low and high <= value.type.high
    return replace(value, low=low, high=high) if fits else value


def call(type_: Type, function: str, *arguments: Scalar | int | str) -> Scalar:
    codes = (each.code if isinstance(each, Scalar) else str(each) for each in arguments)
    return unknown(type_, f"{function}({', '.join(codes)})")


def with_symbol(value: Scalar) -> Scalar:
    """Lets proofs tell this integer from all others."""
    if value.type != INT or value.polynomial:
        return value
    symbol = Symbol(value.low, value.high, value.at(ATOM) if value.is_stable else None)
    return replace(value, polynomial=Polynomial.of(symbol))


def stable(type_: Type, code: str, low: int | None = None, high: int | None = None) -> Scalar:
    low, high = type_.low if low is None else low, type_.high if high is None else high
    return with_symbol(Scalar(type_, code, ATOM, low, high, is_stable=True))


def constant(number: Number) -> Scalar:
    """Until it meets another type it has the first that holds it."""
    if isinstance(number, bool):
        return replace(_literal(number, BOOL), constant=number)
    if isinstance(number, float):
        return replace(_literal(number, FLOAT), constant=number)
    for each in _INTEGERS:
        if each.low <= number <= each.high:
            return replace(_literal(number, each), constant=number)
    if number == 2**64:  # as in `x % 2**64` or `2**64 - 1`
        return Scalar(ULONG, "0", low=number, high=number, constant=number)
    raise Refusal("this constant does not fit in 64 bits")


def _real_code(number: float, type_: Type) -> str:
    with np.errstate(over="ignore"):
        rounded: Any = np.float32(number) if type_ == FLOAT else number
    ending = "f" if type_ == FLOAT else ""
    if math.isnan(rounded):
        return f'__builtin_nan{ending}("")'
    if math.isinf(rounded):
        return f"{'-' if rounded < 0 else ''}__builtin_inf{ending}()"
    return f"{rounded!s}{ending}"


def raw_of(number: Number, type_: Type) -> int:
    if not -(2**31) - 0.5 <= number * 2.0**type_.bits < 2**31 - 0.5:
        raise Refusal(f"{number} does not fit {type_.name}")
    return int(round(number * 2.0**type_.bits))


def _literal(number: Number, type_: Type) -> Scalar:
    low = high = 0
    if type_.kind == "float":
        code = _real_code(float(number), type_)
    elif type_ == BOOL:
        code, low, high = "true" if number else "false", int(bool(number)), int(bool(number))
    else:
        if not math.isfinite(number):
            raise Refusal(f"{number} does not fit {type_.name}")
        if type_.kind == "fixed":
            return replace(_literal(raw_of(number, type_), INT), type=type_, polynomial=None)
        low = high = (int(number) - type_.low) % 2**type_.bits + type_.low
        ending = {INT: "", UINT: "u", LONG: "LL", ULONG: "ULL"}[type_]
        code = f"INT{type_.bits}_MIN" if low == type_.low < 0 else f"{low}{ending}"
    polynomial = Polynomial.of(low) if type_ == INT else None
    precedence = UNARY if code.startswith("-") else ATOM
    return Scalar(type_, code, precedence, low, high, polynomial, is_stable=True)


def cast(value: Scalar, type_: Type, c: str | None = None) -> Scalar:
    """C's own conversion."""
    operand = value.unsigned if value.unsigned and type_.bits <= value.type.bits else value
    operand = operand if type_.kind == "int" else value
    if operand.type == type_ and not c:
        return ranged(operand, value.low, value.high)
    result = unknown(type_, f"({c or type_.c}){operand.at(UNARY)}", UNARY)
    if value.type.is_whole and not c:
        result = ranged(result, value.low, value.high)
    is_same_bits = (type_, operand.type) in ((INT, UINT), (LONG, ULONG)) and not c
    return replace(result, is_stable=value.is_stable, unsigned=operand if is_same_bits else None)


def relabelled(value: Scalar, type_: Type) -> Scalar:
    """The same 32 bits as another type that C holds in an `int`."""
    plain = unknown(type_, value.code, value.precedence)
    return replace(plain, is_stable=value.is_stable, unsigned=value.unsigned)


def raw(value: Scalar) -> Scalar:
    return relabelled(value, INT)


def truth(value: Scalar) -> Scalar:
    if value.constant is not None:
        return constant(bool(value.constant))
    if value.type == BOOL:
        return value
    return unknown(BOOL, f"{value.at(SUM)} != 0", RELATION)


def _to_fixed(value: Scalar, type_: Type) -> Scalar:
    if value.type == FLOAT:
        return call(type_, "fx_from_float", value, type_.bits)
    if value.type == DOUBLE:
        scaled = f"{value.at(PRODUCT)} * 0x1p{type_.bits}"
        return unknown(type_, f"(int)__builtin_rint({scaled})", UNARY)
    is_fixed = value.type.kind == "fixed"
    shift = type_.bits - (value.type.bits if is_fixed else 0)
    if shift < 0:
        return unknown(type_, f"{value.at(UNARY)} >> {-shift}", BITS)
    bits = cast(raw(value) if is_fixed else value, UINT)
    return relabelled(cast(unknown(UINT, f"{bits.at(UNARY)} << {shift}", BITS), INT), type_)


def _from_fixed(value: Scalar, type_: Type) -> Scalar:
    if type_ == FLOAT:
        return call(FLOAT, "float_from_fx", value, value.type.bits)
    if type_ == DOUBLE:
        return unknown(DOUBLE, f"{value.at(PRODUCT)} * 0x1p-{value.type.bits}", PRODUCT)
    return convert(call(INT, "py_fx_trunc", value, value.type.bits), type_)


def convert(value: Scalar, type_: Type) -> Scalar:
    """As `int()` and NumPy's types do: integers wrap, and real numbers lose their fraction."""
    if value.constant is not None:
        return _literal(value.constant, type_)
    if value.type == type_:
        return value
    if type_ == BOOL:
        return truth(value)
    if type_.kind == "fixed":
        return _to_fixed(value, type_)
    if value.type.kind == "fixed":
        return _from_fixed(value, type_)
    if value.type == BOOL and type_ == INT:
        return replace(value, type=INT)
    return cast(value, type_)


def _common_integer(values: tuple[Scalar, ...], is_exact: bool) -> Type:
    widest = max((INT, *(each.type for each in values if each.type != BOOL)), key=_INTEGERS.index)
    signed = [each for each in values if each.low < 0]
    if widest.low < 0 or not signed or not is_exact:
        return widest
    for each in (INT, LONG):
        if all(value.high <= each.high for value in values):
            return each
    raise Refusal("a uint64 and a number that may be negative have no common type; convert one")


def common_type(*values: Scalar, is_exact: bool = False) -> Type:
    """The type in which they are combined. Unless `is_exact`, signed ones wrap to unsigned."""
    typed = [each.type for each in values if each.constant is None]
    if any(each.kind == "float" for each in typed):
        return DOUBLE if DOUBLE in typed else FLOAT
    formats = sorted({each for each in typed if each.kind == "fixed"}, key=lambda each: each.bits)
    if len(formats) > 1:
        raise Refusal(
            f"{formats[0].name} and {formats[1].name} are different formats; convert one, "
            f"as in epu.{formats[0].name}(x)"
        )
    if formats:
        return formats[0]
    if any(each.type == FLOAT for each in values):
        return DOUBLE if LONG in typed or ULONG in typed else FLOAT
    return _common_integer(values, is_exact)


def joined_type(*values: Scalar) -> Type:
    """The type of a variable that may hold any of them."""
    if len({each.type for each in values}) == 1:
        return values[0].type
    is_exact = any(each.constant is not None and each.constant < 0 for each in values)
    return common_type(*values, is_exact=is_exact)
