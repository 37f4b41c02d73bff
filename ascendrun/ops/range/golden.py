"""Range in numpy. The index, the product and the sum are each rounded to float32."""

import numpy as np

from ascendrun.ops import Array, Case
from ascendrun.ops.range.sequence import count_of


def golden(case: Case) -> Array:
    values = np.arange(count_of(case), dtype=np.int32).astype(np.float32)
    values *= np.float32(case.attrs.step)
    values += np.float32(case.attrs.start)
    return values
