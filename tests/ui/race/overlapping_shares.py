"""Each core rounds its store up to whole blocks, into its neighbour's share."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(y):
    share = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16)
    asc.duplicate(share, float(asc.get_block_idx()), 16)
    order(asc.HardEvent.V_MTE3)
    extent = asc.DataCopyExtParams(1, 48 if REPAIRED else 64)
    asc.data_copy_pad(tensor(y)[asc.get_block_idx() * 12 :], share, extent)  # here


report = ascendrun.launch(kernel, zeros(64), blocks=4, strict=True)
