"""Three items are dealt to two cores, with a barrier for each item."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(items):
    turns = asc.ceildiv(items, 2) * 2 if REPAIRED else items
    for _ in range(asc.get_block_idx(), turns, 2):
        asc.sync_all()  # here


report = ascendrun.launch(kernel, 3, blocks=2, strict=True)
