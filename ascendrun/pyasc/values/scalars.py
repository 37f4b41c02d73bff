"""Numbers that pyasc knows only when the kernel runs. They have a type, and follow C's rules.

The left operand sets the type of a result, unless it is a constant; the other operand is converted first.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.engine.core import running_core
from ascendrun.dtypes import DType, bool_, float32, int32
from ascendrun.report.faults import DeviceFault, Violation, illegal
from ascendrun.report.kinds import Kind, Severity

_new = object.__new__
_NUMBERS = (int, float, np.generic)
_LIMITS = {
    dtype: (low := -(1 << dtype.bits - 1) if dtype.is_signed() else 0, low + (1 << dtype.bits))
    for dtype in dtypes.ALL
    if dtype.is_int()
}


def warn(message: str, help: str) -> None:
    """For code that runs here, but not as it stands through pyasc's compiler."""
    running_core().violate(Violation(Kind.ILLEGAL_OPERAND, message, help, Severity.WARNING))


def convert(value: Any, dtype: DType) -> Any:
    """C's conversion. Integers are held as ints, and floats as numpy scalars of their width."""
    limits = _LIMITS.get(dtype)
    if limits is None:
        return bool(value) if dtype is bool_ else dtype.numpy.type(value)
    if type(value) is not int:
        if not math.isfinite(value):
            raise illegal(f"{value} is converted to {dtype}, which C leaves undefined")
        value = int(value)
    return value if limits[0] <= value < limits[1] else dtype.wrap(value)


def _as_operand(value: Any, dtype: DType) -> Any:
    if isinstance(value, Scalar):
        return value.value if value.dtype is dtype else convert(value.value, dtype)
    converted = convert(value, dtype)
    if converted != value and dtype in _LIMITS and not -(1 << dtype.bits - 1) <= value < 1 << dtype.bits:
        warn(f"the constant {value} does not fit {dtype}", "give it a wider type with asc.number(value, dtype)")
    return converted


def _divide(left: Any, right: Any) -> Any:
    if not isinstance(left, int):
        return left / right
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _remainder(left: int, right: int) -> Any:
    return left - right * _divide(left, right)


def _divide_up(left: int, right: int) -> Any:
    return _divide(left + right - 1, right)


Method = Callable[["Scalar", Any], Any]


def _binary(symbol: str, function: Callable[[Any, Any], Any], *, on_floats: bool = True) -> tuple[Method, Method]:
    """An operator and its reflection."""
    is_shift = symbol in ("<<", ">>")
    integers = {} if is_shift else _LIMITS

    def method(is_reflected: bool) -> Method:
        def apply(self: "Scalar", other: Any) -> Any:
            dtype, left = self.dtype, self.value
            right = other.value if type(other) is Scalar else other
            if type(right) is int and dtype in integers:  # offsets and counts, which seldom need converting
                low, high = integers[dtype]
                if low <= right < high:
                    value = function(right, left) if is_reflected else function(left, right)
                    result = _new(Scalar)
                    result.value, result.dtype = value if low <= value < high else dtype.wrap(value), dtype
                    return result
            if not isinstance(other, _OPERANDS):
                return NotImplemented
            if not on_floats and dtype.is_float():
                raise illegal(f"pyasc has no {symbol} on {dtype}", "cast the value to an integer type first")
            right = _as_operand(other, dtype)
            if is_reflected:
                left, right = right, left
            if is_shift and not 0 <= right < max(dtype.bits, 32):
                raise illegal(f"a value of type {dtype} is shifted by {right} bits, which C leaves undefined")
            return Scalar(function(left, right), dtype)

        return apply

    return method(False), method(True)


def _comparison(function: Callable[[Any, Any], Any]) -> Method:
    def compare(self: "Scalar", other: Any) -> Any:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        return Scalar(function(self.value, _as_operand(other, self.dtype)), bool_)

    return compare


class Scalar:
    """pyasc's PlainValue. It is no int, so that a float on its left cannot take over the operation."""

    __slots__ = ("dtype", "value")
    __array_ufunc__ = None  # nor can a numpy scalar

    def __init__(self, value: Any, dtype: DType) -> None:
        self.value = convert(value, dtype)
        self.dtype = dtype

    __add__, __radd__ = _binary("+", operator.add)
    __sub__, __rsub__ = _binary("-", operator.sub)
    __mul__, __rmul__ = _binary("*", operator.mul)
    __truediv__, __rtruediv__ = __floordiv__, __rfloordiv__ = _binary("/", _divide)
    __mod__, __rmod__ = _binary("%", _remainder, on_floats=False)
    __lshift__, __rlshift__ = _binary("<<", operator.lshift, on_floats=False)
    __rshift__, __rrshift__ = _binary(">>", operator.rshift, on_floats=False)
    __and__, __rand__ = _binary("&", operator.and_, on_floats=False)
    __or__, __ror__ = _binary("|", operator.or_, on_floats=False)
    __xor__, __rxor__ = _binary("^", operator.xor, on_floats=False)
    ceildiv = _binary("ceildiv", _divide_up, on_floats=False)[0]
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def cast(self, dtype: DType) -> "Scalar":
        return self if dtype is self.dtype else Scalar(self.value, dtype)

    def logical_and(self, other: Any) -> "Scalar":
        return Scalar(bool(self) and bool(other), bool_)

    def logical_or(self, other: Any) -> "Scalar":
        return Scalar(bool(self) or bool(other), bool_)

    def __neg__(self) -> "Scalar":
        return Scalar(-self.value, self.dtype)

    def __pos__(self) -> "Scalar":
        return self

    def __pow__(self, other: Any) -> Any:
        raise illegal("pyasc has no ** on run-time values", "multiply or shift instead")

    __rpow__ = __pow__

    def __invert__(self) -> Any:
        raise illegal("pyasc has no ~ on run-time values", "write x ^ -1 instead")

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        return operator.index(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __format__(self, specification: str) -> str:
        return format(self.value, specification) if specification else str(self)

    def __str__(self) -> str:
        return str(self.value)

    def __repr__(self) -> str:
        return f"{self.dtype}({self.value})"


# What the device gets for it, under the name that this has on a Handle.
Scalar.on_core = vars(Scalar)["value"]  # type: ignore[attr-defined]
_OPERANDS = (Scalar, *_NUMBERS)


def number(value: Any, dtype: DType) -> Scalar:
    return Scalar(_as_operand(value, dtype), dtype)


def at_run_time(value: Any) -> Any:
    """A constant as it is once pyasc has put it in a variable of the compiled kernel. Other objects pass."""
    if not isinstance(value, _NUMBERS):
        return value
    if isinstance(value, np.generic):
        return Scalar(value, dtypes.from_numpy(value.dtype))
    return number(value, bool_ if isinstance(value, bool) else int32 if isinstance(value, int) else float32)


class Array:
    """`asc.array`: a few numbers on the scalar unit's stack."""

    def __init__(self, dtype: DType, length_or_values: Any, fill_value: Any = None) -> None:
        is_length = isinstance(length_or_values, int)
        if not is_length and fill_value is not None:
            raise illegal("an array takes a length and a fill value, or its values")
        values = [fill_value] * length_or_values if is_length else list(length_or_values)
        if not values:
            raise illegal("an array needs at least one element")
        self.dtype = dtype
        self._items = [None if value is None else number(value, dtype) for value in values]

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Scalar:
        item = self._items[self._checked(index)]
        if item is None:
            message = f"element {index} of an array is read, which nothing wrote"
            running_core().violate(Violation(Kind.UNDEFINED, message, "write it first, or give a fill value"))
            return Scalar(0, self.dtype)
        return item

    def __setitem__(self, index: Any, value: Any) -> None:
        self._items[self._checked(index)] = number(value, self.dtype)

    def __iter__(self) -> Iterator[Scalar]:
        return map(self.__getitem__, range(len(self)))

    def _checked(self, index: Any) -> int:
        position = operator.index(index)
        if not 0 <= position < len(self):
            raise DeviceFault(Kind.OUT_OF_BOUNDS, f"element {position} is asked of an array of {len(self)}")
        return position
