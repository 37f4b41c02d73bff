"""A tail's buffer is set up even when there is no tail."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(tail):
    pipe, rest = asc.TPipe(), asc.TBuf()
    if tail or not REPAIRED:
        pipe.init_buffer(rest, tail * 4)  # here


report = ascendrun.launch(kernel, 0, strict=True)
