"""The rounds in which A2 reduces a whole tensor, and what they leave behind.

The first round gives a result for each repeat, and each further one reduces those of the round before. A search
keeps an index beside each value, so its later rounds take every other lane.
"""

from typing import NamedTuple

import numpy as np

from ascendrun.device.isa.vector.lanes import Lanes, leading_lanes, mask_of
from ascendrun.device.memory.spaces import ceil_div, round_up
from ascendrun.device.steps.registers import VectorMask
from ascendrun.dtypes import Array

_NONE = np.arange(0)


class Rounds(NamedTuple):
    mask: VectorMask | None  # of the last instruction
    work: Array = _NONE  # the elements of the work tensor that they use
    has_barrier: bool = True  # after the first round
    ends_on_scalar: bool = True  # the scalar unit stores the result, and sets events for V and MTE3


def sum_rounds(lanes: Lanes) -> Rounds:
    work, results = np.arange(lanes.repeats), ceil_div(lanes.repeats, lanes.per_repeat)
    if lanes.repeats <= 1:
        return Rounds(lanes.mask_after, work)
    if results == 1:  # the second round runs in counter mode, and its count stays in the register
        return Rounds((0, lanes.repeats), work)
    return Rounds(leading_lanes(results), work, ends_on_scalar=False)


class Search(NamedTuple):
    """A search over whole repeats. Of a count, the `tail` is searched by itself, and then the two results."""

    per_repeat: int
    repeats: int
    tail: int
    has_index: bool

    def rounds(self, first_mask: VectorMask | None) -> Rounds:
        if self.tail:
            return Rounds(leading_lanes(2), self._work())
        if self.repeats > 1:
            values = ceil_div(self.repeats, self._repeats_per_value())
            return Rounds(mask_of(((1 << 2 * values) - 1) // 3), self._work())
        if self.has_index:
            return Rounds(first_mask, has_barrier=False, ends_on_scalar=False)
        return Rounds(first_mask, self._work())

    def last_lane(self, repeat: int, lane: int) -> int:
        """Where the last instruction finds this element's value, which is the index that the register gets."""
        if self.tail:
            return int(repeat == self.repeats)
        return 2 * (repeat // self._repeats_per_value()) if self.repeats > 1 else lane

    def _repeats_per_value(self) -> int:
        """How many repeats of the source stand behind each value in the last round."""
        values = self.per_repeat // 2
        if self.has_index:
            return 1 if self.repeats <= values else values
        return values if self.repeats <= values**2 else values**2

    def _work(self) -> Array:
        """To trace an index back, every round is kept, from a block of its own."""
        start, length = 0, 2 * self.repeats
        rounds = [np.arange(length)]
        while self.has_index and length > 2:
            start += round_up(length, self.per_repeat // 8)
            length = 2 * ceil_div(length, self.per_repeat)
            rounds.append(start + np.arange(length))
        return np.concatenate(rounds)
