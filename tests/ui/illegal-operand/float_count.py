"""A count comes from a true division."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.exp(row, row, 128 // 2 if REPAIRED else 128 / 2)  # here


report = ascendrun.launch(kernel, strict=True)
