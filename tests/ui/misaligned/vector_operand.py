"""A vector operand starts half way into a block."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.duplicate(row[8 if REPAIRED else 4 :], 0.0, 8)  # here


report = ascendrun.launch(kernel, strict=True)
