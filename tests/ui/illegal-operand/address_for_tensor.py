"""A kernel's argument is copied from without a GlobalTensor around it."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.data_copy(tile, tensor(x) if REPAIRED else x, 64)  # here


report = ascendrun.launch(kernel, zeros(64), strict=True)
