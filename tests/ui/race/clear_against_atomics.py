"""Core 0 clears a sum while the others may already be adding to it."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(total):
    part = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
    asc.duplicate(part, float(asc.get_block_idx()), 8)
    order(asc.HardEvent.V_MTE3)
    if asc.get_block_idx() == 0:
        asc.data_copy(tensor(total), part, 8)  # here
    if REPAIRED:
        asc.sync_all()
    if asc.get_block_idx() > 0:
        asc.set_atomic_add(asc.float32)
        asc.data_copy(tensor(total), part, 8)  # here
        asc.set_atomic_none()


report = ascendrun.launch(kernel, zeros(8), blocks=3, strict=True)
