"""Two stages of a class overrun the same tensor through one method, each in its own way."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor, zeros

REPAIRED = "repaired" in sys.argv


class Stages:
    def __init__(self, x):
        self.x = tensor(x)
        self.tiles = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 136)

    def load_body(self):
        self.load(0, 0, 56 if REPAIRED else 128)  # here

    def load_tail(self):
        self.load(128, 56 if REPAIRED else 224, 8)  # here

    def load(self, offset, start, count):
        asc.data_copy(self.tiles[offset:], self.x[start:], count)  # here


@asc.jit
def kernel(x):
    stages = Stages(x)
    stages.load_body()  # here
    stages.load_tail()  # here


report = ascendrun.launch(kernel, zeros(64), strict=True)
