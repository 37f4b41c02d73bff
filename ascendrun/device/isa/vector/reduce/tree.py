"""The grouping of lanes in a reduction, and the order of a sum.

A sum is a binary tree over neighbouring lanes, rounded to the element type at each level. A lane that is
masked off keeps its place in the tree and adds nothing. Among equal extremes the first wins, and a NaN is
more extreme than any number.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import ApiEnum, integer
from ascendrun.device.engine.decoding import CoreFacts
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.isa.vector.lanes import Lanes
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import round_up
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind

# A count of leading lanes or, in the second form that `with_mask` declares, two words of bits.
Mask = Annotated[int | Sequence[int], integer(dtypes.int32)]
_NO_TERM = -0.0  # the only zero that changes no sum
_SIGN, _INFINITY = 0x8000, 0x7C00  # of a half
Settle = Callable[[Array], Array]


class ReduceType(ApiEnum):
    SUM = 0
    MAX = 1
    MIN = 2


def settler(core: CoreFacts, dtype: DType) -> Settle:
    """What becomes of each result: in saturation mode a half is clamped, and NaN becomes 0."""
    return clamping_floats(core, dtype, np.asarray)


def tree_sum(rows: Array, settle: Settle = np.asarray) -> Array:
    """The sum along the last axis. An odd element out moves up a level as it is."""
    if rows.shape[-1] == 1:
        return settle(rows[..., 0])
    if rows.ndim == 2 and rows.shape[1].bit_count() == 1:  # no pair spans two rows, and one long loop is quicker
        terms = rows.ravel()
        while len(terms) > len(rows):
            terms = settle(terms[::2] + terms[1::2])
        return terms
    while (length := rows.shape[-1]) > 1:
        pairs = settle(rows[..., : length - 1 : 2] + rows[..., 1::2])
        rows = np.concatenate((pairs, rows[..., -1:]), axis=-1) if length % 2 else pairs
    return rows[..., 0]


def finder(kind: ReduceType) -> Callable[..., Any]:
    return np.ndarray.argmax if kind is ReduceType.MAX else np.ndarray.argmin


def first_extreme(kind: ReduceType, values: Array) -> int:
    """numpy is slow to compare halves. On one side of 0, those that are numbers rank as their bits do."""
    if values.dtype == np.float16:
        signed, unsigned = (values.ravel().view(word) for word in (np.int16, np.uint16))
        highest, lowest = signed.argmax(), unsigned.argmax()
        if signed[highest] <= _INFINITY and unsigned[lowest] <= _SIGN | _INFINITY:
            if kind is ReduceType.MAX and signed[highest] > 0:
                return int(highest)
            if kind is ReduceType.MIN and unsigned[lowest] > _SIGN:
                return int(lowest)
    return int(finder(kind)(values))


def bits_type(dtype: DType) -> DType:
    """The unsigned type of the same width, in which an index is stored."""
    return {16: dtypes.uint16, 32: dtypes.uint32, 64: dtypes.uint64}[dtype.bits]


class Groups:
    """The active lanes, in groups of `width` neighbours. A group with no active lane is left out."""

    def __init__(self, lanes: Lanes, width: int) -> None:
        repeat, lane = lanes.positions
        self.width = width
        self._is_counted = lanes.count is not None
        self.per_repeat = lanes.per_repeat // width
        self.places = (repeat * lanes.per_repeat + lane).ravel()  # of each active lane, counted over all repeats
        self.numbers, first, row = np.unique(self.places // width, return_index=True, return_inverse=True)
        self._is_full = len(self.places) == len(self.numbers) * width
        # An idle lane stands for its group's first active one, which changes neither an extreme nor a mark.
        self._picks = np.repeat(first[:, None], width, axis=1)
        self._picks[row, self.places % width] = np.arange(len(self.places))
        self._is_idle = np.ones(self._picks.shape, np.bool_)
        self._is_idle[row, self.places % width] = False
        self._rows = np.arange(len(self.numbers))

    def rows(self, values: Array) -> Array:
        return values.reshape(-1, self.width) if self._is_full else values.ravel()[self._picks]

    def sums(self, values: Array, settle: Settle) -> Array:
        """With a count, it takes any number of values."""
        if self._is_counted:
            if values.size % self.width:
                padded = np.empty(round_up(values.size, self.width), values.dtype)
                padded[: values.size], padded[values.size :] = values, _NO_TERM
                values = padded
            return tree_sum(values.reshape(-1, self.width), settle)
        rows = self.rows(values)
        if not self._is_full:
            rows[self._is_idle] = _NO_TERM
        return tree_sum(rows, settle)

    def extremes(self, values: Array, kind: ReduceType) -> tuple[Array, Array]:
        """Each group's extreme, and its place counted over all repeats."""
        picks = self._picks[self._rows, finder(kind)(self.rows(values), axis=1)]
        return values.ravel()[picks], self.places[picks]

    def marks(self, marks: Array) -> Array:
        return np.asarray(self.rows(marks).max(axis=1))


def chained_repeats(dst: Region, dst_repeats: Array, src: Region, src_repeats: Array) -> list[Violation]:
    """A repeat must not read what an earlier one wrote. The arrays give each element's repeat."""
    if not (src.low < dst.high and dst.low < src.high):
        return []
    width = src.dtype.itemsize
    low = min(src.low, dst.low)
    last_read = np.full((max(src.high, dst.high) - low) // width + 1, -1)
    np.maximum.at(last_read, (src.addresses() - low) // width, np.broadcast_to(src_repeats, src.shape))
    readers = last_read[(dst.addresses() - low) // width]
    too_late = readers[readers > dst_repeats]
    if not too_late.size:
        return []
    message = f"repeat {too_late.min()} reads what an earlier repeat of the same instruction wrote"
    return [Violation(Kind.OVERLAP, message, "give the result its own buffer")]
