"""The tile count is rounded down, so the end of the output is never written."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(y, total):
    ones = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.duplicate(ones, 1.0, 64)
    order(asc.HardEvent.V_MTE3)
    for tile in range(total // 64):
        asc.data_copy(tensor(y)[tile * 64 :], ones, 64)
    if REPAIRED:
        asc.data_copy(tensor(y)[total // 64 * 64 :], ones, total % 64)


report = ascendrun.launch(kernel, ascendrun.unwritten(zeros(160)), 160, strict=True)  # here
