"""Each repeat reads what the one before it wrote."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    rows = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 384)
    asc.adds(rows[192 if REPAIRED else 64 :], rows, 1.0, 192)  # here


report = ascendrun.launch(kernel, strict=True)
