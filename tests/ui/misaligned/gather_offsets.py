"""Gather's offsets are given in elements, but count bytes."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    table = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
    picked = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 32, 8)
    offsets = asc.LocalTensor(asc.uint32, asc.TPosition.VECCALC, 64, 8)
    asc.duplicate(table, 1.0, 8)
    for i in range(8):
        offsets.set_value(i, i * 4 if REPAIRED else i)
    asc.gather(picked, table, offsets, 0, 8)  # here


report = ascendrun.launch(kernel, strict=True)
