"""Every row gets a buffer of its own, and a TPipe holds 64."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe = asc.TPipe()
    for row in [asc.TBuf() for _ in range(64 if REPAIRED else 65)]:
        pipe.init_buffer(row, 32)  # here


report = ascendrun.launch(kernel, strict=True)
