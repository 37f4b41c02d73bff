"""The destination starts one block into the source."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.adds(row[32 if REPAIRED else 8 :], row, 1.0, 32)  # here


report = ascendrun.launch(kernel, strict=True)
