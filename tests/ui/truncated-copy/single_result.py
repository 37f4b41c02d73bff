"""One float is stored with DataCopy, which stores nothing, so the host reads an unwritten result."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(y):
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
    asc.duplicate(total, 1.0, 8)
    order(asc.HardEvent.V_MTE3)
    if REPAIRED:
        asc.data_copy_pad(tensor(y), total, asc.DataCopyExtParams(1, 4))
    else:
        asc.data_copy(tensor(y), total, 1)  # here


report = ascendrun.launch(kernel, ascendrun.unwritten(zeros(1)), strict=True)
