"""A sum is added to before it is cleared."""

import sys

import asc
import asc.lib.runtime as rt
import numpy as np

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(y: asc.GlobalAddress, repaired: asc.ConstExpr[bool]):
    y_gm = asc.GlobalTensor()
    y_gm.set_global_buffer(y)
    total = asc.LocalTensorAuto(asc.float32, 64)
    if repaired:
        asc.duplicate(total, 0.0, count=64)
    asc.adds(total, total, 1.0, count=64)  # here
    asc.data_copy(y_gm, total, count=64)


kernel[1, rt.current_stream()](np.zeros(64, np.float32), REPAIRED)
