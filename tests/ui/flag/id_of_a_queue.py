"""A fixed event id is one that a queue has pending."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(loads, 1, 32)
    loads.free_tensor(loads.alloc_tensor(asc.float32))
    event_id = pipe.fetch_event_id(asc.HardEvent.V_MTE2) if REPAIRED else 0
    asc.set_flag(asc.HardEvent.V_MTE2, event_id)  # here
    asc.wait_flag(asc.HardEvent.V_MTE2, event_id)


report = ascendrun.launch(kernel, strict=True)
