"""A loop waits for the previous turn's event, which nothing sets for the first turn."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    if REPAIRED:
        asc.set_flag(asc.HardEvent.V_MTE2, 0)
    for _ in range(2):
        asc.wait_flag(asc.HardEvent.V_MTE2, 0)  # here
        asc.set_flag(asc.HardEvent.V_MTE2, 0)
    asc.wait_flag(asc.HardEvent.V_MTE2, 0)


report = ascendrun.launch(kernel, blocks=2, strict=True)
