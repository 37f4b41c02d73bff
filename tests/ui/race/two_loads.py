"""Two loads into one place have no barrier between them."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16)
    asc.data_copy(tile, tensor(x), 16)  # here
    if REPAIRED:
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
    asc.data_copy(tile[8:], tensor(x), 8)  # here


report = ascendrun.launch(kernel, zeros(16), strict=True)
