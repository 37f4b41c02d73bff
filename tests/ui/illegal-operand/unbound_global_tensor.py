"""A global tensor is used before it has an address."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    source = asc.GlobalTensor()
    if REPAIRED:
        source.set_global_buffer(x)
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.data_copy(tile, source, 64)  # here


report = ascendrun.launch(kernel, zeros(64), strict=True)
