"""The special functions that numpy lacks, on float64 arrays."""

import math
from collections.abc import Callable

import numpy as np

from ascendrun.dtypes import Array

_ASYMPTOTIC_FROM = 10
# B(2k) / 2k, for the powers 1 / x**2k of digamma's asymptotic series.
_DIGAMMA_SERIES = (0.0, 1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760, 1 / 12)


def _each(function: Callable[[float], float], x: Array) -> Array:
    return np.fromiter(map(function, x.tolist()), np.float64, x.size)


def erf(x: Array) -> Array:
    return _each(math.erf, x)


def erfc(x: Array) -> Array:
    return _each(math.erfc, x)


def _is_pole(x: Array) -> Array:
    return np.asarray((x <= 0) & (x == np.floor(x)))


def lgamma(x: Array) -> Array:
    is_pole = _is_pole(x)
    return np.where(is_pole, np.inf, _each(math.lgamma, np.where(is_pole, 1.0, x)))


def digamma(x: Array) -> Array:
    """An infinity at either zero, and NaN at the negative integers."""
    is_negative = x < 0
    positive = np.where(is_negative, 1 - x, x)
    # The series only converges far from zero, so step there by psi(x) = psi(x + 1) - 1 / x.
    far = positive + _ASYMPTOTIC_FROM
    result = np.log(far) - 0.5 / far - np.polyval(_DIGAMMA_SERIES[::-1], 1 / (far * far)) - 1 / positive
    for step in range(1, _ASYMPTOTIC_FROM):
        result -= 1 / (positive + step)
    reflected = result - np.pi / np.tan(np.pi * (x - np.rint(x)))
    return np.where(is_negative, np.where(_is_pole(x), np.nan, reflected), result)
