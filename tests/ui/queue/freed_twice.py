"""A tensor is freed twice."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 1, 32)
    tile = loads.alloc_tensor(asc.float32)  # here
    loads.free_tensor(tile)
    if not REPAIRED:
        loads.free_tensor(tile)  # here


report = ascendrun.launch(kernel, strict=True)
