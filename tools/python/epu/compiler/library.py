"""Python's builtins, `math` and NumPy's functions, as far as a kernel has them."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .. import language
from . import arithmetic, arrays, values
from .calls import compiles
from .frame import Frame
from .scalars import (
    BITS,
    BOOL,
    CHOICE,
    DOUBLE,
    FLOAT,
    INT,
    UNARY,
    Scalar,
    call,
    cast,
    common_type,
    constant,
    convert,
    fixed,
    joined_type,
    ranged,
    truth,
    unknown,
)
from .text import Refusal
from .values import NONE, Array, Group, Host, Storage, Value, number

_FIXED_16 = fixed(16)
_IN_FIXED_POINT = ("sqrt", "exp", "exp2", "log", "sin", "cos", "tanh", "erf", "atan2")
_REAL = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc lgamma atan2 hypot pow fmod copysign""".split()


def converted(frame: Frame, value: Value, storage: Storage) -> Scalar:
    """A call of a type."""
    source = number(value)
    if storage.name == "f16":
        source = source if source.constant is None else convert(source, DOUBLE)
        source = source if source.type.kind == "float" else convert(source, FLOAT)
        return cast(cast(source, FLOAT, storage.c), FLOAT, "float")
    result = convert(source, storage.type)
    if storage.type != INT or storage.low <= result.low <= result.high <= storage.high:
        return result
    return ranged(cast(result, INT, storage.c), storage.low, storage.high)


@compiles(int)
def _int(frame: Frame, value: Value) -> Scalar:
    source = number(value)
    if source.constant is not None and math.isfinite(source.constant):
        return constant(int(source.constant))
    return source if source.type.kind == "int" else convert(source, INT)


@compiles(float)
def _float(frame: Frame, value: Value) -> Scalar:
    if isinstance(value, Host) and value.object in ("inf", "+inf", "-inf", "nan"):
        return constant(float(value.object))
    source = number(value)
    if source.constant is not None:
        return constant(float(source.constant))
    return source if source.type == DOUBLE else convert(source, FLOAT)


@compiles(bool)
def _bool(frame: Frame, value: Value) -> Scalar:
    return truth(number(value))


@compiles(len)
def _len(frame: Frame, value: Value) -> Scalar:
    return constant(len(value.items)) if isinstance(value, Group) else values.array(value).shape[0]


@compiles(abs, np.abs)
def _abs(frame: Frame, value: Value) -> Scalar:
    return arithmetic.absolute(number(value))


def _extreme(which: str, frame: Frame, first: Value, *rest: Value) -> Scalar:
    items = (first, *rest) if rest else values.items_of(first)
    if not items or (not rest and isinstance(first, Scalar)):
        raise Refusal(f"`{which}` needs several numbers")
    return functools.reduce(functools.partial(arithmetic.extreme, which), map(number, items))


def _numpy_extreme(which: str, frame: Frame, a: Value, b: Value) -> Scalar:
    """NumPy's gives a NaN if either is one."""
    if number(b).constant is not None or number(b).type.kind != "float":
        return arithmetic.extreme(which, number(a), number(b))
    right = frame.simple(number(b))
    plain = arithmetic.extreme(which, number(a), right)
    code = f"{right.code} != {right.code} ? {right.code} : {plain.code}"
    return unknown(plain.type, code, CHOICE)


compiles(min)(functools.partial(_extreme, "min"))
compiles(max)(functools.partial(_extreme, "max"))
compiles(np.minimum)(functools.partial(_numpy_extreme, "min"))
compiles(np.maximum)(functools.partial(_numpy_extreme, "max"))


@compiles(np.clip)
def _clip(frame: Frame, a: Value, a_min: Value, a_max: Value) -> Scalar:
    for which, limit in (("max", a_min), ("min", a_max)):
        a = a if limit == NONE else _numpy_extreme(which, frame, a, limit)
    return number(a)


@compiles(divmod)
def _divmod(frame: Frame, a: Value, b: Value) -> Group:
    left, right = frame.simple(number(a)), frame.simple(number(b))
    return Group(tuple(arithmetic.binary(frame, left, sign, right) for sign in ("//", "%")))


@compiles(pow, np.power)
def _pow(frame: Frame, base: Value, exp: Value) -> Scalar:
    return arithmetic.binary(frame, number(base), "**", number(exp))


def _to_whole(name: str, on_host: Callable[[Any], int], frame: Frame, value: Value) -> Scalar:
    source = number(value)
    if source.constant is not None and math.isfinite(source.constant):
        return constant(on_host(source.constant))
    if source.type.is_whole:
        return _int(frame, source)
    if source.type.kind == "float":
        if name == "rint" and source.type == FLOAT:
            return call(INT, "fx_from_float", source, 0)
        return convert(source if name == "trunc" else arithmetic.real_call(name, source), INT)
    if name == "floor":
        return unknown(INT, f"{source.at(UNARY)} >> {source.type.bits}", BITS)
    return call(INT, f"py_fx_{'round' if name == 'rint' else name}", source, source.type.bits)


def _rounded(name: str, on_host: Callable[[Any], int], frame: Frame, value: Value) -> Scalar:
    """NumPy's keep the type."""
    source = number(value)
    if source.type.kind == "float":
        return arithmetic.real_call(name, source)
    return convert(_to_whole(name, on_host, frame, source), source.type)


for _name, _own, _numpy in (
    ("floor", math.floor, np.floor),
    ("ceil", math.ceil, np.ceil),
    ("trunc", math.trunc, np.trunc),
    ("rint", round, np.rint),
):
    compiles(_own)(functools.partial(_to_whole, _name, _own))
    compiles(_numpy)(functools.partial(_rounded, _name, _own))
compiles(np.round)(functools.partial(_rounded, "rint", round))


def _in_fixed_point(name: str, frame: Frame, *arguments: Value) -> Scalar:
    numbers = [number(each) for each in arguments]
    for each in numbers:
        if each.constant is None and each.type != _FIXED_16:
            raise Refusal(f"`{name}` in fixed point takes Fixed[16], not {each.type.name}")
    return call(_FIXED_16, f"fx_{name}", *(convert(each, _FIXED_16) for each in numbers))


def _real(name: str, frame: Frame, *arguments: Value) -> Scalar:
    count = 2 if _REAL.index(name) >= _REAL.index("atan2") else 1
    if len(arguments) != count:
        raise Refusal(f"`{name}` takes {'two numbers' if count == 2 else 'one number'} here")
    numbers = [number(each) for each in arguments]
    if all(each.constant is not None for each in numbers):
        try:
            return constant(getattr(math, name)(*(each.constant for each in numbers)))
        except (ArithmeticError, ValueError, AttributeError):
            pass
    type_ = common_type(*numbers)
    if type_.kind == "fixed" and name not in _IN_FIXED_POINT:
        raise Refusal(f"there is no `{name}` in fixed point; convert with float()")
    if type_.kind == "fixed":
        return _in_fixed_point(name, frame, *numbers)
    type_ = DOUBLE if type_.bits == 64 else FLOAT
    return arithmetic.real_call(name, *(convert(each, type_) for each in numbers))


def _one_in_fixed_point(name: str, frame: Frame, value: Value) -> Scalar:
    return _in_fixed_point(name, frame, value)


def _classified(name: str, frame: Frame, value: Value) -> Scalar:
    if number(value).type.kind != "float":
        return constant(name == "isfinite")
    return unknown(BOOL, f"!!__builtin_{name}({number(value).code})", UNARY)


def _everywhere(name: str) -> list[object]:
    found = (
        getattr(math, name, None),
        getattr(np, f"arc{name[1:]}" if name[0] == "a" else name, None),
    )
    return [each for each in found if each is not None and each is not np.power]


for _name in _REAL:
    compiles(*_everywhere(_name))(functools.partial(_real, _name))
for _name in ("isnan", "isinf", "isfinite"):
    compiles(*_everywhere(_name))(functools.partial(_classified, _name))
for _name in ("rsqrt", "sigmoid", "gelu"):
    compiles(getattr(language, _name))(functools.partial(_one_in_fixed_point, _name))


@compiles(math.fabs, np.fabs)
def _fabs(frame: Frame, value: Value) -> Scalar:
    return arithmetic.absolute(_float(frame, value))


def _limits(function: Callable[[Any], object], frame: Frame, dtype: Value) -> Host:
    try:
        return Host(function(values.host(dtype, "a type")))
    except (TypeError, ValueError) as mistake:
        raise Refusal(str(mistake)) from None


compiles(np.iinfo)(functools.partial(_limits, np.iinfo))
compiles(np.finfo)(functools.partial(_limits, np.finfo))


def bit_length(frame: Frame, value: Value) -> Scalar:
    size = arithmetic.absolute(values.integer(value))
    if size.type.bits == 64:
        return ranged(
            unknown(INT, f"64 - __builtin_clzg((uint64_t){size.at(UNARY)}, 64)", BITS), 0, 64
        )
    return ranged(unknown(INT, f"32 - leading_zeros({size.code})", BITS), 0, 32)


def bit_count(frame: Frame, value: Value) -> Scalar:
    size = arithmetic.absolute(values.integer(value))
    return ranged(call(INT, "__builtin_popcount" + "ll" * (size.type.bits == 64), size), 0, 64)


def known_shape(shape: Value) -> list[int]:
    return [values.known_integer(size, "the size of this array") for size in values.items_of(shape)]


def storage_named(dtype: Value) -> Storage:
    return values.storage_of(values.host(dtype, "a type"))


@compiles(np.empty)
def _empty(frame: Frame, shape: Value, dtype: Value = Host(float)) -> Array:
    return arrays.allocate(frame, known_shape(shape), storage_named(dtype), "local")


@compiles(np.full)
def full(frame: Frame, shape: Value, fill_value: Value, dtype: Value = NONE) -> Array:
    value = number(frame.frozen(fill_value))
    made = _empty(frame, shape, Host(values.storage_for(value.type)) if dtype == NONE else dtype)
    arrays.fill(frame, made, value)
    return made


@compiles(np.zeros)
def _zeros(frame: Frame, shape: Value, dtype: Value = Host(float)) -> Array:
    return full(frame, shape, constant(0), dtype)


@compiles(np.ones)
def _ones(frame: Frame, shape: Value, dtype: Value = Host(float)) -> Array:
    return full(frame, shape, constant(1), dtype)


def shape_of_items(value: Value) -> list[int]:
    if not isinstance(value, Group):
        number(value)
        return []
    inner = {tuple(shape_of_items(item)) for item in value.items}
    if len(inner) != 1:
        raise Refusal("an array needs rows of one length, and at least one element")
    return [len(value.items), *inner.pop()]


@compiles(np.array)
def local_array(frame: Frame, object: Value, dtype: Value = NONE) -> Array:
    """From a tuple of numbers, or of such tuples."""
    shape, items = shape_of_items(object), values.leaves(frame.frozen(object))
    storage = values.storage_for(joined_type(*items)) if dtype == NONE else storage_named(dtype)
    made = arrays.allocate(frame, shape, storage, "local")
    for place, item in zip(np.ndindex(*shape), items):
        arrays.Element(made, tuple(constant(each) for each in place)).write(frame, item)
    return made


def as_table(frame: Frame, group: Group, label: str) -> Array:
    """A tuple that is indexed or iterated over while the kernel runs."""
    shape, items = shape_of_items(group), values.leaves(group)
    if any(each.constant is None for each in items):
        return replace(local_array(frame, group), is_read_only=True)
    source = np.array([each.constant for each in items]).reshape(shape)
    return arrays.table(frame, source, label)
