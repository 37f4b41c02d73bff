"""A queue's slot is taken to keep its contents from one allocation to the next."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x, y):
    pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, 32)
    for row in range(2):
        tile = queue.alloc_tensor(asc.float32)
        if REPAIRED or row == 0:
            asc.data_copy(tile, tensor(x), 8)
        queue.enque(tile)
        tile = queue.deque(asc.float32)
        asc.data_copy(tensor(y)[row * 8 :], tile, 8)  # here
        queue.free_tensor(tile)


report = ascendrun.launch(kernel, zeros(8), ascendrun.unwritten(zeros(16)), strict=True)
