"""The last of three cores takes a whole share, though less is left."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x, total):
    start = asc.get_block_idx() * 64
    count = min(64, total - start) if REPAIRED else 64
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.data_copy(tile, tensor(x)[start:], count)  # here


report = ascendrun.launch(kernel, zeros(160), 160, blocks=3, strict=True)
