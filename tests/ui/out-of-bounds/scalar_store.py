"""A loop of scalar stores runs far past the end of a global tensor."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(y):
    out = tensor(y)
    for i in range(16):
        out.set_value(i if REPAIRED else i * 32, 1.0)  # here


report = ascendrun.launch(kernel, zeros(16), strict=True)
