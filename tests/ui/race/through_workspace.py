"""A core loads from its workspace what it may still be storing there."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(workspace):
    spilled = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
    restored = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 32, 8)
    asc.duplicate(spilled, 1.0, 8)
    order(asc.HardEvent.V_MTE3)
    asc.data_copy(tensor(workspace), spilled, 8)  # here
    if REPAIRED:
        order(asc.HardEvent.MTE3_MTE2)
    asc.data_copy(restored, tensor(workspace), 8)  # here


report = ascendrun.launch(kernel, zeros(8), strict=True)
