"""The cube core can get 16 signals ahead of its vector cores."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def kernel():
    for _ in range(16):
        if asc.is_cube_core():
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)  # here
            if REPAIRED:
                asc.cross_core_wait_flag(1)
        else:
            asc.cross_core_wait_flag(0)
            if REPAIRED:
                asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_MTE3)


report = ascendrun.launch(kernel, strict=True)
