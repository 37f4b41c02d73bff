"""Element-wise arithmetic. Integers wrap; floats follow IEEE 754."""

from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.isa.elementwise import binary, unary, with_scalar
from ascendrun.device.isa.table import BFLOAT, BYTES, FLOATS, INTS, LONGS, UNSIGNED, on
from ascendrun.dtypes import Array


def maximum(a: Array, b: Any) -> Array:
    """NaN passes through, and -0 ranks below +0."""
    return _settle_zeros(np.maximum(a, b), a, b, np.bitwise_and)


def minimum(a: Array, b: Any) -> Array:
    return _settle_zeros(np.minimum(a, b), a, b, np.bitwise_or)


def _settle_zeros(result: Array, a: Array, b: Any, combine_signs: np.ufunc) -> Array:
    if a.dtype.kind in "iu" or (np.ndim(b) == 0 and b != 0):
        return result
    bits = np.dtype(f"u{a.itemsize}")
    return np.where(a == b, combine_signs(a.view(bits), np.asarray(b).view(bits)).view(a.dtype), result)


def in_double(function: np.ufunc) -> Any:
    """The correctly rounded result, which is the same on every host."""
    return lambda x: function(x, dtype=np.float64)


_TWO_TENSORS = on(FLOATS | INTS, BYTES | UNSIGNED | BFLOAT | LONGS)
_WITH_SCALAR = on(FLOATS | INTS, BYTES | BFLOAT | LONGS)

binary("Add", np.add, _TWO_TENSORS, accumulates=True)
binary("Sub", np.subtract, _TWO_TENSORS, accumulates=True)
binary("Mul", np.multiply, _TWO_TENSORS, accumulates=True)
binary("Div", np.divide, on(FLOATS), cost="divide")
binary("Max", maximum, _TWO_TENSORS, accumulates=True)
binary("Min", minimum, _TWO_TENSORS, accumulates=True)

with_scalar("Adds", np.add, _WITH_SCALAR)
with_scalar("Muls", np.multiply, _WITH_SCALAR)
with_scalar("Divs", np.divide, on((), FLOATS), cost="divide")
with_scalar("Maxs", maximum, _WITH_SCALAR)
with_scalar("Mins", minimum, _WITH_SCALAR)

unary("Abs", np.abs, on(FLOATS, INTS | {dtypes.int8, dtypes.int64}))
unary("Exp", in_double(np.exp), on(FLOATS), cost="transcendental")
unary("Ln", in_double(np.log), on(FLOATS), cost="transcendental")
unary("Sqrt", np.sqrt, on(FLOATS), cost="transcendental")
