"""A local tensor is used before it has memory."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64) if REPAIRED else asc.LocalTensor(asc.float32)
    asc.duplicate(row, 0.0, 64)  # here


report = ascendrun.launch(kernel, strict=True)
