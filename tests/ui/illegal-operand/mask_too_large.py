"""The mask is that of half, but the elements are floats."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 128)
    asc.duplicate(row, 0.0, 64 if REPAIRED else 128, 1, 1, 8)  # here


report = ascendrun.launch(kernel, strict=True)
