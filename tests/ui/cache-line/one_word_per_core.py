"""Each core stores a word of its own, all in one cache line."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(done):
    tensor(done).set_value(asc.get_block_idx() * (16 if REPAIRED else 1), 1.0)  # here


report = ascendrun.launch(kernel, zeros(64), blocks=4, strict=True)
