"""The numerics of Cast: which conversions each chip has, and the bits that each one gives.

Integer results saturate and take NaN to 0. Float results follow IEEE 754, the chip's INF/NAN mode.
int4 values come and go unpacked, one to an int8.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.numerics.rounding import NEAREST_EVEN, TO_WHOLE, int64_to_float64, narrow_float
from ascendrun.dtypes import Array, DType, bfloat16, by_name, float16, float32, float64, int4, int32, int64
from ascendrun.errors import Unsupported

Converter = Callable[[Array], Array]
CastTable = dict[tuple[DType, DType], frozenset[RoundMode]]

_NONE = frozenset({RoundMode.CAST_NONE})
_TRUNC = frozenset({RoundMode.CAST_TRUNC})
_ANY = frozenset(RoundMode)
_FIVE = _ANY - _NONE - {RoundMode.CAST_ODD}  # RINT, FLOOR, CEIL, ROUND and TRUNC


def _table(*rows: tuple[str, str, frozenset[RoundMode]]) -> CastTable:
    """Each row lets all of its sources be cast to all of its destinations in these modes."""
    return {
        (by_name(src), by_name(dst)): modes
        for sources, destinations, modes in rows
        for src in sources.split()
        for dst in destinations.split()
    }


_EVERY_CHIP = _table(
    ("int4 int8 uint8", "fp16", _NONE),
    ("int16 fp16 bf16", "fp32", _NONE),
    ("int32", "int16 int64", _NONE),
    ("int64", "int32", _NONE),
    ("int32", "fp16", _ANY),  # the mode is ignored: see dequantize
    ("int64", "fp32", _FIVE),
    ("fp16", "int16 int32", _FIVE),
    ("bf16", "int32", _FIVE),
    ("fp32", "int16 int32 int64 bf16 fp32", _FIVE),
    ("fp32", "fp16", _ANY),
)

LEGAL_CASTS: dict[str, CastTable] = {
    "A2": _EVERY_CHIP
    | _table(
        ("int16", "fp16", _FIVE | _NONE),
        ("int32", "fp32", _FIVE | _NONE),
        ("fp16", "int4 int8 uint8", _FIVE | _NONE),
    ),
    "950": _EVERY_CHIP
    | _table(
        ("int4", "int16 bf16", _NONE),
        ("int8", "int16 int32", _NONE),
        ("uint8", "uint16 uint32", _NONE),
        ("int16", "int4 uint8 int32 uint32", _NONE),
        ("uint16", "uint8 uint32", _NONE),
        ("int32 uint32", "uint8 int16 uint16", _NONE),
        ("int16 bf16", "fp16", _FIVE),
        ("int32", "fp32", _FIVE),
        ("int64", "fp64", _FIVE),
        ("fp16", "int4 int8 uint8 bf16", _FIVE),
        ("fp64", "bf16 fp32", _FIVE),
        ("fp64", "int32 int64", _TRUNC),
    ),
}


@cache
def converter(src: DType, dst: DType, mode: RoundMode) -> Converter | None:
    """The function that casts an array, or None where plain numpy assignment gives the same bits."""
    if not any(mode in casts.get((src, dst), ()) for casts in LEGAL_CASTS.values()):
        raise Unsupported(f"no simulated chip casts {src} to {dst} with {mode.name}")
    if (src, dst) == (int32, float16):
        raise Unsupported("a cast from int32 to float16 needs the scale of SetDeqScale: use dequantize")
    if src.is_int() and dst.is_int():
        return _between_integers(src, dst)
    if dst.is_int():
        convert: Converter = partial(_float_to_integer, dst, mode)
    elif src is dst:
        convert = partial(_to_whole_float, mode)
    elif _assignment_is_exact(src, dst, mode):
        return None
    elif src is float32:
        convert = partial(narrow_float, target=dst.numpy, mode=mode)
    else:
        convert = partial(_to_float, src, dst, mode)
    return _tabulated(convert, src) if src.bits == 16 else convert


def dequantize(values: Array, scale: float) -> Array:
    """int32 to half, times the half of SetDeqScale. The product is formed in float32; ties go to even."""
    product: Array = values.astype(np.float32) * np.float32(np.float16(scale))
    return product.astype(np.float16)


def _between_integers(src: DType, dst: DType) -> Converter | None:
    (src_low, src_high), (dst_low, dst_high) = _limits(src), _limits(dst)
    low, high = max(src_low, dst_low), min(src_high, dst_high)
    if (low, high) == (src_low, src_high):
        return None
    target = _unpacked(dst)
    return lambda values: values.clip(low, high).astype(target)


def _float_to_integer(dst: DType, mode: RoundMode, values: Array) -> Array:
    low, high = _limits(dst)
    whole = TO_WHOLE[mode](values.astype(np.float32) if values.itemsize == 2 else values)
    floored = np.where(np.isnan(whole), 0, np.maximum(whole, low)).astype(_unpacked(dst))
    # A float may not hold `high`, but it does hold the power of two just above.
    return np.where(whole >= float(high + 1), high, floored)


def _to_whole_float(mode: RoundMode, values: Array) -> Array:
    return TO_WHOLE[mode](values) + 0.0  # unlike IEEE 754, the chip gives +0 for -0


def _assignment_is_exact(src: DType, dst: DType, mode: RoundMode) -> bool:
    """For a float destination. Assignment rounds to nearest even, but twice from float64 to bfloat16."""
    return mode in NEAREST_EVEN and (src, dst) != (float64, bfloat16)


def _to_float(src: DType, dst: DType, mode: RoundMode, values: Array) -> Array:
    # Steps on the way round to odd, which keeps all that the last step needs to round only once.
    if src is int64:
        if dst is float64:
            return int64_to_float64(values, mode)
        wide = int64_to_float64(values, RoundMode.CAST_ODD)
    else:
        wide = values.astype(np.float64, copy=False)
    if dst is not float32:
        wide = narrow_float(wide, float32.numpy, RoundMode.CAST_ODD)
    return narrow_float(wide, dst.numpy, mode)


def _tabulated(convert: Converter, src: DType) -> Converter:
    """The same conversion of a 16-bit type, as one look-up among the results of all bit patterns."""
    with np.errstate(all="ignore"):
        results = convert(np.arange(1 << 16, dtype=np.uint16).view(src.numpy))
    return lambda values: results.take(values.view(np.uint16))


def _limits(integer: DType) -> tuple[int, int]:
    low = 0 if integer.is_unsigned() else -(1 << (integer.bits - 1))
    return low, low + (1 << integer.bits) - 1


def _unpacked(dtype: DType) -> np.dtype[Any]:
    return np.dtype(np.int8) if dtype is int4 else dtype.numpy
