"""Three items are dealt to two cores, with a barrier for each item."""

import sys

import asc
import asc.lib.runtime as rt

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(turns: int):
    for _ in range(asc.get_block_idx(), turns, 2):
        asc.sync_all()  # here


kernel[2, rt.current_stream()](4 if REPAIRED else 3)
