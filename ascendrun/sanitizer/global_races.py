"""Races in global memory.

Each allocation has a log of the launch's accesses. A source line that walks through memory in even steps makes
a single entry, so a regular loop costs the same however many tiles it has.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ascendrun.dtypes import DType
from ascendrun.report.site import UNKNOWN_SITE, Site
from ascendrun.sanitizer.clocks import Clocks
from ascendrun.sanitizer.footprint import Footprint
from ascendrun.sanitizer.grid import Grid

READ, WRITE, ATOMIC = "read", "write", "atomic write"
_MOST_SPREAD = 4  # a sparser run usually has others in its gaps, so looking ahead for free space would not pay


class Pattern(NamedTuple):
    """Everything about an access but where and when."""

    name: str
    core_number: int
    pipe: int
    mode: str
    footprint: Footprint
    dtype: DType


class Run:
    """Accesses whose addresses and stamps both advance evenly. `next_low` and `next_stamp` predict one more."""

    __slots__ = (
        "first_low",
        "first_stamp",
        "free_until",
        "leap",
        "next_low",
        "next_stamp",
        "pattern",
        "reach",
        "site",
        "stamp_step",
        "step",
    )

    def __init__(self, pattern: Pattern, site: Site, low: int, stamp: int, leap: int = 0) -> None:
        self.pattern = pattern
        self.site = site
        self.first_low = self.next_low = low
        self.first_stamp = self.next_stamp = stamp
        self.step, self.stamp_step = 0, 1
        self.leap = leap  # how far it starts from the same line's access before it
        self.reach = (0, 0)  # the addresses that it is filed under, with room to grow
        # While it is the log's open run, it can extend with no check before this stamp. Stamps only rise, whichever
        # way the addresses go.
        self.free_until = stamp

    @property
    def count(self) -> int:
        return (self.next_low - self.first_low) // self.step if self.step else 1

    @property
    def last_stamp(self) -> int:
        return self.next_stamp - self.stamp_step if self.step else self.first_stamp

    @property
    def free_count(self) -> int:
        """How many more accesses need no check."""
        return max(self.free_until - self.next_stamp, 0) // self.stamp_step

    @property
    def extent(self) -> tuple[int, int]:
        last_low = self.next_low - self.step
        return min(self.first_low, last_low), max(self.first_low, last_low) + self.pattern.footprint.length

    def coincides_with(self, other: "Run") -> bool:
        return self.pattern.footprint is other.pattern.footprint and (self.extent, self.step) == (
            other.extent,
            other.step,
        )

    def ahead(self, count: int) -> tuple[int, int]:
        """The extent of its next accesses."""
        lows = (self.next_low, self.next_low + (count - 1) * self.step)
        return min(lows), max(lows) + self.pattern.footprint.length

    def extend(self, low: int, stamp: int) -> bool:
        if not self.step:
            if low == self.first_low:  # the later access hides the earlier one
                self.first_stamp = stamp
                return True
            # Any two accesses are evenly spaced. Joining far ones unconfirmed would make scattered runs overlap all.
            is_near = abs(low - self.first_low) <= self.pattern.footprint.length
            if stamp == self.first_stamp or not (is_near or low - self.first_low == self.leap):
                return False
            self.step, self.stamp_step = low - self.first_low, stamp - self.first_stamp
        elif low != self.next_low or stamp != self.next_stamp:
            return False
        self.next_low, self.next_stamp = low + self.step, stamp + self.stamp_step
        return True

    def first_meeting(self, known: int, footprint: Footprint, low: int) -> tuple[int, int] | None:
        """Bytes of the footprint that an access of this run with a stamp above `known` touches."""
        first, last = max((known - self.first_stamp) // self.stamp_step + 1, 0), self.count - 1
        own = self.pattern.footprint
        if self.step:
            bounds = (low - own.length + 1 - self.first_low, low + footprint.length - 1 - self.first_low)
            nearest, farthest = bounds if self.step > 0 else bounds[::-1]
            first, last = max(first, -(-nearest // self.step)), min(last, farthest // self.step)
        for index in range(first, last + 1):
            if shared := own.meet(self.first_low + index * self.step, footprint, low):
                return shared
        return None


NO_RUN = Run(None, UNKNOWN_SITE, 0, 0)  # type: ignore[arg-type]


class AccessLog:
    def __init__(self, size: int, looks_ahead: bool = True) -> None:
        self._size = size
        self._looks_ahead = looks_ahead
        self.open_run = NO_RUN  # the run that was extended last
        self._grids: dict[str, Grid[Run]] = {}
        self._growing: dict[tuple[Pattern, Site], Run] = {}
        self._closed: dict[Hashable, Run] = {}

    def _rivals(self, mode: str, low: int, high: int) -> Iterator[Run]:
        for other_mode, grid in self._grids.items():
            if mode == WRITE or other_mode != mode:
                yield from grid.overlapping(low, high)

    def unordered(self, pattern: Pattern, low: int, clocks: Clocks) -> Iterator[tuple[Run, int, int]]:
        """The logged runs that conflict with this access and do not happen before it, with the shared bytes."""
        for run in self._rivals(pattern.mode, low, low + pattern.footprint.length):
            other = run.pattern
            known = clocks.known(pattern.pipe, other.core_number, other.pipe)
            if known < run.last_stamp:
                shared = run.first_meeting(known, pattern.footprint, low)
                if shared:
                    yield run, *shared

    def record(self, pattern: Pattern, site: Site, low: int, stamp: int, clocks: Clocks) -> None:
        key = (pattern, site)
        run = self._growing.get(key)
        if run is None or not run.extend(low, stamp):
            if run is not None:
                self._close(run)
            leap = low - run.next_low + run.step if run else 0
            run = self._growing[key] = Run(pattern, site, low, stamp, leap)
        start, end = run.extent
        if not (run.reach[0] <= start and end <= run.reach[1]) or not run.step:
            room = (end - start) * (7 if run.count > 16 else run.count > 2)
            self._file(run, start - room * (run.step < 0), end + room * (run.step > 0))
        free_count = self._count_free(run, clocks) if run is self.open_run and self._looks_ahead else 0
        run.free_until = run.next_stamp + free_count * run.stamp_step
        self.open_run = run

    def forget(self, run: Run) -> None:
        self._grids[run.pattern.mode].remove(run)
        run.reach = (0, 0)

    def _file(self, run: Run, low: int, high: int) -> None:
        if run.reach != (low, high):
            run.reach = (low, high)
            if run.pattern.mode not in self._grids:
                self._grids[run.pattern.mode] = Grid()
            self._grids[run.pattern.mode].put(run, low, high)

    def _close(self, run: Run) -> None:
        """An outer loop repeats whole runs, and the later one hides the earlier."""
        self._file(run, *run.extent)
        key = (run.pattern, run.site, run.first_low, run.step, run.count)
        if key in self._closed:
            self._grids[run.pattern.mode].remove(self._closed[key])
        self._closed[key] = run

    def _count_free(self, run: Run, clocks: Clocks) -> int:
        """How many steps the run can take before it meets an edge of the allocation, or a run that it could race with.

        Runs that happen before this one are no obstacle: none of them can grow while this one is open.
        """
        pattern, length = run.pattern, run.pattern.footprint.length
        low, high = max(run.reach[0], 0), min(run.reach[1], self._size)
        if not length <= abs(run.step) <= _MOST_SPREAD * length or not low <= run.next_low <= high - length:
            return 0
        low, high = (run.next_low, high) if run.step > 0 else (low, run.next_low + length)
        for other in self._rivals(pattern.mode, low, high):
            start, end = other.extent
            if other is run or end <= low or high <= start:
                continue
            if clocks.known(pattern.pipe, other.pattern.core_number, other.pattern.pipe) < other.last_stamp:
                low, high = (low, start) if run.step > 0 else (end, high)
        return max((high - low - length) // abs(run.step) + 1, 0)
