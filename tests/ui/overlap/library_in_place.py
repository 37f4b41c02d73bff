"""A library call works in place, which its page forbids although the result is right."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    angles = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    sines = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 256, 64)
    scratch = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 512, 4096)
    asc.sin(sines if REPAIRED else angles, angles, scratch, 64)  # here


report = ascendrun.launch(kernel, strict=True)
