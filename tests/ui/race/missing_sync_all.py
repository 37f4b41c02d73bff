"""Core 0 gathers the partial results without waiting for the other cores."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(partials):
    mine = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
    others = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 32, 24)
    asc.duplicate(mine, 1.0, 8)
    order(asc.HardEvent.V_MTE3)
    asc.data_copy(tensor(partials)[asc.get_block_idx() * 8 :], mine, 8)  # here
    if REPAIRED:
        asc.sync_all()
    if asc.get_block_idx() == 0:
        asc.data_copy(others, tensor(partials)[8:], 24)  # here


report = ascendrun.launch(kernel, zeros(32), blocks=4, strict=True)
