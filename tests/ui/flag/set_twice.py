"""Two pending events share one id."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    second = 1 if REPAIRED else 0
    asc.set_flag(asc.HardEvent.MTE2_V, 0)  # here
    asc.set_flag(asc.HardEvent.MTE2_V, second)  # here
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)
    asc.wait_flag(asc.HardEvent.MTE2_V, second)


report = ascendrun.launch(kernel, strict=True)
