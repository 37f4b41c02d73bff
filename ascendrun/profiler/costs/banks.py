"""Bank conflicts in UB: how many turns the operands of a vector instruction need for each repeat.

Reads of one bank group take turns, and so do writes. A read and a write take turns only within one bank, and
the write trails the reads by one repeat.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.soc import BLOCK_BYTES, REPEAT_BYTES
from ascendrun.dtypes import Array
from ascendrun.profiler.costs.constants import BANK_GROUPS, BANK_SHIFT

_SAMPLED_REPEATS = 2 * BANK_GROUPS  # strided operands come round to the same groups within these
_BANKS = 4 * BANK_GROUPS
_ROW_BYTES = BANK_GROUPS * BLOCK_BYTES
_BLOCK_NUMBERS = 1 << 16


class _Operand(NamedTuple):
    start: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offsets: bytes | None


class Turns(NamedTuple):
    """Means over the repeats."""

    in_groups: float = 1
    behind_reads: float = 0  # further turns in which only a write waits, for a read of its bank


def turns_per_repeat(reads: Sequence[Region], writes: Sequence[Region], repeats: int) -> Turns:
    widest = max(region.dtype.itemsize for region in (*reads, *writes))
    distinct = {(region.start, region.shape, region.strides): region for region in reads}
    return _turns(tuple(map(_operand, distinct.values())), tuple(map(_operand, writes)), repeats, widest)


def _operand(region: Region) -> _Operand:
    """The region, moved to the first row of its bank, so that the tiles of a loop share one answer."""
    start, bank = region.start, region.start >> BANK_SHIFT
    if region.low >> BANK_SHIFT == bank == (region.high - 1) >> BANK_SHIFT and region.low == start:
        start = (bank << BANK_SHIFT) + start % _ROW_BYTES
    return _Operand(start, region.shape, region.strides, None if region.offsets is None else region.offsets.tobytes())


@lru_cache(maxsize=1024)
def _turns(reads: tuple[_Operand, ...], writes: tuple[_Operand, ...], repeats: int, widest: int) -> Turns:
    sampled = min(repeats, _SAMPLED_REPEATS)
    read, written = np.zeros((2, sampled, _BANKS), np.int64)
    for operands, uses in ((reads, read), (writes, written)):
        for operand in operands:
            uses += _bank_uses(operand, repeats, sampled, widest)
    written = np.roll(written, 1, axis=0)
    if sampled % 2:  # the last write does not meet the first read
        written[0] = 0
    by_group = [uses.reshape(sampled, -1, BANK_GROUPS).sum(axis=1).max(axis=1) for uses in (read, written)]
    in_groups = np.maximum(*by_group).clip(1)
    return Turns(float(in_groups.mean()), float(((read + written).max(axis=1) - in_groups).clip(0).mean()))


def _bank_uses(operand: _Operand, repeats: int, sampled: int, widest: int) -> Array:
    """How many different blocks of each bank the operand touches in each sampled repeat."""
    shape = operand.shape
    size = int(np.prod(shape))
    per_repeat = REPEAT_BYTES // widest
    if (len(shape) > 1 and shape[0] == repeats) or ceil_div(size, per_repeat) != repeats:
        per_repeat = ceil_div(size, repeats)
    elements = np.arange(min(size, sampled * per_repeat))
    if operand.offsets is None:
        offsets = np.dot(operand.strides, np.unravel_index(elements, shape))
    else:
        offsets = np.frombuffer(operand.offsets, np.int64)[elements]
    blocks = (operand.start + offsets) // BLOCK_BYTES % _BLOCK_NUMBERS
    touched = np.sort(elements // per_repeat * _BLOCK_NUMBERS + blocks)
    repeat, block = np.divmod(touched[np.diff(touched, prepend=-1) != 0], _BLOCK_NUMBERS)
    bank = ((block * BLOCK_BYTES >> BANK_SHIFT) * BANK_GROUPS + block % BANK_GROUPS) % _BANKS
    return np.bincount(repeat * _BANKS + bank, minlength=sampled * _BANKS).reshape(sampled, _BANKS)
