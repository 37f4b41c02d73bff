"""A tensor is freed to the queue next to its own."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, xs, ys = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(xs, 1, 32)
    pipe.init_buffer(ys, 1, 32)
    tile = xs.alloc_tensor(asc.float32)
    (xs if REPAIRED else ys).free_tensor(tile)  # here


report = ascendrun.launch(kernel, strict=True)
