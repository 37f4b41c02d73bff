"""The sources of one call differ in type."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    bias = asc.LocalTensor(asc.float32 if REPAIRED else asc.half, asc.TPosition.VECCALC, 256, 64)
    asc.add(total, total, bias, 64)  # here


report = ascendrun.launch(kernel, strict=True)
