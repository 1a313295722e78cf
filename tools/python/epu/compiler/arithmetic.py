"""Python's operators on numbers.

Integers wrap. C's signed ones may not, so a result that could overflow is worked out as unsigned.
"""

import ast
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import guards
from .frame import Frame
from .polynomials import Polynomial, Symbol
from .scalars import (
    BITS,
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    PRODUCT,
    RELATION,
    SUM,
    UINT,
    ULONG,
    UNARY,
    Scalar,
    Type,
    call,
    cast,
    common_type,
    constant,
    convert,
    ranged,
    raw,
    relabelled,
    truth,
    unknown,
)
from .text import Refusal

SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|",
    ast.BitXor: "^", ast.MatMult: "@", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
_ON_HOST: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "**": operator.pow, "<<": operator.lshift,
    ">>": operator.rshift, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq,
    "!=": operator.ne,
}  # fmt: skip
_MOST_UNROLLED = 8  # the greatest exponent that is written out as a product


def infix(type_: Type, a: Scalar, sign: str, b: Scalar) -> Scalar:
    """C's own operator."""
    level = SUM if sign in "+-" else PRODUCT if sign in "*/%" else BITS
    left, right = (UNARY, UNARY) if level == BITS else (level, level + 1)
    result = unknown(type_, f"{a.at(left)} {sign} {b.at(right)}", level)
    return replace(result, is_stable=a.is_stable and b.is_stable and sign not in "/%")


def _corners(a: Scalar, sign: str, b: Scalar) -> tuple[int, int]:
    results = [_ON_HOST[sign](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return min(results), max(results)


def _unsigned(value: Scalar) -> Scalar:
    type_ = UINT if value.type.bits == 32 else ULONG
    is_literal = value.low == value.high and value.is_stable
    return convert(constant(value.low), type_) if is_literal else cast(value, type_)


def _polynomial(a: Scalar, sign: str, b: Scalar) -> Polynomial | None:
    if not a.polynomial or not b.polynomial:
        return None
    result: Polynomial = _ON_HOST[sign](a.polynomial, b.polynomial)
    return result if result.is_small else None


def _wrapping(a: Scalar, sign: str, b: Scalar) -> Scalar:
    """+, - or * of two integers of one type."""
    type_ = a.type
    low, high = _corners(a, sign, b)
    if type_.low <= low and high <= type_.high or type_.low == 0:
        result = ranged(infix(type_, a, sign, b), low, high)
    else:
        # One unsigned side is enough, and a literal or a result that is so already needs no cast.
        is_left = bool(a.unsigned) or not (b.unsigned or b.low == b.high >= 0)
        left = _unsigned(a) if is_left else a
        right = _unsigned(b) if b.unsigned or not is_left else b
        result = cast(infix((left if is_left else right).type, left, sign, right), type_)
    return replace(result, polynomial=_polynomial(a, sign, b))


def plain(a: Scalar, sign: str, b: Scalar) -> Scalar:
    """+, - or * for sizes and offsets, which cannot overflow."""
    if a.constant is not None and b.constant is not None:
        return constant(_ON_HOST[sign](a.constant, b.constant))
    neutral = 1 if sign == "*" else 0
    if b.constant == neutral or (a.constant == neutral and sign != "-"):
        return a if b.constant == neutral else b
    low, high = _corners(a, sign, b)
    result = ranged(infix(INT, a, sign, b), max(low, INT.low), min(high, INT.high))
    return replace(result, polynomial=_polynomial(a, sign, b))


def _bitwise(a: Scalar, sign: str, b: Scalar) -> Scalar:
    type_ = BOOL if a.type == b.type == BOOL else common_type(a, b)
    a, b = convert(a, type_), convert(b, type_)
    result, masks = infix(type_, a, sign, b), [each.high for each in (a, b) if each.low >= 0]
    if sign == "&" and masks:
        return ranged(result, 0, min(masks))
    return ranged(result, 0, 2 ** max(masks).bit_length() - 1) if len(masks) == 2 else result


def not_negative(frame: Frame, value: Scalar, message: str) -> Scalar:
    """As a 32-bit count. One beyond that is as good as any other huge one."""
    if value.type.bits == 64:
        value = frame.simple(value)
        frame.emit(f'epu_assert({value.code} >= 0, "{message}");')
        return cast(extreme("min", replace(value, low=max(value.low, 0)), constant(INT.high)), INT)
    if value.low >= 0:
        return value
    checked = guards.below(frame, value, constant(INT.high + 1), message)
    return ranged(checked, 0, max(value.high, 0))


def _shift(frame: Frame, a: Scalar, sign: str, count: Scalar) -> Scalar:
    type_ = common_type(a)
    if sign == "<<" and a.constant is not None and 32 <= count.low < 64:
        type_ = LONG
    a, count = convert(a, type_), not_negative(frame, count, "negative shift count")
    if count.high < type_.bits:
        result = infix(type_, a, sign, count)
    else:
        name = "py_shl" if sign == "<<" else "py_sra" if type_.low < 0 else "py_shr"
        result = call(type_, name + ("_64" if type_.bits == 64 else ""), a, count)
        result = (
            result if type_.low < 0 or sign == ">>" else cast(replace(result, type=LONG), type_)
        )
    limited = replace(count, low=min(count.low, 64), high=min(count.high, 64))
    result = ranged(result, *_corners(a, sign, limited))
    if sign == "<<" and a.polynomial and count.low == count.high < 31:
        return replace(result, polynomial=a.polynomial * 2**count.low)
    return result


def _divisor(frame: Frame, b: Scalar) -> Scalar:
    if not b.low <= 0 <= b.high:
        return b
    if b.type == INT:
        return ranged(guards.not_zero(frame, b, "division by zero"), b.low or 1, b.high or 1)
    b = frame.simple(b)
    frame.emit(f'epu_assert({b.code} != 0, "division by zero");')
    return replace(b, low=b.low or 1, high=b.high or 1, constant=None, is_stable=False)


def _floored(frame: Frame, a: Scalar, sign: str, b: Scalar) -> Scalar:
    """// or % of integers."""
    divisor = b.constant
    if isinstance(divisor, int) and divisor > 0 and divisor.bit_count() == 1:
        if sign == "//":
            return _shift(frame, a, ">>", constant(divisor.bit_length() - 1))
        return _bitwise(convert(a, common_type(a)), "&", constant(divisor - 1))
    type_ = common_type(a, b, is_exact=True)
    a, b = convert(a, type_), convert(b, type_)
    if b.low == b.high == -1:
        return negative(a) if sign == "//" else _bitwise(a, "&", constant(0))
    b = _divisor(frame, b)
    if a.low >= 0 and b.low > 0:
        left = _unsigned(a)
        result = cast(infix(left.type, left, sign[0], b), type_)
    elif sign == "%" and divisor is not None and divisor > 0:  # shares its work with a // beside it
        a = frame.simple(a)
        result = _wrapping(a, "-", _wrapping(_floored(frame, a, "//", constant(divisor)), "*", b))
    else:
        name = ("py_div" if sign == "//" else "py_mod") + ("_positive" if b.low > 0 else "")
        result = call(type_, name + type_.suffix, a, b)
    if b.low <= 0:
        return result
    return ranged(result, *(_corners(a, "//", b) if sign == "//" else (0, b.high - 1)))


def _power(frame: Frame, a: Scalar, b: Scalar) -> Scalar:
    exponent = b.constant
    is_real = isinstance(exponent, float) and a.type.is_whole
    most = 2 if a.type.kind == "float" else _MOST_UNROLLED  # more would round more than once
    if exponent in range(1, most + 1):
        result = base = frame.simple(convert(a, common_type(a, b if is_real else a)))
        for _ in range(int(exponent or 0) - 1):
            result = binary(frame, result, "*", base)
        return result
    type_ = common_type(a, b)
    if type_.kind == "fixed":
        raise Refusal(f"the power of a {type_.name} takes a constant from 1 to {_MOST_UNROLLED}")
    if type_.is_whole and (exponent is None or exponent >= 0):
        count = not_negative(frame, b, "an integer to a negative power")
        name, wide = ("py_pow_64", LONG) if type_.bits == 64 else ("py_pow", INT)
        return convert(call(wide, name, convert(a, wide), count), type_)
    type_ = DOUBLE if type_.bits == 64 else FLOAT
    if exponent == 0.5:
        return real_call("sqrt", convert(a, type_))
    return real_call("pow", convert(a, type_), convert(b, type_))


def real_call(name: str, *arguments: Scalar) -> Scalar:
    type_ = arguments[0].type
    return call(type_, f"__builtin_{name}{'f' if type_ == FLOAT else ''}", *arguments)


def _fixed_product(frame: Frame, a: Scalar, sign: str, b: Scalar) -> Scalar:
    """* or /. The result has the format of the left side, if that has one."""
    type_ = a.type if a.type.kind == "fixed" else b.type
    if sign == "*" and a.type.is_whole:
        a, b = b, a
    if b.type.is_whole:
        whole = convert(b, INT)
        if sign == "*":
            return relabelled(_wrapping(raw(a), "*", whole), type_)
        return infix(type_, a, "/", _divisor(frame, whole))
    a, b = (each if each.type.kind == "fixed" else convert(each, type_) for each in (a, b))
    name = "fx_mul" if sign == "*" else "fx_div"
    if b.type.bits == 16:
        return call(type_, name, a, b)
    return call(type_, f"{name}_bits", a, b, b.type.bits)


def _fixed(frame: Frame, a: Scalar, sign: str, b: Scalar) -> Scalar:
    if sign in ("*", "/"):
        return _fixed_product(frame, a, sign, b)
    type_ = common_type(a, b)
    left, right = (_raw_bits(convert(each, type_)) for each in (a, b))
    if sign in "+-":
        return relabelled(_wrapping(left, sign, right), type_)
    result = _floored(frame, left, sign, right)
    return result if sign == "//" else relabelled(result, type_)


def _raw_bits(value: Scalar) -> Scalar:
    is_literal = value.code.lstrip("-").isdigit()
    return constant(int(value.code)) if is_literal else raw(value)


def _folded(a: Scalar, sign: str, b: Scalar) -> Scalar | None:
    if a.constant is None or b.constant is None:
        return None
    if sign in ("**", "<<") and b.type.is_whole and a.type.is_whole and b.constant > 1024:
        return None
    try:
        result = _ON_HOST[sign](a.constant, b.constant)
    except (ArithmeticError, ValueError):  # it traps if it is ever reached
        return None
    return None if isinstance(result, complex) else constant(result)


def binary(frame: Frame, a: Scalar, sign: str, b: Scalar) -> Scalar:
    if sign == "@":
        raise Refusal("`@` cannot be compiled; see epu.dot and epu.matmul")
    if sign in ("<<", ">>") and a.type.kind == "fixed" and b.type.is_whole:
        return relabelled(_shift(frame, raw(a), sign, b), a.type)
    if sign in ("<<", ">>", "&", "|", "^"):
        for each in (a, b):
            if not each.type.is_whole:
                raise Refusal(f"`{sign}` takes integers, not {each.type.name}")
        return _folded(a, sign, b) or (
            _shift(frame, a, sign, b) if len(sign) == 2 else _bitwise(a, sign, b)
        )
    if folded := _folded(a, sign, b):
        return folded
    if sign == "**":
        return _power(frame, a, b)
    kinds = {each.type.kind for each in (a, b) if each.constant is None}
    if "fixed" in kinds and "float" not in kinds:
        return _fixed(frame, a, sign, b)
    type_ = common_type(a, b)
    if type_.is_whole and sign in ("//", "%"):
        return _floored(frame, a, sign, b)
    if type_.is_whole and sign != "/":
        return _wrapping(convert(a, type_), sign, convert(b, type_))
    type_ = DOUBLE if type_.bits == 64 else FLOAT
    a, b = convert(a, type_), convert(b, type_)
    if sign in ("//", "%"):
        return call(type_, ("py_div" if sign == "//" else "py_mod") + type_.suffix, a, b)
    return replace(infix(type_, a, sign, b), is_stable=False)


def negative(a: Scalar) -> Scalar:
    if a.constant is not None:
        return constant(-a.constant)
    if a.type.kind == "fixed":
        return relabelled(negative(raw(a)), a.type)
    a = convert(a, common_type(a))
    if a.type.is_whole and a.low == a.type.low:
        return _wrapping(convert(constant(0), a.type), "-", a)
    result = ranged(unknown(a.type, f"-{a.at(UNARY + 1)}", UNARY), -a.high, -a.low)
    return replace(result, polynomial=a.polynomial and a.polynomial * -1)


def inverted(a: Scalar) -> Scalar:
    if a.type == BOOL:
        raise Refusal("`~` of a bool differs between Python and NumPy; write `not`")
    if not a.type.is_whole:
        raise Refusal(f"`~` takes an integer, not {a.type.name}")
    if a.constant is not None:
        return constant(~int(a.constant))
    return ranged(unknown(a.type, f"~{a.at(UNARY)}", UNARY), ~a.high, ~a.low)


def denied(a: Scalar) -> Scalar:
    if a.constant is not None:
        return constant(not a.constant)
    return unknown(BOOL, f"!{truth(a).at(UNARY)}", UNARY)


def _widened_raw(value: Scalar, bits: int) -> Scalar:
    """Exactly, with that many fraction bits."""
    if value.constant is not None:
        return constant(round(min(max(value.constant, -(2.0**31)), 2.0**31) * 2.0**bits))
    own = value.type.bits if value.type.kind == "fixed" else 0
    whole = raw(value) if value.type.kind == "fixed" else convert(value, common_type(value))
    if own == bits:
        return whole
    scale = 2 ** (bits - own)
    type_ = INT if whole.low * scale >= INT.low and whole.high * scale <= INT.high else LONG
    return _wrapping(convert(whole, type_), "*", convert(constant(scale), type_))


def compared(a: Scalar, sign: str, b: Scalar) -> Scalar:
    if folded := _folded(a, sign, b):
        return folded
    typed = [each.type for each in (a, b) if each.constant is None]
    formats = [each.bits for each in typed if each.kind == "fixed"]
    if formats and all(each.kind != "float" for each in typed):
        a, b = _widened_raw(a, max(formats)), _widened_raw(b, max(formats))
    type_ = common_type(a, b, is_exact=True)
    left, right = convert(a, type_), convert(b, type_)
    return unknown(BOOL, f"{left.at(SUM)} {sign} {right.at(SUM)}", RELATION)


def extreme(which: str, a: Scalar, b: Scalar) -> Scalar:
    """`which` is "min" or "max"."""
    choose: Callable[[Any, Any], Any] = min if which == "min" else max
    if a.constant is not None and b.constant is not None:
        return constant(choose(a.constant, b.constant))
    type_ = common_type(a, b, is_exact=True)
    a, b = convert(a, type_), convert(b, type_)
    result = call(type_, f"py_{which}{type_.suffix}", a, b)
    result = ranged(result, choose(a.low, b.low), choose(a.high, b.high))
    ends = _clamped(which, a, b) or _clamped(which, b, a)
    return (
        replace(result, polynomial=Polynomial.of(Symbol(result.low, result.high, ends=ends)))
        if ends
        else result
    )


def _is_last_index(value: Polynomial) -> bool:
    """Such as W - 1. It is taken not to be negative, since an empty axis has no index at all."""
    symbols = list(value.symbols)
    return len(symbols) == 1 and symbols[0].low >= 0 and value + 1 == Polynomial.of(symbols[0])


def _clamped(which: str, a: Scalar, limit: Scalar) -> tuple[Polynomial, Polynomial] | None:
    """The ends of min(a, W - 1) or max(a, 0), for the proof that a clamped index is in range."""
    if a.type != INT or not limit.polynomial:
        return None
    if which == "min":
        least = Polynomial.of(min(a.low, 0))
        return (least, limit.polynomial) if _is_last_index(limit.polynomial) else None
    if not a.polynomial or not limit.low == limit.high == 0:
        return None
    for symbol in a.polynomial.symbols:
        if symbol.ends and a.polynomial == Polynomial.of(symbol) and _is_last_index(symbol.ends[1]):
            return limit.polynomial, symbol.ends[1]
    return limit.polynomial, a.polynomial - min(a.low, 0)


def absolute(a: Scalar) -> Scalar:
    if a.constant is not None:
        return constant(abs(a.constant))
    if a.type.kind == "float":
        return real_call("fabs", a)
    if a.type.is_whole and a.low >= 0:
        return convert(a, common_type(a))
    return ranged(call(a.type, f"py_abs{a.type.suffix}", a), 0, max(-a.low, a.high))
