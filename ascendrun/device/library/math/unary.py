"""The library's functions of one tensor.

A chip approximates them with polynomials; here each is worked out in double and rounded once. Beyond the
range that its page promises, Sin, Cos, Tan, Asinh or Acosh gives NaN. Atanh is right on all of [-1, 1],
though its page promises only magnitudes from 0.001 to 0.99.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import U32
from ascendrun.device.library.forms.host_queries import FACTOR, Platform, Shape, elements_of, host_query, usual_queries
from ascendrun.device.library.forms.per_element import ALL_FORMS, COUNTED_FORMS, NO_SCRATCH, Compute, in_double, unary
from ascendrun.device.library.forms.scratch import Factors, Need
from ascendrun.device.library.math import special
from ascendrun.dtypes import Array

_LARGEST_HALF = 65504.0


def _row(name: str, function: Compute, factors: Factors, optional: Sequence[str] = ALL_FORMS, **options: Any) -> None:
    unary(name, in_double(function), factors, optional=optional, **options)
    usual_queries(name, factors)


def _in_half_range(function: Compute, is_in_range: np.ufunc = np.less_equal) -> Compute:
    return lambda x: np.where(is_in_range(np.abs(x), _LARGEST_HALF), function(x), np.nan)


def _sign(x: Array) -> Array:
    """NaN and both zeros give +0."""
    return np.subtract(x > 0, x < 0, dtype=np.float64)


_row("Sin", _in_half_range(np.sin), Factors(8, 3, reusing=2))
_row("Cos", _in_half_range(np.cos), Factors(8, 3, reusing=2))
_row("Tan", _in_half_range(np.tan, np.less), Factors(10, 4))
_row("Asin", np.arcsin, Factors(6, 2))
_row("Acos", np.arccos, Factors(6, 2))
_row("Atan", np.arctan, Factors(12, 5))
_row("Sinh", np.sinh, Factors(4, 1))
_row("Cosh", np.cosh, Factors(6, 2))
_row("Tanh", np.tanh, Factors(4, 1))
_row("Asinh", _in_half_range(np.arcsinh), Factors(3, 3))
_row("Acosh", _in_half_range(np.arccosh), Factors(2, 1))
_row("Atanh", np.arctanh, Factors(4, 1))

_row("Erf", special.erf, Factors(8, 3))
_row("Erfc", special.erfc, Factors(16, 7))
_row("Lgamma", special.lgamma, Factors(26, 8, reusing=7), COUNTED_FORMS)
_row("Digamma", special.digamma, Factors(16, 7, reusing=6), COUNTED_FORMS)

_row("Log", np.log, NO_SCRATCH, ["count"], without=["temp_buffer"])
_row("Log10", np.log10, NO_SCRATCH, ["count"], without=["temp_buffer"])
_row("Log2", np.log2, Factors(2, 0, widens=True))

_row("Floor", np.floor, Factors(2, 0), COUNTED_FORMS)
_row("Ceil", np.ceil, Factors(2, 1), COUNTED_FORMS)
_row("Trunc", np.trunc, Factors(2, 1), in_place=True)
_row("Frac", lambda x: x - np.trunc(x), Factors(4, 0))
_row("Sign", _sign, Factors(3, 3))

_ROUND = Factors(1, 0)
unary("Round", np.rint, _ROUND, optional=COUNTED_FORMS, in_place=True)


@host_query("GetRoundMaxMinTmpSize")
def round_sizes(platform: Platform, src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
    return _ROUND.need(elements_of(src_shape), type_size)


@host_query("GetRoundTmpBufferFactorSize", FACTOR)
def round_factor(platform: Platform, type_size: U32) -> tuple[int, int]:
    return _ROUND.factor(type_size), _ROUND.extra
