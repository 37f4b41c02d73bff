"""Two buffers are set up on one line, and the second is too small."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, wide, narrow = asc.TPipe(), asc.TBuf(), asc.TBuf()
    pipe.init_buffer(wide, 256), pipe.init_buffer(narrow, 256 if REPAIRED else 32)  # here
    asc.duplicate(narrow.get(asc.float32), 0.0, 64)  # here


report = ascendrun.launch(kernel, strict=True)
