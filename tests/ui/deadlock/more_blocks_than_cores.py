"""A barrier waits for a block that cannot start before another has ended."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    asc.sync_all()  # here


report = ascendrun.launch(kernel, blocks=48 if REPAIRED else 49, strict=True)
