"""A repeat stride is given in elements, but counts blocks."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, rows = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(rows, 4 * 256)  # here
    asc.duplicate(rows.get(asc.float32), 0.0, 64, 4, 1, 8 if REPAIRED else 64)  # here


report = ascendrun.launch(kernel, strict=True)
