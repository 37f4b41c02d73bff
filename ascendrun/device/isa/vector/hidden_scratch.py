"""Where calls keep intermediate values: in operands, or on A2 in the top 8 KiB of UB, without being given it."""

import numpy as np

from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import TPosition
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import poison
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, KIB
from ascendrun.device.steps.step import Effect, clobber, fill
from ascendrun.dtypes import Array, DType

_START, RESERVED_BYTES = 184 * KIB, 8 * KIB


def reserved_scratch(core: CoreView, dtype: DType, count: int) -> list[Effect]:
    """Spoil the first `count` elements of it."""
    if core.soc.arch is not A2:
        return []
    ub = core.memory_at(TPosition.VECCALC)
    region = Region(ub, None, dtype, _START, (min(count, RESERVED_BYTES // dtype.itemsize),), (dtype.itemsize,))
    # Undefined bytes are slow to follow, so they are marked only where a buffer can read them.
    is_owned = core.ask(lambda core: core.memory_named("UB").reach > _START)
    return [clobber(region) if is_owned else fill(region, poison(dtype))]


def spoil(tensor: LocalTensor, offsets: Array, result: Region) -> Effect:
    """Leave the elements at these byte offsets undefined. The result may lie among them, and is stored last."""
    width = tensor.dtype.itemsize
    kept = result.addresses().reshape(-1, 1) + np.arange(0, result.dtype.itemsize, width)
    offsets = np.setdiff1d(offsets, kept - tensor.start)
    is_dense = not offsets.size or offsets[-1] - offsets[0] == (offsets.size - 1) * width
    return clobber(tensor.span(offsets.size, offset=int(offsets[:1].sum())) if is_dense else tensor.indexed(offsets))
