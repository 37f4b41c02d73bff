"""A tensor is placed in a memory that is not simulated."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    asc.LocalTensor(asc.float32, asc.TPosition.VECCALC if REPAIRED else asc.TPosition.SPM, 0, 8)  # here


report = ascendrun.launch(kernel, strict=True)
