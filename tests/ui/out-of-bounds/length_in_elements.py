"""A buffer's length is given in elements, but counts bytes."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 2, 64 * 4 if REPAIRED else 64)  # here
    tile = loads.alloc_tensor(asc.float32)
    asc.data_copy(tile, tensor(x), 64)  # here
    loads.free_tensor(tile)


report = ascendrun.launch(kernel, zeros(64), strict=True)
