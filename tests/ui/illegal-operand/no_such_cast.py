"""The chip casts float to int8 only by way of half."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    wide = asc.LocalTensor(asc.half if REPAIRED else asc.float32, asc.TPosition.VECCALC, 0, 64)
    narrow = asc.LocalTensor(asc.int8, asc.TPosition.VECCALC, 256, 64)
    asc.cast(narrow, wide, asc.RoundMode.CAST_RINT, 64)  # here


report = ascendrun.launch(kernel, strict=True)
