"""Power, and the library's Exp.

Float powers follow C's pow, rounded once. Integer powers wrap, and a negative exponent gives the quotient
rounded towards zero, or 0 for a base of 0. Exp sums its Taylor series in double.
"""

from collections.abc import Sequence
from functools import partial
from math import factorial
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U8, U32, LocalT, ScalarT
from ascendrun.device.declare.table import BFLOAT, BYTES, FLOATS, INTS, UNSIGNED, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.library.forms.call import Count, TempBuffer, library_call
from ascendrun.device.library.forms.host_queries import FACTOR, Shape, elements_of, factor_query, host_query, size_query
from ascendrun.device.library.forms.per_element import ALL_FORMS, ANY_FLOAT, NO_SCRATCH, in_double, map_step
from ascendrun.device.library.forms.scratch import Factors, Need
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array

_power_call = library_call(
    "Power", optional=ALL_FORMS, types=on(FLOATS | {dtypes.int32}, BYTES | INTS | UNSIGNED | BFLOAT)
)
_EXP = Factors(8, 3, reusing=2, widens=True)


def _power(base: Any, exponent: Any) -> Array:
    if base.dtype.kind not in "iu":
        return np.asarray(np.power(base, exponent, dtype=np.float64))
    is_negative = exponent < 0
    powers = np.power(base, np.where(is_negative, exponent & 1, exponent))
    return np.where(is_negative & (np.abs(base) != 1), 0, powers)


def _power_factors(is_int: bool, has_scalar: bool) -> Factors:
    if is_int:
        return Factors(6 + has_scalar, 6 + has_scalar)
    return Factors(14, 4 + has_scalar, extra=REPEAT_BYTES, widens=True)


@_power_call
def power(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src1: LocalT,
    temp_buffer: TempBuffer,
    count: Count,
    is_reuse_source: bool = False,
) -> Step:
    factors = _power_factors(dst.dtype.is_int(), has_scalar=False)
    return map_step(core, "Power", _power, dst, [src0, src1], count, temp_buffer, factors)


@_power_call
def power_with_scalar_exponent(
    core: CoreView,
    dst: LocalT,
    src0: LocalT,
    src1: ScalarT,
    temp_buffer: TempBuffer,
    count: Count,
    is_reuse_source: bool = False,
) -> Step:
    exponent = dst.dtype.scalar(src1)

    def compute(base: Array) -> Array:
        # numpy turns a scalar exponent of 0.5 into a square root, which differs at -0 and -inf.
        return _power(base, np.full(base.shape, exponent))

    factors = _power_factors(dst.dtype.is_int(), has_scalar=True)
    return map_step(core, "Power", compute, dst, [src0], count, temp_buffer, factors)


@_power_call
def power_of_scalar_base(
    core: CoreView,
    dst: LocalT,
    src0: ScalarT,
    src1: LocalT,
    temp_buffer: TempBuffer,
    count: Count,
    is_reuse_source: bool = False,
) -> Step:
    factors = _power_factors(dst.dtype.is_int(), has_scalar=True)
    return map_step(core, "Power", partial(_power, dst.dtype.scalar(src0)), dst, [src1], count, temp_buffer, factors)


@host_query("GetPowerMaxMinTmpSize")
def power_sizes(src_shape1: Shape, src_shape2: Shape, type_is_int: bool, type_size: U32, is_reuse_source: bool) -> Need:
    """The shape [1] stands for a scalar."""
    tensors = [shape for shape in (src_shape1, src_shape2) if list(shape) != [1]]
    return _power_factors(type_is_int, len(tensors) < 2).need(elements_of(tensors[0]) if tensors else 1, type_size)


@host_query("GetPowerTmpBufferFactorSize", FACTOR)
def power_factor(base_is_tensor: bool, exp_is_tensor: bool, type_is_int: bool, type_size: U32) -> tuple[int, int]:
    factors = _power_factors(type_is_int, not (base_is_tensor and exp_is_tensor))
    return factors.factor(type_size), factors.extra


def _exp_by_series(coefficients: Sequence[float], x: Array) -> Array:
    whole = np.floor(x)
    return np.asarray(np.exp(whole) * np.polyval(coefficients, x - whole))


# Python cannot tell this from the basic Exp by its arguments, so it has a name of its own there.
@library_call(
    "Exp",
    template="typename T, uint8_t taylorExpandLevel, bool isReuseSource = false",
    types=ANY_FLOAT,
    python="adv_exp",
)
def exp(
    core: CoreView,
    dst: LocalT,
    src: LocalT,
    temp_buffer: TempBuffer,
    count: Count,
    taylor_expand_level: U8,
    is_reuse_source: bool = False,
) -> Step:
    if not taylor_expand_level:
        return map_step(core, "Exp", in_double(np.exp), dst, [src], count, temp_buffer, NO_SCRATCH)
    series = partial(_exp_by_series, [1 / factorial(n) for n in range(taylor_expand_level, -1, -1)])
    return map_step(core, "Exp", in_double(series), dst, [src], count, temp_buffer, _EXP, is_reuse_source)


size_query("GetExpMaxMinTmpSize", _EXP, reports_success=True)
factor_query("Exp", _EXP)
