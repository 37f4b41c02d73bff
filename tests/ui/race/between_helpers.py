"""Both sides of a race are in helpers, and the event is missing between their calls."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


def copy_in(tile, x):
    asc.data_copy(tile, tensor(x), 64)  # here


def copy_out(y, tile):
    asc.data_copy(tensor(y), tile, 64)  # here


@asc.jit
def kernel(x, y):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    copy_in(tile, x)  # here
    if REPAIRED:
        order(asc.HardEvent.MTE2_MTE3)
    copy_out(y, tile)  # here


report = ascendrun.launch(kernel, zeros(64), ascendrun.unwritten(zeros(64)), strict=True)
