"""pyasc runs a loop only while its index is below the end."""

import sys

import asc
import asc.lib.runtime as rt

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(first: int, end: int, step: int):
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    for i in range(first, end, step):  # here
        row.set_value(i, 1.0)


kernel[1, rt.current_stream()](*((0, 8, 1) if REPAIRED else (7, -1, -1)))
