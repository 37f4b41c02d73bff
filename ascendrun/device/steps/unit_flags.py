"""Unit flags: a bit for each 512 bytes of L0C, by which Mmad and the Fixpipe hand results to each other.

An Mmad waits until its blocks are empty, and the Fixpipe until they are full. Flag 3 then flips the bits, and flag 2
leaves them. The vendor's kernels move out fewer rows than they compute, and go on. So a block that a call misses, in
a fractal that it touches, may end up either way.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ascendrun.device.memory.region import Region
from ascendrun.report.site import UNKNOWN_SITE, Site

BLOCK_BYTES = 512
KEEP, HAND_OVER = 2, 3


class UnitFlagUse(NamedTuple):
    """What one step does with the flags. A set of blocks is an integer with a bit for each."""

    blocks: int
    fractals: int  # the blocks, with the other half of each fractal
    hands_over: bool

    @staticmethod
    def of(regions: Iterable[Region], unit_flag: int) -> "UnitFlagUse":
        touched: set[int] = set()
        for region in regions:
            row_starts = region.part((..., 0)).addresses()  # no row of 16 results crosses a block
            inside = row_starts[(row_starts >= 0) & (row_starts < region.memory.size)]
            touched.update(np.unique(inside // BLOCK_BYTES).tolist())
        whole = touched | {block ^ 1 for block in touched}
        return UnitFlagUse(sum(1 << b for b in touched), sum(1 << b for b in whole), unit_flag == HAND_OVER)


class UnitFlags:
    full: int = 0  # the blocks that are sure to be
    may_be_full: int = 0
    filled_at: Site = UNKNOWN_SITE  # by the last Mmad that handed over

    def fill(self, use: UnitFlagUse, site: Site) -> None:
        self.full |= use.blocks
        self.may_be_full |= use.fractals
        self.filled_at = site

    def empty(self, use: UnitFlagUse) -> None:
        self.full &= ~use.fractals
        self.may_be_full &= ~use.blocks

    def clear(self) -> None:
        self.full = self.may_be_full = 0
