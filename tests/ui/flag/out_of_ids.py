"""Event ids are allocated in a loop, and never released."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe = asc.TPipe()
    for _ in range(9):
        event_id = pipe.alloc_event_id(asc.HardEvent.MTE2_V)  # here
        if REPAIRED:
            pipe.release_event_id(event_id, asc.HardEvent.MTE2_V)


report = ascendrun.launch(kernel, strict=True)
