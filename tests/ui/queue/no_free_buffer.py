"""A loop never frees its tensors, so the third turn finds no buffer."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 2, 32)
    for _ in range(3):
        tile = loads.alloc_tensor(asc.float32)  # here
        if REPAIRED:
            loads.free_tensor(tile)


report = ascendrun.launch(kernel, strict=True)
