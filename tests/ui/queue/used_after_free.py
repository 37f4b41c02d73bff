"""A tensor is freed before its last use."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 1, 32)
    tile = loads.alloc_tensor(asc.float32)
    if not REPAIRED:
        loads.free_tensor(tile)
    asc.duplicate(tile, 1.0, 8)  # here
    if REPAIRED:
        loads.free_tensor(tile)


report = ascendrun.launch(kernel, strict=True)
