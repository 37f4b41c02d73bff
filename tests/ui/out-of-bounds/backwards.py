"""A loop walks down from the last tile, and does not stop at the first."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x, y):
    pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, 256)
    source, target = tensor(x), tensor(y)
    for i in range(7, -1 if REPAIRED else -31, -1):
        tile = queue.alloc_tensor(asc.float32)
        asc.data_copy(tile, source[i * 64 :], 64)  # here
        queue.enque(tile)
        tile = queue.deque(asc.float32)
        asc.data_copy(target[i * 64 :], tile, 64)  # here
        queue.free_tensor(tile)


report = ascendrun.launch(kernel, zeros(512), zeros(512), strict=True)
