"""A loop's step has the wrong sign, so its index never reaches the end."""

import sys

import asc
import asc.lib.runtime as rt

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(step: int):
    for _ in range(0, 64, step):  # here
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


kernel[1, rt.current_stream()](8 if REPAIRED else -8)
