"""The cube core and its vector cores each wait for the other before they signal."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def kernel():
    if asc.is_cube_core():
        if REPAIRED:
            asc.cross_core_set_flag(4, 2, asc.PipeID.PIPE_FIX)
        asc.cross_core_wait_flag(3)  # here
        if not REPAIRED:
            asc.cross_core_set_flag(4, 2, asc.PipeID.PIPE_FIX)
    else:
        asc.cross_core_wait_flag(4)  # here
        asc.cross_core_set_flag(3, 2, asc.PipeID.PIPE_MTE3)


report = ascendrun.launch(kernel, strict=True)
