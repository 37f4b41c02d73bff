"""Nothing makes the vector unit wait for a load."""

import sys

import asc
import asc.lib.runtime as rt
import numpy as np

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x: asc.GlobalAddress, repaired: asc.ConstExpr[bool]):
    x_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    pipe, scratch = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(scratch, 256)
    tile = scratch.get(asc.float32)
    asc.data_copy(tile, x_gm, count=64)  # here
    if repaired:
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
    asc.muls(tile, tile, 2.0, count=64)  # here


kernel[4, rt.current_stream()](np.zeros(64, np.float32), REPAIRED)
