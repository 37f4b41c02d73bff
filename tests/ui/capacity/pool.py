"""A pool is smaller than the buffers that are taken from it."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    pipe, pool, first, second = asc.TPipe(), asc.TBufPool(asc.TPosition.VECCALC), asc.TBuf(), asc.TBuf()
    pipe.init_buf_pool(pool, 512 if REPAIRED else 256)
    pool.init_buffer(first, 256)
    pool.init_buffer(second, 256)  # here


report = ascendrun.launch(kernel, strict=True)
