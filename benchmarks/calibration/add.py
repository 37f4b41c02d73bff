"""The sum of two half matrices, in the seven variants that `add_high_performance` was measured in."""

from typing import NamedTuple

import numpy as np

from ascendrun import lang as asc

Event = asc.HardEvent


class Variant(NamedTuple):
    tile: int
    buffers: tuple[tuple[int, int, int], ...]  # the addresses of x, y and z in UB, for each set
    is_scalar: bool = False
    bypasses_l2: bool = False


@asc.jit
def add(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, rows: int, columns: int, variant: Variant
) -> None:
    block, (share, spare) = asc.get_block_idx(), divmod(rows, asc.get_block_num())
    first, length = (block * share + min(block, spare)) * columns, (share + (block < spare)) * columns
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    for tensor, address in ((x_gm, x), (y_gm, y), (z_gm, z)):
        tensor.set_global_buffer(address + first)
    if variant.bypasses_l2:
        x_gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        y_gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    sets = [[asc.LocalTensor(asc.half, asc.TPosition.VECCALC, at, variant.tile) for at in s] for s in variant.buffers]

    for side in range(len(sets)):
        asc.set_flag(Event.V_MTE2, side)
        asc.set_flag(Event.MTE3_V, side)
    for number, offset in enumerate(range(0, length, variant.tile)):
        side, count = number % len(sets), min(variant.tile, length - offset)
        left, right, total = sets[side]
        asc.wait_flag(Event.V_MTE2, side)
        asc.data_copy(left, x_gm[offset:], count)
        asc.data_copy(right, y_gm[offset:], count)
        asc.set_flag(Event.MTE2_V, side)
        asc.wait_flag(Event.MTE2_V, side)
        asc.wait_flag(Event.MTE3_V, side)
        if variant.is_scalar:
            for index in range(count):
                total.set_value(index, np.float32(left.get_value(index)) + np.float32(right.get_value(index)))
        else:
            asc.add(total, left, right, count)
        asc.set_flag(Event.V_MTE2, side)
        asc.set_flag(Event.V_MTE3, side)
        asc.wait_flag(Event.V_MTE3, side)
        asc.data_copy(z_gm[offset:], total, count)
        asc.set_flag(Event.MTE3_V, side)
    for side in range(len(sets)):
        asc.wait_flag(Event.V_MTE2, side)
        asc.wait_flag(Event.MTE3_V, side)
