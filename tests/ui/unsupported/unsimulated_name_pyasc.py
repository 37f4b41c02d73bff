"""The kernel uses a call of the vendor's that is not simulated."""

import sys

import asc
import asc.lib.runtime as rt

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(repaired: asc.ConstExpr[bool]):
    if not repaired:
        asc.get_hccl_context(0)  # here
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


kernel[1, rt.current_stream()](REPAIRED)
