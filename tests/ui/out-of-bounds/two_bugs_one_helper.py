"""Two callers of one helper overrun the same tensor: one by its count, the other by its start."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


def load(tile, x, start, count):
    asc.data_copy(tile, tensor(x)[start:], count)  # here


@asc.jit
def kernel(x):
    body = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 128)
    tail = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 512, 8)
    load(body, x, 0, 56 if REPAIRED else 128)  # here
    load(tail, x, 56 if REPAIRED else 224, 8)  # here


report = ascendrun.launch(kernel, zeros(64), strict=True)
