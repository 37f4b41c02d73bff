"""Nothing makes the vector unit wait for a load."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    pipe, scratch = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(scratch, 256)
    tile = scratch.get(asc.float32)
    asc.data_copy(tile, tensor(x), 64)  # here
    if REPAIRED:
        order(asc.HardEvent.MTE2_V)
    asc.muls(tile, tile, 2.0, 64)  # here


report = ascendrun.launch(kernel, zeros(64), blocks=4, strict=True)
