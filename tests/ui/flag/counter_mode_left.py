"""The kernel ends with the mask in counter mode."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    asc.set_mask_count()  # here
    if REPAIRED:
        asc.set_mask_norm()


report = ascendrun.launch(kernel, strict=True)
