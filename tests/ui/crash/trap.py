"""The kernel traps on a length that it cannot handle."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(length):
    if length % 8:
        asc.trap()  # here


report = ascendrun.launch(kernel, 16 if REPAIRED else 12, strict=True)
