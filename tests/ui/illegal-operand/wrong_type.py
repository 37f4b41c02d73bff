"""The chip has no exponential of integers."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32 if REPAIRED else asc.int32, asc.TPosition.VECCALC, 0, 64)
    asc.exp(row, row, 64)  # here


report = ascendrun.launch(kernel, strict=True)
