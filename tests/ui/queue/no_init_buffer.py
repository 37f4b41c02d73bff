"""A queue is used before it has buffers."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    if REPAIRED:
        pipe.init_buffer(loads, 1, 32)
    tile = loads.alloc_tensor(asc.float32)  # here
    loads.free_tensor(tile)


report = ascendrun.launch(kernel, strict=True)
