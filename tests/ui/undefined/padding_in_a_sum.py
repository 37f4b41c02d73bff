"""A reduction takes in the padding that DataCopyPad left open."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import order, tensor, zeros

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(x):
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
    total = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 32, 8)
    padding = asc.DataCopyPadExtParams(asc.float32, is_pad=REPAIRED, right_padding=3)
    asc.data_copy_pad(row, tensor(x), asc.DataCopyExtParams(1, 20), padding)  # here
    order(asc.HardEvent.MTE2_V)
    asc.whole_reduce_sum(total, row, 8, 1, 1, 1, 8)
    total.get_value(0)  # here


report = ascendrun.launch(kernel, zeros(5), strict=True)
