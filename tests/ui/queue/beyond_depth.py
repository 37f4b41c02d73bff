"""Two tensors wait in a queue of depth one."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, loads = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2 if REPAIRED else 1)
    pipe.init_buffer(loads, 2, 32)
    for _ in range(2):
        loads.enque(loads.alloc_tensor(asc.float32))  # here
    for _ in range(2):
        loads.free_tensor(loads.deque(asc.float32))


report = ascendrun.launch(kernel, strict=True)
