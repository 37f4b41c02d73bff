"""Rows of ten floats are loaded end to end, so all but every fourth start inside a block."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    rows = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    extent, padding = asc.DataCopyExtParams(1, 40), asc.DataCopyPadExtParams(asc.float32)
    pitch = 16 if REPAIRED else 10
    for row in range(3):
        asc.data_copy_pad(rows[row * pitch :], tensor(x)[row * 10 :], extent, padding)  # here
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)


report = ascendrun.launch(kernel, zeros(30), strict=True)
