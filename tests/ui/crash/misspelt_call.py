"""A call's name is misspelt."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    fill = asc.duplicate if REPAIRED else asc.dupliate  # here
    fill(row, 0.0, 64)


report = ascendrun.launch(kernel, strict=True)
