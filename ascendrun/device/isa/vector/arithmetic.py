"""Element-wise arithmetic. Integers wrap and floats follow IEEE 754, unless a saturation switch is on.

The vendor gives no bits for Exp, Ln, Reciprocal and Rsqrt, so here they are rounded once from double precision.
The chip's Reciprocal and Rsqrt are much coarser. Integer division, which only the 950 has, rounds towards zero
and gives all ones for a zero divisor.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.table import BFLOAT, BYTES, FLOATS, INTS, LONGS, UNSIGNED, on
from ascendrun.device.isa.vector.elementwise import Shortcut, binary, unary, with_scalar
from ascendrun.dtypes import Array, DType

_WORDS = {2: np.uint16, 4: np.uint32, 8: np.uint64}


def maximum(a: Array, b: Any) -> Array:
    """NaN passes through, and -0 ranks below +0: the result is negative only if both operands are."""
    result = np.asarray(np.maximum(a, b))
    if _zeros_can_tie(a, b):
        word = _WORDS[a.itemsize]
        signs = a.view(word) & np.asarray(b).view(word)
        signs |= word((1 << 8 * a.itemsize - 1) - 1)
        result.view(word)[...] &= signs
    return result


def minimum(a: Array, b: Any) -> Array:
    result = np.asarray(np.minimum(a, b))
    if _zeros_can_tie(a, b):
        word = _WORDS[a.itemsize]
        signs = a.view(word) | np.asarray(b).view(word)
        signs &= word(1 << 8 * a.itemsize - 1)
        result.view(word)[...] |= signs
    return result


def _zeros_can_tie(a: Array, b: Any) -> bool:
    return a.dtype.kind not in "iu" and (isinstance(b, np.ndarray) or b == 0)


def _unless_zero(plain: np.ufunc) -> Shortcut:
    return lambda dtype, scalar: plain if dtype.is_int() or scalar != 0 else None


def _float_division(dtype: DType, scalar: Any) -> np.ufunc | None:
    return None if dtype.is_int() else np.divide


def relu(x: Array) -> Array:
    return maximum(x, x.dtype.type(0))


def leaky_relu(x: Array, slope: Any) -> Array:
    return np.where(np.signbit(x), x * slope, x)


def divide(a: Any, b: Any) -> Any:
    if a.dtype.kind not in "iu":
        return a / b
    return np.where(b == 0, ~a.dtype.type(0), (a - np.fmod(a, b)) // b)


def in_double(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """Rounding from double hides how hosts differ in the last bit. Halves are looked up, which is faster."""

    @cache
    def of_every_half() -> Array:
        with np.errstate(all="ignore"):
            return function(np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float64)).astype(np.float16)

    return lambda x: of_every_half().take(x.view(np.uint16)) if x.itemsize == 2 else function(x.astype(np.float64))


_NO_BYTES = on(FLOATS | INTS, BFLOAT | LONGS)
_WITH_SCALAR = on(FLOATS | INTS, BYTES | BFLOAT | LONGS)
_TWO_TENSORS = on(FLOATS | INTS, BYTES | UNSIGNED | BFLOAT | LONGS)
_SIGNED = FLOATS | INTS | {dtypes.int8, dtypes.int64}

binary("Add", np.add, _TWO_TENSORS, accumulates=True)
binary("Sub", np.subtract, _TWO_TENSORS, accumulates=True)
binary("Mul", np.multiply, on(FLOATS | INTS, UNSIGNED | BFLOAT | LONGS), accumulates=True)
binary("Div", divide, on(FLOATS, INTS | UNSIGNED | LONGS), cost="divide", shortcut=_float_division)
binary("Max", maximum, _TWO_TENSORS, accumulates=True)
binary("Min", minimum, _TWO_TENSORS, accumulates=True)
binary("Prelu", leaky_relu, on((), FLOATS), count_only=True)
binary("AbsSub", lambda a, b: np.abs(a - b), on((), FLOATS), count_only=True)

with_scalar("Adds", np.add, _WITH_SCALAR)
with_scalar("Subs", np.subtract, on((), _NO_BYTES["950"]))
with_scalar("Muls", np.multiply, _NO_BYTES)
with_scalar("Divs", divide, on((), FLOATS | LONGS), cost="divide")
with_scalar("Maxs", maximum, _WITH_SCALAR, shortcut=_unless_zero(np.maximum))
with_scalar("Mins", minimum, _WITH_SCALAR, shortcut=_unless_zero(np.minimum))
with_scalar("LeakyRelu", leaky_relu, on(FLOATS))

unary("Abs", np.abs, on(FLOATS, _SIGNED))
unary("Neg", np.negative, on((), _SIGNED), count_only=True)
unary("Relu", relu, on(FLOATS | {dtypes.int32}, {dtypes.int64}))
unary("Exp", in_double(np.exp), on(FLOATS), cost="transcendental")
unary("Ln", in_double(np.log), on(FLOATS), cost="transcendental")
unary("Sqrt", np.sqrt, on(FLOATS), cost="transcendental")
unary("Rsqrt", in_double(lambda x: 1 / np.sqrt(x)), on(FLOATS))
unary("Reciprocal", lambda x: divide(x.dtype.type(1), x), on(FLOATS, LONGS))
