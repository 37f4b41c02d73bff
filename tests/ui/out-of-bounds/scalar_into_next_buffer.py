"""Nine partial sums are kept in a buffer for eight."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, sums, following = asc.TPipe(), asc.TBuf(), asc.TBuf()
    pipe.init_buffer(sums, 64 if REPAIRED else 32)  # here
    pipe.init_buffer(following, 32)
    for tile in range(9):
        sums.get(asc.float32).set_value(tile, 1.0)  # here


report = ascendrun.launch(kernel, strict=True)
