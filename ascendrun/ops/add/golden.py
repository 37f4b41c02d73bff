"""Add in numpy."""

import numpy as np

from ascendrun import lang as asc
from ascendrun.ops import Array, Case


def golden(case: Case, x: Array, y: Array) -> Array:
    x, y = x.ravel(), y.ravel()
    if case.dtype is asc.int8:  # the only integer type that saturates, since it is added as half
        return np.clip(np.add(x, y, dtype=np.int16), -128, 127).astype(np.int8)
    total: Array = x + y
    return total
