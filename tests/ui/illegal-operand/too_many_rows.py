"""One copy is asked for more rows than its field can count."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    count = 4095 if REPAIRED else 4096
    rows = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 4096 * 8)
    asc.data_copy(rows, tensor(x), asc.DataCopyParams(count, 1, 0, 0))  # here


report = ascendrun.launch(kernel, zeros(4096 * 8), strict=True)
