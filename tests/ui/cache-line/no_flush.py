"""Two cores take turns at one cache line, but the first does not write it back."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(y):
    out = tensor(y)
    if asc.get_block_idx() == 0:
        out.set_value(0, 1.0)  # here
        if REPAIRED:
            asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, asc.DcciDst.CACHELINE_OUT, out)
    asc.sync_all()
    if asc.get_block_idx() == 1:
        out.set_value(1, 2.0)  # here


report = ascendrun.launch(kernel, zeros(16), blocks=2, strict=True)
