"""Two callers of one helper overrun the same tensor: one by its count, the other by its start."""

import sys

import asc
import asc.lib.runtime as rt
import numpy as np

REPAIRED = "repaired" in sys.argv


@asc.jit
def load(tile: asc.LocalTensor, x: asc.GlobalAddress, start: int, count: int):
    x_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    asc.data_copy(tile, x_gm[start:], count=count)  # here


@asc.jit
def kernel(x: asc.GlobalAddress, body_count: int, tail_start: int):
    body = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 128)
    tail = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 512, 8)
    load(body, x, 0, body_count)  # here
    load(tail, x, tail_start, 8)  # here


tiling = (56, 56) if REPAIRED else (128, 224)
kernel[1, rt.current_stream()](np.zeros(64, np.float32), *tiling)
