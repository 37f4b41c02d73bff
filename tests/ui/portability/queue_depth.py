"""The forms that work in place are for queues of depth 0, and those that return a tensor for all others."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe = asc.TPipe()
    returning = asc.TQue(asc.TPosition.VECIN, 1 if REPAIRED else 0)
    in_place = asc.TQue(asc.TPosition.VECIN, 0 if REPAIRED else 1)
    pipe.init_buffer(returning, 1, 32)
    pipe.init_buffer(in_place, 1, 32)
    first, second = returning.alloc_tensor(asc.float32), asc.LocalTensor(asc.float32)  # here
    in_place.alloc_tensor(second)  # here
    in_place.enque(second)
    in_place.deque(second)  # here
    returning.free_tensor(first)
    in_place.free_tensor(second)


report = ascendrun.launch(kernel, strict=True, portable=True)
