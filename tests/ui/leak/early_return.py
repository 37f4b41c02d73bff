"""A core with no work returns without freeing its tensor."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(busy_cores):
    pipe, stores = asc.TPipe(), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(stores, 1, 32)
    tile = stores.alloc_tensor(asc.float32)  # here
    if not REPAIRED and asc.get_block_idx() >= busy_cores:
        return
    stores.free_tensor(tile)


report = ascendrun.launch(kernel, 2, blocks=4, strict=True)
