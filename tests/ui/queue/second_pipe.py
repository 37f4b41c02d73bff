"""A second TPipe is made while the first is alive."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    first = asc.TPipe()
    if REPAIRED:
        first.destroy()
    asc.TPipe()  # here


report = ascendrun.launch(kernel, strict=True)
