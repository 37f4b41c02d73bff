"""The vendor's former and tail scheme: shares of whole 32-byte blocks, of which the former cores take one more.

These work on any struct that has the scheme's fields.
"""

from collections.abc import Callable
from typing import Any

from ascendrun.ops import ceil_div

# A share's tileNum, tileLength and lastTileLength, from its length.
Split = Callable[[int], tuple[int, int, int]]


def deal_shares(t: Any, unit: int, cores: int, split: Split) -> None:
    """Fill in the shares of `t.total_length` elements, of which `unit` make a block."""
    units_each, units_left = divmod(ceil_div(t.total_length, unit), cores)
    if units_left == 0:
        t.is_even_core, t.block_length = 1, units_each * unit
        t.tile_num, t.tile_length, t.last_tile_length = split(t.block_length)
    else:
        t.former_num, t.former_length = units_left, (units_each + 1) * unit
        t.former_tile_num, t.former_tile_length, t.former_last_tile_length = split(t.former_length)
        t.tail_num, t.tail_length = cores - units_left, units_each * unit
        t.tail_tile_num, t.tail_tile_length, t.tail_last_tile_length = split(t.tail_length)


def padded_share(t: Any, block: int) -> tuple[int, int, int, int, int]:
    """Start, length, tiles, tile length and last tile length as the struct has them: in whole blocks."""
    if t.is_even_core:
        return block * t.block_length, t.block_length, t.tile_num, t.tile_length, t.last_tile_length
    if block < t.former_num:
        start = block * t.former_length
        return start, t.former_length, t.former_tile_num, t.former_tile_length, t.former_last_tile_length
    start = t.former_num * t.former_length + (block - t.former_num) * t.tail_length
    return start, t.tail_length, t.tail_tile_num, t.tail_tile_length, t.tail_last_tile_length


def block_count(t: Any, default: int) -> int:
    """The blocks that a struct was made for. One with no elements does not tell."""
    if t.is_even_core:
        return ceil_div(t.total_length, t.block_length) if t.total_length and t.block_length else default
    return int(t.former_num + t.tail_num)
