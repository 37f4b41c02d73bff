"""A cast from float to an integer names no rounding."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    real = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    whole = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 256, 64)
    asc.cast(whole, real, asc.RoundMode.CAST_RINT if REPAIRED else asc.RoundMode.CAST_NONE, 64)  # here


report = ascendrun.launch(kernel, strict=True)
