"""An input queue orders loads and vector work, but here its tensors are stored."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x, y):
    pipe = asc.TPipe()
    queue = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1) if REPAIRED else asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(queue, 2, 32)
    for start in range(0, 32, 8):
        tile = queue.alloc_tensor(asc.float32)
        asc.data_copy(tile, tensor(x)[start:], 8)  # here
        queue.enque(tile)
        tile = queue.deque(asc.float32)
        asc.data_copy(tensor(y)[start:], tile, 8)  # here
        queue.free_tensor(tile)


report = ascendrun.launch(kernel, zeros(32), ascendrun.unwritten(zeros(32)), strict=True)
