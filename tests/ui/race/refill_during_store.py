"""The next turn fills a tile that the last one may still be storing."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(y):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    for turn in range(40):
        asc.duplicate(tile, float(turn), 64)  # here
        order(asc.HardEvent.V_MTE3)
        asc.data_copy(tensor(y)[turn * 64 :], tile, 64)  # here
        if REPAIRED:
            order(asc.HardEvent.MTE3_V)


report = ascendrun.launch(kernel, ascendrun.unwritten(zeros(40 * 64)), strict=True)
