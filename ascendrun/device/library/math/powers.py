"""Power, and the library's Exp.

A float power is `exp(y * ln|x|)` in float, so even whole powers are inexact. Signs and edges follow C's pow, but for
NaN: the chip's "not equal" is false for it, so a NaN operand mostly gives 1. Integer powers wrap, and a negative
exponent gives the quotient rounded towards zero, or 0 for a base of 0. Exp sums its Taylor series in double.
"""

from collections.abc import Sequence
from functools import partial
from math import factorial
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U8, U32, LocalT, ScalarT
from ascendrun.device.declare.table import BFLOAT, BYTES, FLOATS, INTS, UNSIGNED, on
from ascendrun.device.engine.core import Core
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.library.forms import precision
from ascendrun.device.library.forms.call import Count, TempBuffer, library_call
from ascendrun.device.library.forms.conduct import (
    NONE,
    ONE_INSTRUCTION,
    SCRATCH,
    SOURCES,
    SRC0,
    ByType,
    Conduct,
    widened,
)
from ascendrun.device.library.forms.host_queries import FACTOR, Shape, elements_of, factor_query, host_query, size_query
from ascendrun.device.library.forms.per_element import ALL_FORMS, ANY_FLOAT, map_step
from ascendrun.device.library.forms.precision import Formula, in_double
from ascendrun.device.library.forms.scratch import Factors, Need, Slots
from ascendrun.device.memory.spaces import COMPARE_MASK
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array

_power_call = library_call(
    "Power", optional=ALL_FORMS, types=on(FLOATS | {dtypes.int32}, BYTES | INTS | UNSIGNED | BFLOAT)
)
_EXP = ByType(
    widened(Slots(4, grain=16)),
    Conduct(Slots(3, grain=8), bears_scratch=SOURCES),
    Conduct(Slots(2, grain=8), first=SOURCES, breaks_in_place=SOURCES),
)


def _float_power(base: Any, exponent: Any) -> Array:
    power = precision.exp(exponent * precision.ln(np.abs(base)))
    if not power.size or (base.min() > 0 and not np.isnan(power.max())):
        return power
    size, nearest = np.abs(exponent), np.rint(np.abs(exponent))
    is_whole = np.abs(size - nearest) < 1e-8
    power = np.where(np.signbit(base) & is_whole & (nearest % 2 == 1), -power, power)
    is_one = (size == 0) | (base == 1) | np.isnan(size) | np.isnan(base) | ((base == -1) & np.isinf(size))
    is_real = is_whole | np.isinf(size) | (base >= 0) | np.isneginf(base)
    return np.where(is_real, np.where(is_one, 1, power), np.nan)


def _integer_power(base: Any, exponent: Any) -> Array:
    is_negative = exponent < 0
    powers = np.power(base, np.where(is_negative, exponent & 1, exponent))
    return np.where(is_negative & (np.abs(base) != 1), 0, powers)


def _power_factors(is_int: bool, has_scalar: bool) -> Factors:
    if is_int:
        return Factors(6 + has_scalar, 6 + has_scalar)
    return Factors(14, 4 + has_scalar, extra=REPEAT_BYTES, widens=True)


def _power_step(
    core: CoreView, dst: LocalTensor, base: Any, exponent: Any, temp_buffer: LocalTensor | None, count: int | None
) -> Step:
    """One of the base and the exponent may be a scalar."""
    sources = [each for each in (base, exponent) if isinstance(each, LocalTensor)]
    has_scalar, is_int = len(sources) < 2, dst.dtype.is_int()
    function, working = (_integer_power, None) if is_int else (_float_power, np.float32)
    formula = Formula(function, working)
    if has_scalar:
        is_base = base is not sources[0]
        scalar = np.asarray(dst.dtype.scalar(base if is_base else exponent), working)
        formula = Formula(partial(function, scalar) if is_base else lambda x: function(x, scalar), working)
    of_base = SRC0 if base is sources[0] else NONE
    if is_int:
        slots, registers = Slots(6 + has_scalar), (COMPARE_MASK, "sum")
        conduct = Conduct(slots, first=NONE, breaks_in_place=of_base, registers=registers)
    elif dst.dtype.itemsize == 2:
        first = SOURCES | SCRATCH if of_base else SCRATCH
        conduct = widened(Slots(7, head=REPEAT_BYTES))._replace(first=first, registers=(COMPARE_MASK,))
    else:
        breaks = SOURCES & ~of_base
        if of_base and _loses_signs(core, dst, base, exponent, base.size if count is None else count):
            breaks = SOURCES
        slots = Slots(4 + has_scalar, head=REPEAT_BYTES)
        conduct = Conduct(slots, first=SCRATCH, breaks_in_place=breaks, registers=(COMPARE_MASK,))
    return map_step(core, "Power", formula, dst, sources, count, temp_buffer, ByType(conduct, conduct))


def _loses_signs(core: CoreView, dst: LocalTensor, base: LocalTensor, exponent: Any, count: int) -> bool:
    """In place, the signs of the bases are gone before they are read. An even power needs none."""
    if dst.start != base.start or (not isinstance(exponent, LocalTensor) and exponent % 2 == 0):
        return False
    bases = base.span(count)

    def has_negative_base(core: Core) -> bool:
        return bool((bases.placed(core.memory_named("UB"), None).load() < 0).any())

    return core.ask(has_negative_base)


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
    return _power_step(core, dst, src0, src1, temp_buffer, count)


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
    return _power_step(core, dst, src0, src1, temp_buffer, count)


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
    return _power_step(core, dst, src0, src1, temp_buffer, count)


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
        formula, conducts = Formula(precision.exp, is_tabulated=True), ByType(ONE_INSTRUCTION, ONE_INSTRUCTION)
        return map_step(core, "Exp", formula, dst, [src], count, temp_buffer, conducts)
    series = partial(_exp_by_series, [1 / factorial(n) for n in range(taylor_expand_level, -1, -1)])
    return map_step(core, "Exp", in_double(series), dst, [src], count, temp_buffer, _EXP, is_reuse_source)


_EXP_FACTORS = Factors(8, 3, reusing=2, widens=True)
size_query("GetExpMaxMinTmpSize", _EXP_FACTORS, reports_success=True)
factor_query("Exp", _EXP_FACTORS)
