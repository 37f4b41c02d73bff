"""The last core has no rows, and divides by their number."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(rows):
    mine = rows - asc.get_block_idx()
    if REPAIRED and mine == 0:
        return
    weights = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.duplicate(weights, 1 / mine, 64)  # here


report = ascendrun.launch(kernel, 1, blocks=2, strict=True)
