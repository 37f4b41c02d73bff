"""A tile is loaded ahead, and never taken out of its queue."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 1, 32)
    tile = loads.alloc_tensor(asc.float32)  # here
    asc.data_copy(tile, tensor(x), 8)
    loads.enque(tile)
    if REPAIRED:
        loads.free_tensor(loads.deque(asc.float32))


report = ascendrun.launch(kernel, zeros(8), strict=True)
