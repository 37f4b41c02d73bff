"""The unbroken runs of global memory that a copy touches, and the pieces in which memory moves them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from ascendrun.device.memory.region import Region
from ascendrun.dtypes import Array
from ascendrun.profiler.costs.constants import LARGEST_PIECE, SMALLEST_PIECE

_Layout = tuple[int, int, tuple[int, ...], tuple[int, ...], bytes | None]


class Bursts:
    """Runs in address order, relative to the base that a step gets when it runs."""

    def __init__(self, layouts: tuple[_Layout, ...]) -> None:
        self._layouts = layouts
        starts, ends = _merged_runs(layouts)
        self._starts, self._ends = starts, ends
        self.count = len(starts)
        self.low, self.high = int(starts[0]), int(ends[-1])
        self.middle = int(starts[self.count // 2] + ends[self.count // 2]) // 2
        self._pieces: dict[int, tuple[int, int]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bursts) and self._layouts == other._layouts

    def __hash__(self) -> int:
        return hash(self._layouts)

    def pieces(self, base: int) -> tuple[int, int]:
        """How many pieces move, and their bytes. A run that starts within a piece needs one more."""
        skew = base % LARGEST_PIECE
        if skew not in self._pieces:
            size = self._piece_sizes
            counts = (self._ends + (skew - 1)) // size - (self._starts + skew) // size + 1
            self._pieces[skew] = int(counts.sum()), int(counts @ size)
        return self._pieces[skew]

    @cached_property
    def _piece_sizes(self) -> Array:
        lengths, middle = self._ends - self._starts, 2 * SMALLEST_PIECE
        return np.where(lengths > middle, LARGEST_PIECE, np.where(lengths > SMALLEST_PIECE, middle, SMALLEST_PIECE))

    @cached_property
    def samples(self) -> Array:
        """Addresses that stand for every smallest piece of the runs."""
        lengths = self._ends - self._starts
        steps = np.arange(0, int(lengths.max()), SMALLEST_PIECE)
        return np.append(np.minimum(self._starts[:, None] + steps, self._ends[:, None] - 1), self.middle)


def bursts_of(regions: Sequence[Region]) -> Bursts:
    return _bursts(
        tuple(
            (r.start, r.dtype.itemsize, r.shape, r.strides, None if r.offsets is None else r.offsets.tobytes())
            for r in regions
        )
    )


_bursts = lru_cache(maxsize=1024)(Bursts)


def _merged_runs(layouts: tuple[_Layout, ...]) -> tuple[Array, Array]:
    runs = [_runs(*layout) for layout in layouts]
    starts = np.concatenate([starts for starts, _ in runs])
    ends = np.concatenate([starts + length for starts, length in runs])
    if len(starts) > 1:
        order = np.argsort(starts)
        starts, ends = starts[order], ends[order]
        breaks = starts[1:] != ends[:-1]
        starts, ends = starts[np.append(True, breaks)], ends[np.append(breaks, True)]
    return starts, ends


def _runs(
    start: int, length: int, shape: tuple[int, ...], strides: tuple[int, ...], offsets: bytes | None
) -> tuple[Array, int]:
    if offsets is not None:
        return start + np.frombuffer(offsets, np.int64), length
    starts = np.array([start])
    for stride, extent in sorted(zip(strides, shape, strict=True)):
        if stride == length:
            length *= extent
        elif extent > 1:
            starts = (starts[:, None] + np.arange(extent) * stride).ravel()
    return starts, length
