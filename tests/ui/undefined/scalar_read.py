"""The scalar unit reads a lane that was computed from bytes beyond the load."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16)
    shifted = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 64, 16)
    asc.data_copy(tile, tensor(x), 16 if REPAIRED else 8)
    order(asc.HardEvent.MTE2_V)
    asc.adds(shifted, tile, 1.0, 16)  # here
    shifted.get_value(8)  # here


report = ascendrun.launch(kernel, zeros(16), strict=True)
