"""The library's functions of one tensor.

Halves are worked on as floats, except by Log and Log10. The hyperbolic functions, their inverses and the logarithms
are formulas of Exp, Ln and Sqrt, rounded at each step: near 0 they cancel, and Asinh and Acosh overflow from 2^64
on. The others are polynomials on a chip, and exact values rounded once here. Sin, Cos and Tan lose accuracy
beyond 2^16 half turns, as on the chip, and give NaN beyond 2^24, where its values are arbitrary.
"""

from collections.abc import Sequence
from math import log
from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import U32
from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.numerics.conversions import converter
from ascendrun.device.library.forms.conduct import (
    DST,
    NONE,
    ONE_INSTRUCTION,
    SCRATCH,
    SOURCES,
    THROUGH_DST,
    ByType,
    Conduct,
    widened,
)
from ascendrun.device.library.forms.host_queries import (
    FACTOR,
    Platform,
    Shape,
    elements_of,
    factor_query,
    host_query,
    size_query,
    usual_queries,
)
from ascendrun.device.library.forms.per_element import ALL_FORMS, COUNTED_FORMS, unary
from ascendrun.device.library.forms.precision import Compute, Formula, exp, in_double, in_single, ln
from ascendrun.device.library.forms.scratch import MEASURED_ONLY, Factors, Need, Slots
from ascendrun.device.library.math import special
from ascendrun.device.memory.spaces import COMPARE_MASK
from ascendrun.device.soc import REPEAT_BYTES
from ascendrun.dtypes import Array, float32

_LN_2 = log(2)
_HEAD_OF_PI = np.float32(3.140625)  # its multiples are taken off an angle first, as floats
_LARGEST_ANGLE = 2.0**24


def _row(
    name: str, formula: Formula, factors: Factors, conducts: ByType, optional: Sequence[str] = ALL_FORMS, **options: Any
) -> None:
    unary(name, formula, conducts, optional=optional, **options)
    usual_queries(name, factors)


def _periodic(function: Compute, shift: float = 0.0) -> Formula:
    def of_angle(x: Array) -> Array:
        if np.abs(x).max(initial=0) < 2**16:
            return np.asarray(function(x))
        turns = np.rint(x.astype(np.float32) * np.float32(1 / np.pi) + np.float32(shift))
        lost = turns.astype(np.float64) * _HEAD_OF_PI - turns * _HEAD_OF_PI
        return np.where(np.abs(x) <= _LARGEST_ANGLE, function(np.where(lost, x + lost, x)), np.nan)

    return in_double(of_angle)


def _tanh(x: Array) -> Array:
    grown = exp(2 * np.clip(x, -8.8, 8.8))
    return np.asarray((grown - 1) / (grown + 1))


def _cosh(x: Array) -> Array:
    half = exp(x - _LN_2)
    return half + 0.25 / half


def _asinh(x: Array) -> Array:
    scaled = x * 2.0**62  # the sign is a quotient, which overflows too
    return np.asarray(ln(np.sqrt(x * x + 1) + np.abs(x)) * (scaled / (np.abs(scaled) + 2.0**-62)))


def _acosh(x: Array) -> Array:
    grown = x + np.sqrt(x * x - 1)
    return np.where((grown == 0) | np.isinf(grown), np.nan, ln(grown))


def _whole(mode: RoundMode) -> Compute:
    convert = converter(float32, float32, mode)
    assert convert is not None
    return convert


def _sign(x: Array) -> Array:
    """NaN and both zeros give +0."""
    return np.subtract(x > 0, x < 0, dtype=np.float32)


def _late_source(slots: int) -> Conduct:
    """It casts the source into a slot other than the first."""
    return Conduct(Slots(slots), bears_scratch=DST | SOURCES)


def _copied_source(slots: Slots) -> Conduct:
    """Only its first instruction reads the source."""
    return Conduct(slots, bears_scratch=SOURCES)


def _packed(slots: int) -> Slots:
    return Slots(slots, is_packed=True)


_WAVE = ByType(widened(Slots(4)), Conduct(Slots(3)), Conduct(Slots(2), breaks_in_place=SOURCES))
_ASIN = ByType(*(Conduct(slots, breaks_in_place=SOURCES) for slots in (Slots(3), Slots(4, idle=2))))
_ACOS = ByType(*(conduct._replace(ends_with_barrier=False) for conduct in (_ASIN.half, _ASIN.single)))
_TAN = ByType(Conduct(_packed(5), bears_scratch=DST | SOURCES), _copied_source(_packed(4)))

_row("Sin", _periodic(np.sin), Factors(8, 3, reusing=2), _WAVE)
_row("Cos", _periodic(np.cos, shift=0.5), Factors(8, 3, reusing=2), _WAVE)
_row("Tan", _periodic(lambda x: np.tan(x) + 0.0), Factors(10, 4), _TAN)
_row("Asin", in_double(np.arcsin), Factors(6, 2), _ASIN)
_row("Acos", in_double(lambda x: np.where(x == 1, -0.0, np.arccos(x))), Factors(6, 2), _ACOS)
_row(
    "Atan",
    in_double(lambda x: np.arctan(np.clip(x, -1e4, 1e4))),
    Factors(12, 5),
    ByType(_late_source(6), _copied_source(Slots(5))),
)

_row(
    "Sinh",
    in_single(lambda x: exp(x - _LN_2) - exp(-x - _LN_2)),
    Factors(4, 1),
    ByType(widened(Slots(2)), Conduct(Slots(1))),
)
_row("Cosh", in_single(_cosh), Factors(6, 2), ByType(_late_source(3), _copied_source(Slots(2))))
_row("Tanh", in_single(_tanh), Factors(4, 1), ByType(widened(Slots(2)), _copied_source(Slots(1))))
_row("Asinh", in_single(_asinh), Factors(3, 3), ByType(widened(_packed(3)), Conduct(_packed(3), bears_scratch=DST)))
_row(
    "Atanh",
    in_single(lambda x: 0.5 * ln((1 + x) / (1 - x))),
    Factors(4, 1),
    ByType(widened(_packed(2))._replace(ends_with_barrier=False), Conduct(Slots(1))),
)


class _AtLeastManyElements(Factors):
    def need(self, count: int, type_size: int, is_reuse_source: bool = False) -> Need:
        most, least = super().need(count, type_size)
        return Need(max(most, REPEAT_BYTES * type_size), least)


_row("Acosh", in_single(_acosh), _AtLeastManyElements(2, 1), ByType(widened(_packed(2)), Conduct(Slots(1))))

_row("Erf", in_double(special.erf), Factors(8, 3), ByType(_late_source(4), _copied_source(Slots(3))))
_row(
    "Erfc",
    in_double(special.erfc),
    Factors(16, 7),
    ByType(_late_source(6), _copied_source(Slots(5))._replace(first=SOURCES | DST)),
)

_SELECTING = Conduct(first=SCRATCH, registers=(COMPARE_MASK,))
_LGAMMA = ByType(
    _SELECTING._replace(slots=Slots(13), bears_scratch=DST, ends_with_barrier=False),
    _SELECTING._replace(slots=Slots(8)),
    _SELECTING._replace(slots=Slots(7), breaks_in_place=SOURCES),
)
_DIGAMMA = ByType(
    widened(Slots(8))._replace(registers=(COMPARE_MASK,)),
    *(_SELECTING._replace(slots=Slots(slots), first=SCRATCH | DST, breaks_in_place=SOURCES) for slots in (7, 6)),
)
unary("Lgamma", in_double(special.lgamma), _LGAMMA, optional=COUNTED_FORMS)
size_query("GetLgammaMaxMinTmpSize", Factors(26, 8, reusing=7))
factor_query("Lgamma", Factors(13, 8))  # for halves it counts floats
_row("Digamma", in_double(special.digamma), Factors(16, 7, reusing=6), _DIGAMMA, COUNTED_FORMS, count_grain=8)

_SCALED_LN = THROUGH_DST._replace(breaks_in_place=NONE, ends_with_barrier=False)
_NO_SCRATCH: dict[str, Any] = {"optional": ["count"], "without": ["temp_buffer"]}
_row("Log", Formula(ln, is_tabulated=True), Factors(0, 0), ByType(ONE_INSTRUCTION, ONE_INSTRUCTION), **_NO_SCRATCH)
_row(
    "Log10",
    Formula(lambda x: ln(x) * (1 / log(10)), is_tabulated=True),
    Factors(0, 0),
    ByType(_SCALED_LN, _SCALED_LN),
    **_NO_SCRATCH,
)
_row(
    "Log2", in_single(lambda x: ln(x) * (1 / _LN_2)), Factors(2, 0, widens=True), ByType(widened(Slots(1)), _SCALED_LN)
)

_ONE_CAST = ByType(widened(Slots(1)), ONE_INSTRUCTION)
_CAST_IN_PIECES = _ONE_CAST._replace(single=Conduct(MEASURED_ONLY, first=SOURCES | DST))
_SIGN = ByType(
    *(
        Conduct(Slots(3, width, is_packed=True), first=DST, breaks_in_place=SOURCES, registers=(COMPARE_MASK,))
        for width in (2, 4)
    )
)


def _promised(conducts: ByType) -> ByType:
    return ByType(*(conduct._replace(is_promised_in_place=True) for conduct in (conducts.half, conducts.single)))


_TRUNC = _whole(RoundMode.CAST_TRUNC)
_row("Floor", in_single(_whole(RoundMode.CAST_FLOOR)), Factors(2, 0), _ONE_CAST, COUNTED_FORMS)
_row("Ceil", in_single(_whole(RoundMode.CAST_CEIL)), Factors(2, 1), _CAST_IN_PIECES, COUNTED_FORMS)
_row("Trunc", in_single(_TRUNC), Factors(2, 1), _promised(_CAST_IN_PIECES))
_row("Frac", in_single(lambda x: x - _TRUNC(x)), Factors(4, 0), ByType(widened(Slots(2)), THROUGH_DST))
_row("Sign", in_single(_sign), Factors(3, 3), _SIGN)

_ROUND = Factors(1, 0)
unary("Round", in_single(_whole(RoundMode.CAST_RINT)), _promised(_ONE_CAST), optional=COUNTED_FORMS)


@host_query("GetRoundMaxMinTmpSize")
def round_sizes(platform: Platform, src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
    return _ROUND.need(elements_of(src_shape), type_size)


@host_query("GetRoundTmpBufferFactorSize", FACTOR)
def round_factor(platform: Platform, type_size: U32) -> tuple[int, int]:
    return _ROUND.factor(type_size), _ROUND.extra
