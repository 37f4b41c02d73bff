"""The top 8 KiB of UB on A2, which some instructions use as scratch without being given it."""

from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import TPosition
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import poison
from ascendrun.device.soc import A2, KIB
from ascendrun.device.steps.step import Effect, clobber, fill
from ascendrun.dtypes import DType

_START, _BYTES = 184 * KIB, 8 * KIB


def reserved_scratch(core: CoreView, dtype: DType, count: int) -> list[Effect]:
    """Spoil the first `count` elements of it."""
    if core.soc.arch is not A2:
        return []
    ub = core.memory_at(TPosition.VECCALC)
    region = Region(ub, None, dtype, _START, (min(count, _BYTES // dtype.itemsize),), (dtype.itemsize,))
    # Undefined bytes are slow to follow, so they are marked only where a buffer can read them.
    is_owned = core.ask(lambda core: core.memory_named("UB").reach > _START)
    return [clobber(region) if is_owned else fill(region, poison(dtype))]
