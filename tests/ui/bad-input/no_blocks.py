"""The number of blocks is rounded down to zero."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


report = ascendrun.launch(kernel, blocks=asc.ceildiv(40, 64) if REPAIRED else 40 // 64, strict=True)  # here
