"""Twelve floats are a block and a half, and DataCopy moves whole blocks."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16)
    if REPAIRED:
        asc.data_copy_pad(tile, tensor(x), asc.DataCopyExtParams(1, 48), asc.DataCopyPadExtParams(asc.float32))
    else:
        asc.data_copy(tile, tensor(x), 12)  # here


report = ascendrun.launch(kernel, zeros(12), strict=True)
