"""The last core's length is negative, and wraps."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x, total):
    start = asc.get_block_idx() * 16
    left = total - start
    if REPAIRED and left <= 0:
        return
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16)
    extent = asc.DataCopyExtParams(1, min(left, 16) * 4)
    asc.data_copy_pad(tile, tensor(x)[start:], extent, asc.DataCopyPadExtParams(asc.float32))  # here


report = ascendrun.launch(kernel, zeros(27), 27, blocks=3, strict=True)
