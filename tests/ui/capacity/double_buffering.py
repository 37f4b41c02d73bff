"""Three queues fit into UB with one buffer each, but not with two."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, xs, ys = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECIN, 2)
    sums = asc.TQue(asc.TPosition.VECOUT, 2)
    buffers = 1 if REPAIRED else 2
    pipe.init_buffer(xs, buffers, 40 * 1024)  # here
    pipe.init_buffer(ys, buffers, 40 * 1024)  # here
    pipe.init_buffer(sums, buffers, 40 * 1024)  # here


report = ascendrun.launch(kernel, blocks=2, strict=True)
