"""The kernel's own assertion fails."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(length):
    assert length % 8 == 0, f"length is {length}"  # here


report = ascendrun.launch(kernel, 16 if REPAIRED else 12, strict=True)
