"""Rounding of arrays in each of the chip's modes: to whole numbers and to narrower floats.

numpy only rounds to nearest even. The other modes nudge its input or correct its result.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendrun.device.enums import RoundMode
from ascendrun.dtypes import Array

NEAREST_EVEN = (RoundMode.CAST_NONE, RoundMode.CAST_RINT)
_UNSIGNED = {2: np.uint16, 4: np.uint32, 8: np.uint64}


def _whole_ties_away(values: Array) -> Array:
    # Adding a full half would carry the float just below 0.5 up to 1.
    almost_half = np.nextafter(values.dtype.type(0.5), values.dtype.type(0))
    whole: Array = np.trunc(values + np.copysign(almost_half, values))
    return whole


# For float32 and float64 arrays. The result keeps the type.
TO_WHOLE: dict[RoundMode, Callable[[Array], Array]] = {
    RoundMode.CAST_NONE: np.rint,
    RoundMode.CAST_RINT: np.rint,
    RoundMode.CAST_FLOOR: np.floor,
    RoundMode.CAST_CEIL: np.ceil,
    RoundMode.CAST_ROUND: _whole_ties_away,
    RoundMode.CAST_TRUNC: np.trunc,
}


def narrow_float(values: Array, target: np.dtype[Any], mode: RoundMode) -> Array:
    """float32 as a 16-bit float, or float64 as float32."""
    if mode in NEAREST_EVEN:
        return values.astype(target)
    if mode == RoundMode.CAST_ROUND:
        # Setting the lowest bit moves a tie outward and changes no other result. Values that equal their
        # double are spared: infinity would become NaN, and zero would underflow, which numpy does slowly.
        nudged: Array = _bits(values) | (values + values != values)
        return nudged.view(values.dtype).astype(target)
    nearest = values.astype(target)
    return _redirect(nearest, values - nearest.astype(values.dtype), mode)


def int64_to_float64(values: Array, mode: RoundMode) -> Array:
    """The one conversion for which no wider float holds the source exactly."""
    low_bits = values & 0xFFFF_FFFF
    high, low = (values - low_bits).astype(np.float64), low_bits.astype(np.float64)
    nearest: Array = high + low
    if mode in NEAREST_EVEN:
        return nearest
    error = low - (nearest - high)  # exact, as both halves are and the high one is zero or the larger
    if mode == RoundMode.CAST_ROUND:
        outward_gap = np.spacing(nearest)
        return np.where(2 * error == outward_gap, nearest + outward_gap, nearest)
    return _redirect(nearest, error, mode)


def _redirect(nearest: Array, error: Array, mode: RoundMode) -> Array:
    """FLOOR, CEIL, TRUNC or ODD, from the nearest float and the exact value's excess over it.

    Neighbouring floats have neighbouring bit patterns, from zero up to infinity, so subnormals and
    overflow need no case of their own. An infinite or NaN input has a NaN error and stays as it is.
    """
    negative = np.signbit(nearest)
    too_high, too_low = error < 0, error > 0
    inexact = too_high | too_low
    bits: Array = _bits(nearest) - np.where(negative, too_low, too_high)  # now rounded toward zero
    if mode == RoundMode.CAST_FLOOR:
        bits += inexact & negative
    elif mode == RoundMode.CAST_CEIL:
        bits += inexact & ~negative
    elif mode == RoundMode.CAST_ODD:
        bits |= inexact
    return bits.view(nearest.dtype)


def _bits(values: Array) -> Array:
    return values.view(_UNSIGNED[values.itemsize])
