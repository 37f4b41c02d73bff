"""A loop never frees its tensors, so the third turn finds no buffer."""

import sys

import asc
import asc.lib.runtime as rt

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(repaired: asc.ConstExpr[bool]):
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 2, 32)
    for _ in range(3):
        tile = loads.alloc_tensor(asc.float32)  # here
        if repaired:
            loads.free_tensor(tile)


kernel[1, rt.current_stream()](REPAIRED)
