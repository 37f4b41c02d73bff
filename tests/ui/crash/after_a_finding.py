"""A null tiling pointer is read after a truncated copy. Both are reported."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x, tiling):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16)
    asc.data_copy(tile, tensor(x), 16 if REPAIRED else 12)
    tiling.view(asc.int32)  # here


report = ascendrun.launch(kernel, zeros(16), zeros(1) if REPAIRED else None, strict=True)
