"""A tensor is freed without being dequeued."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 1, 32)
    tile = loads.alloc_tensor(asc.float32)
    loads.enque(tile)
    if REPAIRED:
        tile = loads.deque(asc.float32)
    loads.free_tensor(tile)  # here


report = ascendrun.launch(kernel, strict=True)
