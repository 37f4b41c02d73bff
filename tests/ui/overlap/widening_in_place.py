"""A cast from half to float overwrites halves that it has yet to read."""

import sys

import ascendrun
from ascendrun import lang as asc

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel():
    wide = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 512)
    narrow = wide[256 if REPAIRED else 0 :].reinterpret_cast(asc.half)
    asc.cast(wide, narrow, asc.RoundMode.CAST_NONE, 256)  # here


report = ascendrun.launch(kernel, strict=True)
