"""The kernel ends with an event, a cross-core flag, an atomic mode and a mask still set."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    asc.set_flag(asc.HardEvent.MTE3_V, 0)  # here
    asc.cross_core_set_flag(2, 0, asc.PipeID.PIPE_MTE3)  # here
    asc.set_atomic_add(asc.float32)  # here
    asc.set_vector_mask(8, asc.float32)  # here
    if REPAIRED:
        asc.wait_flag(asc.HardEvent.MTE3_V, 0)
        asc.cross_core_wait_flag(2)
        asc.set_atomic_none()
        asc.reset_mask()


report = ascendrun.launch(kernel, strict=True)
