"""What the Fixpipe does to each value on its way out of L0C.

A 64-bit word holds the parameters: a float32 scale of which the low 13 bits are dropped, a shift (bits 32-35,
on if bit 36 is set), a signed offset (37-45) and whether 8-bit results are signed (46).

Where the vendor's pages leave it open: the product is formed in float32, ties go to even, the shift rounds
down, and NaN becomes 0 in an integer. A dequantised half saturates, as in the script that the pages refer to.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendrun.device.declare.c_types import ApiEnum
from ascendrun.device.declare.table import BYTES
from ascendrun.dtypes import Array, DType, bfloat16, float16, float32, int32
from ascendrun.report.faults import illegal


class QuantMode_t(ApiEnum, is_built_in=True):
    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8


_LARGEST_HALF = 65504
SCALAR_MODES = (QuantMode_t.DEQF16, QuantMode_t.QF322B8_PRE, QuantMode_t.REQ8)
VECTOR_MODES = (QuantMode_t.VDEQF16, QuantMode_t.VQF322B8_PRE, QuantMode_t.VREQ8)

# The modes that make the second type from the first.
_MODES: dict[tuple[DType, DType], tuple[QuantMode_t, ...]] = {
    (float32, float32): (QuantMode_t.NoQuant,),
    (int32, int32): (QuantMode_t.NoQuant,),
    (float32, float16): (QuantMode_t.F322F16,),
    (float32, bfloat16): (QuantMode_t.F322BF16,),
    (int32, float16): (QuantMode_t.DEQF16, QuantMode_t.VDEQF16),
    **{(float32, byte): (QuantMode_t.QF322B8_PRE, QuantMode_t.VQF322B8_PRE) for byte in BYTES},
    **{(int32, byte): (QuantMode_t.REQ8, QuantMode_t.VREQ8) for byte in BYTES},
}


def modes_between(src: DType, dst: DType) -> tuple[QuantMode_t, ...]:
    return _MODES.get((src, dst), ())


def converter(src: DType, dst: DType, mode: QuantMode_t, has_relu: bool, word: int) -> Callable[..., Any] | None:
    """The function of the values, and in a vector mode of each one's word. None if assignment does it all."""
    modes = modes_between(src, dst)
    if not modes:
        raise illegal(f"the Fixpipe does not make {dst} from {src}")
    if mode not in modes:
        needed = " or ".join(other.name for other in modes)
        raise illegal(f"quantPre is {mode.name}, but {src} to {dst} needs {needed}")
    if mode not in SCALAR_MODES + VECTOR_MODES:
        return (lambda values: np.maximum(values, 0)) if has_relu else None
    common = np.array([word], np.uint64)
    return lambda values, words=common: _quantize(np.maximum(values, 0) if has_relu else values, words, dst)


def _quantize(values: Array, words: Array, dst: DType) -> Array:
    def field(low: int, bits: int) -> Array:
        return ((words >> low) & ((1 << bits) - 1)).astype(np.int32)

    if values.dtype == np.int32 and field(36, 1).any():
        values = np.where(field(36, 1), (values >> (field(32, 4) + 1)).clip(-32768, 32767), values)
    scaled: Array = values.astype(np.float32) * (field(13, 19) << 13).view(np.float32)
    if dst is float16:
        return scaled.clip(-_LARGEST_HALF, _LARGEST_HALF)
    whole = np.rint(np.nan_to_num(scaled).clip(-256, 255)).astype(np.int32) + ((field(37, 9) ^ 256) - 256)
    lowest = -128 * field(46, 1)
    return np.asarray(whole.clip(lowest, lowest + 255).astype(dst.numpy))
