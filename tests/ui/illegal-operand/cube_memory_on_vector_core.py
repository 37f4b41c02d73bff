"""A vector kernel loads into L1."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN if REPAIRED else asc.TPosition.A1, 0, 64)
    asc.data_copy(tile, tensor(x), 64)  # here


report = ascendrun.launch(kernel, zeros(64), strict=True)
