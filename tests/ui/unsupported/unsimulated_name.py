"""The kernel uses a call of the vendor's that is not simulated."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    if not REPAIRED:
        asc.get_hccl_context(0)  # here
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


report = ascendrun.launch(kernel, strict=True)
