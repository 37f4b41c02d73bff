"""A shift from the top down reads the element before the first."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    row = tensor(x)
    for i in range(511, 0 if REPAIRED else -1, -1):
        row.set_value(i, row.get_value(i - 1))  # here


report = ascendrun.launch(kernel, zeros(512), strict=True)
