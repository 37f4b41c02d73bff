"""What the norms share: the checks of a tiling, the scratch that it lays out, and a little arithmetic."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.library.forms.conduct import SCRATCH, SRC0, Conduct
from ascendrun.device.library.forms.rows import require_whole_blocks
from ascendrun.device.library.forms.scratch import Use
from ascendrun.device.soc import A2
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation, illegal
from ascendrun.report.kinds import Kind

FROM_FIRST_SOURCE = Conduct(first=SRC0 | SCRATCH)


def require_rows(name: str, rows: int, length: int, original: int, dtype: DType) -> None:
    if not (rows and length):
        help = "fill it with the call's tiling function, and give that at least the scratch that the query asks for"
        raise illegal(f"the tiling of {name} is empty", help)
    require_whole_blocks(name, length, dtype)
    if not 0 < original <= length:
        raise illegal(f"{name} gets rows of {length} elements, of which {original} are said to be the original ones")


def laid_out(core: CoreView, name: str, areas: Iterable[tuple[int, int]]) -> Use:
    """The scratch up to the end of the last intermediate tensor. Each is a position and a length, in floats."""
    areas = sorted(areas)
    if core.soc.arch is A2 and any(start + length > following for (start, length), (following, _) in pairwise(areas)):
        message = f"the tiling of {name} lays its intermediate tensors on each other"
        help = "give the tiling function the type size and the isReuseSource of this call"
        core.violate(Violation(Kind.ILLEGAL_OPERAND, message, help))
    size = 4 * max((start + length for start, length in areas), default=0)
    return Use(size, size)


def as_float(dtype: DType, scalar: Any) -> np.float32:
    """A scalar that the call takes in the type of its tensors."""
    return np.float32(dtype.scalar(scalar))


def reciprocal_root(values: Array) -> Array:
    return np.asarray(1 / np.sqrt(values))
