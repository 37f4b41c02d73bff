"""The type in which a library call works out its formula.

Where the vendor's code is a short formula of basic instructions, each operation here is rounded to the same working
type, so it overflows and cancels as on the chip. Where it is a polynomial, the exact value is rounded once.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ascendrun.device.engine.decoding import CoreFacts
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.dtypes import Array, DType, float16

Compute = Callable[..., Any]


class Formula(NamedTuple):
    function: Compute
    working: type | None = None  # by default the operands' own type
    is_tabulated: bool = False  # halves are looked up, since numpy is slow at their arithmetic
    is_bytewise: bool = False  # each byte of the result comes from the same byte of the operands

    def on(self, core: CoreFacts, dtype: DType) -> Compute:
        """What computes a result of this type under the core's saturation switch."""
        function, working = self.function, self.working
        if working is not None:
            return clamping_floats(core, dtype, lambda *values: function(*[np.asarray(v, working) for v in values]))
        settle = clamping_floats(core, dtype, np.asarray)
        if settle is not np.asarray:
            return lambda *values: np.asarray(function(*[_Saturating.of(v, settle) for v in values]))
        if self.is_tabulated and dtype is float16:
            return lambda x: _of_every_half(function).take(x.view(np.uint16))
        return function


def in_double(function: Compute) -> Formula:
    return Formula(function, np.float64)


def in_single(function: Compute) -> Formula:
    return Formula(function, np.float32)


@cache
def _of_every_half(function: Compute) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(function(np.arange(1 << 16, dtype=np.uint16).view(np.float16)))


class _Saturating(np.ndarray[Any, Any]):
    """Halves of which every intermediate result is clamped."""

    settle: Compute

    @classmethod
    def of(cls, values: Array, settle: Compute) -> "_Saturating":
        viewed = values.view(cls)
        viewed.settle = settle
        return viewed

    def __array_finalize__(self, other: Any) -> None:
        self.settle = getattr(other, "settle", np.asarray)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        plain = [np.asarray(each) if isinstance(each, _Saturating) else each for each in inputs]
        return self.of(self.settle(getattr(ufunc, method)(*plain, **options)), self.settle)


# As the basic Exp and Ln: rounded once from double, to the operand's type.


def exp(x: Array) -> Array:
    return np.exp(x, dtype=np.float64).astype(x.dtype)


def ln(x: Array) -> Array:
    return np.log(x, dtype=np.float64).astype(x.dtype)
