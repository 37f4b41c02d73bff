"""A sum is added to before it is cleared."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x, y):
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 256, 64)
    if REPAIRED:
        asc.duplicate(total, 0.0, 64)
    asc.data_copy(tile, tensor(x), 64)
    order(asc.HardEvent.MTE2_V)
    asc.add(total, total, tile, 64)  # here
    order(asc.HardEvent.V_MTE3)
    asc.data_copy(tensor(y), total, 64)


report = ascendrun.launch(kernel, zeros(64), ascendrun.unwritten(zeros(64)), strict=True)
