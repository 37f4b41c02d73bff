"""A binary call lacks its second source."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    if REPAIRED:
        asc.add(row, row, row, 64)
    else:
        asc.add(row, row, 64)  # here


report = ascendrun.launch(kernel, strict=True)
