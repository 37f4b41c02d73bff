"""A whole block is read of a tensor with one element. Only the allocator's padding saves it."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(scale):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
    extent = asc.DataCopyExtParams(1, 4 if REPAIRED else 32)
    asc.data_copy_pad(tile, tensor(scale), extent, asc.DataCopyPadExtParams(asc.float32))  # here


report = ascendrun.launch(kernel, zeros(1), strict=True)
