"""Which bytes a store to global memory is about to change.

Stores of two cores that leave the same bytes give one result in either order. The earlier one's values are in the
memory, so the later one is harmless where it changes nothing.
"""

from collections.abc import Callable

import numpy as np

from ascendrun.device.memory.region import Region
from ascendrun.device.steps.compiling import compile_effects
from ascendrun.device.steps.step import Step
from ascendrun.dtypes import Array

# From the base of a store that has been announced and has not run, the offsets of those bytes in their allocation.
Changes = Callable[[int], Array]


def changes_of_step(step: Step, stored: Region, base: int) -> Array:
    """It runs the step, and puts back all that it wrote."""
    written = [_bytes_under(effect.dst, base) for effect in step.effects if effect.dst is not None]
    saved, view = [each.copy() for each in written], _bytes_under(stored, base)
    before = view.copy()
    compile_effects(step.effects, False)(base)
    changed = np.flatnonzero(view != before) + max(base + stored.low, 0)
    for each, old in zip(written, saved, strict=True):
        each[:] = old
    return changed


def _bytes_under(region: Region, base: int) -> Array:
    shift = base if region.memory.is_global else 0
    return region.memory.data[max(shift + region.low, 0) : max(shift + region.high, 0)]
