"""The cube's layouts.

A fractal is 16 rows of one 32-byte block. L0A holds A as rows of fractals. L0B holds B with each fractal
transposed, so that K runs along the block. L0C holds C as columns that are 16 values of 4 bytes wide.
"""

from collections.abc import Iterator

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.table import BYTES, WIDTH_16_32
from ascendrun.device.engine.decoding import CoreFacts
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import BaseTensor
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.dtypes import Array, DType
from ascendrun.errors import Unsupported

ROWS = 16
FRACTAL_BYTES = ROWS * BLOCK_BYTES
RESULT_ROW_BYTES = 64
RESULT_FRACTAL_BYTES = ROWS * RESULT_ROW_BYTES
MOVABLE = WIDTH_16_32 | BYTES | {dtypes.int4}


def require_a2(core: CoreFacts, name: str) -> None:
    if core.soc.arch.name != "A2":
        raise Unsupported(f"{name} is simulated for A2 only; the cube of {core.soc.name} has other layouts")


def per_block(dtype: DType) -> int:
    """How many stored elements fill a block. A pair of int4 counts as one."""
    return BLOCK_BYTES // dtype.itemsize


def groups(count: int, width: int) -> Iterator[tuple[int, int, int]]:
    """Cut `count` columns into whole groups and a rest: the first group, the number of groups, their width."""
    whole, rest = divmod(count, width)
    if whole:
        yield 0, whole, width
    if rest:
        yield whole, 1, rest


def placed(tensor: BaseTensor, offsets: Array) -> Region:
    """The elements at these byte offsets. Strides describe them where they can, since that runs much faster."""
    first, shape = int(offsets.flat[0]), offsets.shape
    strides = tuple(int(offsets.take(1, axis).flat[0]) - first if n > 1 else 0 for axis, n in enumerate(shape))
    regular = sum(np.ix_(*(np.arange(n) * stride for n, stride in zip(shape, strides, strict=True))), first)
    return tensor.strided(shape, strides, offset=first) if np.array_equal(regular, offsets) else tensor.indexed(offsets)


def unpack_int4(pairs: Array) -> Array:
    """Bytes to twice as many signed values, low half first."""
    halves = np.stack([pairs << 4, pairs], axis=-1).view(np.int8) >> 4
    return halves.reshape(*pairs.shape[:-1], -1)


def pack_int4(values: Array) -> Array:
    return np.asarray((values[..., ::2] & 15) | (values[..., 1::2] << 4)).view(np.uint8)
