"""Vector and scalar work rely on an order that only the compiler's auto-sync gives."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.duplicate(row, 1.0, 64)  # here
    if REPAIRED:
        asc.pipe_barrier(asc.PipeID.PIPE_V)
    asc.muls(row, row, 2.0, 64)  # here
    if REPAIRED:
        order(asc.HardEvent.V_S)
    row.get_value(0)  # here


report = ascendrun.launch(kernel, auto_sync=False, strict=True)
