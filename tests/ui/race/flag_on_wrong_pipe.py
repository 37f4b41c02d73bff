"""The vector cores signal when they have computed, not when they have stored."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def kernel(workspace):
    if asc.is_cube_core():
        both = asc.LocalTensor(asc.float32, asc.TPosition.A1, 0, 16)
        asc.cross_core_wait_flag(0)
        asc.data_copy(both, tensor(workspace), 16)  # here
    else:
        part = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
        asc.duplicate(part, 1.0, 8)
        order(asc.HardEvent.V_MTE3)
        asc.data_copy(tensor(workspace)[asc.get_sub_block_idx() * 8 :], part, 8)  # here
        asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE3 if REPAIRED else asc.PipeID.PIPE_V)


report = ascendrun.launch(kernel, zeros(16), strict=True)
